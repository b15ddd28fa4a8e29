"""Which files configure a tool where it runs. The hazards and `compare` both ask here, each with its own reader."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from verdict_gate.tools.catalog import Configuration

# It parses the file at a path, which has forward slashes. Its result is None if there is no such file.
Reader = Callable[[str], Any]


class Source(NamedTuple):
    path: str
    table: Any  # The tool's part of the file. If the reader gave no table, this is what it gave.


def values_of_the_flag(configuration: Configuration, args: Sequence[str]) -> tuple[str, ...]:
    flags = configuration.flag.split("|") if configuration.flag else []
    joined = (word.partition("=") for word in args)
    after_a_space = (value for word, value in pairwise(args) if word in flags)
    return *after_a_space, *(value for flag, equals, value in joined if equals and flag in flags)


def sources(
    configuration: Configuration,
    named: Sequence[str],
    folder: str,
    read: Reader,
    in_a_package: Callable[[str], str] = lambda name: "",
) -> list[Source]:
    """List the file that the tool reads in a folder and those that it builds on, the strongest first.

    `named` holds the values of the tool's flag. One that names a file, or its folder, takes the usual one's place.
    `in_a_package` finds the file for a name that begins with a package's, if the repository has that package.
    """
    if {"", "/dev/null"} & {*named}:
        return []
    finder = Finder(configuration, read)
    first = next(filter(None, (finder.named(folder, name) for name in named)), None) or finder.nearest(folder)
    found: dict[str, Source] = {}
    waiting = [first] if first else []
    while waiting:
        if (source := waiting.pop()).path not in found:
            found[source.path] = source
            waiting += filter(None, finder.extended_by(source, in_a_package))
    return list(found.values())


class Finder(NamedTuple):
    configuration: Configuration
    read: Reader

    def at(self, path: str) -> Source | None:
        """The result is None if there is no such file, or if it has no table for the tool."""
        document = self.read(path)
        for place in self.configuration.files.get(posixpath.basename(path), "").split("|"):
            table = document
            for name in filter(None, place.split(".")):
                table = table.get(name) if isinstance(table, dict) else table
            if table is not None:
                return Source(path, table)
        return None

    def in_folder(self, folder: str) -> Source | None:
        paths = (posixpath.normpath(posixpath.join(folder, name)) for name in self.configuration.files)
        return next(filter(None, map(self.at, paths)), None)

    def named(self, folder: str, name: str) -> Source | None:
        path = posixpath.normpath(posixpath.join(folder, name))
        return self.at(path) or self.at(f"{path}.json") or self.in_folder(path)

    def nearest(self, folder: str) -> Source | None:
        return self.in_folder(folder) or self.above(folder)

    def above(self, folder: str) -> Source | None:
        parent = posixpath.dirname(folder) or "."
        return self.nearest(parent) if parent != folder else None

    def extended_by(self, source: Source, in_a_package: Callable[[str], str]) -> Iterator[Source | None]:
        """The weakest comes first. A name may also be a package's, and true or `//` means the nearest file above."""
        folder, name = posixpath.split(source.path)
        table = source.table if isinstance(source.table, dict) else {}
        if name in self.configuration.cascading and True not in _items(table.get("root")):
            yield self.above(folder or ".")
        for named in _items(table.get(self.configuration.extend_key)):
            if named is True or named == "//":
                yield self.above(folder or ".")
            elif isinstance(named, str):
                yield self.named(folder, named) or (self.at(path) if (path := in_a_package(named)) else None)


def _items(value: Any) -> list[Any]:
    return [inner for item in value for inner in _items(item)] if isinstance(value, list) else [value]
