"""The run as a whole: which controls, in which copy, how often, on which job and shard."""
