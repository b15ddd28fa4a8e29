"""The key `python-path`, which makes Python import the copy's code and not the user's unplanted original."""

import os
import re
import sys
from collections.abc import Mapping

from verdict_gate.core.command import Command
from verdict_gate.core.text import quote
from verdict_gate.workspace.paths import is_within

# Python ignores PYTHONPATH under -I and -E, which may stand among other flags.
_IGNORING_FLAG = r"\bpython[\d.]*(?:\.exe)?(?: +-[A-Za-z]+)*? +(-[A-Za-z]*[IE])"


def python_path(command: Command, cwd: str, env: Mapping[str, str]) -> dict[str, str]:
    """Return PYTHONPATH with the command's folders first, where they outrank an editable install."""
    folders = [folder for folder in _folders(command, cwd) if not _standard_module_in(folder)]
    inherited = [env["PYTHONPATH"]] if env.get("PYTHONPATH") else []
    return {"PYTHONPATH": os.pathsep.join(folders + inherited)} if folders else {}


def why_python_path_failed(command: Command, workdir: str, planted_files: list[str]) -> str:
    """Explain why Python may have imported the original of a planted file. Without evidence the result is empty."""
    modules = [file for file in planted_files if file.endswith(".py")]
    cwd = os.path.join(workdir, command.cwd)
    folders = [folder for folder in _folders(command, cwd) if any(is_within(module, folder) for module in modules)]
    if not folders:
        return ""
    consequence = "With an editable install, Python then imports your original file and not the planted one."
    words = command.run if isinstance(command.run, str) else " ".join((*command.prefix, *command.run))
    if flag := re.search(_IGNORING_FLAG, words):
        return f"Python runs with {quote(flag[1])}, so it ignores `python-path`. {consequence} Remove that flag."
    for folder in folders:
        if name := _standard_module_in(folder):
            clash = quote(os.path.relpath(os.path.join(folder, name), workdir))
            return (
                f"The folder of {clash} was left out of `python-path`, because that name would hide a standard module. "
                f"{consequence} Rename that module."
            )
    return ""


def why_python_path_was_cut(command: Command, used: tuple[str, ...], workdir: str) -> str:
    """Explain a miss that may be due to a package that is not installed. The current folder alone is no evidence."""
    cwd = os.path.join(workdir, command.cwd)
    left_off = [folder for folder in command.python_path if folder not in (*used, ".")]
    if not any(os.path.isdir(os.path.join(cwd, folder)) for folder in left_off):
        return ""
    return (
        f"Nothing in {quote(left_off[0])} is installed in the checker's Python, so it may not be able to import that "
        "code. If it needs to, install the project before the check. "
        "To prove the check as if you had, set `python-path`."
    )


def _folders(command: Command, cwd: str) -> list[str]:
    folders = (os.path.normpath(os.path.join(cwd, folder)) for folder in command.python_path)
    return [folder for folder in folders if os.path.isdir(folder)]


def _standard_module_in(folder: str) -> str:
    """Find a module in `folder` that has a standard module's name. On PYTHONPATH it would break Python itself."""
    for name in sorted(os.listdir(folder)):
        if name.removesuffix(".py") in sys.stdlib_module_names and (
            name.endswith(".py") or os.path.exists(os.path.join(folder, name, "__init__.py"))
        ):
            return name
    return ""
