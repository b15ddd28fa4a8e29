"""What a gate run found: its records, its results file, and joining the shards of one."""
