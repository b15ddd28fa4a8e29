"""Reading the repository's files that say what a command runs, such as a Makefile."""

import os
import posixpath
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from verdict_gate.core import limits
from verdict_gate.workspace.files import read_regular_file


class FileSource(Protocol):
    """Where the files are: on the disk, or in a revision. Its paths are from the root, with forward slashes."""

    def names_in(self, folder: str) -> list[str]: ...

    def has(self, path: str) -> bool: ...

    def read(self, path: str, most: int) -> bytes:
        """Raise OSError unless it is a file of at most that many bytes."""

    def read_ahead(self, paths: Iterable[str]) -> None: ...


class Disk(NamedTuple):
    root: str

    def names_in(self, folder: str) -> list[str]:
        with suppress(OSError, ValueError):
            return sorted(os.listdir(os.path.join(self.root, folder)))
        return []

    def has(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.root, path))

    def read(self, path: str, most: int) -> bytes:
        return read_regular_file(os.path.join(self.root, path), most)

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Only git is quicker with many files at once."""


class Files:
    """Its methods take paths from the root, with forward slashes. Each file is read once."""

    def __init__(self, root: str, tree: FileSource | None = None) -> None:
        self.root = root
        self.tree = tree or Disk(root)
        self.texts: dict[str, str] = {}  # Those that were asked for.
        self._is_there: dict[str, bool] = {}
        self._tables: dict[str, dict[str, Any]] = {}

    def names_in(self, folder: str) -> list[str]:
        return self.tree.names_in(folder)

    def has(self, path: str) -> bool:
        if path not in self._is_there:
            self._is_there[path] = self.tree.has(path)
        return self._is_there[path]

    def text(self, *parts: str) -> str:
        """Read a file such as a Makefile. The result is empty if the repository has no such text file."""
        path = posixpath.normpath(posixpath.join(*parts))
        if path not in self.texts:
            self.texts[path] = ""
            with suppress(OSError, ValueError):
                if not is_outside(path):
                    data = self.tree.read(path, limits.WORKFLOW_CHARS)
                    self.texts[path] = data.decode("utf-8-sig").replace("\r\n", "\n")
        return self.texts[path]

    def toml(self, *parts: str) -> dict[str, Any]:
        """Parse a TOML file. If it is broken, its own tool will say so."""
        text = self.text(*parts)
        if text not in self._tables:
            self._tables[text] = {}
            with suppress(ValueError, RecursionError):
                self._tables[text] = tomllib.loads(text)
        return self._tables[text]


def is_outside(path: str) -> bool:
    """Whether a normalised path leads out of the repository."""
    return path.split("/")[0] in ("", "..")
