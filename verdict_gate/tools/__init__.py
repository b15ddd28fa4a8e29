"""What the gate knows of each tool, as data."""
