"""The job summary of a run: what is proved, what is wrong, and what to do next."""

from verdict_gate.core import limits
from verdict_gate.core.outcome import OUTCOMES, Category, Outcome
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import one_line, sentences, shorten
from verdict_gate.core.verdict import Verdict
from verdict_gate.manifest.commands import if_it_is_meant
from verdict_gate.output.escape import markdown_block, markdown_code, markdown_message, markup
from verdict_gate.output.page import Page, Row, as_a_list, folded, lines_of_a_cell
from verdict_gate.output.wording import (
    SHELL_TEMPLATE,
    TO_PASTE,
    about_the_other_checks,
    by_folder,
    duration,
    headline,
    what_a_control_is,
)
from verdict_gate.results.record import GateExit, GateRun, Result

_ICONS = {Category.HELD: "✅", Category.VIOLATION: "❌", Category.ERROR: "💥", Category.SKIPPED: "⏭️"}
_HOW_BROKEN: dict[Verdict | None, str] = {
    Verdict.CRASHED: "the checker crashed, or left no usable report",
    Verdict.INCONSISTENT: "the checker's exit code and its report disagree",
    Verdict.USAGE: "the checker rejected its command line",
}
_WHAT_BLIND_IS = "A file is *blind* if the check passes with a fault in it, unless the manifest has *accepted* that."
_WHAT_IT_MEANS = {
    Category.VIOLATION: "a check does not do its job",
    Category.ERROR: "the gate could not tell whether a check works",
}


def render(run: GateRun, room: int = limits.SUMMARY_BYTES) -> str:
    failures = run.failures
    others = [result for result in run.results if not result.failed]
    others.sort(key=lambda result: (not result.warning, result.category is Category.SKIPPED))
    page = Page(
        f"{'✅' if run.exit_code is GateExit.PASS else '❌'} {headline(run)}",
        as_a_list(about_the_other_checks(run.tally)),
        run.problems,
        ("Control", "Result"),
        list(map(_row, (*failures, *others))),
        _legend(run),
        run.shown_warnings,
        [_details(result) for result in failures if not result.is_unfinished],
        _what_was_not_checked(run),
    )
    return page.text(room)


def _row(result: Result) -> Row:
    """A reason gives the cause and then the mend. How to accept the failure comes last."""
    reason = markdown_message(result.reason)
    if result.failed:
        reason = f"**{result.outcome}**: {reason}"
    elif result.verdict:
        reason += f" ({duration(result.seconds).replace(' ', '&nbsp;')})"
    warning = result.warning and f"⚠️ {markdown_message(result.warning)}"
    place = str(result.place or "")
    line = place.removeprefix(f"{WORKFLOWS_FOLDER}/") if place.startswith(WORKFLOWS_FOLDER) else ""
    return Row(
        lines_of_a_cell(f"{_ICONS[result.category]}&nbsp;{markdown_code(_name(result))}", line and markdown_code(line)),
        lines_of_a_cell(reason, warning, markdown_message(if_it_is_meant(result.settle))),
        result.failed,
        len(result.id),
    )


def _details(result: Result) -> str:
    meaning = OUTCOMES[result.outcome].description
    if result.outcome is Outcome.BROKEN:
        meaning = _HOW_BROKEN.get(result.verdict, "the run was incomplete")
    title = f"{_ICONS[result.category]} <code>{markup(one_line(_name(result)))}</code>: {meaning}"
    sections = (
        ("About this control", result.description, "text"),
        ("Blind files, by folder", "\n".join(by_folder(result.blind or (), result.to_accept)), "text"),
        ("The appended fault, in one file" if result.swept else "The planted fault", result.diff, "diff"),
        ("What the checker reported", "\n".join(result.findings), "text"),
        (_output_label(result), result.output, "text"),
        ("Command", result.command, "sh"),
        ("Reproduce it", result.reproduce, "sh"),
        (TO_PASTE, result.paste, "toml"),
    )
    body = "".join(f"**{label}**\n\n{markdown_block(text, language)}" for label, text, language in sections if text)
    return folded(title, body, is_open=len(result.blind or ()) > limits.NAMED_FILES)


def _output_label(result: Result) -> str:
    ran_in_a_copy = result.diff or result.outcome is Outcome.BASELINE_FAILED
    return "End of the output (from the copy, with its paths shown as yours)" if ran_in_a_copy else "End of the output"


def _name(result: Result) -> str:
    return shorten(result.id, 5 * limits.QUOTE_CHARS)


def _legend(run: GateRun) -> str:
    """Explain the kinds of failure that occurred. Each one's fold has the meaning of its outcome for a title."""
    failures = run.failures
    occurred = {result.category for result in failures}
    meanings = [f"{_ICONS[kind]} means that {meaning}." for kind, meaning in _WHAT_IT_MEANS.items() if kind in occurred]
    blind = _WHAT_BLIND_IS if any(result.blind for result in failures) else ""
    return (
        sentences(what_a_control_is(), blind, *meanings, "Nothing else fails this job." * (not run.problems)) + "\n"
        if failures
        else ""
    )


def _what_was_not_checked(run: GateRun) -> str:
    gaps = (*run.not_checked, "Any fault that no control gives to a checker.")
    body = (
        f"{'' if run.failures else what_a_control_is()} "
        "A run counts only when its exit code and a fresh, final report agree.\n\n**Not checked**\n\n"
        + as_a_list(gaps)
        + f"\n**To run one control from a shell step, without a manifest**\n\n{markdown_block(SHELL_TEMPLATE, 'sh')}"
    )
    return folded("What was not checked, and a template for one control", body.lstrip())
