"""One whole run of the gate: its results, its problems, and the exit code that follows from them."""

from enum import IntEnum
from typing import NamedTuple

from verdict_gate.core.outcome import Category
from verdict_gate.core.problem import Problem
from verdict_gate.core.result import Result
from verdict_gate.core.spec import Expect

# The format of the results file. The gate reads this version and every earlier one.
RESULTS_VERSION = 1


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
    def is_shard(self) -> bool:
        return self.provenance.shard.of > 1

    @property
    def is_left_to_other_legs(self) -> bool:
        return any(result.is_for_another_leg for result in self.results)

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
        needs_no_proof = self.is_shard or self.waived or self.is_left_to_other_legs
        return GateExit.PASS if Category.HELD in categories or needs_no_proof else GateExit.ERROR

    def aborted(self, problem: Problem) -> "GateRun":
        return self._replace(problems=(*self.problems, problem), forced_exit=GateExit.ERROR)
