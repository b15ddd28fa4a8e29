"""One reader for each report format; all give the same Report."""
