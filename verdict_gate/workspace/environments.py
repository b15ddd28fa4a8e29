"""Finding the project's Python environments, and making a stand-in for each.

Packages are copied, since a write goes through a link of either kind, and an overlay needs rights that a runner lacks.
They are read from where they lie, with no snapshot. Only an environment that is too large borrows, by Python's path.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.workspace.files import read_regular_file
from verdict_gate.workspace.tree import Allowance, TooLarge, Tree, list_installed
from verdict_gate.workspace.user_tree import is_venv

_SITE = r"(?:lib(?:64)?/[^/]+|Lib)/site-packages"
# Python reads these as it starts. They are how an editable install leads to the project.
_START_UP_FILE = r"[^/]*(?:\.pth|\.egg-link|editable[^/]*\.py)"
# Besides those, full paths stand in the scripts, and in the records that tools such as tox keep at the top.
_NAMES_PATHS = re.compile(rf"(?:bin|Scripts)/[^/]+|\.[^/]+|{_SITE}/{_START_UP_FILE}")
_IS_A_PACKAGE = re.compile(rf"{_SITE}/(?!{_START_UP_FILE}$|[^/]*\.(?:dist|egg)-info$)[^/]+")
_NAME_AN_ENVIRONMENT = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")


class StandIn(NamedTuple):
    original: str  # Its real path.
    tree: Tree
    borrows: bool  # Whether it was too large to copy, so that it imports the original's packages.

    @property
    def sites(self) -> list[str]:
        """Its folders of packages."""
        return [folder for folder in self.tree.folders if folder.count("/") < 3 and re.fullmatch(_SITE, folder)]

    @property
    def made_at(self) -> str:
        """The place that its scripts name. That is another one if the project has been moved or copied since."""
        found = re.search(r"""VIRTUAL_ENV=["']?(/[^"'\n]+)""", os.fsdecode(self.tree.read("bin/activate") or b""))
        return os.path.realpath(found[1]) if found else self.original

    def borrowed(self, site: str) -> str:
        """Return the original of one of those, if it is borrowed."""
        return os.path.normpath(os.path.join(self.original, site)) if self.borrows else ""


def stand_in(original: str, allowance: Allowance | None) -> StandIn:
    """Copy the environment if it fits the allowance. Otherwise copy all but its packages, so installers know them."""
    names_paths = _NAMES_PATHS.fullmatch
    try:
        return StandIn(original, list_installed(original, names_paths=names_paths, allowance=allowance), borrows=False)
    except TooLarge:
        tree = list_installed(original, names_paths=names_paths, is_left_out=_IS_A_PACKAGE.fullmatch)
        return StandIn(original, tree, borrows=True)


def active_environments(variables: Iterable[tuple[str, str]], root: str) -> Iterator[str]:
    """Yield those that a variable names. One that is only on PATH counts if the project is installed in it."""
    for name, value in variables:
        if name in _NAME_AN_ENVIRONMENT and os.path.isabs(value) and is_venv(value):
            yield os.path.realpath(value)
        elif name == "PATH":
            above = (os.path.dirname(os.path.normpath(entry)) for entry in value.split(os.pathsep))
            environments = (os.path.realpath(folder) for folder in above if os.path.isabs(folder) and is_venv(folder))
            yield from (folder for folder in environments if _has_installed(folder, root))


def editable_folders(environment: str) -> list[str]:
    """List the folders that the environment's `.pth` files put on Python's path."""
    return [line for text in _texts(environment, "*.pth") for line in text.splitlines() if os.path.isabs(line)]


def _has_installed(environment: str, root: str) -> bool:
    patterns = ("*.pth", "*editable*.py", "*.dist-info/direct_url.json")
    return any(root in text for pattern in patterns for text in _texts(environment, pattern))


def _texts(environment: str, pattern: str) -> Iterator[str]:
    for site in ("lib/*/site-packages", "Lib/site-packages"):
        for path in glob.glob(f"{site}/{pattern}", root_dir=environment):
            with suppress(OSError):
                yield read_regular_file(os.path.join(environment, path)).decode(errors="replace")
