"""Following a command through scripts and task runners to the tools that it runs. Nothing is started."""
