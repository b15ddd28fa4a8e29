"""What a change does to the checks. Two revisions are read, and nothing of either is run."""
