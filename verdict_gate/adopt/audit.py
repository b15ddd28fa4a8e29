"""The audit: each check step of the workflows, with its state. It reads files, and runs nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.adopt.aggregators import aggregator_hazards
from verdict_gate.adopt.checks import SurveyedStep, called_workflow, is_named_as_a_check, steps_of
from verdict_gate.adopt.coverage import refusal_of, state_of
from verdict_gate.adopt.gate_steps import is_gate_step
from verdict_gate.adopt.hazards import hazards_of
from verdict_gate.core.audit import AuditedStep, State
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.spec import Control, Manifest, StepName
from verdict_gate.core.text import quote
from verdict_gate.gate.steps import refusal_problem
from verdict_gate.workflow.bypass import Bypassed, Unreadable, find_step, locate
from verdict_gate.workflow.model import Job, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step_script import Unprovable


class Survey(NamedTuple):
    steps: list[AuditedStep]
    seen: list[SurveyedStep]  # Every step of every workflow, check or not.
    refused: list[tuple[Control, Unprovable]]  # The controls that `run` would call manifest errors.
    unreadable: tuple[Problem, ...]  # The workflows, and the steps that controls name, which are not understood.


class _Named:
    """What the manifest says of one step."""

    def __init__(self) -> None:
        self.controls: list[Control] = []
        self.allowed: list[str] = []
        self.bypassed: Bypassed | None = None


def survey(controls: Sequence[Control], repository: Repository) -> Survey:
    surveyor = _Surveyor(repository)
    for control in controls:
        if control.checker.step:
            surveyor.add_control(control, control.checker.step)
    steps = [
        _gone_step(name, named.controls, named.bypassed) for name, named in surveyor.gone.items() if named.bypassed
    ]
    steps += [step for workflow in repository.workflows for step in surveyor.audit(workflow)]
    seen = [seen for job_steps in surveyor.by_job.values() for seen in job_steps]
    return Survey(steps, seen, surveyor.refused, tuple(dict.fromkeys(surveyor.not_understood)))


def survey_or_refuse(manifest: Manifest | None, repository: Repository) -> Survey:
    """Raise UsageError for the controls that `run` would call manifest errors."""
    found = survey(manifest.controls if manifest else (), repository)
    if manifest and found.refused:
        raise UsageError(*(refusal_problem(control, refused, manifest) for control, refused in found.refused))
    return found


class _Surveyor:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.by_job = {
            (workflow.file, job.id): [self._without_the_gate(seen) for seen in steps_of(workflow, job, repository)]
            for workflow in repository.workflows
            for job in workflow.jobs.values()
        }
        self._named: dict[tuple[str, str, int], _Named] = defaultdict(_Named)
        self.gone: dict[StepName, _Named] = defaultdict(_Named)
        self.refused: list[tuple[Control, Unprovable]] = []
        self.not_understood = repository.unreadable

    def add_control(self, control: Control, name: StepName) -> None:
        """A skipped control is never bypassed or refused, as in a run."""
        named = self.gone[name._replace(matrix=(), allow=())]
        with suppress(Bypassed, Unprovable, Unreadable):
            named = self._named[name.workflow, name.job, locate(name, self._repository).position]
        named.controls.append(control)
        named.allowed += name.allow
        try:
            if not control.skip and (refused := refusal_of(find_step(name, self._repository), control)):
                raise refused
        except Bypassed as bypassed:
            named.bypassed = named.bypassed or bypassed
        except Unprovable as error:
            self.refused.append((control, error))
        except Unreadable as unreadable:
            self.not_understood.append(unreadable.problem)

    def audit(self, workflow: Workflow) -> Iterator[AuditedStep]:
        check_jobs = [name for name in workflow.jobs if any(seen.is_check for seen in self.by_job[workflow.file, name])]
        unreached = aggregator_hazards(workflow, check_jobs)
        for job in workflow.jobs.values():
            yield from self._call(workflow, job) if job.uses else self._steps(workflow, job, unreached.get(job.id, []))

    def _without_the_gate(self, seen: SurveyedStep) -> SurveyedStep:
        """The gate's own step is no check to prove, unless it runs a tool too."""
        return seen._replace(is_check=False) if not seen.uses and is_gate_step(seen, self._repository) else seen

    def _steps(self, workflow: Workflow, job: Job, job_hazards: list[Problem]) -> Iterator[AuditedStep]:
        job_steps = self.by_job[workflow.file, job.id]
        for position, seen in enumerate(job_steps):
            step, named = seen.located.step, self._named[workflow.file, job.id, position]
            if not named.controls and not seen.is_check:
                continue
            bypassed = named.bypassed
            state, reason = (State.BYPASSED, bypassed.reason) if bypassed else state_of(seen, named.controls)
            yield AuditedStep(
                workflow.file,
                job.id,
                step.label,
                step.line,
                bypassed.place if bypassed else workflow.place(step.line),
                tuple(seen.tools),
                tuple(control.id for control in named.controls),
                state,
                reason,
                (*hazards_of(seen, job_steps, named.allowed, self._repository), *job_hazards),
            )

    def _call(self, workflow: Workflow, job: Job) -> Iterator[AuditedStep]:
        """List a job that calls a reusable workflow, if that holds checks."""
        called = called_workflow(job, self._repository)
        inner = [seen for name in called.jobs for seen in self.by_job[called.file, name]] if called else []
        if any(seen.is_check for seen in inner) or (not called and is_named_as_a_check(job)):
            tools = tuple(dict.fromkeys(tool for seen in inner for tool in seen.tools))
            whose = "whose steps are listed under that file" if called else "whose steps can't be seen from here"
            reason, place = f"The job calls {quote(job.uses)}, {whose}.", workflow.place(job.line)
            yield AuditedStep(workflow.file, job.id, "", job.line, place, tools, (), State.UNPROVABLE, reason)


def _gone_step(name: StepName, controls: Sequence[Control], gone: Bypassed) -> AuditedStep:
    tools = tuple(dict.fromkeys(filter(None, (control.checker.built_in for control in controls))))
    ids = tuple(control.id for control in controls)
    return AuditedStep(name.workflow, name.job, name.name, None, gone.place, tools, ids, State.BYPASSED, gone.reason)
