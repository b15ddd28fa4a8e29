"""Starting a command, capturing its output, and ending its whole process tree."""
