"""The key `python-path`, which puts folders first on PYTHONPATH."""

import os
import re
import sys
from collections.abc import Mapping

from verdict_gate.core.command import Command


def python_path(command: Command, cwd: str, env: Mapping[str, str], hook_folder: str) -> dict[str, str]:
    """Return PYTHONPATH with the copy's hook and the command's folders first."""
    folders = (os.path.normpath(os.path.join(cwd, folder)) for folder in command.python_path)
    usable = [folder for folder in folders if os.path.isdir(folder) and not _hides_a_standard_module(folder)]
    entries = [entry for entry in (hook_folder, *usable, env.get("PYTHONPATH")) if entry]
    # In CI, `$PYTHONPATH:src` leaves an empty entry, which stands for the current folder.
    if hook_folder and not env.get("PYTHONPATH") and re.search(r"\$(?:PYTHONPATH\b|\{PYTHONPATH\})", str(command.run)):
        entries.append("")
    return {"PYTHONPATH": os.pathsep.join(entries)} if entries else {}


def _hides_a_standard_module(folder: str) -> bool:
    """On PYTHONPATH, such a folder would break Python itself."""
    return any(
        name.endswith(".py") or os.path.exists(os.path.join(folder, name, "__init__.py"))
        for name in os.listdir(folder)
        if name.removesuffix(".py") in sys.stdlib_module_names
    )
