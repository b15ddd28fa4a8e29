"""Telling whether an install into Python goes to an environment that the copy has for itself. In doubt it does not."""

import os
import posixpath
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from verdict_gate.workflow.following import FoundCommand
from verdict_gate.workspace.paths import is_within
from verdict_gate.workspace.user_tree import is_venv

# Each of these may send uv or Poetry to another Python.
_CHOOSE_A_PYTHON = ("CONDA_PREFIX", "UV_SYSTEM_PYTHON", "UV_PYTHON", "POETRY_VIRTUALENVS_CREATE")
_POETRYS_SETTINGS = ("~/.config/pypoetry", "~/Library/Application Support/pypoetry", "~/AppData/Roaming/pypoetry")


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
