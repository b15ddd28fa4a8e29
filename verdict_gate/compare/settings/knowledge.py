"""What the data files say of a tool's settings. tools/loosening.toml explains their keys."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from verdict_gate.compare.settings.patterns import Dialect
from verdict_gate.core.globs import has_wildcard, name_matches
from verdict_gate.tools.catalog import Configuration, as_fields, built_in_file, built_in_names, catalog, data_file

ALL_FILES = ("**/*",)


class Direction(StrEnum):
    NEUTRAL = "neutral"
    OTHER_VALUES = "other-values"
    ALLOWS = "allows"
    RETRIES = "retries"
    SELECTS = "selects"
    ENABLES = "enables"
    DISABLES = "disables"
    DISABLES_BY_FILE = "disables-by-file"
    INCLUDES = "includes"
    EXCLUDES = "excludes"
    NARROWS = "narrows"
    LAX = "lax"
    STRICT = "strict"
    FLOOR = "floor"
    CEILING = "ceiling"
    TASTE = "taste"
    LEVEL = "level"
    SEVERITY = "severity"
    MEASURES = "measures"
    ARGUMENTS = "arguments"
    OVERRIDES = "overrides"
    UNREAD = "unread"  # No name has this one. It marks a value that only a run would show.


class Knowledge(NamedTuple):
    tool: str
    configuration: Configuration | None = None
    directions: Mapping[str, Sequence[str]] = {}
    renamed: Mapping[str, str] = {}
    defaults: Mapping[str, Any] = {}
    implies: Mapping[str, Any] = {}
    groups: Mapping[str, Sequence[str]] = {}
    usual_level: str = ""
    scope: Mapping[str, str] = {}
    checks: Mapping[str, Sequence[str]] = {}
    first_is_noted: Sequence[str] = ()
    silencing: Mapping[str, str] = {}
    regexes: Sequence[str] = ()
    modules: Sequence[str] = ()
    star_crosses_folders: bool = False
    is_by_folder: bool = False
    other_files: Sequence[str] = ()
    ignore_files: Sequence[str] = ()
    parts: Sequence[str] = ()
    rule_groups: Sequence[str] = ()
    projects: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}
    commands: Sequence[str] = ()
    flags: str = ""
    chooses_marks: str = ""
    needs: str = ""
    is_a_service: bool = False

    def files_for(self, group: str = "") -> tuple[str, ...]:
        """Return the globs for the files from which a table's `include` and `exclude` choose."""
        return tuple(self.checks.get(group) or self.checks.get("") or ALL_FILES)

    def name_of(self, written: Sequence[str]) -> str:
        """Give a setting its one name. A single letter keeps its case, as `-d` is not `-D`."""
        return _name_of(self.tool, tuple(written))

    def direction_of(self, name: str, value: str = "") -> Direction | None:
        return _direction_of(self.tool, name, value)

    def dialect_of(self, name: str) -> Dialect:
        if _fits(self.regexes, name):
            return Dialect.REGEX
        if name in self.modules:
            return Dialect.PACKAGE if self.direction_of(name) is Direction.INCLUDES else Dialect.MODULE
        return Dialect.PATH if name == "paths" else Dialect.WIDE_GLOB if self.star_crosses_folders else Dialect.GLOB


@lru_cache(maxsize=1024)
def knowledge_of(tool: str) -> Knowledge:
    """Of a tool that is not known, the shared names are all there is."""
    if not (known := catalog().tools.get(tool)):
        return Knowledge(tool)
    swept = built_in_file(tool).get("sweep", {}).get("files") if tool in built_in_names() else None
    own = Knowledge(tool, known.configuration, **as_fields(known.settings))
    return own._replace(checks={"": swept or (), **own.checks})


def shared() -> Mapping[str, Any]:
    return data_file("loosening.toml")


def rank_in(ladder: str, word: str) -> int | None:
    return next((rank for rank, words in enumerate(shared()[ladder]) if word.lower() in words), None)


def is_foreign(path: str) -> bool:
    return not set(shared()["foreign-folders"]).isdisjoint(path.split("/")[:-1])


@lru_cache(maxsize=8192)
def _name_of(tool: str, written: tuple[str, ...]) -> str:
    def with_hyphens(part: str) -> str:
        return re.sub(r"(?<=[a-z\d])(?=[A-Z])|[_ ]", "-", part).lower() if len(part) > 1 else part

    name = ".".join(map(with_hyphens, written))
    for pattern, replacement in knowledge_of(tool).renamed.items():
        name = re.sub(pattern, replacement, name)
    return name


@lru_cache(maxsize=8192)
def _direction_of(tool: str, name: str, value: str) -> Direction | None:
    tables = (knowledge_of(tool).directions, shared()["directions"])
    entries = (entry for table in tables for entry in table.items())
    return next((Direction(direction) for direction, globs in entries if _fits(globs, name, value)), None)


def _fits(globs: Iterable[str], name: str, value: str = "") -> bool:
    """A glob is for the whole name, or for its end after a dot. What follows its `=` is for the value."""
    return any(
        _ends_like(for_the_name, name) and (not equals or name_matches(for_the_value, value))
        for for_the_name, equals, for_the_value in (glob.partition("=") for glob in globs)
    )


def _ends_like(glob: str, name: str) -> bool:
    """Most globs are plain names, and to compile those would take longer than all the matching."""
    return name_matches(f"*.{glob}", f".{name}") if has_wildcard(glob) else f".{name}".endswith(f".{glob}")
