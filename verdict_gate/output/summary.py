"""The job summary: what is wrong, and what to do next."""

from collections.abc import Iterable, Mapping

from verdict_gate.core import limits
from verdict_gate.core.outcome import OUTCOMES, Category, Outcome
from verdict_gate.core.problem import Problem, with_place
from verdict_gate.core.text import one_line, plural, sentences, shorten
from verdict_gate.core.verdict import Verdict
from verdict_gate.manifest.commands import if_it_is_meant
from verdict_gate.output.escape import markdown_block, markdown_code, markdown_message, markdown_row, markup
from verdict_gate.output.wording import EXIT_MEANINGS, SHELL_TEMPLATE, TO_PASTE, by_folder, duration, headline
from verdict_gate.results.record import GateExit, GateRun, Result

_ICONS = {Category.HELD: "✅", Category.VIOLATION: "❌", Category.ERROR: "💥", Category.SKIPPED: "⏭️"}
_HOW_BROKEN: dict[Verdict | None, str] = {
    Verdict.CRASHED: "the checker crashed, or left no usable report",
    Verdict.INCONSISTENT: "the checker's exit code and its report disagree",
    Verdict.USAGE: "the checker rejected its command line",
}

RESERVE_BYTES = 2_000  # This room is kept for the table's head, and for saying what was left out.


def render(run: GateRun, room: int = limits.SUMMARY_BYTES) -> str:
    """Write at most `room` bytes. The totals always fit. Failures come next, then their evidence, then the rest."""
    head = f"## {'✅' if run.exit_code is GateExit.PASS else '❌'} {headline(run)}\n\n"
    legend = _legend(run) if room > 4 * RESERVE_BYTES else ""
    budget = Budget(room - len(head.encode()) - len(legend.encode()) - RESERVE_BYTES)
    failures = run.failures
    others = [result for result in run.results if not result.failed]
    others.sort(key=lambda result: result.outcome is Outcome.OK and not result.warning)  # Skips and warnings go first.
    with_evidence = [result for result in failures if not result.is_unfinished]

    problems = budget.take((bullet("❌", problem) for problem in run.problems), share=0.3)
    failed_rows = budget.take(map(_row, failures), share=0.7)
    warnings = budget.take((bullet("⚠️", warning) for warning in run.shown_warnings), share=0.2)
    details = budget.take(map(_details, with_evidence), share=0.8)
    other_rows = budget.take(map(_row, others), share=1)

    left_out = {
        "problem": len(run.problems) - len(problems),
        "failed row": len(failures) - len(failed_rows),
        "warning": len(run.shown_warnings) - len(warnings),
        "details block": len(with_evidence) - len(details),
        "other row": len(others) - len(other_rows),
    }
    rows = failed_rows + other_rows
    blocks = [
        "".join(problems),
        _table_head(failures) + "".join(rows) if rows else "",
        what_was_left_out(left_out),
        "".join(warnings),
        *details,
        legend,
    ]
    return head + "".join(f"{block}\n" for block in blocks if block)


def _table_head(failures: list[Result]) -> str:
    """Write the table's head. GitHub allows no column width, so spaces keep a long reason from wrapping the ids."""
    width = min(28, max((len(result.id) for result in failures), default=0))
    heading = "Control" + "&nbsp;" * 2 * width
    return markdown_row(heading, "Expected", "Verdict", "Exit", "Reason", "Time") + "|:--|:--|:--|--:|:--|--:|\n"


def _row(result: Result) -> str:
    reason = markdown_message(sentences(result.reason, if_it_is_meant(result.settle)))
    if result.failed:
        reason = f"**{result.outcome}**: {reason}"
    if result.warning:
        reason += f" ⚠️ {markdown_message(result.warning)}"
    ran = result.verdict is not None
    return markdown_row(
        f"{_ICONS[result.category]}&nbsp;{markdown_code(_name(result))}",
        result.expect,
        result.verdict or "-",
        "-" if result.exit is None else str(result.exit),
        reason,
        duration(result.seconds).replace(" ", "&nbsp;") if ran else "-",
    )


def _details(result: Result) -> str:
    meaning = OUTCOMES[result.outcome].description
    if result.outcome is Outcome.BROKEN:
        meaning = _HOW_BROKEN.get(result.verdict, "the run was incomplete")
    title = f"{_ICONS[result.category]} <code>{markup(one_line(_name(result)))}</code>: {meaning}"
    sections = (
        ("About this control", result.description, "text"),
        ("Blind files, by folder", by_folder(result.blind or ()), "text"),
        ("The appended fault, in one file" if result.swept else "The planted fault", result.diff, "diff"),
        (TO_PASTE, result.paste, "toml"),
        ("What the checker reported", "\n".join(result.findings), "text"),
        (_output_label(result), result.output, "text"),
        ("Command", result.command, "sh"),
        ("Reproduce it", result.reproduce, "sh"),
        ("If the change is meant, bring the manifest up to date", result.settle, "sh"),
    )
    body = "".join(f"**{label}**\n\n{markdown_block(text, language)}" for label, text, language in sections if text)
    return f"<details{' open' if result.blind else ''}><summary>{title}</summary>\n\n{body}</details>\n"


def _output_label(result: Result) -> str:
    ran_in_a_copy = result.diff or result.outcome is Outcome.BASELINE_FAILED
    return "End of the output (from the copy, with its paths shown as yours)" if ran_in_a_copy else "End of the output"


def _name(result: Result) -> str:
    return shorten(result.id, 5 * limits.QUOTE_CHARS)


def _legend(run: GateRun) -> str:
    outcomes = "".join(
        f"- {_ICONS[meaning.category]} **{name}**: {meaning.description}\n" for name, meaning in OUTCOMES.items()
    )
    codes = "".join(
        f"- Exit **{code:d}**{' (this run)' if code is run.exit_code else ''}: {meaning}\n"
        for code, meaning in EXIT_MEANINGS.items()
    )
    gaps = (*run.not_checked, "Any fault that no control gives to a checker.")
    unchecked = "".join(f"- {markdown_message(gap)}\n" for gap in gaps)
    return (
        "<details><summary>How to read this, and what was not checked</summary>\n\n"
        "A control gives a checker clean input that it must pass, or a known fault that it must detect. "
        "A run counts only when its exit code and a fresh, final report agree. "
        "❌ means that a check does not do its job, and 💥 that the gate could not tell.\n\n"
        f"{outcomes}\n**The gate's exit code**\n\n{codes}\n"
        f"**Not checked**\n\n{unchecked}\n"
        f"**To run one control from a shell step, without a manifest**\n\n{markdown_block(SHELL_TEMPLATE, 'sh')}"
        "</details>\n"
    )


class Budget:
    def __init__(self, room: int) -> None:
        self._room = room

    def take(self, texts: Iterable[str], share: float) -> list[str]:
        """Take as many of `texts` as fit in this share of the room that is left."""
        taken, floor = [], self._room * (1 - share)
        for text in texts:
            size = len(text.encode()) + 1
            if self._room - size < max(floor, 0):
                break
            self._room -= size
            taken.append(text)
        return taken


def bullet(icon: str, problem: Problem) -> str:
    return f"- {icon} {markdown_message(with_place(problem))}\n"


def what_was_left_out(counts: Mapping[str, int]) -> str:
    omitted = ", ".join(plural(number, noun) for noun, number in counts.items() if number)
    return omitted and f"Left out to fit GitHub's size limit: {omitted}. The log and the results file have them.\n"
