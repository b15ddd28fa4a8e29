"""Every destination of a finished run. Nothing here judges; each module escapes for its own destination."""
