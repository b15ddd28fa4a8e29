"""The gate's records, and the pure functions that judge them. Nothing here does I/O."""
