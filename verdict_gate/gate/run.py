"""The gate as a function: from a selection of controls to a finished run. It prints nothing and never exits."""

import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic

from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Problem
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Control, Expect
from verdict_gate.core.text import quote
from verdict_gate.gate.copies import PlantedControls
from verdict_gate.gate.plain import run_plain
from verdict_gate.gate.probe import ProbeControls
from verdict_gate.gate.recorder import Recorder
from verdict_gate.gate.select import Selection
from verdict_gate.gate.workers import Progress, run_all
from verdict_gate.process.context import Cancelled, Context
from verdict_gate.results.record import GateRun, Result
from verdict_gate.tools.hazards import hazard_warnings

_STOPPED = "The gate was stopped before this control finished. Run it again."

CANCELLED = Problem("The gate was cancelled, so it proves nothing. Run it again.")


def run_gate(selection: Selection, context: Context, workers: int = 1, progress: Progress | None = None) -> GateRun:
    """Run the selected controls. If the gate is cancelled or fails itself, the run is red but keeps its results."""
    finished: dict[str, Result] = {}
    error: Exception | None = None
    changes: Mapping[str, str] = {}
    context = context._replace(keep_secret=selection.redactor.add)
    with suppress(Cancelled):  # The gate may be cancelled while it takes the snapshot.
        runner = _Runner(selection, context)
        changes = runner.changes_to_report
        finished, error = run_all(selection.controls, runner.run, workers, progress, context.stop)
    results = (
        finished.get(control.id) or Result(control.id, control.expect, Outcome.NOT_RUN, _STOPPED)
        for control in selection.controls
    )
    problems = (Problem(selection.redactor.mask_message(message)) for message in list(changes.values()))
    run = selection.run._replace(results=tuple(results), problems=(*selection.run.problems, *problems))
    if error:
        return run.aborted(own_failure(error, context.env))
    return run.aborted(CANCELLED) if context.stop.is_set() else run


class _Runner:
    """Passes each control to the module for its kind. Several workers may use it at once."""

    def __init__(self, selection: Selection, context: Context) -> None:
        self._context = context
        self._decided_early = selection.decided_early
        self._recorder = Recorder(selection.manifest, selection.redactor, context)
        self._probes = ProbeControls(context, self._recorder)
        self._run_planted: Callable[[Control], Result] | None = None
        self.changes_to_report: Mapping[str, str] = {}
        if selection.manifest and selection.planted:
            planted = PlantedControls(selection.manifest, selection.planted, context, self._recorder)
            self._run_planted, self.changes_to_report = planted.run, planted.changes_to_report

    def run(self, control: Control) -> Result:
        began = monotonic()
        result = self._run_by_kind(control)
        if control.expect is not Expect.PASS and (control.checker.hazards or control.checker.command.args):
            result = self._recorder.with_warnings(result, hazard_warnings(control.checker, self._context.workdir))
        return result._replace(seconds=round(monotonic() - began, 3), place=self._recorder.place(control, result))

    def _run_by_kind(self, control: Control) -> Result:
        if control.skip:
            reason = f"The control was skipped: {quote(control.skip)}"
            return self._recorder.result(control, Part("skip", Outcome.SKIPPED, reason))
        if part := self._decided_early.get(control.id):
            return self._recorder.result(control, part)._replace(is_for_another_leg=part.outcome is Outcome.SKIPPED)
        if control.probe:
            return self._probes.run(control, control.probe)
        if control.runs_in_a_copy:
            assert self._run_planted, "A selection with a plant has a snapshot."
            return self._run_planted(control)
        return run_plain(control, self._context, self._recorder)


def own_failure(error: Exception, env: Mapping[str, str], what: str = "The gate itself failed") -> Problem:
    """Describe an exception. One that the machine can't explain is a bug, and keeps its whole traceback."""
    if isinstance(error, Cancelled):
        return CANCELLED
    redactor = Redactor(env.items())
    failed = redactor.mask_message(f"{what} ({quote(f'{type(error).__name__}: {error}')}).")
    if isinstance(error, OSError | MemoryError):
        return Problem(f"{failed} Fix that, and run the gate again.")
    whole = redactor.mask("".join(traceback.format_exception(error)))
    return Problem(f"{failed} This is a bug. Please report it with the traceback from the log.", traceback=whole)
