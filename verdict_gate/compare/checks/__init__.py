"""The runs of the checks in each revision, and what a change makes of each."""
