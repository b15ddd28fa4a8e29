"""The gate as a function: selecting controls, and running each kind of them on several workers."""
