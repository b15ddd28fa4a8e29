"""The audit's rules. Each warns of one shape that keeps a check from failing, and docs/audit.md has its entry.

A rule rests on the text alone, so in doubt it says nothing. One that is certain also keeps its step from being covered.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from verdict_gate.audit.checks import StepsByJob, SurveyedStep
from verdict_gate.audit.gate_steps import GateSteps
from verdict_gate.audit.summing import LostFailure, SummingJobs
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import first_few, quote
from verdict_gate.follow.tool_calls import ToolCall
from verdict_gate.manifest.commands import Commands
from verdict_gate.manifest.load import problem_at
from verdict_gate.manifest.stock import only_counts_tests
from verdict_gate.tools.catalog import Effect
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, adding, entries_of, entry
from verdict_gate.workspace.paths import path_from_root

NO_GATE_STEP = "no-gate-step"
TOOL_IS_GONE = "tool-is-gone"
WIRING_RULES = {
    "never-starts": Cause.TRIGGER,
    "never-runs": Cause.CONDITION,
    "other-code": Cause.CHECKOUT,
    "continue-on-error": Cause.CONTINUE_ON_ERROR,
}
# What a rule finds, and whether that is certain.
Found = tuple[Problem, bool]


class RuleWarning(NamedTuple):
    rule: str
    problem: Problem
    is_certain: bool = False

    @property
    def with_its_rule(self) -> Problem:
        """The problem for a person to read, who can then look the rule up."""
        return self.problem._replace(message=f"{self.problem.message} [{self.rule}]")


class StepInContext(NamedTuple):
    """A step, with all around it that a rule may look at."""

    step: SurveyedStep
    wiring: Wiring
    earlier: Sequence[SurveyedStep]  # The steps of its job that come before it.
    lost_by_summing: LostFailure | None
    never_run: Found | None  # If no gate step is sure to run one of its controls, this says so.
    commands: Commands

    def at_its_script(self, message: str, *, is_certain: bool = False) -> Found:
        return Problem(message, self.step.located.workflow.place(self.step.located.step.run_line)), is_certain


def _lost_failure(check: StepInContext) -> Iterator[Found]:
    yield from _flaws(check, [None])
    yield from map(check.at_its_script, check.step.followed.lost_failures)


def _only_reports(check: StepInContext) -> Iterator[Found]:
    return _flaws(check, [Effect.NEVER_FAILS, Effect.ONLY_PRINTS])


def _passes_without_tests(check: StepInContext) -> Iterator[Found]:
    return _flaws(check, [Effect.ACCEPTS_NOTHING])


def _fixes_itself(check: StepInContext) -> Iterator[Found]:
    return _flaws(check, [Effect.FIXES])


def _fixed_before(check: StepInContext) -> Iterator[Found]:
    fixers = {call.tool.name: call for step in check.earlier for call in step.fixers}
    for call in () if check.step.is_compared_later else check.step.followed.calls:
        if call.is_fixing:
            fixers[call.tool.name] = call
        elif fixer := fixers.get(call.tool.name):
            repairs = f"{quote(fixer.found.text)} repairs the files before {quote(call.found.text)} checks them."
            yield check.at_its_script(f"{repairs} Remove it.")


def _obstacles(check: StepInContext, cause: Cause) -> Iterator[Found]:
    """A step may well be meant to run on only some events, so most conditions are no warning."""
    wiring = check.wiring
    for obstacle in (one for one in wiring.obstacles if one.stop.cause is cause):
        if wiring.answer is Answer.NO or (obstacle.events and cause is not Cause.CONDITION):
            yield wiring.explain(obstacle), wiring.answer is Answer.NO or cause is not Cause.CONTINUE_ON_ERROR
    for obstacle in wiring.on_other_branches if check.step.controls else ():
        if obstacle.stop.cause is cause:
            yield wiring.explain(obstacle), True


def _misses_summing_job(check: StepInContext) -> Iterator[Found]:
    if check.lost_by_summing and not check.lost_by_summing.is_waited_for:
        yield check.lost_by_summing.problem, check.lost_by_summing.is_certain


def _summing_job_passes(check: StepInContext) -> Iterator[Found]:
    if check.lost_by_summing and check.lost_by_summing.is_waited_for:
        yield check.lost_by_summing.problem, check.lost_by_summing.is_certain


def _no_gate_step(check: StepInContext) -> Iterator[Found]:
    if check.never_run:
        yield check.never_run


def _out_of_date(check: StepInContext) -> Iterator[Found]:
    for control in (one for one in check.step.controls if one.trace.written):
        yield check.at_its_script(check.commands.about_its_check(control))


def _tool_is_gone(check: StepInContext) -> Iterator[Found]:
    """Another tool may start it as a plugin, so it is certain only if none is left."""
    for control in (one for one in check.step.controls if one.trace.is_lost and not one.skip):
        yield check.at_its_script(check.commands.about_its_check(control), is_certain=not check.step.followed.tools)


RULES: dict[str, Callable[[StepInContext], Iterator[Found]]] = {
    "lost-failure": _lost_failure,
    "only-reports": _only_reports,
    "passes-without-tests": _passes_without_tests,
    "fixes-itself": _fixes_itself,
    "fixed-before": _fixed_before,
    **{name: partial(_obstacles, cause=cause) for name, cause in WIRING_RULES.items()},
    "misses-summing-job": _misses_summing_job,
    "summing-job-passes": _summing_job_passes,
    NO_GATE_STEP: _no_gate_step,
    "out-of-date": _out_of_date,
    TOOL_IS_GONE: _tool_is_gone,
}


class Rules:
    """Applies the rules to the steps of one repository."""

    def __init__(
        self,
        by_job: StepsByJob,
        manifest: Manifest | None,
        gates: GateSteps,
        commands: Commands,
        repository: Repository,
    ) -> None:
        """Without a manifest, no gate step is looked for."""
        self._by_job = by_job
        self._commands = commands
        self.summing = SummingJobs(by_job, repository)
        active = [control for control in manifest.controls if not control.skip] if manifest else []
        # By the id of each control that no gate step is sure to run, whether it is certain that none does.
        self._not_run = {control.id: truth is False for control in active if not (truth := gates.run(control))}
        steps = [step for own in by_job.values() for step in own]
        excused = {control.id for step in steps if _accepts(step, NO_GATE_STEP) for control in step.controls}
        left = [control for control in active if control.id in self._not_run and control.id not in excused]
        # This rule holds for controls that name no step too, so it has one warning for all.
        self.never_run = (
            _never_run(left, manifest, commands.to_wire(gates.uses), repository) if manifest and left else None
        )

    def about(self, step: SurveyedStep, wiring: Wiring) -> list[RuleWarning]:
        workflow, job, _ = step.located
        steps = self._by_job[workflow.file, job.id]
        not_run = [self._not_run[control.id] for control in step.controls if control.id in self._not_run]
        check = StepInContext(
            step,
            wiring,
            steps[: step.located.position],
            self.summing.lose(workflow, job)
            if any(one.is_check for one in steps) and wiring.answer is not Answer.NO
            else None,
            (self.never_run, any(not_run)) if self.never_run and not_run else None,
            self._commands,
        )
        rules = ((name, rule) for name, rule in RULES.items() if not _accepts(step, name))
        return [RuleWarning(name, *found) for name, rule in rules for found in dict.fromkeys(rule(check))]


def _never_run(left: Sequence[Control], manifest: Manifest, to_wire: str, repository: Repository) -> Problem:
    names = first_few(quote(control.id) for control in left)
    advice = "Put one last in each job that has checks, with no `if` or `continue-on-error`, and look at its `only`."
    accept = f"If the gate runs elsewhere, accept that by {adding(entry('rule', NO_GATE_STEP))}."
    at_the_root = manifest._replace(path=path_from_root(manifest.path, repository.root))
    return problem_at(
        at_the_root, (*left[0].origin, "id"), f"No gate step seems to run {names}. {advice} {to_wire} {accept}"
    )


def _accepts(step: SurveyedStep, rule: str) -> bool:
    names = filter(None, (control.checker.step for control in step.controls))
    return any(entry("rule", rule) in entries_of(name.allow) for name in names)


def _flaws(check: StepInContext, effects: Collection[Effect | None]) -> Iterator[Found]:
    """Yield the first flaw of each run of a tool, if it has one of these effects."""
    is_compared = check.step.is_compared_later
    if not any(call.hazards or call.found.call.hidden_by for call in check.step.calls):
        return
    firsts = [
        (call, next((flaw for flaw in call.flaws() if not (is_compared and flaw.effect is Effect.FIXES)), None))
        for call in check.step.calls
    ]
    able_to_fail = {call.tool.name for call, flaw in firsts if not flaw}
    for call, flaw in firsts:
        # A tool may well run twice, once to fail and once with a flag that only makes it report.
        if flaw and flaw.effect in effects and (call.found.call.hidden_by or call.tool.name not in able_to_fail):
            is_certain = flaw.effect not in (None, Effect.ACCEPTS_NOTHING) and _speaks_for_itself(call, check.step)
            yield check.at_its_script(flaw.sentence, is_certain=is_certain or _no_run_can_tell(call, check.step))


def _no_run_can_tell(call: ToolCall, step: SurveyedStep) -> bool:
    """Whether the tool seems unable to fail, and its controls only count its tests."""
    own = [control for control in step.controls if control.checker.built_in == call.tool.name and not control.skip]
    return bool(own and all(map(only_counts_tests, own)) and step.followed.why_it_cannot_fail(call.tool.name))


def _speaks_for_itself(call: ToolCall, step: SurveyedStep) -> bool:
    """Whether the flags alone decide. A variable may hold one that seems missing, and a script may test the output."""
    has_a_variable = "$" in call.found.text and all("!" in hazard.when for hazard, _ in call.hazards)
    is_certain = any(hazard.is_certain for hazard, _ in call.hazards)
    return is_certain and not (
        has_a_variable or call.found.call.is_tested or step.followed.may_test_the_output_of(call)
    )
