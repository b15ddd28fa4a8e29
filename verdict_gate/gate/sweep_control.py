"""A sweep's runs. The fault goes into every file, and then again into those not yet seen, until a run passes."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from posixpath import normpath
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
    tripped_neighbour_reason,
    what_is_excepted,
    what_is_seen,
    what_the_pass_shows,
    why_blind,
)
from verdict_gate.core.sweep_sight import FileTracer
from verdict_gate.core.text import sentences
from verdict_gate.core.verdict import Attempt
from verdict_gate.gate.recorder import Recorder
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.sweep import sweep_changes

# The files that have the fault in one run.
Batch = Mapping[str, Target]


class _Run(NamedTuple):
    part: Part
    attempt: Attempt
    further: Sequence[Batch] = ()  # What is still to be planted. The last of them comes first.
    remark: str = ""  # What the report of a run that passed says of the fault.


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
        deadline, runs, warning = monotonic() + self.control.checker.command.timeout, 0, ""
        waiting, passed, blind = [self.files.targets], None, set[str]()
        while waiting:
            batch = waiting.pop()
            latest, runs = self._run_once(batch, label, max(0, deadline - monotonic())), runs + 1
            part, attempt = latest.part, latest.attempt
            if attempt.observation.ending.code is None and monotonic() >= deadline:
                part = part._replace(reason=out_of_time_reason(self.control, runs, sum(map(len, (batch, *waiting)))))
            if part.outcome is Outcome.MISSED:
                passed = latest
                blind.update(batch)
            elif part.outcome is not Outcome.OK:
                return self._result(part, attempt, batch)
            waiting += filter(None, latest.further)
            warning = warning or attempt.warning
        return self._with_list(passed or latest._replace(attempt=attempt._replace(warning=warning)), sorted(blind))

    def _run_once(self, batch: Batch, label: str, timeout: float) -> _Run:
        attempt, *other_tools = self.attempt(self._changes(batch), timeout)
        tracer = FileTracer(batch, self.files.targets, self.files.links, normpath(self.control.checker.command.cwd))
        seen = tracer.seen_in(attempt.report.findings)
        ambiguous = set() if seen else tracer.ambiguous_in(attempt.report.findings)
        control = self.control._replace(finding=batch[next(iter(seen or batch))].form.finding)
        part = judge_run(control, attempt, label, list(batch), shows_a_file=bool(seen or ambiguous))
        part = self._among_neighbours(part, control, attempt, other_tools)
        if part.outcome is Outcome.MISSED:
            return _Run(part, attempt, remark=what_the_pass_shows(attempt.report, tracer))
        if ambiguous:
            return _Run(part, attempt, [_only(batch, ambiguous), _without(batch, ambiguous)])
        # A lost failure is that of an earlier run of the tool, whose files come first. If a later run reports some
        # of the same files, the last may be the earlier run's alone.
        alone = [seen[-1], seen[0]] if len(seen) > 1 and control.may_lose_a_failure else []
        return _Run(part, attempt, [_without(batch, set(seen)), *(_only(batch, [path]) for path in alone)])

    def _among_neighbours(self, part: Part, control: Control, attempt: Attempt, other_tools: Sequence[Attempt]) -> Part:
        part = judge_among_neighbours(part, control, attempt, other_tools, self.in_baseline)
        has_failed = part.outcome in (Outcome.BROKEN, Outcome.WRONG_REASON) and attempt.observation.ending.code
        if not has_failed or part.place:
            return part
        if neighbour := what_a_neighbour_reported(control, attempt, other_tools, self.in_baseline):
            return part._replace(reason=tripped_neighbour_reason(neighbour, self.files.sweep))
        return part._replace(reason=sentences(part.reason, other_faults(self.files.sweep)))

    def _with_list(self, last: _Run, blind: list[str]) -> Result:
        """Make the result of a sweep that came to its end, and so knows of each file whether it is seen."""
        why = sentences(why_blind(self.files, blind, last.remark), self.known_cause) if blind else ""
        reason = sentences(what_is_seen(self.control, self.files, blind), why, what_is_excepted(self.files))
        seen = self.files.targets.keys() - blind
        # An `except` for every file would leave nothing to prove.
        entries = [*self.files.sweep.excepted, *entries_to_accept(blind, seen)] if blind and seen else []
        result = self._result(last.part._replace(reason=reason), last.attempt, blind)
        return result._replace(blind=self.recorder.paths(blind), to_accept=self.recorder.paths(entries))

    def _result(self, part: Part, attempt: Attempt, planted: Collection[str]) -> Result:
        result = self.recorder.result(self.control, part, attempt)
        result = result._replace(swept=len(self.files.targets), unmatched_globs=tuple(self.files.unmatched_globs))
        if result.failed:
            changes = self._changes(_only(self.files.targets, [next(iter(planted))]))
            result = result._replace(diff=self.recorder.excerpt(changes.diff()))
        return self.recorder.warned(result, sweep_warnings(self.files))

    def _changes(self, batch: Batch) -> Changes:
        return sweep_changes(self.files.sweep, batch, self.snapshot)


def _only(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path in paths}


def _without(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path not in paths}
