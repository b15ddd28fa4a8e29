"""A control with no plant, which runs in the user's own tree. The other kinds of control build on these steps."""

from collections.abc import Callable

from verdict_gate.core.crash import CrashCounts
from verdict_gate.core.judge import judge
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.spec import Control, Expect
from verdict_gate.gate.attempt import Reader, attempt_together
from verdict_gate.gate.recorder import Recorder
from verdict_gate.gate.site import user_tree
from verdict_gate.process.context import Context
from verdict_gate.results.record import Result, combine


def run_plain(control: Control, context: Context, recorder: Recorder) -> Result:
    def run_once(label: str) -> Result:
        (attempt,) = attempt_together(control.checker.command, [reader_for(control)], user_tree(context), context)
        return recorder.result(control, judge(control, attempt, label), attempt)

    return repeated(control.checker.repeat, run_once)


def reader_for(control: Control, known_crashes: CrashCounts = ()) -> Reader:
    return Reader(control.checker, control.expect is Expect.REFUSED, control.finding, known_crashes)


def repeated(times: int, run_once: Callable[[str], Result]) -> Result:
    """Run a control as often as `repeat` asks, or until a run breaks. `run_once` is given each run's label."""
    result = run_once("run 1")
    for number in range(2, times + 1):
        if result.outcome is Outcome.BROKEN:
            break
        result = combine(result, run_once(f"run {number}"))
    return result
