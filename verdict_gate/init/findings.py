"""What `init` has to say of its checks, with each thing said once."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.audit.rules import TOOL_IS_GONE
from verdict_gate.core import limits
from verdict_gate.core.outcome import Category, Outcome
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import plural, quote, split_lines
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.select import is_chosen
from verdict_gate.init.checks import CheckState, Standing
from verdict_gate.init.draft import Draft
from verdict_gate.init.ending import InitEnding
from verdict_gate.init.next_steps import advice_on_slow_sweeps
from verdict_gate.output.wording import by_folder
from verdict_gate.workflow.matrix import describe

_LAST_LINES = 8
_NOT_FOR_CHANGES = "Not counted, as such a step is not meant to check a change. `verdict-gate audit` says why."
# The words of the first column, in the order of their lines. The red controls come last, to be seen.
WORDS: dict[str, Category | None] = {
    CheckState.PROVED: Category.HELD,
    "blind": Category.SKIPPED,
    CheckState.NOT_PROVED: Category.SKIPPED,
    CheckState.REMOVED: Category.SKIPPED,
    CheckState.TO_REMOVE: Category.SKIPPED,
    "note": None,
    "warning": Category.SKIPPED,
    CheckState.RED: Category.VIOLATION,
}


class Finding(NamedTuple):
    word: str
    subject: str
    reason: str
    details: tuple[str, ...] = ()  # These are masked already.


def findings(ending: InitEnding, redactor: Redactor) -> list[Finding]:
    """Those that differ only in their subject become one, which names all the subjects."""
    subjects = defaultdict(list)
    for finding in _one_by_one(ending, redactor):
        subjects[finding._replace(subject="")].append(finding.subject)
    joined = (finding._replace(subject=", ".join(dict.fromkeys(own))) for finding, own in subjects.items())
    return sorted(joined, key=lambda finding: list(WORDS).index(finding.word))


def _one_by_one(ending: InitEnding, redactor: Redactor) -> Iterator[Finding]:
    for check in ending.checks:
        for standing in check.standings:
            yield from _of_a_standing(standing, redactor)
    for group in ending.blind:
        reason = f"A fault in {plural(len(group.paths), 'file')} goes unseen, which `except` now accepts. Have a look:"
        yield Finding("blind", ", ".join(group.controls), reason, tuple(by_folder(group.paths, group.entries)))
    for draft in ending.drafts:
        if draft.is_open and draft.facts:
            yield from _limits_of_a_proof(draft, draft.facts)
        for entry in draft.new_entries_of_allow if (draft.is_open and draft.facts) or draft.gets_only_its_allow else ():
            reason = f"`allow` accepts {quote(entry)} as it is. Make sure that it lets the check run, and fail CI."
            yield Finding("warning", draft.id, reason)
    if (advice := advice_on_slow_sweeps(ending.drafts)) and not ending.found.gate_steps.skip_sweeps:
        yield Finding("note", "", advice)
    if ending.steps and ending.request.writes:
        yield from _warnings_of_the_audit(ending)
    for glob, place in ending.found.gate_steps.globs().items():
        if not any(is_chosen(glob, one.id, is_probe=bool(one.probe)) for one in ending.found.controls):
            reason = f"This gate step fails, as {quote(glob)} matches no control. Remove that, or the step."
            yield Finding("warning", str(place), reason)


def _of_a_standing(standing: Standing, redactor: Redactor) -> Iterator[Finding]:
    """The states that yield nothing are in the totals or the plan, or are no check's."""
    subject, state, reason, draft = standing
    if state is CheckState.NOT_PROVED and draft and draft.facts:
        yield Finding(state, subject, reason, tuple(_evidence(draft, draft.facts, redactor)))
    elif state in WORDS:
        yield Finding(state, subject, reason)
    elif state is CheckState.HAD_A_CONTROL and draft:
        yield Finding("note", subject, reason)
    elif state is CheckState.NOT_FOR_CHANGES:
        yield Finding("note", subject, _NOT_FOR_CHANGES)


def _evidence(draft: Draft, facts: Facts, redactor: Redactor) -> Iterator[str]:
    """Show what a `skip` leaves out: the gate's own account of the run, and the end of the output."""
    if facts.outcome is Outcome.MISSED:
        return
    if not draft.is_in_use:
        baseline = facts.attempt if facts.outcome is Outcome.BASELINE_FAILED and facts.exit else None
        yield redactor.mask_message(baseline.reason if baseline else facts.part.explanation())
    if facts.attempt and (output := redactor.mask_output(facts.attempt.observation).rstrip()):
        yield from split_lines(output[-limits.EVIDENCE_CHARS :])[-_LAST_LINES:]


def _limits_of_a_proof(draft: Draft, facts: Facts) -> Iterator[Finding]:
    if draft.step and (leg := describe(dict(draft.step.matrix))):
        yield Finding("note", draft.id, f"The proof is only for the leg {quote(leg)}.")
    warnings = []
    if draft.sweeps_other_files:
        warnings.append(f"Its usual files are not proved. {draft.given_up[0].facts.part.explanation()}")
    yield from (Finding("warning", draft.id, one) for one in (*warnings, *draft.known_gaps, *facts.all_warnings))


def _warnings_of_the_audit(ending: InitEnding) -> Iterator[Finding]:
    """Leave out each that a check's own reason repeats."""
    said = {draft.red_cause for draft in ending.drafts} | {step.cause.message for step in ending.steps if step.cause}
    for warning in ending.found.warnings:
        if warning.problem.message not in said and not (warning.rule == TOOL_IS_GONE and ending.red):
            yield Finding("warning", str(warning.problem.place), warning.with_its_rule.message)
