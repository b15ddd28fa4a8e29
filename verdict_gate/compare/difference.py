"""One thing that a change does to a check."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, plural, quote

NOT_SET, GONE, UNREADABLE = "not set", "gone", "unreadable"
RETRIED = "A failure is tried again, which can hide a flaky one."


class Level(StrEnum):
    WEAKER = "weaker"  # It is red until it is accepted.
    NOTED = "noted"


class Kind(StrEnum):
    CHECK = "check"
    WIRING = "wiring"
    COMMAND = "command"
    SETTING = "setting"
    SOURCE = "source"
    GATE = "gate"


class Difference(NamedTuple):
    level: Level
    kind: Kind
    tool: str
    subject: str  # The file, or the step as `WORKFLOW/JOB/STEP`.
    before: str
    after: str
    why: str  # Whole sentences, which say what follows from it.
    place: Place
    extent: str = ""  # What else tells it from a greater one with the same values.

    @property
    def id(self) -> str:
        """The files of accepted changes store it. It holds no line and no count, so that other edits don't undo one."""
        parts = (self.kind, self.tool, self.subject, f"{self.before} -> {self.after}", self.extent)
        return " | ".join(filter(None, parts)).encode(errors="backslashreplace").decode()

    @property
    def is_weaker(self) -> bool:
        return self.level is Level.WEAKER

    def only_noted(self, why: str = "") -> "Difference":
        return self._replace(level=Level.NOTED, why=why or self.why)


def weaker_if(is_weaker: object) -> Level:
    return Level.WEAKER if is_weaker else Level.NOTED


def any_weaker(differences: Iterable[Difference]) -> bool:
    return any(one.is_weaker for one in differences)


def unreadable(kind: Kind, tool: str, place: Place, why: str, *, at_the_base: bool = False) -> Difference:
    before, after = (UNREADABLE, "") if at_the_base else ("", UNREADABLE)
    cause = f"The gate can't read it{' at the base' if at_the_base else ''}, so it is not compared. {why}"
    return Difference(Level.NOTED, kind, tool, place.file, before, after, cause.strip(), place)


def some_files(paths: Collection[str]) -> str:
    return f"{plural(len(paths), 'file')} ({first_few(map(quote, sorted(paths)), 3)})"
