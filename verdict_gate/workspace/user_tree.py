"""The user's own tree, which the gate only reads, and the parts of it that never go into a copy."""

import os
from collections.abc import Container, Iterator
from typing import NamedTuple

from verdict_gate.core.folders import ancestors
from verdict_gate.workspace.paths import is_real_folder, is_within, joined, relative_path, status_of

# An environment of venv or of conda has one of the marks, and one of the signs that it is more than a test's fixture.
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta/history")
_ENVIRONMENT_SIGNS = ("bin/python", "Scripts/python.exe", "conda-meta")


class Walked(NamedTuple):
    paths: list[str]
    staying: list[str]  # The linked folders and the environments, which were not entered.


class UserTree(NamedTuple):
    """Its methods take and give paths from `root`, with forward slashes."""

    root: str  # The whole repository is copied, since a configuration may lie above the working directory.
    workdir: str
    scratch: str
    linked: frozenset[str] = frozenset()  # The paths for which the copy has links to the originals.
    links_packages: bool = False  # Whether that also goes for any other node_modules folder that turns up.

    def full(self, path: str) -> str:
        return os.path.join(self.root, path)

    def to_repo_path(self, path: str) -> str:
        """Convert an absolute path, or one of the manifest, which is relative to the working directory."""
        return relative_path(os.path.join(self.workdir, path), self.root)

    def holds(self, full: str) -> bool:
        return is_within(full, self.root) and not is_within(full, self.scratch)

    def environment_around(self, path: str) -> str | None:
        """Find the virtual environment that `path` is, or lies in."""
        return next((folder for folder in (path, *ancestors(path)) if is_environment(self.full(folder))), None)

    def linked_packages(self) -> list[str]:
        """List the linked node_modules folders. The copy has each as a folder of its own, with a link for a package."""
        return sorted(path for path in self.linked if os.path.basename(path) == "node_modules")

    def stays(self, path: str, folders_in_copy: Container[str] = ()) -> bool:
        """Whether `path` is used where it is, because it lies in a linked folder or in a virtual environment.

        A linked folder does not count if the copy has a folder of links in its place, as some may lead to the plant.
        """
        is_linked = any(self._is_linked(own) and own not in folders_in_copy for own in (path, *ancestors(path)))
        return is_linked or self.environment_around(path) is not None

    def walk(self, top: str, depth: int = -1) -> Walked:
        """List `top` and what is below it, whether or not git ignores it, except for repositories and bytecode."""
        walked, waiting = Walked([], []), [(top, depth)]
        while waiting:
            path, depth = waiting.pop()
            full = self.full(path)
            if not (status := status_of(full)) or not self.holds(full):
                continue
            if self._is_linked(path) or (path and is_real_folder(status) and is_environment(full)):
                walked.staying.append(path)
                continue
            if path:
                walked.paths.append(path)
            if depth and is_real_folder(status) and os.access(full, os.R_OK | os.X_OK):
                names = set(os.listdir(full)) - {".git", "__pycache__"}
                waiting += [(joined(path, name), depth - 1) for name in names]
        return walked

    def _is_linked(self, path: str) -> bool:
        return path in self.linked or (self.links_packages and os.path.basename(path) == "node_modules")


def is_environment(folder: str) -> bool:
    """An environment's scripts name its folder, so a tool that used a copied one would change the original."""
    return all(
        any(os.path.lexists(os.path.join(folder, name)) for name in names)
        for names in (ENVIRONMENT_MARKS, _ENVIRONMENT_SIGNS)
    )


def walk_all(root: str, path: str) -> Iterator[str]:
    """Yield `path` and everything below it, if it exists. No link is followed."""
    full = os.path.join(root, path)
    if status := status_of(full):
        yield path
        if is_real_folder(status):
            for name in os.listdir(full):
                yield from walk_all(root, f"{path}/{name}")
