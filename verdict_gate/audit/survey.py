"""Each check step of the workflows, with its state. The survey reads files, and runs nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.audit.checks import SurveyedStep, called_workflow, is_named_as_a_check, steps_of
from verdict_gate.audit.gate_steps import is_gate_step
from verdict_gate.audit.rules import aggregator_hazards, hazards_of
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import Control, Expect, Manifest, StepName
from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.core.toml_text import toml_array, toml_string, toml_table
from verdict_gate.gate.step import refusal_problem
from verdict_gate.manifest.built_in import built_in_names
from verdict_gate.workflow.bypass import Bypassed, Unreadable, find_step, locate, require_one
from verdict_gate.workflow.expressions import Contexts
from verdict_gate.workflow.model import Job, Located, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import NeedsVariable, Unprovable, step_script


class State(StrEnum):
    BYPASSED = "bypassed"
    UNPROVABLE = "unprovable"
    COVERED = "covered"
    SKIPPED = "skipped"
    UNCOVERED = "uncovered"


STATE_MEANINGS = {
    State.BYPASSED: "a control names the step, but CI would stay green if it failed",
    State.UNPROVABLE: "no control could name the step, as it is an action or needs a secret",
    State.COVERED: "each of its tools has a `step` control that expects a detection",
    State.SKIPPED: "each has such a control, but one of them is skipped",
    State.UNCOVERED: "nothing proves the step, or one of its tools",
}


class AuditedStep(NamedTuple):
    workflow: str
    job: str
    step: str  # What a control calls it. It is empty for a job that calls a reusable workflow.
    line: int | None  # It is None for a step that is gone.
    place: Place  # Where an annotation points.
    tools: tuple[str, ...]
    controls: tuple[str, ...]
    state: State
    reason: str
    hazards: tuple[Problem, ...] = ()

    @property
    def id(self) -> str:
        return "/".join(filter(None, (self.workflow, self.job, self.step)))


class Audit(NamedTuple):
    steps: tuple[AuditedStep, ...]
    is_strict: bool
    unreadable: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def fails_on(self, step: AuditedStep) -> bool:
        return step.state is State.BYPASSED or (self.is_strict and step.state is State.UNCOVERED)

    @property
    def failures(self) -> list[AuditedStep]:
        return list(filter(self.fails_on, self.steps))

    @property
    def is_red(self) -> bool:
        covers_nothing = not any(step.state is State.COVERED for step in self.steps)
        return bool(self.failures) or (self.is_strict and covers_nothing)

    @property
    def headline(self) -> str:
        counts, unreadable = Counter(step.state for step in self.steps), len(self.unreadable)
        others = (f"{counts[state]:,} {state}" for state in State if counts[state] and state is not State.COVERED)
        covered = f"{counts[State.COVERED]:,} of {plural(len(self.steps), 'check step')} covered"
        parts = [covered if self.steps else "No check step was found", *others]
        return ", ".join([*parts, f"{plural(unreadable, 'workflow')} unreadable"] if unreadable else parts)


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


def refusal_of(located: Located, control: Control | None = None) -> Unprovable | None:
    """Say why the gate would refuse to run the step. The action may yet supply the matrix's values."""
    leg = dict(control.checker.step.matrix) if control and control.checker.step else {}
    try:
        step_script(located, Contexts(leg, True, dict(control.checker.command.env) if control else {}, {}), {})
        if not control:
            require_one(located.job.steps_named(located.step.label))
    except Unprovable as refused:
        return refused
    return None


def state_of(seen: SurveyedStep, controls: Sequence[Control]) -> tuple[State, str]:
    """Return the state of a step that is not bypassed, and the reason. `controls` are those that name it."""
    refused = None if any(not control.skip for control in controls) else refusal_of(seen.located)
    if refused and (not isinstance(refused, NeedsVariable) or refused.is_secret):
        return State.UNPROVABLE, f"The step {refused}"
    negative = [control for control in controls if control.expect is Expect.DETECTED]
    active = [control for control in negative if not control.skip]
    if active and not tools_left(seen.tools, active):
        return State.COVERED, f"It is proved by {first_few(quote(control.id) for control in active)}."
    left = tools_left(seen.tools, negative)
    if negative and not left:
        skipped = next(control for control in negative if control.skip)
        return State.SKIPPED, f"The control {quote(skipped.id)} is skipped: {quote(skipped.skip)}"
    name = StepName(seen.located.workflow.file, seen.located.job.id, seen.located.step.label)
    lacking = (
        f"No control proves {first_few(map(quote, left))} in this step."
        if left
        else "No control proves this step, and its tools can't be seen."
    )
    return State.UNCOVERED, f'{lacking} Add one with `expect = "detected"` and {quote(step_entry(name))}.'


def step_entry(name: StepName) -> str:
    """Write the manifest's line that names the step."""
    values = {key: toml_string(getattr(name, key)) for key in ("workflow", "job", "name")}
    if name.matrix:
        values["matrix"] = toml_table({key: toml_string(text) for key, text in name.matrix})
    if name.allow:
        values["allow"] = toml_array(name.allow)
    return f"step = {toml_table(values)}"


def tools_left(tools: Sequence[str], controls: Sequence[Control]) -> list[str]:
    """List the tools that have no control. One control proves one tool.

    That is its built-in. A control with none proves the tool that it is named for, or else one that has no built-in,
    or else the step's only tool.
    """
    left = [tool for tool in tools if tool not in {control.checker.built_in for control in controls}]
    spare = 0
    for control in (control for control in controls if not control.checker.built_in):
        named = _tool_named_in(f"{control.id} {control.checker_name}", tools)
        left = [tool for tool in left if tool != named]
        spare += not named
    unnamed = [tool for tool in left if tool not in built_in_names() or len(tools) == 1][:spare]
    return [tool for tool in left if tool not in unnamed]


def _tool_named_in(names: str, tools: Sequence[str]) -> str:
    """The last name counts, since an id such as `coverage/sphinx` begins with its job's."""
    mentions = (found for tool in tools for found in re.finditer(rf"(?<![a-z]){re.escape(tool)}(?![a-z])", names))
    return max(((found.end(), len(found[0]), found[0]) for found in mentions), default=(0, 0, ""))[-1]
