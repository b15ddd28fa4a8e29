"""Prove that a project's CI checks still work. These modules are internal; the interface is the command line."""

__version__ = "1.0.0"
