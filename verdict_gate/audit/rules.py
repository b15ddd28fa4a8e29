"""The audit's rules. Each warns of one shape that keeps a check from failing, and docs/audit.md has its entry.

A rule rests on the text alone, so in doubt it says nothing.
"""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.gate_steps import never_run_warning, without_a_gate_step
from verdict_gate.audit.survey import AuditedStep, Survey
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import Effect
from verdict_gate.workflow.bypass import conditions_not_allowed, is_harmless, is_never_true, runs_after_a_failure
from verdict_gate.workflow.contents import action_name
from verdict_gate.workflow.model import Job, Workflow

NO_GATE_STEP = "no-gate-step"
_ALLS_GREEN = "re-actors/alls-green"
_READS_THE_RESULTS = r"(?i)needs\S*\.result|\(needs\)|\bfailure\(\)"


class RuleWarning(NamedTuple):
    rule: str
    problem: Problem

    @property
    def with_its_rule(self) -> Problem:
        """The problem for a person to read, who can then look the rule up."""
        return self.problem._replace(message=f"{self.problem.message} [{self.rule}]")


class Check(NamedTuple):
    """A step, with all around it that a rule may look at."""

    step: SurveyedStep
    earlier: list[SurveyedStep]  # The other steps of its job.
    later: list[SurveyedStep]
    summing_jobs: list[Job]  # Those of its workflow that only sum up the others, for branch protection to name.
    never_run: Problem | None  # If no gate step runs one of its controls, this says so.

    def at_its_script(self, message: str) -> Problem:
        return Problem(message, self.step.located.workflow.place(self.step.located.step.run_line))

    @property
    def allowed(self) -> list[str]:
        return [text for control in self.step.controls if control.checker.step for text in control.checker.step.allow]


def _lost_failure(check: Check) -> Iterator[Problem]:
    yield from _flaws(check, [None])
    yield from map(check.at_its_script, check.step.followed.lost_failures)


def _only_reports(check: Check) -> Iterator[Problem]:
    return _flaws(check, [Effect.NEVER_FAILS, Effect.ONLY_PRINTS])


def _passes_without_tests(check: Check) -> Iterator[Problem]:
    return _flaws(check, [Effect.ACCEPTS_NOTHING])


def _fixes_itself(check: Check) -> Iterator[Problem]:
    return _flaws(check, [Effect.FIXES])


def _fixed_before(check: Check) -> Iterator[Problem]:
    fixers = {call.tool.name: call for step in check.earlier for call in step.followed.calls if call.is_fixing}
    for call in () if check.step.is_compared_later else check.step.followed.calls:
        if call.is_fixing:
            fixers[call.tool.name] = call
        elif fixer := fixers.get(call.tool.name):
            repairs = f"{quote(fixer.found.text)} repairs the files before {quote(call.found.text)} checks them."
            yield check.at_its_script(f"{repairs} Remove it.")


def _never_runs(check: Check) -> Iterator[Problem]:
    return conditions_not_allowed(check.step.located, check.allowed, is_never_true)


def _continue_on_error(check: Check) -> Iterator[Problem]:
    outcome = f"steps.{check.step.located.step.id}.outcome"
    if not any(outcome in text for other in check.later for text in other.located.step.texts):
        yield from conditions_not_allowed(check.step.located, check.allowed, lambda one: one.key != "if")


def _misses_summing_job(check: Check) -> Iterator[Problem]:
    workflow, job, _ = check.step.located
    if check.summing_jobs and not _summing_jobs_reached(check) and all(map(is_harmless, job.conditions)):
        last = check.summing_jobs[-1]
        message = f"The job {quote(last.id)} sums up the others, but a failure of {quote(job.id)} misses it."
        advice = "If only that one is required, this check blocks nothing. Look at its `needs`."
        yield Problem(f"{message} {advice}", workflow.place(last.line))


def _summing_job_passes(check: Check) -> Iterator[Problem]:
    reached = _summing_jobs_reached(check)
    if reached and all(map(_why_it_passes, reached)):
        yield Problem(_why_it_passes(reached[0]), check.step.located.workflow.place(reached[0].line))


def _no_gate_step(check: Check) -> Iterator[Problem]:
    if check.never_run:
        yield check.never_run


RULES: dict[str, Callable[[Check], Iterator[Problem]]] = {
    "lost-failure": _lost_failure,
    "only-reports": _only_reports,
    "passes-without-tests": _passes_without_tests,
    "fixes-itself": _fixes_itself,
    "fixed-before": _fixed_before,
    "never-runs": _never_runs,
    "continue-on-error": _continue_on_error,
    "misses-summing-job": _misses_summing_job,
    "summing-job-passes": _summing_job_passes,
    NO_GATE_STEP: _no_gate_step,
}


class Warnings:
    """Applies the rules to the steps of one survey."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        manifest, repository = survey.manifest, survey.repository
        left = without_a_gate_step(manifest, survey.all_steps, repository) if manifest else []
        self._not_run = {control.id for control in left}
        self._never_run = never_run_warning(left, manifest, repository) if manifest and left else None
        self._summing = {one.file: _summing_jobs(one, survey) for one in repository.workflows}
        self._by_step = {id(step): self._apply_rules(step.surveyed) for step in survey.steps if step.surveyed}

    def about(self, step: AuditedStep) -> list[RuleWarning]:
        return self._by_step.get(id(step), [])

    def to_show(self) -> list[RuleWarning]:
        """List each once. One that is the very cause for which its step is bypassed has been said already."""
        warnings = [one for step in self._survey.steps for one in self.about(step) if one.problem != step.cause]
        # This rule holds for controls that name no step too, and it comes last.
        never_run = [RuleWarning(NO_GATE_STEP, self._never_run)] if self._never_run else []
        return [*dict.fromkeys(one for one in warnings if one not in never_run), *never_run]

    def _apply_rules(self, step: SurveyedStep) -> list[RuleWarning]:
        workflow, job, _ = step.located
        steps, position = self._survey.by_job[workflow.file, job.id], step.located.position
        check = Check(
            step,
            steps[:position],
            steps[position + 1 :],
            self._summing[workflow.file] if any(one.is_check for one in steps) else [],
            self._never_run if any(control.id in self._not_run for control in step.controls) else None,
        )
        return [RuleWarning(name, problem) for name, rule in RULES.items() for problem in dict.fromkeys(rule(check))]


def _flaws(check: Check, effects: Collection[Effect | None]) -> Iterator[Problem]:
    """Yield the first flaw of each run of a tool, if it has one of these effects."""
    is_compared = check.step.is_compared_later
    firsts = [
        (call, next((flaw for flaw in call.flaws() if not (is_compared and flaw.effect is Effect.FIXES)), None))
        for call in check.step.calls
    ]
    able_to_fail = {call.tool.name for call, flaw in firsts if not flaw}
    for call, flaw in firsts:
        # A tool may well run twice, once to fail and once with a flag that only makes it report.
        if flaw and flaw.effect in effects and (call.found.call.hidden_by or call.tool.name not in able_to_fail):
            yield check.at_its_script(flaw.sentence)


def _summing_jobs(workflow: Workflow, survey: Survey) -> list[Job]:
    return [
        job
        for job in workflow.jobs.values()
        if not any(step.is_check for step in survey.by_job[workflow.file, job.id]) and _sums_up(job)
    ]


def _summing_jobs_reached(check: Check) -> list[Job]:
    workflow, job, _ = check.step.located
    return [
        summing
        for summing in check.summing_jobs
        if job.id in {needed.id for needed in workflow.needed_by(summing)} - _allowed_failures(summing)
    ]


def _allowed_failures(job: Job) -> set[str]:
    return {name for step in job.steps for name in re.findall(r"[\w-]+", step.inputs.get("allowed-failures", ""))}


def _sums_up(job: Job) -> bool:
    """Whether the job does no work of its own, and only passes or fails with those that it needs."""
    if not job.needs or not job.steps:
        return False
    if any(action_name(step) == _ALLS_GREEN for step in job.steps):
        return True
    if any(step.uses or re.search(r"\b(?:curl|gh)\b|\.outputs\.", step.run) for step in job.steps):
        return False
    conditions = [condition for condition in job.conditions if not is_harmless(condition)]
    if any(re.search(r"\bfailure\(\)", condition.text) for condition in conditions):
        return any("exit 1" in step.run for step in job.steps)  # Any other such job only tells someone.
    return _reads_the_results(job) or (_does_nothing(job) and not conditions)


def _does_nothing(job: Job) -> bool:
    lines = (line.strip() for step in job.steps for line in (step.uses, *step.run.split("\n")))
    return all(re.fullmatch(r"|true|:|exit 0|echo\b[^;&|]*|#.*", line) for line in lines)


def _why_it_passes(job: Job) -> str:
    advice = "fail unless each of `needs.*.result` is `success`."
    if not runs_after_a_failure(job):
        skipped = f"The job {quote(job.id)} is skipped when a job that it needs fails"
        return f"{skipped}, and a skipped job satisfies a required check. Give it `if: always()`, and make it {advice}"
    if _does_nothing(job) or not _reads_the_results(job):
        return f"The job {quote(job.id)} can't fail, whatever the jobs that it needs did. Make it {advice}"
    return ""


def _reads_the_results(job: Job) -> bool:
    texts = [*job.env.values(), *(condition.text for condition in job.conditions)]
    texts += [text for step in job.steps for text in step.texts]
    return any(re.search(_READS_THE_RESULTS, text) for text in texts)
