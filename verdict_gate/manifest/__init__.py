"""Reading and validating a manifest; the built-in checkers as data."""
