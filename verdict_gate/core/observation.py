"""What one run of a command left behind: how the process ended, its output, and what its report holds."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.text import last_line

# The id of a finding in text, where the pattern captures none.
DEFAULT_ID = "finding"
# How often each crash signature was printed.
CrashCounts = tuple[tuple[str, int], ...]


class CaseKind(StrEnum):
    CLEAN = "clean"
    FINDING = "finding"  # The checker found a fault.
    NOTE = "note"  # The checker made a remark that would not fail the user's CI.
    ERROR = "error"  # The checker could not check this case.
    MALFORMED = "malformed"
    SKIPPED = "skipped"


class Case(NamedTuple):
    """One entry of a report, such as a test or a linter's message."""

    kind: CaseKind
    id: str
    message: str = ""
    file: str = ""
    line: int | None = None
    level: str = ""
    type: str = ""
    body: str = ""
    suite: str | None = None  # A test's class or package. It is None for a case that is not a test.
    run: int = 0  # If the reader asks for it, a number that differs for each run of the tool that the output shows.

    @property
    def own_id(self) -> str:
        """The id that the report gave. It is empty if the report gave none."""
        return "" if self.id == DEFAULT_ID else self.id

    @property
    def name(self) -> str:
        """What a reason calls the case."""
        return self.own_id or self.file or self.message or self.id


class Report(NamedTuple):
    cases: tuple[Case, ...]
    examined: int | None  # How many things the checker examined. It is None where the report does not say.
    is_final: bool = True  # It is false for text that lacks the checker's `end`.
    was_cut: bool = False  # Whether there were more cases than these.

    @property
    def findings(self) -> list[Case]:
        return self.of_kind(CaseKind.FINDING)

    @property
    def errors(self) -> list[Case]:
        """The cases that prove nothing, because they could not be checked or are malformed."""
        return self.of_kind(CaseKind.ERROR, CaseKind.MALFORMED)

    def of_kind(self, *kinds: CaseKind) -> list[Case]:
        return [case for case in self.cases if case.kind in kinds]


def count_examined(cases: Iterable[Case]) -> int:
    return sum(case.kind in (CaseKind.CLEAN, CaseKind.FINDING) for case in cases)


def counted(cases: tuple[Case, ...]) -> Report:
    """Make the report of a format that lists every case, the clean ones too, and so gives a count."""
    return Report(cases, count_examined(cases))


class NoReport(NamedTuple):
    """Why there is no fresh, final, readable report."""

    why: str  # A clause about the checker, such as "it wrote no report".
    advice: str = ""


class Ending(NamedTuple):
    """How a process ended."""

    code: int | None  # It is negative for a signal, and None if the process did not start or the gate stopped it.
    failure: str = ""  # Where there is no code, this says why and what to do.


class Observation(NamedTuple):
    ending: Ending
    report: Report | NoReport = NoReport("no report was collected")
    crash: str = ""  # The line that shows a crash, if the output was searched for one.
    crashes: CrashCounts = ()  # The signatures in a console's output. A planted run is compared with its baseline.
    output: str = ""  # The end of both streams.
    output_was_cut: bool = False

    @property
    def last_output_line(self) -> str:
        """The output's last line. A line that lost its beginning is not used, as it may hold half a secret."""
        whole_lines = self.output.partition("\n")[2] if self.output_was_cut else self.output
        return last_line(whole_lines)
