"""What one run of a command left behind: how the process ended, and what its report holds."""

from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.text import last_line


class Kind(StrEnum):
    CLEAN = "clean"
    VIOLATION = "violation"
    ERROR = "error"
    MALFORMED = "malformed"
    SKIPPED = "skipped"
    NOTE = "note"  # a finding that would not fail the user's CI


class Case(NamedTuple):
    kind: Kind
    id: str
    message: str = ""
    file: str = ""
    line: int | None = None
    level: str = ""
    type: str = ""
    body: str = ""
    suite: str | None = None  # a test's class or package; None for anything that is not a test


class Report(NamedTuple):
    cases: tuple[Case, ...]
    examined: int | None  # None where the format gives no count

    def of(self, *kinds: Kind) -> list[Case]:
        return [case for case in self.cases if case.kind in kinds]


def counted(cases: tuple[Case, ...]) -> Report:
    """The report of a format that lists every case, the clean ones too."""
    return Report(cases, sum(case.kind in (Kind.CLEAN, Kind.VIOLATION) for case in cases))


class NoReport(NamedTuple):
    """Why there is no fresh, final, readable report."""

    why: str


class Ending(NamedTuple):
    """How the process ended: a code (negative for a signal), or the trouble that left it without one."""

    code: int | None
    trouble: str = ""


class Observation(NamedTuple):
    ending: Ending
    report: Report | NoReport
    crash: str = ""  # a crash signature, where the output is evidence
    heard: frozenset[str] = frozenset()  # those of a refusal's expected messages that the output holds
    output: str = ""  # the tail of both streams
    output_cut: bool = False

    @property
    def last_words(self) -> str:
        """The output's last line, unless it lost its beginning, and with that perhaps the beginning of a secret."""
        whole_lines = self.output.partition("\n")[2] if self.output_cut else self.output
        return last_line(whole_lines)
