"""How `init` ended: which controls are red, its exit code, and its line of totals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from verdict_gate.audit.survey import AuditedStep, State, Survey
from verdict_gate.core.problem import Problem
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.init.blind import blind_files, in_a_phrase
from verdict_gate.init.checks import Checks, CheckState
from verdict_gate.init.draft import Draft
from verdict_gate.init.request import GIVE_COMMANDS, Request
from verdict_gate.results.record import GateExit


class InitEnding:
    def __init__(
        self,
        request: Request,
        drafts: Sequence[Draft],
        steps: Sequence[AuditedStep],
        found: Survey,
        failures: Sequence[Problem],
        redactor: Redactor,
        *,
        is_changed: bool,
    ) -> None:
        """The steps and the survey are those of the new manifest. `failures` are what cut `init` itself short."""
        self.request = request
        self.drafts = drafts
        self.steps = steps
        self.found = found
        self.failures = failures
        self._is_changed = is_changed
        self.red = self._why_each_is_red()
        self.checks = Checks(request, drafts, self.red).of(steps)
        self.blind = list(blind_files(drafts, redactor.mask))

    @cached_property
    def verdict(self) -> tuple[GateExit, list[Problem]]:
        if self.failures:
            return GateExit.ERROR, list(self.failures)
        problems = [] if self.request.commands else list(self.found.unreadable)
        if self.request.is_dry_run:
            return GateExit.PASS, problems
        if self.red:
            return GateExit.VIOLATION, problems
        if failed := [quote(draft.id) for draft in self.drafts if draft.is_in_use and draft.skip and draft.facts]:
            problems.append(Problem(f"{first_few(failed)} could not be proved here. The log says why."))
        if not problems and (why := self._why_nothing_is_proved()):
            problems.append(Problem(why))
        return GateExit.ERROR if problems else GateExit.PASS, problems

    @property
    def headline(self) -> str:
        """Say in one line what became of the manifest, how many checks are proved, and what was found."""
        counts = Counter(check.worst.state for check in self.checks)
        red = plural(counts[CheckState.RED], "RED check") if counts[CheckState.RED] else ""
        finds = " and ".join(filter(None, (red, in_a_phrase(self.blind))))
        totals = "; ".join(filter(None, (", ".join(self._totals(counts)), finds and f"found {finds}")))
        return ": ".join(filter(None, (self._what_became_of_the_manifest(), totals)))

    def _what_became_of_the_manifest(self) -> str:
        request, path = self.request, quote(self.request.path)
        if request.is_dry_run:
            return "This dry run started and wrote nothing"
        if self.failures and not (self._is_changed and request.writes):
            return "Nothing was written"
        if not self.drafts:
            return f"There is nothing to add to {path}, so nothing was run"
        if not self._is_changed:
            return f"{path} stays as it is"
        if request.is_this_job:
            return f"There are controls to copy into {path}"
        return f"Updated {path}" if any(draft.old for draft in self.drafts) else f"Wrote {path}"

    def _totals(self, counts: Counter[CheckState]) -> Iterator[str]:
        """The first says how many checks there are. The RED ones are among those, but are named as finds."""
        if self.failures and not self.steps:  # The checks that had not been proved by then are not known.
            yield f"{plural(counts[CheckState.PROVED], 'check')} proved before `init` was cut short"
            return
        aim = CheckState.TO_TRY if self.request.is_dry_run else CheckState.PROVED
        first = CheckState.HAD_A_CONTROL if counts[CheckState.HAD_A_CONTROL] and not counts[aim] else aim
        states = dict.fromkeys([first, CheckState.NOT_PROVED, CheckState.HAD_A_CONTROL, CheckState.NOT_CHOSEN])
        if total := sum(counts[state] for state in (*states, CheckState.RED)):
            yield f"{counts[first]:,} of {plural(total, 'check')} {first}"
        yield from (f"{counts[state]:,} {state}" for state in states if counts[state] and state is not first)
        yield from (
            f"{plural(counts[one], 'control')} {one}"
            for one in (CheckState.REMOVED, CheckState.TO_REMOVE)
            if counts[one]
        )

    def _why_each_is_red(self) -> dict[str, str]:
        """Say that by id, of the new controls and the old."""
        found, bypassed = self.found, self.found.bypassed
        by_a_rule = (step for step in self.steps if step.cause and step.state is not State.BYPASSED)
        reasons = {name: step.reason for step in by_a_rule for name in step.controls}
        reasons |= {name: bypassed[name] for step in self.steps for name in step.controls if name in bypassed}
        reasons = {name: why for name, why in reasons.items() if self.request.chooses(name)}
        for draft in (one for one in self.drafts if one.why_red):
            trace = draft.old and draft.old.trace
            is_only_gone = trace and draft.why_red == trace.remark
            settle = found.commands.to_settle(draft.id, trace.init_flags) if trace and is_only_gone else ""
            reasons[draft.id] = sentences(draft.why_red, settle)
        return reasons

    def _why_nothing_is_proved(self) -> str:
        if any(draft.is_for_another_leg for draft in self.drafts):
            return ""
        if not self.found.manifest:
            return f"No check was found that a control could name. {GIVE_COMMANDS}"
        has_only_skips = self.drafts and all(draft.skip for draft in self.drafts) and not self.request.updates
        if has_only_skips or all(control.skip for control in self.found.controls):
            return "Nothing could be proved. Each `skip` in the manifest says what to do."
        return ""
