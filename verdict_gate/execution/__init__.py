"""Processes, files and the throw-away copy: all that touches the machine on a control's behalf."""
