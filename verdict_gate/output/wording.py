"""What the log, the summary and the annotations all say in the same words."""

from verdict_gate.core.outcome import Standing
from verdict_gate.core.result import ExitCode, Run
from verdict_gate.core.text import plural

EXIT_MEANINGS = {
    ExitCode.PASS: "at least one control held, and none failed",
    ExitCode.VIOLATION: "a violation: a check does not do its job",
    ExitCode.ERROR: "an error: nothing was proven",
    ExitCode.USAGE: "a bad command line or manifest; nothing ran",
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


def headline(run: Run) -> str:
    total, failed, held = len(run.results), len(run.failures), run.having(Standing.HELD)
    if run.forced is ExitCode.USAGE:
        return f"Nothing ran: {plural(len(run.problems), 'problem')} to fix first"
    if failed:
        text = f"{failed:,} of {plural(total, 'control')} failed"
    elif run.problems:
        text = f"The run does not count: {plural(len(run.problems), 'problem')}"
    elif run.exit_code is not ExitCode.PASS:
        text = "Nothing was proven: no control held"
    elif held == total:
        text = f"All {total:,} controls held" if total > 1 else f"{plural(total, 'control')} held"
    else:
        text = f"{held:,} of {plural(total, 'control')} held, {total - held:,} skipped"
    return f"{text} in shard {run.provenance.shard}" if run.is_shard else text


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.0f} s"
