"""The configuration files of one revision, with the files and packages of the repository that they bring in."""

import posixpath
from functools import cached_property, partial
from typing import Any

from verdict_gate.compare.settings.formats import UnreadableFile, read_document
from verdict_gate.compare.settings.setting import folder_of
from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import table_at
from verdict_gate.workflow.repository import Repository

_SUFFIXES = ("", ".js", ".mjs", ".cjs", ".ts", ".mts", ".json", "/index.js", "/index.mjs", "/index.ts")
_MOST_IMPORTS_DEEP = 4


class Documents:
    """Each is parsed once. `other` holds the files of the other revision."""

    def __init__(self, files: Repository, other: Files) -> None:
        self.files, self._other = files, other
        self._parsed: dict[str, Any] = {}
        self._imports: dict[str, list[str]] = {}
        self._open: list[str] = []  # Those that are being parsed, each for the one before it.

    def read(self, path: str) -> Any:
        if path not in self._parsed:
            self._open.append(path)
            self._parsed[path] = read_document(self.files.tree, path, partial(self._imported, path))
            self._open.pop()
        return self._parsed[path]

    def with_its_imports(self, path: str) -> list[str]:
        paths = [path]
        for own in paths:
            paths += (one for one in self._imports.get(own, ()) if one not in paths)
        return paths

    def is_unreadable(self, path: str) -> bool:
        return isinstance(self.read(path), UnreadableFile)

    def knows(self, path: str) -> bool:
        """Both revisions must agree on which words are paths."""
        return self.files.has(path) or self._other.has(path)

    def in_a_package(self, name: str) -> str:
        """Find the file for a name such as `@shop/config/base.json`, if the repository has that package."""
        length = 2 if name.startswith("@") else 1
        package, inner = "/".join(name.split("/")[:length]), "/".join(name.split("/")[length:])
        if name.startswith((".", "/")) or package not in self._packages:
            return ""
        table = table_at(self.read(path := self._packages[package]))
        exported = table.get("exports")
        target = (
            table_at(exported).get(f"./{inner}".rstrip("/"), None if inner else exported) or inner or table.get("main")
        )
        while isinstance(target, dict):  # It differs by how it is imported.
            target = target.get("default") or target.get("import") or target.get("require")
        return self._file(posixpath.join(folder_of(path), str(target or ".")))

    @cached_property
    def _packages(self) -> dict[str, str]:
        paths = [path for path in self.files.paths if path.endswith("/package.json")]
        self.files.tree.read_ahead(paths)
        return {str(table_at(self.read(path)).get("name")): path for path in reversed(paths)}

    def _file(self, start: str) -> str:
        """TypeScript imports `a.ts` as `a.js`."""
        start = posixpath.normpath(start)
        paths = (*(start + suffix for suffix in _SUFFIXES), f"{start.removesuffix('.js')}.ts")
        return next((path for path in paths if self.files.has(path) and not self.files.names_in(path)), "")

    def _imported(self, importer: str, name: str) -> Any:
        """The result is None for a module that is not in the repository."""
        path = (
            self._file(posixpath.join(folder_of(importer), name)) if name.startswith(".") else self.in_a_package(name)
        )
        if not path or path in self._open or len(self._open) > _MOST_IMPORTS_DEEP:
            return None
        self._imports.setdefault(importer, []).append(path)
        return self.read(path)
