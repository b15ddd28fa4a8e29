"""Reports: the table of formats, where a report comes from, and one reader for each format."""
