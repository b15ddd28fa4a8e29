"""A sweep's runs. The fault goes into every file, and then again into those not yet seen, until a run passes."""

from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import NamedTuple

from verdict_gate.core.changes import Changes
from verdict_gate.core.neighbours import judge_among_neighbours, what_a_neighbour_reported
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.result import Part, Result
from verdict_gate.core.spec import Control
from verdict_gate.core.sweep import Target
from verdict_gate.core.sweep_files import SweptFiles, entries_to_accept
from verdict_gate.core.sweep_judge import (
    judge_run,
    other_faults,
    out_of_time_reason,
    sweep_warnings,
    what_is_excepted,
    what_is_seen,
    why_blind,
)
from verdict_gate.core.sweep_sight import Sight
from verdict_gate.core.text import sentences
from verdict_gate.core.verdict import Attempt
from verdict_gate.gate.recorder import Recorder
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.sweep import sweep_changes


class SweepRunner(NamedTuple):
    control: Control
    files: SweptFiles
    snapshot: Snapshot
    recorder: Recorder
    # It plants the changes and runs the check with a timeout. The first attempt is the control's own, and the rest
    # are those of the step's other tools, as in `in_baseline`.
    attempt: Callable[[Changes, float], Sequence[Attempt]]
    in_baseline: Sequence[Attempt]
    known_cause: str  # Why the check may pass wherever the fault is. It may be empty.

    def run(self, label: str) -> Result:
        left, deadline, runs, warning = self.files.targets, monotonic() + self.control.checker.command.timeout, 0, ""
        while True:
            attempt, *beside = self.attempt(self._changes(left), max(0, deadline - monotonic()))
            runs, warning = runs + 1, warning or attempt.warning
            sight = Sight(left, self.files.targets, self.control.checker.command.cwd)
            seen = sight.seen_in(attempt.report.findings)
            part = self._judge(attempt, beside, label, left, seen)
            if part.outcome is Outcome.MISSED:
                why = why_blind(self.files, list(left), attempt.report, sight)
                return self._with_list(part, attempt, left, sentences(why, self.known_cause))
            if attempt.observation.ending.code is None and monotonic() >= deadline:
                part = part._replace(reason=out_of_time_reason(self.control, runs, len(left)))
            if part.outcome is not Outcome.OK:
                return self._result(part, attempt, left)
            done = set(seen)
            if not (left := {path: target for path, target in left.items() if path not in done}):
                return self._with_list(part, attempt._replace(warning=warning), left, "")
            del attempt, beside, sight  # Two large reports need not be in memory at once.

    def _changes(self, targets: Mapping[str, Target]) -> Changes:
        return sweep_changes(self.files.sweep, targets, self.snapshot)

    def _judge(
        self, attempt: Attempt, beside: Sequence[Attempt], label: str, planted: Mapping[str, Target], seen: list[str]
    ) -> Part:
        control = self.control._replace(finding=planted[next(iter(seen or planted))].form.finding)
        part = judge_run(control, attempt, label, list(planted), seen)
        part = judge_among_neighbours(part, control, attempt, beside, self.in_baseline)
        if part.outcome is Outcome.BROKEN and attempt.observation.ending.code:
            neighbour = what_a_neighbour_reported(control, attempt, beside, self.in_baseline)
            cause = neighbour and f"In the same step, {neighbour}."
            return part._replace(reason=sentences(part.reason, cause, other_faults(self.files.sweep)))
        if part.outcome is Outcome.WRONG_REASON and not part.place:
            return part._replace(reason=sentences(part.reason, other_faults(self.files.sweep)))
        return part

    def _with_list(self, part: Part, attempt: Attempt, blind: Mapping[str, Target], why: str) -> Result:
        """Make the result of a sweep that came to its end, and so knows of each file whether it is seen."""
        reason = sentences(what_is_seen(self.control, self.files, list(blind)), why, what_is_excepted(self.files))
        seen = [path for path in self.files.targets if path not in blind]
        # An `except` for every file would leave nothing to prove.
        entries = [*self.files.sweep.excepted, *entries_to_accept(blind, seen)] if blind and seen else []
        result = self._result(part._replace(reason=reason), attempt, blind)
        return result._replace(blind=self.recorder.paths(blind), to_accept=self.recorder.paths(entries))

    def _result(self, part: Part, attempt: Attempt, planted: Mapping[str, Target]) -> Result:
        result = self.recorder.result(self.control, part, attempt)._replace(swept=len(self.files.targets))
        if result.failed:
            first = dict([next(iter(planted.items()))])
            result = result._replace(diff=self.recorder.excerpt(self._changes(first).diff()))
        return self.recorder.warned(result, sweep_warnings(self.files))
