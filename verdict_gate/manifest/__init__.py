"""The manifest: its keys as data, loading and inheritance."""
