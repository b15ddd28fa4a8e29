"""What came of each check. The log, the totals, the summary and the results file all go by this."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.audit.proofs import controls_of, proving
from verdict_gate.audit.survey import AuditedStep
from verdict_gate.core.outcome import Topic
from verdict_gate.core.spec import Control
from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.gate.facts import Facts
from verdict_gate.init.draft import Draft
from verdict_gate.init.request import Request
from verdict_gate.manifest.stock import ONLY_A_COUNT


class CheckState(StrEnum):
    """Where a check has several controls, the state that comes first here speaks for all."""

    RED = "RED"
    NOT_PROVED = "not proved"
    TO_TRY = "would be tried"
    PROVED = "proved"
    HAD_A_CONTROL = "had a control already"
    NOT_CHOSEN = "left out by `--only`"
    # The rest do not count as checks.
    REMOVED = "removed"
    TO_REMOVE = "to remove"
    NOT_FOR_CHANGES = "not meant for changes"
    ONLY_A_CALL = "listed elsewhere"


class Standing(NamedTuple):
    subject: str  # The id of a control, or the place of a step that has none.
    state: CheckState
    reason: str
    draft: Draft | None = None


class TriedCheck(NamedTuple):
    """One tool of one check step. A control that no listed step has, such as a command's, is a check by itself."""

    step: AuditedStep | None
    tool: str
    standings: Sequence[Standing]  # There are several if each leg has a control of its own.

    @property
    def worst(self) -> Standing:
        return min(self.standings, key=lambda one: list(CheckState).index(one.state))

    @property
    def is_a_command(self) -> bool:
        return not self.step and any(one.draft and not one.draft.step for one in self.standings)

    @property
    def is_tried(self) -> bool:
        return any(one.draft and (one.draft.is_open or one.draft.facts) for one in self.standings)


class Checks:
    def __init__(self, request: Request, drafts: Sequence[Draft], red: Mapping[str, str]) -> None:
        """`red` says by id why each control is red, be it new or old."""
        self._request = request
        self._drafts = drafts
        self._red = red

    def of(self, steps: Sequence[AuditedStep]) -> list[TriedCheck]:
        checks = [check for step in steps if step.line is not None for check in self._of_a_step(step)]
        listed = {one.subject for check in checks for one in check.standings}
        checks += [TriedCheck(None, one.tool, [self._of_a_draft(one)]) for one in self._drafts if one.id not in listed]
        listed.update(draft.id for draft in self._drafts)
        return checks + [TriedCheck(None, "", [self._as_red(name)]) for name in self._red if name not in listed]

    def _of_a_step(self, step: AuditedStep) -> Iterator[TriedCheck]:
        in_the_step = step.surveyed.controls if step.surveyed else ()
        here = [draft for draft in self._drafts if draft.is_for(step.located)]
        for tool in dict.fromkeys([*step.tools, *(draft.tool for draft in here if draft.checker)]) or [""]:
            controls = {one.id: one for one in controls_of(tool, step.tools, in_the_step)}
            drafts = {one.id: one for one in here if one.tool == tool or one.id in controls}
            standings = [self._of_a_draft(draft) for draft in drafts.values()]
            standings += [self._as_red(name) for name in controls if name in self._red and name not in drafts]
            yield TriedCheck(step, tool, standings or self._with_no_draft(step, tool, list(controls.values())))

    def _as_red(self, name: str) -> Standing:
        return Standing(name, CheckState.RED, self._red[name])

    def _of_a_draft(self, draft: Draft) -> Standing:
        if draft.is_open and not draft.facts:  # It may seem red, but a trial may yet give it the `except` it lacks.
            state, reason = CheckState.TO_TRY, "This is a dry run."
        elif draft.id in self._red:
            state, reason = CheckState.RED, self._red[draft.id]
        elif draft.is_open and draft.facts:
            state, reason = CheckState.PROVED, _proof(draft, draft.facts)
        elif draft.why_removed:
            state, reason = CheckState.TO_REMOVE if self._request.is_dry_run else CheckState.REMOVED, draft.why_removed
        elif draft.is_in_use and not draft.facts:
            state, reason = CheckState.HAD_A_CONTROL, f"The control is not tried again here. {draft.skip}"
        else:
            state, reason = CheckState.NOT_PROVED, draft.skip
        return Standing(draft.id, state, reason, draft)

    def _with_no_draft(self, step: AuditedStep, tool: str, controls: Sequence[Control]) -> list[Standing]:
        place, ids = str(step.place), [control.id for control in controls]
        if step.needs_no_control:
            return [Standing(place, CheckState.NOT_FOR_CHANGES, step.reason)]
        if step.is_a_local_call:
            return [Standing(place, CheckState.ONLY_A_CALL, step.reason)]
        if self._request.only and not any(map(self._request.chooses, ids)):
            return [Standing(place, CheckState.NOT_CHOSEN, "No glob of `--only` names a control for it.")]
        if tool not in step.unproved and (working := [one.id for one in proving(controls) if not one.skip]):
            return [
                Standing(one, CheckState.HAD_A_CONTROL, f"It has {first_few(map(quote, working))}.") for one in working
            ]
        skips = [
            Standing(one.id, CheckState.NOT_PROVED, f"Its `skip` says {quote(one.skip)}.")
            for one in controls
            if one.skip
        ]
        return skips or [Standing(place, CheckState.NOT_PROVED, step.reason)]


def _proof(draft: Draft, facts: Facts) -> str:
    if draft.only_counts_tests:
        return f"{draft.tool} ran {plural(facts.examined or 0, 'test')}. {ONLY_A_COUNT}"
    return facts.part.explanation(Topic.EXCEPTED_FILES)
