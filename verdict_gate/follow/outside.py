"""Seeing that a command reaches outside the copy, where a planted fault could outlast the gate."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.follow.commands import FoundCommand
from verdict_gate.follow.files import Files
from verdict_gate.follow.tool_calls import follow_script
from verdict_gate.tools.catalog import catalog
from verdict_gate.workspace.paths import is_within
from verdict_gate.workspace.user_tree import is_venv

# Each of these may send uv or Poetry to another Python.
_CHOOSE_A_PYTHON = ("CONDA_PREFIX", "UV_SYSTEM_PYTHON", "UV_PYTHON", "POETRY_VIRTUALENVS_CREATE")
_POETRYS_SETTINGS = ("~/.config/pypoetry", "~/Library/Application Support/pypoetry", "~/AppData/Roaming/pypoetry")
_ALLOWS = "runs:"
# These are kinds of `[outside]` in tools/shared.toml.
_PYTHON_INSTALL, _INSTALL, _UPLOAD = "python-install", "install", "upload"


class Machine(NamedTuple):
    root: str  # That of the repository.
    env: Mapping[str, str]  # All the variables that the step gets.
    workdir: str = ""
    link: tuple[str, ...] = ()  # The entries of `workspace.link`, which start from there.

    def installs_into_a_stand_in(self, found: FoundCommand, activation: FoundCommand | None) -> bool:
        """`activation` is the command that activated an environment of the tree for this one, if any did."""
        program, folder = found.call.words[0], os.path.join(self.root, found.task.folder)
        if any(re.match("-p$|--python", word) for word in found.call.words):
            return False
        if "/" in found.path and program not in ("uv", "poetry"):
            return not os.path.isabs(found.path) and self._has_a_stand_in(os.path.join(folder, found.path, "../.."))
        active, search_path = self.env.get("VIRTUAL_ENV", ""), self.env.get("PATH", "")
        if activation:
            active = os.path.join(self.root, activation.task.folder, posixpath.dirname(activation.call.words[-1]), "..")
            search_path = os.path.join(os.path.normpath(active), "bin")
        if program not in ("uv", "poetry"):
            started = shutil.which(found.path, path=search_path) if active else None
            return bool(started and is_within(started, os.path.normpath(active))) and self._has_a_stand_in(active)
        if any(map(self.env.get, _CHOOSE_A_PYTHON)):
            return False
        in_project = os.path.join(folder, ".venv")
        if active or program == "uv" or os.path.exists(in_project):
            return self._has_a_stand_in(active or in_project)
        return os.path.exists(os.path.join(folder, "poetry.lock")) and self._poetry_makes_environments(folder)

    def _has_a_stand_in(self, environment: str) -> bool:
        path = os.path.normpath(environment)
        real = os.path.realpath(path)
        linked = (os.path.normpath(os.path.join(self.workdir, entry)) for entry in self.link)
        is_shared = any(is_within(spelling, folder) for folder in linked for spelling in (path, real))
        # Outside the tree only an active one has a stand-in, and inside it none that lies behind a link is sure to.
        is_known = real == path if is_within(path, self.root) else environment == self.env.get("VIRTUAL_ENV")
        return is_venv(path) and is_known and not is_shared and not is_within(self.root, real)

    def _poetry_makes_environments(self, project: str) -> bool:
        chosen = self.env.get("POETRY_CONFIG_DIR", ""), os.path.join(self.env.get("XDG_CONFIG_HOME", ""), "pypoetry")
        files = [Path(folder, "config.toml").expanduser() for folder in (*chosen, *_POETRYS_SETTINGS)]
        for file in (Path(project, "poetry.toml"), *files):
            with suppress(OSError):
                if re.search(rb"\bcreate *= *false", file.read_bytes()):
                    return False
        return True


class Reach(NamedTuple):
    found: FoundCommand
    kind: str
    words: Sequence[str]  # Those that have this effect. An unknown program may stand before them.

    @property
    def leaves_the_machine(self) -> bool:
        return self.kind == _UPLOAD

    @property
    def installs_the_project(self) -> bool:
        names_a_folder = re.search(r"\b(?:DESTDIR|PREFIX|GOBIN)=", self.found.task.script)
        return not names_a_folder and "installs-the-project" in catalog().signs.names_for(self.words)

    @property
    def cause(self) -> str:
        return f"reaches outside the copy, since {quote(self.found.text)} {catalog().outside_effects[self.kind]}."

    @property
    def entry(self) -> str:
        """The entry of `allow` that accepts it."""
        return f"{_ALLOWS} {shlex.join(self.found.call.words)}"


def reaches_outside(commands: Sequence[FoundCommand], machine: Machine) -> Iterator[Reach]:
    def is_at_home(install: FoundCommand, activation: FoundCommand | None, has_made_an_environment: bool) -> bool:
        if {"--user", "--system"} & set(install.call.words):
            return False
        if install.task.has_own_environment:
            return True
        if activation and not _is_relative(activation.call.words[-1]):  # Where that environment lies is not known.
            return False
        if has_made_an_environment and (activation or _is_relative(install.path)):
            return True
        return not _changes_python(commands) and machine.installs_into_a_stand_in(install, activation)

    has_made_an_environment, activation = False, None
    for found in commands:
        words = found.call.words
        has_made_an_environment |= bool({"venv", "virtualenv"} & set(words[:2]))
        if words[0] in ("source", ".") and words[-1].endswith("/activate"):
            activation = found
        elif activation and (words[0] == "deactivate" or not _inherits_from(found, activation)):
            activation = None
        for reach in _reaches_of(found):
            if reach.kind != _PYTHON_INSTALL or not is_at_home(found, activation, has_made_an_environment):
                yield reach
        if activation and found.call.ends_a_subshell and found.depth == activation.depth:
            activation = None


def not_allowed(reaches: Iterable[Reach], allow: Sequence[str], files: Files) -> Iterator[Reach]:
    is_allowed = allowed_by(allow, files)
    return (one for one in reaches if not is_allowed(one.found))


def allowed_by(allow: Sequence[str], files: Files) -> Callable[[FoundCommand], bool]:
    """Make the test of whether a command begins with one that `allow` names, which is read as a script would be."""
    scripts = [entry.strip().removeprefix(_ALLOWS) for entry in allow if entry.strip().startswith(_ALLOWS)]
    allowed = {found.call.words for script in scripts for found in follow_script(script, ".", files).commands}
    allowed |= {tuple(script.split()) for script in scripts if script.strip()}
    return lambda command: any(command.call.words[: len(words)] == words for words in allowed)


def _changes_python(commands: Sequence[FoundCommand]) -> bool:
    """Whether the step may leave the environment that it starts in, in a way that is not followed."""
    scripts = "\n".join({found.task.script for found in commands})
    return bool(re.search(r"\b(?:deactivate|conda|mamba|pyenv)\b|\b(?:PATH|VIRTUAL_ENV|UV_\w+|POETRY_\w+)=", scripts))


def _reaches_of(found: FoundCommand) -> Iterator[Reach]:
    known, words = catalog(), found.call.words
    yield from (Reach(found, kind, words) for kind in known.outside.names_for(words))
    # A program that is not known may start its arguments, as `retry pip install .` does.
    if words[0] not in known.everyday_programs and not found.inner and not known.checks.names_for(words):
        for start in range(1, len(words)):
            kinds = known.outside.names_for(words[start:])
            yield from (Reach(found, kind, words[start:]) for kind in kinds if kind in (_PYTHON_INSTALL, _INSTALL))


def _inherits_from(found: FoundCommand, earlier: FoundCommand) -> bool:
    """Whether a command runs in the shell of an earlier one, or below it."""
    return found.depth > earlier.depth or (found.depth == earlier.depth and found.task.script == earlier.task.script)


def _is_relative(path: str) -> bool:
    return "/" in path and not path.startswith(("/", "~", "$"))
