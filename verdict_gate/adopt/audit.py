"""The audit: each check step of the workflows, with its state. It reads files, and runs nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verdict_gate.adopt.aggregators import aggregator_hazards
from verdict_gate.adopt.checks import SeenStep, called_workflow, is_named_as_a_check, steps_of
from verdict_gate.adopt.coverage import refusal_of, state_of
from verdict_gate.adopt.gate_steps import is_gate_step
from verdict_gate.adopt.hazards import hazards_of
from verdict_gate.core.audit import AuditedStep, State
from verdict_gate.core.spec import Control, StepName
from verdict_gate.core.text import quote
from verdict_gate.workflow.bypass import Bypassed, Unreadable, find_step, locate
from verdict_gate.workflow.model import Job, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step_script import Refused


class Survey(NamedTuple):
    steps: list[AuditedStep]
    seen: list[SeenStep]  # Every step of every workflow, check or not.
    refused: list[tuple[Control, Refused]]  # The controls that `run` would call manifest errors.


class _Naming(NamedTuple):
    """A control that names a step."""

    control: Control
    bypassed: Bypassed | None


def survey(controls: Sequence[Control], repository: Repository) -> Survey:
    return _Surveyor(controls, repository).survey


class _Surveyor:
    def __init__(self, controls: Sequence[Control], repository: Repository) -> None:
        self._repository = repository
        self._by_job = {
            (workflow.file, job.id): steps_of(workflow, job, repository)
            for workflow in repository.workflows
            for job in workflow.jobs.values()
        }
        self._namings: dict[tuple[str, str, int], list[_Naming]] = defaultdict(list)
        self._gone: dict[StepName, list[_Naming]] = defaultdict(list)
        self.survey = Survey([], [seen for steps in self._by_job.values() for seen in steps], [])
        for control in controls:
            if control.checker.step:
                self._add_control(control, control.checker.step)
        self.survey.steps.extend(_gone_step(name, namings) for name, namings in self._gone.items())
        for workflow in repository.workflows:
            check_jobs = {
                job.id
                for job in workflow.jobs.values()
                if any(map(self._is_check, self._by_job[workflow.file, job.id]))
            }
            for job in workflow.jobs.values():
                self.survey.steps.extend(
                    self._call(workflow, job) if job.uses else self._steps(workflow, job, check_jobs)
                )

    def _add_control(self, control: Control, name: StepName) -> None:
        try:
            located = locate(name, self._repository)
        except Bypassed as gone:
            if not control.skip:
                self._gone[name._replace(matrix=(), allow=())].append(_Naming(control, gone))
            return
        except Refused as refused:
            self.survey.refused.extend([] if control.skip else [(control, refused)])
            return
        except Unreadable:
            return
        bypassed = None if control.skip else _why_bypassed(name, self._repository)
        if not control.skip and not bypassed and (refusal := refusal_of(located, control)):
            self.survey.refused.append((control, refusal))
        self._namings[name.workflow, name.job, located.position].append(_Naming(control, bypassed))

    def _is_check(self, seen: SeenStep) -> bool:
        return bool(seen.uses) if is_gate_step(seen, self._repository) else seen.is_check

    def _steps(self, workflow: Workflow, job: Job, check_jobs: set[str]) -> Iterator[AuditedStep]:
        job_steps = self._by_job[workflow.file, job.id]
        for position, seen in enumerate(job_steps):
            namings = self._namings[workflow.file, job.id, position]
            if not namings and not self._is_check(seen):
                continue
            step, controls = seen.located.step, [naming.control for naming in namings]
            bypassed = next((naming.bypassed for naming in namings if naming.bypassed), None)
            state, reason = (State.BYPASSED, bypassed.reason) if bypassed else state_of(seen, controls)
            allowed = [text for control in controls if control.checker.step for text in control.checker.step.allow]
            hazards = (
                *hazards_of(seen, job_steps, allowed, self._repository),
                *aggregator_hazards(workflow, job, check_jobs),
            )
            place = bypassed.place if bypassed else workflow.place(step.line)
            ids = tuple(control.id for control in controls)
            yield AuditedStep(
                workflow.file, job.id, step.label, step.line, place, tuple(seen.tools), ids, state, reason, hazards
            )

    def _call(self, workflow: Workflow, job: Job) -> Iterator[AuditedStep]:
        """List a job that calls a reusable workflow, if that holds checks."""
        called = called_workflow(job, self._repository)
        inner = [seen for name in called.jobs for seen in self._by_job[called.file, name]] if called else []
        if any(map(self._is_check, inner)) or (not called and is_named_as_a_check(job)):
            tools = tuple(dict.fromkeys(tool for seen in inner for tool in seen.tools))
            whose = "whose steps are listed under that file" if called else "whose steps are not in this repository"
            reason = f"The job calls {quote(job.uses)}, {whose}."
            yield AuditedStep(
                workflow.file, job.id, "", job.line, workflow.place(job.line), tools, (), State.UNPROVABLE, reason
            )


def _why_bypassed(name: StepName, repository: Repository) -> Bypassed | None:
    try:
        find_step(name, repository)
    except Bypassed as bypassed:
        return bypassed
    except Unreadable:
        pass
    return None


def _gone_step(name: StepName, namings: list[_Naming]) -> AuditedStep:
    gone, ids = namings[0].bypassed, tuple(naming.control.id for naming in namings)
    assert gone, "A control whose step is gone is bypassed."
    tools = tuple(dict.fromkeys(filter(None, (naming.control.checker.built_in for naming in namings))))
    return AuditedStep(name.workflow, name.job, name.name, None, gone.place, tools, ids, State.BYPASSED, gone.reason)
