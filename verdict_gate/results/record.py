"""One control's result, and one whole run of the gate with the exit code that follows from it."""

from enum import IntEnum
from typing import NamedTuple

from verdict_gate.core.outcome import OUTCOMES, Category, Outcome, Part
from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Expect, StepName
from verdict_gate.core.verdict import Verdict
from verdict_gate.results.checks import Check, Tally, tally_of

# The format of the results file. The gate reads this version and every earlier one.
RESULTS_VERSION = 1


class Result(NamedTuple):
    """What the outputs show of one control. Its text is masked and bounded, but not yet escaped."""

    id: str
    expect: Expect
    outcome: Outcome
    reason: str
    repeats: tuple[Part, ...] = ()
    verdict: Verdict | None = None
    exit: int | None = None
    seconds: float = 0.0
    description: str = ""
    warning: str = ""
    place: Place | None = None  # Its file is relative to the repository's root.
    step: StepName | None = None
    is_for_another_leg: bool = False  # It was skipped because another leg of the running job proves it.
    is_spared: bool = False  # It is a sweep that `--if-changed` skipped.
    swept: int | None = None  # How many files a sweep has, leaving aside those of `except`.
    # A sweep that came to its end has these paths, which are relative to the working directory.
    blind: tuple[str, ...] | None = None
    to_accept: tuple[str, ...] = ()  # The value of `except` that would accept them.
    log: str = ""  # A longer end of the output. It is dropped once the log has shown it, to save memory.
    # The remaining fields are the evidence, which only a failure has.
    findings: tuple[str, ...] = ()
    output: str = ""
    diff: str = ""
    command: str = ""
    reproduce: str = ""
    paste: str = ""  # The manifest's line that accepts the blind files.
    settle: str = ""  # The command that brings the manifest into line with the change, if there is one.

    @property
    def category(self) -> Category:
        return OUTCOMES[self.outcome].category

    @property
    def is_unfinished(self) -> bool:
        """Whether the gate never came to a result. A step that may not run here has one, and it names that step."""
        return self.outcome is Outcome.NOT_RUN and not self.step

    @property
    def failed(self) -> bool:
        return self.outcome.is_a_failure


class GateExit(IntEnum):
    """The gate's own exit codes, which follow the native protocol."""

    PASS = 0
    ERROR = 1
    USAGE = 2
    VIOLATION = 3


class Shard(NamedTuple):
    number: int
    of: int

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    @property
    def share(self) -> slice:
        """This shard's controls. They are dealt out in turn, since neighbours tend to cost the same."""
        return slice(self.number - 1, None, self.of)


UNSHARDED = Shard(1, 1)


class Provenance(NamedTuple):
    """What `merge` needs in order to prove that a set of shards is whole."""

    shard: Shard = UNSHARDED
    planned: tuple[tuple[str, Expect], ...] = ()  # The id and the expectation of every control, in all shards.
    manifest_checksum: str = ""
    commit: str = ""
    workflow_attempt: int = 1
    directory: str = ""  # The working directory, from the repository's root. Older results files lack it.


class GateRun(NamedTuple):
    results: tuple[Result, ...] = ()
    provenance: Provenance = Provenance()
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()  # These are about the whole manifest.
    not_checked: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()  # All those of the workflows.
    forced_exit: GateExit | None = None  # A run that never began or was cut short proves nothing, whatever it saw.
    waived: bool = False  # The probes ran with their rule disabled, so none of them needs to hold.

    def count_of(self, category: Category) -> int:
        return sum(result.category is category for result in self.results)

    @property
    def failures(self) -> list[Result]:
        """The failed results in the manifest's order. Those that never ran come last, as they are only symptoms."""
        failed = [result for result in self.results if result.failed]
        return sorted(failed, key=lambda result: result.is_unfinished)

    @property
    def tally(self) -> Tally:
        held = {result.id for result in self.results if result.category is Category.HELD}
        return tally_of(self.checks, held, {result.id for result in self.failures})

    @property
    def is_shard(self) -> bool:
        return self.provenance.shard.of > 1

    @property
    def is_left_to_other_legs(self) -> bool:
        return any(result.is_for_another_leg for result in self.results)

    @property
    def is_left_to_the_merge(self) -> bool:
        return any(result.is_spared for result in self.results)

    @property
    def shown_warnings(self) -> tuple[Problem, ...]:
        """The warnings to show. A shard only stores them, so that `merge` shows them once."""
        return () if self.is_shard else self.warnings

    @property
    def exit_code(self) -> GateExit:
        if self.forced_exit is not None:
            return self.forced_exit
        categories = {result.category for result in self.results}
        if Category.VIOLATION in categories:
            return GateExit.VIOLATION
        if self.problems or Category.ERROR in categories:
            return GateExit.ERROR
        needs_no_proof = self.is_shard or self.waived or self.is_left_to_other_legs or self.is_left_to_the_merge
        return GateExit.PASS if Category.HELD in categories or needs_no_proof else GateExit.ERROR

    def masked(self, redactor: Redactor) -> "GateRun":
        """Mask all but the results, which were masked as they were recorded."""
        return self._replace(
            problems=tuple(map(redactor.mask_problem, self.problems)),
            warnings=tuple(map(redactor.mask_problem, self.warnings)),
            not_checked=tuple(map(redactor.mask_message, self.not_checked)),
            checks=tuple(check.masked(redactor) for check in self.checks),
        )

    def aborted(self, problem: Problem) -> "GateRun":
        return self._replace(problems=(*self.problems, problem), forced_exit=GateExit.ERROR)
