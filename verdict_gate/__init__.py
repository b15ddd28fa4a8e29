"""Prove that a project's CI checks still work. Every module here is internal; the command line is the interface."""

__version__ = "1.0.0"
