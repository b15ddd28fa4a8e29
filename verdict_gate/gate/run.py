"""The gate as a function: from a selection of controls to a finished run. It prints nothing and never exits."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Protocol

from verdict_gate.core.judge import judge
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import UPDATE, Control, Expect
from verdict_gate.core.text import quote
from verdict_gate.gate.attempt import attempt_together, reader_for
from verdict_gate.gate.facts import Facts, repeated
from verdict_gate.gate.probe import ProbeControls
from verdict_gate.gate.recorder import Recorder
from verdict_gate.gate.select import Selection
from verdict_gate.gate.site import user_tree
from verdict_gate.gate.workers import Finished, Waiting, run_all
from verdict_gate.process.context import Cancelled, Context
from verdict_gate.results.record import GateRun, Result
from verdict_gate.tools.hazards import built_in_warnings

_STOPPED = "The gate was stopped before this control finished. Run it again."

CANCELLED = Problem("The gate was cancelled, so it proves nothing. Run it again.")


class Progress(Protocol):
    """Is told how the run is going, by one worker at a time."""

    def finished(self, result: Result) -> None: ...

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None: ...


def run_gate(
    selection: Selection,
    context: Context,
    workers: int = 1,
    progress: Progress | None = None,
    explain_a_miss: Callable[[Facts], Facts] = lambda facts: facts,
) -> GateRun:
    """Run the selected controls. If the gate is cancelled or fails itself, the run is red but keeps its results."""
    recorder, recorded = Recorder(selection, context), dict[str, Result]()

    def finished(facts: Facts) -> None:
        result = recorder.record(explain_a_miss(facts) if facts.outcome is Outcome.MISSED else facts)
        recorded[result.id] = result._replace(log="")
        if progress:
            progress.finished(result)

    run = run_controls(selection, context, finished, progress.waiting if progress else lambda *_: None, workers)
    results = (
        recorded.get(control.id) or Result(control.id, control.expect, Outcome.NOT_RUN, _STOPPED)
        for control in selection.controls
    )
    return run._replace(results=tuple(results))


def run_controls(
    selection: Selection, context: Context, finished: Finished, waiting: Waiting, workers: int = 1
) -> GateRun:
    """Give the facts of each control to `finished`. The run that is returned has its problems, but no results."""
    error: Exception | None = None
    changes: list[str] = []
    with suppress(Cancelled):  # The gate may be cancelled while it takes the snapshot.
        runner = _Runner(selection, context)
        error = run_all(selection.controls, runner.run, workers, finished, waiting, context.stop)
        changes = list(runner.copies.changes_to_report.values()) if runner.copies else []
    run = selection.run._replace(problems=(*selection.run.problems, *map(Problem, changes)))
    if error:
        return run.aborted(own_failure(error))
    return run.aborted(CANCELLED) if context.stop.is_set() else run


class _Runner:
    """Passes each control to the module for its kind. Several workers may use it at once."""

    def __init__(self, selection: Selection, context: Context) -> None:
        self._context = context
        self._decided_early = selection.decided_early
        self._probes = ProbeControls(context)
        self.copies = None
        if selection.manifest and selection.in_copies:
            from verdict_gate.gate.copies import ControlsInCopies

            self.copies = ControlsInCopies(selection.manifest, selection.in_copies, context)

    def run(self, control: Control) -> Facts:
        began = monotonic()
        facts = _with_its_trace(self._run_by_kind(control))
        if control.expect is not Expect.PASS:
            facts = facts.doubted(built_in_warnings(control.checker, self._context.workdir))
        return facts._replace(seconds=round(monotonic() - began, 3))

    def _run_by_kind(self, control: Control) -> Facts:
        if control.skip:
            return Facts(control, Part("skip", Outcome.SKIPPED, f"The control was skipped: {quote(control.skip)}"))
        if part := self._decided_early.get(control.id):
            return Facts(control, part)
        if control.probe:
            return self._probes.run(control, control.probe)
        if control.runs_in_a_copy:
            assert self.copies, "A selection with a plant has a snapshot."
            return self.copies.run(control)
        return repeated(control.checker.repeat, partial(self._run_in_the_users_tree, control))

    def _run_in_the_users_tree(self, control: Control, label: str) -> Facts:
        site = user_tree(self._context)
        (attempt,) = attempt_together(control.checker.command, [reader_for(control)], site, self._context)
        return Facts(control, judge(control, attempt, label), attempt)


def _with_its_trace(facts: Facts) -> Facts:
    """If the step no longer seems to run the control's tool, and the run bears that out, that is the whole reason."""
    trace = facts.control.trace
    if trace.written and facts.outcome is Outcome.BASELINE_FAILED:  # Its tool may have moved to another job with it.
        return facts._replace(part=facts.part._replace(init_flags=UPDATE))
    is_borne_out = facts.outcome in (Outcome.MISSED, Outcome.WRONG_REASON, Outcome.BROKEN) and not facts.sweep.to_accept
    if not (trace.is_lost and is_borne_out):
        return facts
    part = Part(facts.part.label, facts.outcome, trace.remark, facts.control.reading.place, init_flags=trace.init_flags)
    return facts._replace(part=part, sweep=facts.sweep._replace(blind=None))


def own_failure(error: Exception, what: str = "The gate itself failed") -> Problem:
    """Describe an exception. One that the machine can't explain is a bug, and keeps its whole traceback."""
    if isinstance(error, Cancelled):
        return CANCELLED
    failed = f"{what} ({quote(f'{type(error).__name__}: {error}')})."
    if isinstance(error, OSError | MemoryError):
        return Problem(f"{failed} Fix that, and run the gate again.")
    whole = "".join(traceback.format_exception(error))
    return Problem(f"{failed} This is a bug. Please report it with the traceback from the log.", traceback=whole)
