"""The manifest: its keys as data, loading and inheritance, and one file for each built-in checker."""
