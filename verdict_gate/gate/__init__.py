"""The gate as a function: selecting controls, running each kind of them on several jobs, and merging shards."""
