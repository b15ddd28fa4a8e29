"""Where a probe runs: in an empty folder with an empty HOME, so that a careless program litters neither."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise

from verdict_gate.core.command import Command, fill
from verdict_gate.gate.site import Site
from verdict_gate.process.context import Context
from verdict_gate.workspace.git import without_repository_variables
from verdict_gate.workspace.removal import remove

# Colour would split flags and tracebacks, and a narrow terminal would wrap them.
_PLAIN_TERMINAL = {"TERM": "dumb", "NO_COLOR": "1", "COLUMNS": "200"}
_DROPPED = ("FORCE_COLOR", "CLICOLOR_FORCE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
# Some launchers look for the installed program under HOME. Each of these variables tells one where it really is.
_INSTALLED_UNDER_HOME = {
    "RUSTUP_HOME": ".rustup",
    "PYTHONUSERBASE": ".local",
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
}


@contextmanager
def isolated(command: Command, context: Context) -> Iterator[tuple[Command, Site]]:
    """Make the empty folders for one run. Yield the site, and the command changed so that it works from there."""
    folder = context.new_path("probe")
    cwd, home = os.path.join(folder, "work"), os.path.join(folder, "home")
    os.makedirs(cwd)
    os.mkdir(home)
    words = _with_absolute_paths(tuple(command.run), context.workdir)
    # `python -m package` would look for the package in the empty folder.
    python_path = (context.workdir,) if "-m" in words else ()
    site = Site(context.workdir, _environment(context.env, home), applies_python_path=True)
    try:
        yield command._replace(run=words, cwd=cwd, python_path=python_path), site
    finally:
        remove(folder)


def _environment(user_env: Mapping[str, str], home: str) -> dict[str, str]:
    folders = {name: os.path.join(os.path.expanduser("~"), path) for name, path in _INSTALLED_UNDER_HOME.items()}
    installed = {name: path for name, path in folders.items() if os.path.isdir(path)}
    inherited = {name: value for name, value in user_env.items() if name not in _DROPPED}
    return installed | without_repository_variables(inherited) | _PLAIN_TERMINAL | {"HOME": home, "USERPROFILE": home}


def _with_absolute_paths(words: tuple[str, ...], workdir: str) -> tuple[str, ...]:
    def absolute(word: str) -> str:
        return os.path.join(workdir, fill(word, {"root": workdir}))

    program = absolute(words[0]) if os.path.dirname(words[0]) else words[0]
    arguments = (absolute(word) if _is_path(word, before, absolute(word)) else word for before, word in pairwise(words))
    return (program, *arguments)


def _is_path(word: str, word_before: str, path: str) -> bool:
    """Whether an argument names `path`. A bare word that names a folder is taken for a subcommand."""
    if os.path.dirname(word) or word_before.startswith("-") or word == ".":
        return bool(word) and word_before != "-m" and os.path.exists(path)
    return os.path.isfile(path)
