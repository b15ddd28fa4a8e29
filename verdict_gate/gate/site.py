"""Running a command at a site. This knows nothing of controls, or of how a report is read."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from threading import get_ident
from typing import NamedTuple

from verdict_gate.core.command import Command, Shell, fill, filled
from verdict_gate.core.observation import Observation
from verdict_gate.process.context import Context, Invocation, Sink, Stream
from verdict_gate.process.run import MaskCommands, Tail, run_process

# A checker could forge the step's outputs through these files. It gets scratch files, as some tools crash without any.
STEP_FILES = (
    "GITHUB_OUTPUT",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_STATE",
    "GITHUB_ARTIFACTS",
    "GITHUB_ARTIFACTS_LIST",
)


def unchanged(text: str) -> str:
    return text


class Site(NamedTuple):
    """Where a command runs: in the user's tree, in a copy of it, or in a probe's empty folder."""

    workdir: str  # This is `{root}`, and what `cwd` is relative to.
    env: Mapping[str, str]
    to_user_paths: Callable[[str], str] = unchanged  # For a copy, this turns its paths into the user's.
    applies_python_path: bool = False
    python_hook: str = ""  # For a copy, the folder that makes Python import the project from there.


def user_tree(context: Context) -> Site:
    return Site(context.workdir, context.env)


def run_command(command: Command, site: Site, context: Context, report_path: str, sinks: Sequence[Sink]) -> Observation:
    """Run the command, and return how it ended and the end of its output. Each sink gets all of the output."""
    tail, masks = Tail(), MaskCommands(context.redactor.add)

    def share(stream: Stream, data: bytes) -> None:
        for sink in (tail.add, masks.add, *sinks):
            sink(stream, data)

    ending = run_process(_invocation(command, site, context, report_path), share, context)
    masks.finish()
    ending = ending._replace(failure=site.to_user_paths(ending.failure))
    return Observation(ending, output=site.to_user_paths(tail.text()), output_was_cut=tail.was_cut)


def _invocation(command: Command, site: Site, context: Context, report_path: str) -> Invocation:
    placeholders = {"report": report_path, "root": site.workdir}
    cwd = os.path.normpath(os.path.join(site.workdir, command.cwd))
    env = {**site.env, "PWD": cwd, "VERDICT_REPORT": report_path}
    env |= {name: _empty_step_file(name, context) for name in STEP_FILES if name in env}
    env |= {name: fill(value, placeholders) for name, value in command.env}
    if site.applies_python_path:
        env |= python_path(command, cwd, env, site.python_hook)
    words = filled(command, placeholders)
    if command.shell and isinstance(words, str):
        words = _script_command(words, command.shell, env, context)
    return Invocation(words, cwd, env, command.timeout, starts_a_shell=bool(command.shell))


def _script_command(script: str, shell: Shell, env: Mapping[str, str], context: Context) -> tuple[str, ...]:
    """Write the script to a file as the runner does, and return the words that start it."""
    path = context.new_path("script", shell.suffix)
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(shell.before + script + shell.after)
    program = next((name for name in shell.programs if shutil.which(name, path=env.get("PATH"))), shell.programs[0])
    return program, *(argument.replace("{0}", path) for argument in shell.arguments)


def _empty_step_file(name: str, context: Context) -> str:
    """Empty this worker's stand-in for one of the step's files, and return its path."""
    path = os.path.join(context.scratch, f"{name}-{get_ident()}")
    with open(path, "wb"):
        return path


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
