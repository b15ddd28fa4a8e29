"""What the log, the summary and the annotations all say in the same words."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from verdict_gate.core import limits
from verdict_gate.core.outcome import Category
from verdict_gate.core.text import first_few, one_line, plural, quote
from verdict_gate.manifest.commands import if_it_is_meant
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.output.escape import markdown_code
from verdict_gate.results.checks import Check, Tally
from verdict_gate.results.record import GateExit, GateRun, Result
from verdict_gate.workspace.paths import ancestors

# scripts/negative-control.sh and the README hold the same text.
SHELL_TEMPLATE = """\
verdict-gate classify --report report.json -- python3 check.py faulty.csv && :
case $? in
  3) echo "detected, as it should be" ;;
  0) echo "missed" >&2; exit 1 ;;
  2) echo "usage error" >&2; exit 1 ;;
  *) echo "crashed or inconsistent" >&2; exit 1 ;;
esac"""

TO_PASTE = "To accept them by hand, put this line into the control, in place of its old `sweep` or `except`"


def headline(run: GateRun) -> str:
    """It counts the workflows' checks too, unless none of the controls is for one of them."""
    total, failed, held = len(run.results), len(run.failures), run.count_of(Category.HELD)
    tally = run.tally
    checks = count_of_checks(tally, "proved") if tally.is_tried else ""
    if run.forced_exit is GateExit.USAGE:
        return f"Nothing ran: {plural(len(run.problems), 'problem')} to fix first"
    if failed:
        text = f"{failed:,} of {plural(total, 'control')} failed{checks and '; '}{checks}"
    elif run.problems:
        text = f"The run does not count: {plural(len(run.problems), 'problem')}"
    elif run.exit_code is not GateExit.PASS:
        text = "Nothing is proved: no control held"
    elif not held and run.is_left_to_the_merge:
        text = f"No sweep ran for this change: {plural(total, 'control')} skipped"
    elif not held and run.is_left_to_other_legs:
        text = f"Nothing to prove on this matrix leg: {plural(total, 'control')} skipped"
    elif checks:
        text = f"{checks}, and sweeps are left to the push" if run.is_left_to_the_merge else checks
    elif held == total:
        text = f"All {total:,} controls held" if total > 1 else f"{plural(total, 'control')} held"
    else:
        text = f"{held:,} of {plural(total, 'control')} held, {total - held:,} skipped"
    return f"{text} in shard {run.provenance.shard}" if run.is_shard else text


def what_a_control_is(manifest: str = "") -> str:
    """The result is Markdown. A run's results do not say which manifest they are from."""
    where = markdown_code(manifest) if manifest else f"usually `{DEFAULT_PATH}`"
    return (
        "verdict-gate tests your checks. A *control* gives one of them a deliberate fault that it must detect, in a "
        f"copy of your files, or clean input that it must pass. The controls are listed in the *manifest*, {where}."
    )


def count_of_checks(tally: Tally, word: str) -> str:
    return f"{len(tally.proved):,} of {plural(tally.total, 'check')} {word}"


def about_the_other_checks(tally: Tally) -> list[str]:
    """Name the checks that are not proved, with a message for each reason."""
    said = [f"Not proved, as {why}: {_by_job(checks)}." for why, checks in tally.not_proved.items()]
    return [*said, f"Left to other runs of the gate: {_by_job(tally.left)}."] if tally.left else said


def _by_job(checks: Sequence[Check]) -> str:
    names = defaultdict(list)
    for check in checks[: limits.NAMED_CHECKS]:
        names[check.where].append(quote(check.name))
    rest = len(checks) - limits.NAMED_CHECKS
    parts = [f"{', '.join(own)} {where}" for where, own in names.items()]
    return "; ".join([*parts, f"and {rest:,} more, which `verdict-gate audit` lists"] if rest > 0 else parts)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.0f} s"


def by_folder(blind: Iterable[str], entries: Container[str]) -> list[str]:
    """Write a line for each folder. One that an entry of `except` takes whole, such as `vendor/**`, has only one."""
    names = defaultdict(list)
    for path in blind:
        folder = next((one for one in ancestors(path) if f"{one}/**" in entries), path.rpartition("/")[0])
        names[one_line(f"{folder or '.'}/")].append(one_line(path.removeprefix(f"{folder}/")))
    shown = sorted(names)[: limits.BLIND_FOLDERS]
    lines = [f"{folder} ({len(names[folder]):,}): {first_few(names[folder], limits.BLIND_NAMES)}" for folder in shown]
    rest = len(names) - len(shown)
    return [*lines, f"and {plural(rest, 'more folder')}"] if rest else lines


def last_advice(result: Result) -> str:
    """End a failure with a command. Where only mending the check helps, that is the one which shows the mend."""
    return if_it_is_meant(result.settle) or (result.reproduce and f"To try it again, run {quote(result.reproduce)}.")
