"""`python3 -m verdict_gate`."""

from verdict_gate.cli import main

main()
