"""Finished results, which every output reads, and the exit code that follows from them."""

from enum import IntEnum
from typing import NamedTuple

from verdict_gate.core.outcome import OUTCOMES, Outcome, Standing
from verdict_gate.core.spec import Expect
from verdict_gate.core.verdict import Verdict


class ExitCode(IntEnum):
    """The gate obeys its own protocol."""

    PASS = 0
    ERROR = 1
    USAGE = 2
    VIOLATION = 3


class Result(NamedTuple):
    """One control's result. Its text is free of secrets and bounded, but not yet escaped for any destination."""

    id: str
    expect: Expect
    outcome: Outcome
    reason: str
    verdict: Verdict | None = None
    exit: int | None = None
    seconds: float = 0.0
    description: str = ""
    warning: str = ""
    # Where an annotation points, from the repository's root.
    file: str = ""
    line: int | None = None
    # The evidence, kept for failures only.
    findings: tuple[str, ...] = ()
    output: str = ""
    diff: str = ""
    command: str = ""
    reproduce: str = ""

    @property
    def standing(self) -> Standing:
        return OUTCOMES[self.outcome][0]

    @property
    def failed(self) -> bool:
        return self.standing in (Standing.ERROR, Standing.VIOLATION)


class Problem(NamedTuple):
    """Something wrong with the run as a whole, such as a manifest error or a missing shard."""

    message: str
    file: str = ""
    line: int | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class UsageError(Exception):
    """A bad command line or manifest, found before anything ran."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    @property
    def share(self) -> slice:
        """Controls are dealt out like cards, so that neighbours, which tend to cost the same, are spread evenly."""
        return slice(self.number - 1, None, self.of)


class Provenance(NamedTuple):
    """What `merge` needs to prove that a set of shards is whole."""

    shard: Shard = Shard()
    planned: tuple[tuple[str, Expect], ...] = ()
    manifest: str = ""
    commit: str = ""
    attempt: int = 1


class Run(NamedTuple):
    results: tuple[Result, ...] = ()
    provenance: Provenance = Provenance()
    problems: tuple[Problem, ...] = ()
    coverage: tuple[str, ...] = ()  # warnings about the whole manifest, which a shard carries but does not show
    not_checked: tuple[str, ...] = ()
    forced: ExitCode | None = None  # a run that was refused or cut short proves nothing, whatever it saw
    waived: bool = False  # probes ran with their rule disabled, so none of them needs to hold

    def having(self, standing: Standing) -> int:
        return sum(result.standing is standing for result in self.results)

    @property
    def failures(self) -> list[Result]:
        """In manifest order, except that controls which never ran come last: they are symptoms."""
        return sorted((r for r in self.results if r.failed), key=lambda result: result.outcome is Outcome.NOT_RUN)

    @property
    def is_shard(self) -> bool:
        return self.provenance.shard.of > 1

    @property
    def warnings(self) -> tuple[str, ...]:
        return () if self.is_shard else self.coverage

    @property
    def exit_code(self) -> ExitCode:
        if self.forced is not None:
            return self.forced
        standings = {OUTCOMES[outcome][0] for outcome in {result.outcome for result in self.results}}
        if Standing.VIOLATION in standings:
            return ExitCode.VIOLATION
        if self.problems or Standing.ERROR in standings:
            return ExitCode.ERROR
        return ExitCode.PASS if Standing.HELD in standings or self.is_shard or self.waived else ExitCode.ERROR

    def aborted(self, message: str) -> "Run":
        return self._replace(problems=(*self.problems, Problem(message)), forced=ExitCode.ERROR)
