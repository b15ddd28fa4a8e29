"""What the log, the summary and the annotations all say in the same words."""

from verdict_gate.core.gate_run import GateExit, GateRun
from verdict_gate.core.outcome import Category
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import plural, quote

EXIT_MEANINGS = {
    GateExit.PASS: "at least one control held, and none failed",
    GateExit.VIOLATION: "a check does not do its job",
    GateExit.ERROR: "the gate could not tell whether every check works",
    GateExit.USAGE: "the command line or the manifest is wrong, so nothing ran",
}

# scripts/negative-control.sh and the README hold the same text.
SHELL_TEMPLATE = """\
verdict-gate classify --report report.json -- python3 check.py faulty.csv && :
case $? in
  3) echo "detected, as it should be" ;;
  0) echo "missed" >&2; exit 1 ;;
  2) echo "usage error" >&2; exit 1 ;;
  *) echo "crashed or inconsistent" >&2; exit 1 ;;
esac"""


def headline(run: GateRun) -> str:
    total, failed, held = len(run.results), len(run.failures), run.count_of(Category.HELD)
    if run.forced_exit is GateExit.USAGE:
        return f"Nothing ran: {plural(len(run.problems), 'problem')} to fix first"
    if failed:
        text = f"{failed:,} of {plural(total, 'control')} failed"
    elif run.problems:
        text = f"The run does not count: {plural(len(run.problems), 'problem')}"
    elif run.exit_code is not GateExit.PASS:
        text = "Nothing was proven: no control held"
    elif not held and run.is_left_to_other_legs:
        text = f"Nothing to prove on this matrix leg: {plural(total, 'control')} skipped"
    elif held == total:
        text = f"All {total:,} controls held" if total > 1 else f"{plural(total, 'control')} held"
    else:
        text = f"{held:,} of {plural(total, 'control')} held, {total - held:,} skipped"
    return f"{text} in shard {run.provenance.shard}" if run.is_shard else text


def with_place(problem: Problem) -> str:
    return f"{quote(str(problem.place))}: {problem.message}" if problem.place else problem.message


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.0f} s"
