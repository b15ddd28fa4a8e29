"""The vocabulary and the judging: pure functions over immutable records, no I/O."""
