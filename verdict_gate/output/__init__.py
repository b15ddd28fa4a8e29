"""Every destination of a finished gate run. Nothing here judges a control."""
