"""How `init` ended: which controls are red, its exit code, and its line of totals."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from verdict_gate.audit.survey import AuditedStep, State, Survey
from verdict_gate.core.globs import name_matches
from verdict_gate.core.outcome import Topic
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.init.draft import Draft
from verdict_gate.init.request import GIVE_COMMANDS, Request
from verdict_gate.manifest.stock import ONLY_A_COUNT
from verdict_gate.results.record import GateExit


def state_of(draft: Draft) -> str:
    """Give a draft the word by which the log and the totals go."""
    if draft.is_open:
        return "proved"
    is_left = draft.is_in_use or draft.is_for_another_leg
    return "removed" if draft.why_removed else "RED" if draft.why_red else "not run" if is_left else "skipped"


def reason_of(draft: Draft) -> str:
    if draft.is_open and draft.facts and draft.only_counts_tests:
        return f"{draft.tool} ran {plural(draft.facts.examined or 0, 'test')}. {ONLY_A_COUNT}"
    if draft.is_open:
        return draft.facts.part.explanation(Topic.EXCEPTED_FILES) if draft.facts else "It would be tried."
    return draft.why_removed or draft.why_red or draft.skip


class Ending:
    def __init__(
        self,
        request: Request,
        drafts: Sequence[Draft],
        steps: Sequence[AuditedStep],
        found: Survey,
        failures: Sequence[Problem],
        is_changed: bool,
    ) -> None:
        """The steps and the survey are those of the new manifest. `failures` are what cut `init` itself short."""
        self.request = request
        self.drafts = drafts
        self.steps = steps
        self.found = found
        self.failures = failures
        self._is_changed = is_changed

    @cached_property
    def red(self) -> dict[str, str]:
        """Say by id why each control is red, be it new or old."""
        found = self.found
        by_a_rule = (step for step in self.steps if step.cause and step.state is not State.BYPASSED)
        reasons = {name: step.reason for step in by_a_rule for name in step.controls}
        reasons |= {
            name: found.bypassed[name] for step in self.steps for name in step.controls if name in found.bypassed
        }
        if only := self.request.only:
            reasons = {name: why for name, why in reasons.items() if any(name_matches(glob, name) for glob in only)}
        for draft in (one for one in self.drafts if one.why_red):
            trace = draft.old and draft.old.trace
            is_only_gone = trace and draft.why_red == trace.remark
            settle = found.commands.to_settle(draft.id, trace.init_flags) if trace and is_only_gone else ""
            reasons[draft.id] = sentences(draft.why_red, settle)
        return reasons

    @cached_property
    def verdict(self) -> tuple[GateExit, list[Problem]]:
        if self.failures:
            return GateExit.ERROR, list(self.failures)
        problems = [] if self.request.commands else list(self.found.unreadable)
        if self.request.is_dry_run:
            return GateExit.PASS, problems
        if self.red:
            advice = "Mend the check, or give the control a `skip` that says why it may stay so."
            why = f"The gate is red for {', '.join(map(quote, self.red))}."
            return GateExit.VIOLATION, [*problems, Problem(f"{why} {advice}")]
        if failed := [quote(draft.id) for draft in self.drafts if draft.is_in_use and draft.skip and draft.facts]:
            problems.append(Problem(f"{first_few(failed)} could not be verified here. The log says why."))
        if not problems and (why := self._why_nothing_is_proved()):
            problems.append(Problem(why))
        return GateExit.ERROR if problems else GateExit.PASS, problems

    @property
    def headline(self) -> str:
        request, path = self.request, quote(self.request.path)
        counts = Counter("RED" if draft.id in self.red else state_of(draft) for draft in self.drafts)
        controls = plural(len(self.drafts), "control")
        states = ", ".join(f"{count:,} {state}" for state, count in counts.items())
        to_try = plural(sum(draft.is_open for draft in self.drafts), "control")
        if request.is_dry_run:
            return f"This dry run would try {to_try}. Nothing was run or written"
        if self.failures:
            is_written = self._is_changed and not request.is_this_job
            return f"Wrote only the {controls} proved so far to {path}" if is_written else "Nothing was written"
        if not self.drafts:
            return f"There is nothing to add to {path}, so nothing was run"
        if not self._is_changed:
            return f"{path} stays as it is: {states}"
        if request.is_this_job:
            return f"Controls to copy into {path}: {states}"
        has_old_ones = any(draft.old for draft in self.drafts)
        return f"Updated {path}: {states}" if has_old_ones else f"Wrote {controls} to {path}: {states}"

    def _why_nothing_is_proved(self) -> str:
        if any(draft.is_for_another_leg for draft in self.drafts):
            return ""
        if not self.found.manifest:
            return f"No check was found that a control could name. {GIVE_COMMANDS}"
        has_only_skips = self.drafts and all(draft.skip for draft in self.drafts) and not self.request.updates
        if has_only_skips or all(control.skip for control in self.found.controls):
            return "Nothing could be verified. Each `skip` in the manifest says what to do."
        return ""
