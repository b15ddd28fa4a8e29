"""Starts the gate from this checkout under `python -I`, where nothing in the user's repository can shadow a module."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

from verdict_gate.cli import main

main()
