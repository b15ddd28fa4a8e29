"""The gate as a function: selecting controls, running each kind of them on several workers, and merging shards."""
