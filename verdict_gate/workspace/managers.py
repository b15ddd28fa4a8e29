"""The tools that keep all projects' environments in one folder, and find a project's by a key made from its path."""

import os
import shutil
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from verdict_gate.process.context import Context, Invocation
from verdict_gate.process.run import run_process
from verdict_gate.workspace.contents import CopyContents
from verdict_gate.workspace.user_tree import is_venv

_QUESTION_SECONDS = 60


class Manager(NamedTuple):
    variable: str  # It names that folder.
    mark: str  # The file that shows that a folder is such a project.
    keyed_file: str = ""  # The key is made from the path of this file, or else from that of the project's folder.
    question: tuple[str, ...] = ()  # Without the variable, this command prints the folder,
    usual_folder: str = ""  # or it is this one, below the user's data.
    choices: str = ""  # A file in that folder that says, by key, which of a project's environments is in use.

    def key(self, project: str) -> str:
        path = os.path.normcase(os.path.normpath(os.path.join(project, self.keyed_file)))
        return "-" + urlsafe_b64encode(sha256(os.fsencode(path)).digest()).decode()[:8]


_MANAGERS = (
    Manager(
        "POETRY_VIRTUALENVS_PATH", "poetry.lock", question=("poetry", "config", "virtualenvs.path"), choices="envs.toml"
    ),
    Manager("WORKON_HOME", "Pipfile", keyed_file="Pipfile", usual_folder="virtualenvs"),
)


class Managed(NamedTuple):
    """One manager's projects in the user's tree."""

    manager: Manager
    folder: str  # Where it keeps the user's environments. It is empty if that is not known.
    root: str
    projects: list[str]  # Their paths from the root.

    @property
    def environments(self) -> list[str]:
        keys = [self.manager.key(os.path.join(self.root, project)) for project in self.projects]
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        paths = (os.path.join(self.folder, name) for name in names if any(key in name for key in keys))
        return list(filter(is_venv, paths))

    @property
    def choices(self) -> str:
        file = Path(self.folder, self.manager.choices)
        return file.read_text(encoding="utf-8", errors="replace") if self.folder and file.is_file() else ""

    def with_keys_for(self, copy_root: str, text: str) -> str:
        """Replace each project's key by the one that the manager makes for it in a copy."""
        for project in self.projects:
            old, new = (self.manager.key(os.path.join(root, project)) for root in (self.root, copy_root))
            text = text.replace(old, new)
        return text


def managers_in_use(
    contents: CopyContents, env: Mapping[str, str], copy_root: str, context: Context
) -> Iterator[Managed]:
    """A manager is asked in the copy, so that it can write nothing into the user's tree."""
    user = contents.user
    settings = (path for path in contents.files if os.path.basename(path) in ("pyproject.toml", "Pipfile"))
    folders = sorted({os.path.dirname(path) for path in settings})
    for manager in _MANAGERS:
        if projects := [folder for folder in folders if os.path.exists(os.path.join(user.root, folder, manager.mark))]:
            answer = _folder_of(manager, os.path.join(copy_root, projects[0]), env, context)
            folder = answer and os.path.join(user.root, projects[0], answer.replace(copy_root, user.root))
            yield Managed(manager, folder, user.root, projects)


def _folder_of(manager: Manager, project: str, env: Mapping[str, str], context: Context) -> str:
    if folder := env.get(manager.variable):
        return os.path.expanduser(folder)
    if manager.usual_folder:
        return os.path.join(env.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), manager.usual_folder)
    answer = bytearray()
    if shutil.which(manager.question[0], path=env.get("PATH")):
        question = Invocation(manager.question, project, {**env, "PYTHONDONTWRITEBYTECODE": "1"}, _QUESTION_SECONDS)
        run_process(question, lambda stream, data: answer.extend(data if stream == "stdout" else b""), context)
    return os.fsdecode(bytes(answer)).strip()
