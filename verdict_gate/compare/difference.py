"""One thing that a change does to a check."""

from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.problem import Place

NOT_SET, GONE = "not set", "gone"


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
        """It holds no line and no count of files, so that other edits don't undo an acceptance."""
        parts = (self.kind, self.tool, self.subject, f"{self.before} -> {self.after}", self.extent)
        return " | ".join(filter(None, parts)).encode(errors="backslashreplace").decode()

    @property
    def is_weaker(self) -> bool:
        return self.level is Level.WEAKER

    def only_noted(self, why: str = "") -> "Difference":
        return self._replace(level=Level.NOTED, why=why or self.why)


def weaker_if(is_weaker: object) -> Level:
    return Level.WEAKER if is_weaker else Level.NOTED
