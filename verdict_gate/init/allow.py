"""Which entries of a control's `allow` still accept something. One that does not would hide a later edit."""

from functools import cached_property

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.gate_steps import is_gate_step
from verdict_gate.audit.survey import Survey, survey
from verdict_gate.core.spec import Control, StepName
from verdict_gate.follow.outside import allowed_by
from verdict_gate.workflow.step import wiring_of
from verdict_gate.workflow.stops import entries_of, entry


class EntriesOfAllow:
    def __init__(self, found: Survey, workdir: str) -> None:
        self._found = found
        self._workdir = workdir

    def that_are_needed(self, name: StepName, step: SurveyedStep) -> tuple[str, ...]:
        for written in name.allow:
            without = name._replace(allow=tuple(other for other in name.allow if other != written))
            name = name if self._is_needed(written, name, without, step) else without
        return name.allow

    def _is_needed(self, written: str, name: StepName, without: StepName, step: SurveyedStep) -> bool:
        repository, spelt = self._found.repository, "".join(entries_of([written]))
        if spelt.startswith("rule: "):
            return spelt.removeprefix("rule: ") in self._rules_that_apply.get(id(step.located.step), ())
        if spelt.startswith("runs: "):
            # Whether the command reaches outside may differ in CI, so it need only be there.
            return any(map(allowed_by([written], repository), step.followed.commands))
        gates = (one.located.step for one in self._found.by_job[name[:2]] if is_gate_step(one, repository))
        if any(spelt == entry(one.key, one.text) for gate in gates for one in gate.conditions):
            return True
        with_it, without_it = (wiring_of(one, repository)._replace(otherwise=()) for one in (name, without))
        return with_it != without_it

    @cached_property
    def _rules_that_apply(self) -> dict[int, set[str]]:
        """By the identity of each step, the rules that would warn of it if no control accepted them."""
        assert self._found.manifest

        def accepting_none(control: Control) -> Control:
            name = control.checker.step
            allow = tuple(one for one in entries_of(name.allow) if not one.startswith("rule: ")) if name else ()
            return control.with_step(name._replace(allow=allow)) if name else control

        manifest = self._found.manifest._replace(controls=tuple(map(accepting_none, self._found.controls)))
        steps = survey(manifest, self._found.repository, self._workdir, needs_gate_steps=True).steps
        return {id(step.surveyed.located.step): {one.rule for one in step.warnings} for step in steps if step.surveyed}
