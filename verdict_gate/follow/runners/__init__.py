"""One reader for each task runner, which says from the repository's files what a command line of it would start."""
