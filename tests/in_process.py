"""Calling the command line in the tests' own process, which saves starting Python and loading the gate each time."""

import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from threading import Event

import pytest

from verdict_gate.cli import run_command_line


def gate_in_this_process(words, cwd, env):
    """Give it the folder, variables and streams of a new process. Return its exit code and both of its outputs."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        out, err, variables = (Path(folder, name) for name in ("out", "err", "variables"))
        # On Linux the gate reads its variables from a file, and the action names another one in this way too.
        variables.write_bytes(b"".join(os.fsencode(f"{name}={value}\0") for name, value in env.items()))
        named = {"VERDICT_GATE_ENVIRONMENT": str(variables)} if sys.platform == "linux" else {}
        for name in os.environ.keys() - env.keys():
            patch.delenv(name)
        for name, value in (named | env).items():
            patch.setenv(name, value)
        patch.setattr(tempfile, "tempdir", None)
        with open(os.devnull) as stdin, open(out, "w") as stdout, open(err, "w") as stderr, chdir(cwd):
            for name, stream in {"stdin": stdin, "stdout": stdout, "stderr": stderr}.items():
                patch.setattr(sys, name, stream)
            code = run_command_line(words, Event())
        return code, out.read_bytes(), err.read_bytes()
