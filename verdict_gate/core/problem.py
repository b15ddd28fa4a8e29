"""Something wrong that is not one control's outcome, such as a mistake in the manifest or a missing shard."""

from typing import NamedTuple

from verdict_gate.core.text import quote


class Place(NamedTuple):
    """Where an annotation points."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Problem(NamedTuple):
    message: str
    place: Place | None = None
    traceback: str = ""  # Only a bug in the gate has one.


class UsageError(Exception):
    """The command line or the manifest is wrong. It is raised before any control runs."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems


def with_place(problem: Problem) -> str:
    return f"{quote(str(problem.place))}: {problem.message}" if problem.place else problem.message
