"""Asking a checker's Python which folders of `python-path` hold something that it can import by itself."""

import os
import re
import shutil
from contextlib import suppress

from verdict_gate.core.command import Command
from verdict_gate.gate.site import run_command, user_tree
from verdict_gate.process.context import Context
from verdict_gate.workspace.user_tree import is_environment

_PYTHON = r"python[\d.]*(?:\.exe)?"
_NONE_IS_INSTALLED = 7
# The empty entry is the current folder, which is there only because of `-c`.
_QUESTION = f"""\
import sys
sys.path = [folder for folder in sys.path if folder]
from importlib.util import find_spec
sys.exit(0 if any(map(find_spec, sys.argv[1:])) else {_NONE_IS_INSTALLED})
"""


def installed_folders(command: Command, context: Context) -> tuple[str, ...]:
    """Return `python-path` without the folders of which nothing is installed. In doubt, a folder stays."""
    cwd = os.path.join(context.workdir, command.cwd)
    python = _interpreter(command.run[0], dict(command.env).get("PATH") or context.env.get("PATH"))

    def is_known_to_be_absent(folder: str) -> bool:
        if not python or not os.path.isdir(os.path.join(cwd, folder)):
            return False
        names = {name.removesuffix(".py") for name in os.listdir(os.path.join(cwd, folder))}
        question = command._replace(run=(python, "-B", "-c", _QUESTION), args=tuple(filter(str.isidentifier, names)))
        return run_command(question, user_tree(context), context, os.devnull, ()).ending.code == _NONE_IS_INSTALLED

    return tuple(folder for folder in command.python_path if not is_known_to_be_absent(folder))


def _interpreter(program: str, path: str | None) -> str | None:
    """Find the Python that runs `program`, if that can be told for sure."""
    found = shutil.which(program, path=path)
    if not found or re.fullmatch(_PYTHON, program):
        return found
    with suppress(OSError), open(found, "rb") as file:
        if first_line := re.fullmatch(rf"#!\s*(/\S*/{_PYTHON})\s*", os.fsdecode(file.readline(1000))):
            return first_line[1]
    # A version manager's shim, and a program of an environment, use the Python beside them.
    folder = os.path.dirname(os.path.realpath(found))
    if os.path.basename(folder) == "shims" or is_environment(os.path.dirname(folder)):
        return shutil.which("python", path=folder)
    return None
