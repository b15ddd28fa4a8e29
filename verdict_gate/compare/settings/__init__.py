"""The settings with which a tool runs, read as facts, and which of them a change loosens."""
