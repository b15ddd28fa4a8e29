"""One setting of a tool as a fact, whichever file, format or flag gives it."""

import posixpath
from typing import NamedTuple

from verdict_gate.compare.settings.knowledge import Direction, Knowledge, knowledge_of
from verdict_gate.compare.settings.patterns import FilePattern
from verdict_gate.follow.files import Files

PATHS, PRESETS, ALL_RULES = "paths", "extends", "all"
RULES = (Direction.SELECTS, Direction.ENABLES, Direction.DISABLES)
FILES = (Direction.INCLUDES, Direction.EXCLUDES)
LISTS = (*RULES, *FILES, Direction.ALLOWS, Direction.NARROWS)


class Scope(NamedTuple):
    """The files for which a setting holds. With no `paths`, that is all but the others."""

    paths: tuple[FilePattern, ...]
    but: tuple[FilePattern, ...] = ()

    def holds(self, path: str, files: Files) -> bool:
        is_named = not self.paths or any(pattern.matches(path, files) for pattern in self.paths)
        return is_named and not any(pattern.matches(path, files) for pattern in self.but)

    def __str__(self) -> str:
        paths, but = (", ".join(sorted(pattern.text for pattern in own)) for own in self)
        return (paths or "all files") + (but and f" but {but}")


class Setting(NamedTuple):
    """One value, or one item of a list."""

    name: str
    direction: Direction | None
    value: str
    written: str  # Its key or its flag, as the user spells it. A default has none.
    origin: "Origin"
    scope: Scope | None = None
    cause: "Setting | None" = None  # The one that implies it.
    sign: str = ""  # What stood before its value and turned its direction round, such as `!`.

    @property
    def as_written(self) -> "Setting":
        return self.cause.as_written if self.cause else self

    @property
    def is_spelt_out(self) -> bool:
        """Whether it is no default, and is not implied."""
        return bool(self.written) and not self.cause

    @property
    def is_an_item(self) -> bool:
        return self.direction in LISTS

    @property
    def group(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def fact(self) -> tuple[object, ...]:
        """What it says, wherever it stands."""
        return self.name, self.direction, self.value, self.scope and str(self.scope)

    @property
    def pattern(self) -> FilePattern:
        return FilePattern(
            self.value.removeprefix("!"), self.origin.folder, self.origin.knowledge.dialect_of(self.name)
        )


class Origin(NamedTuple):
    """A file, or a command line."""

    tool: str
    file: str  # It is empty for a command line, and for the defaults.
    folder: str  # Where its paths start.
    rank: int  # The higher one overrides the lower.
    part: int = 0  # Which of the file's projects it is, counting from 1. Each chooses files of its own.

    @property
    def knowledge(self) -> Knowledge:
        return knowledge_of(self.tool)


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."
