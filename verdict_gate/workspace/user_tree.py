"""The user's own tree, which the gate only reads, and the parts of it that are not copied file by file."""

import os
from collections.abc import Container, Iterator
from typing import NamedTuple

from verdict_gate.workspace.paths import ancestors, is_real_folder, is_within, joined, relative_path, status_of

VENV_MARK, CONDA_MARK = "pyvenv.cfg", "conda-meta/history"


class Walked(NamedTuple):
    paths: list[str]
    apart: list[str]  # The linked folders, the environments and each node_modules, which were not entered.


class UserTree(NamedTuple):
    """Its methods take and give paths from `root`, with forward slashes."""

    root: str  # The whole repository is copied, since a configuration may lie above the working directory.
    workdir: str
    scratch: str
    linked: frozenset[str] = frozenset()  # The paths for which the copy has links to the originals.

    def full(self, path: str) -> str:
        return os.path.join(self.root, path)

    def to_repo_path(self, path: str) -> str:
        """Convert an absolute path, or one of the manifest, which is relative to the working directory."""
        return relative_path(os.path.join(self.workdir, path), self.root)

    def holds(self, full: str) -> bool:
        return is_within(full, self.root) and not is_within(full, self.scratch)

    def lies_in_conda(self, path: str) -> bool:
        return any(is_conda(self.full(folder)) for folder in (path, *ancestors(path)))

    def linked_packages(self) -> list[str]:
        """List the linked node_modules folders. The copy has each as a folder of its own, with a link for a package."""
        return sorted(path for path in self.linked if os.path.basename(path) == "node_modules")

    def stays(self, path: str, folders_in_copy: Container[str] = ()) -> bool:
        """Whether `path` is used where it is, because it lies in a linked folder or in an environment of conda.

        A linked folder does not count if the copy has a folder of links in its place, as some may lead to the plant.
        """
        is_linked = any(own in self.linked and own not in folders_in_copy for own in (path, *ancestors(path)))
        return is_linked or self.lies_in_conda(path)

    def is_installed(self, path: str) -> bool:
        """Whether `path` is a node_modules folder or an environment."""
        full = self.full(path)
        return os.path.basename(path) == "node_modules" or is_venv(full) or is_conda(full)

    def walk(self, top: str, depth: int = -1) -> Walked:
        """List `top` and what is below it, whether or not git ignores it, except for repositories and bytecode."""
        walked, waiting = Walked([], []), [(top, depth)]
        while waiting:
            path, depth = waiting.pop()
            full = self.full(path)
            if not (status := status_of(full)) or not self.holds(full):
                continue
            if path in self.linked or (path and is_real_folder(status) and self.is_installed(path)):
                walked.apart.append(path)
                continue
            if path:
                walked.paths.append(path)
            if depth and is_real_folder(status) and os.access(full, os.R_OK | os.X_OK):
                names = set(os.listdir(full)) - {".git", "__pycache__"}
                waiting += [(joined(path, name), depth - 1) for name in names]
        return walked


def is_venv(folder: str) -> bool:
    """Whether it is a virtual environment. One with no Python is only a test's fixture."""
    pythons = (os.path.join(folder, name) for name in ("bin/python", "Scripts/python.exe"))
    return os.path.lexists(os.path.join(folder, VENV_MARK)) and any(map(os.path.lexists, pythons))


def is_conda(folder: str) -> bool:
    """Such an environment is a whole installation, whose compiled programs name its folder. It works only there."""
    return os.path.lexists(os.path.join(folder, CONDA_MARK))


def is_a_cache(full: str) -> bool:
    name = os.path.basename(full)
    return name == "__pycache__" or (name.startswith(".") and os.path.exists(os.path.join(full, "CACHEDIR.TAG")))


def walk_all(root: str, path: str) -> Iterator[str]:
    """Yield `path` and everything below it, if it exists. No link is followed."""
    full = os.path.join(root, path)
    if status := status_of(full):
        yield path
        if is_real_folder(status) and os.access(full, os.R_OK | os.X_OK):
            for name in os.listdir(full):
                yield from walk_all(root, f"{path}/{name}")
