"""Reading the repository's files that say what a command runs, such as a Makefile."""

import os
import posixpath
import tomllib
from contextlib import suppress
from typing import Any

from verdict_gate.core import limits
from verdict_gate.workspace.files import read_regular_file


class Files:
    """Its methods take paths from the root, with forward slashes. Each file is read once."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._texts: dict[str, str] = {}
        self._is_there: dict[str, bool] = {}
        self._tables: dict[str, dict[str, Any]] = {}

    def names_in(self, folder: str) -> list[str]:
        with suppress(OSError, ValueError):
            return sorted(os.listdir(os.path.join(self.root, folder)))
        return []

    def has(self, path: str) -> bool:
        if path not in self._is_there:
            self._is_there[path] = os.path.lexists(os.path.join(self.root, path))
        return self._is_there[path]

    def text(self, *parts: str) -> str:
        """Read a file such as a Makefile. The result is empty if the repository has no such text file."""
        path = posixpath.normpath(posixpath.join(*parts))
        if path not in self._texts:
            self._texts[path] = ""
            with suppress(OSError, ValueError):
                is_inside = not posixpath.isabs(path) and path.split("/")[0] != ".."
                if is_inside and os.path.getsize(full := os.path.join(self.root, path)) <= limits.WORKFLOW_CHARS:
                    self._texts[path] = read_regular_file(full).decode("utf-8-sig").replace("\r\n", "\n")
        return self._texts[path]

    def toml(self, *parts: str) -> dict[str, Any]:
        """Parse a TOML file. If it is broken, its own tool will say so."""
        text = self.text(*parts)
        if text not in self._tables:
            self._tables[text] = {}
            with suppress(ValueError, RecursionError):
                self._tables[text] = tomllib.loads(text)
        return self._tables[text]
