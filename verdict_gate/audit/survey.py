"""Each check step of the workflows, with its state. The survey reads files, and runs nothing."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.audit.checks import (
    StepsByJob,
    SurveyedStep,
    is_named_as_a_check,
)
from verdict_gate.audit.gate_steps import GateSteps, steps_by_job
from verdict_gate.audit.moves import follow_checks
from verdict_gate.audit.proofs import gaps_of, proving, tools_left
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.audit.rules import NO_GATE_STEP, TOOL_IS_GONE, WIRING_RULES, Rules, RuleWarning
from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem, UsageError, with_place
from verdict_gate.core.spec import Control, Manifest, StepName
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.toml_text import toml_pair
from verdict_gate.gate.commands import as_outcome, unprovable_step_error
from verdict_gate.gate.path_filters import what_filters_leave_out
from verdict_gate.manifest.commands import Commands
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.manifest.stock import ONLY_A_COUNT, only_counts_tests
from verdict_gate.workflow.model import Job, Located, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import Remedy
from verdict_gate.workflow.step import (
    Bypassed,
    Runnable,
    Unprovable,
    Unreadable,
    name_of,
    resolve,
    why_unprovable,
    wiring_of,
)
from verdict_gate.workflow.stops import adding, entry
from verdict_gate.workflow.wiring import ask
from verdict_gate.workspace.paths import path_from_root, relative_path


class State(StrEnum):
    """These are the values of the results file. A person is told "not proved" for each of the last three."""

    BYPASSED = "bypassed"  # A control names the step, but CI would stay green if it failed.
    COVERED = "covered"  # Each of its tools has a control that expects a detection, or counts its tests.
    UNPROVABLE = "unprovable"  # No control could run the step.
    SKIPPED = "skipped"  # One of its controls is skipped, or the step is not meant for changes.
    UNCOVERED = "uncovered"  # One of its tools has no control, or a rule is certain that it blocks nothing.


_NO_TOOL_IS_SEEN = "No control proves this step, and its tools can't be seen."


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
    surveyed: SurveyedStep | None = None  # It is None for a step that is gone, and for the call of a workflow.
    cause: Problem | None = None  # What bypasses it, or the warning for which it is uncovered.
    warnings: tuple[RuleWarning, ...] = ()
    unproved: tuple[str, ...] = ()  # Its tools that have no control which runs.
    is_a_local_call: bool = False  # It stands for the steps of a reusable workflow, which are listed too.

    @property
    def id(self) -> str:
        return "/".join(filter(None, (self.workflow, self.job, self.step)))

    @property
    def where(self) -> str:
        return str(Place(self.workflow, self.line))

    @property
    def located(self) -> Located | None:
        return self.surveyed and self.surveyed.located

    @property
    def needs_no_control(self) -> bool:
        return self.state is State.SKIPPED and not self.controls

    @property
    def is_counted(self) -> bool:
        return not (self.needs_no_control or self.is_a_local_call)

    def fails(self, *, is_strict: bool) -> bool:
        return self.state is State.BYPASSED or (is_strict and self.state is State.UNCOVERED)


class Survey(NamedTuple):
    manifest: Manifest | None  # Its controls have followed their checks.
    repository: Repository
    gate_steps: GateSteps
    commands: Commands
    steps: list[AuditedStep]
    by_job: StepsByJob
    bypassed: Mapping[str, str]  # The reason, by the id of each control.
    errors: list[Problem]  # The controls that `run` would call manifest errors, even in their own job.
    unreadable: tuple[Problem, ...]  # The workflows, and the steps that controls name, which are not understood.
    never_run: Problem | None  # The warning of the controls that no gate step is sure to run.

    @property
    def warnings(self) -> list[RuleWarning]:
        """List each once. One that is the very cause for which its step is bypassed has been said already."""
        said = (
            (step.cause if step.state is State.BYPASSED else None, one) for step in self.steps for one in step.warnings
        )
        own = (
            one._replace(is_certain=False) for cause, one in said if one.problem != cause and one.rule != NO_GATE_STEP
        )
        return [*dict.fromkeys(own), *([RuleWarning(NO_GATE_STEP, self.never_run)] if self.never_run else [])]

    @property
    def controls(self) -> tuple[Control, ...]:
        return self.manifest.controls if self.manifest else ()

    @property
    def all_steps(self) -> list[SurveyedStep]:
        return [step for steps in self.by_job.values() for step in steps]

    def or_refuse(self) -> "Survey":
        """Raise UsageError if it has errors."""
        if self.errors:
            raise UsageError(*self.errors)
        return self

    def is_red(self, *, is_strict: bool) -> bool:
        covers_nothing = not any(step.state is State.COVERED for step in self.steps)
        return any(step.fails(is_strict=is_strict) for step in self.steps) or (is_strict and covers_nothing)


class _Bypass(NamedTuple):
    cause: Problem
    place: Place
    reason: str  # It ends with the command that settles it, if there is one.


def survey(
    manifest: Manifest | None, repository: Repository, workdir: str, *, needs_gate_steps: bool = False
) -> Survey:
    """`workdir` is the folder from which the manifest's paths start."""
    by_job = steps_by_job(repository)
    path = os.path.join(workdir, manifest.path if manifest else DEFAULT_PATH)
    commands = Commands(relative_path(workdir, repository.root), _as_it_is_named(path, workdir))
    gates = GateSteps(_as_it_is_named(path, repository.root), by_job, repository)
    manifest = manifest and follow_checks(manifest._replace(path=path), by_job, gates, repository, workdir)
    errors, unreadable = [], repository.unreadable
    bypassed: dict[str, _Bypass] = {}  # By the id of each control.
    not_found: dict[StepName, list[Control]] = defaultdict(list)
    for control in manifest.controls if manifest else ():
        if not manifest or not (name := control.checker.step):
            continue
        resolved = resolve(name, repository, dict(control.checker.command.env))
        if located := resolved.located:
            steps = by_job[name.workflow, name.job]
            step = steps[located.position]
            steps[located.position] = step._replace(controls=(*step.controls, control))
        else:
            not_found[name._replace(matrix=(), allow=())].append(control)
        match None if control.skip else resolved:  # A skipped control is never bypassed or refused, as in a run.
            case Bypassed() as why_bypassed:
                bypassed[control.id] = _bypass(control, why_bypassed, commands)
            case Unreadable(_, problem):
                unreadable.append(problem)
            case Unprovable(_, why, remedy) if remedy is not Remedy.LEG:  # The action may yet supply the leg.
                errors.append(unprovable_step_error(control, why, manifest))
            case Runnable() | Unprovable(located=Located()):
                if left_out := what_filters_leave_out(control, repository, workdir):
                    filtered = Bypassed(located, left_out.place, left_out.reason, can_be_accepted=not left_out.are_all)
                    bypassed[control.id] = _bypass(control, filtered, commands)

    def first_cause(controls: Sequence[Control]) -> _Bypass | None:
        return next((bypassed[control.id] for control in controls if control.id in bypassed), None)

    rules = Rules(by_job, manifest if needs_gate_steps else None, gates, commands, repository)
    listed = [_gone_step(name, own, cause) for name, own in not_found.items() if (cause := first_cause(own))]
    for workflow in repository.workflows:
        for job in workflow.jobs.values():
            checks = (step for step in by_job[workflow.file, job.id] if step.is_check or step.controls)
            listed += (_audited(one, first_cause(one.controls), by_job, rules, commands, repository) for one in checks)
            listed += _call_of_a_workflow(workflow, job, by_job, repository) if job.uses else ()
    reasons = {name: one.reason for name, one in bypassed.items()}
    problems = tuple(dict.fromkeys(unreadable))
    return Survey(manifest, repository, gates, commands, listed, by_job, reasons, errors, problems, rules.never_run)


def _as_it_is_named(path: str, start: str) -> str:
    """Spell a file from a folder. If it is a link, that is what the workflows name."""
    folder, name = os.path.split(path)
    return posixpath.normpath(posixpath.join(path_from_root(folder, start), name))


def _bypass(control: Control, bypassed: Bypassed, commands: Commands) -> _Bypass:
    part = as_outcome(control, bypassed)
    reason = sentences(part.reason, commands.to_settle(control.id, part.init_flags))
    return _Bypass(Problem(bypassed.cause, bypassed.place), bypassed.place, reason)


def _audited(
    surveyed: SurveyedStep,
    bypassed: _Bypass | None,
    by_job: StepsByJob,
    rules: Rules,
    commands: Commands,
    repository: Repository,
) -> AuditedStep:
    workflow, job, step = surveyed.located
    name = name_of(surveyed.located) or StepName(workflow.file, job.id, step.label)
    by_control = (wiring_of(control.checker.step, repository) for control in surveyed.controls if control.checker.step)
    wiring = min(by_control, key=lambda one: one.answer, default=None) or ask(surveyed.located, job.legs, repository)
    aside = "" if surveyed.controls else why_it_is_not_for_changes(surveyed, wiring, by_job, repository)
    warnings = [one for one in rules.about(surveyed, wiring) if not (aside and one.rule in WIRING_RULES)]
    state, reason = (State.SKIPPED, aside) if aside else _state_of(surveyed, name, commands, repository)
    cause = bypassed.cause if bypassed else None
    is_excused = aside or (surveyed.controls and all(control.skip for control in surveyed.controls))
    if bypassed:
        state, reason = State.BYPASSED, bypassed.reason
    elif not is_excused and (certain := next((one for one in warnings if one.is_certain), None)):
        state, reason, cause = State.UNCOVERED, _why_it_is_uncovered(certain, surveyed, name), certain.problem
    return AuditedStep(
        workflow.file,
        job.id,
        name.name,
        step.line,
        bypassed.place if bypassed else workflow.place(step.line),
        tuple(surveyed.tools),
        tuple(control.id for control in surveyed.controls),
        state,
        reason,
        surveyed,
        cause,
        tuple(warnings),
        tuple(tools_left(surveyed.tools, [control for control in proving(surveyed.controls) if not control.skip])),
    )


def _why_it_is_uncovered(warning: RuleWarning, surveyed: SurveyedStep, name: StepName) -> str:
    if warning.rule in (NO_GATE_STEP, TOOL_IS_GONE):  # These end with their command.
        advice = ""
    elif warning.rule in WIRING_RULES:  # These say themselves what accepts them.
        advice = "" if surveyed.controls else f"A control names this step with {quote(step_entry(name))}."
    elif surveyed.controls:
        advice = f"If it is meant so, accept it by {adding(entry('rule', warning.rule))}."
    else:
        advice = f"If it is meant so, add a control with {quote(step_entry(name))} and a `skip` that says why."
    return sentences(with_place(warning.problem), advice)


def _gone_step(name: StepName, controls: Sequence[Control], gone: _Bypass) -> AuditedStep:
    tools = tuple(dict.fromkeys(filter(None, (control.checker.built_in for control in controls))))
    ids = tuple(control.id for control in controls)
    return AuditedStep(name.workflow, name.job, name.name, None, gone.place, tools, ids, State.BYPASSED, gone.reason)


def _call_of_a_workflow(
    workflow: Workflow, job: Job, by_job: StepsByJob, repository: Repository
) -> Iterator[AuditedStep]:
    """List a job that calls a reusable workflow, if that holds checks."""
    called = repository.called_by(job)
    inner = [step for name in called.jobs for step in by_job[called.file, name]] if called else []
    if any(step.is_check for step in inner) or (not called and is_named_as_a_check(job)):
        tools = tuple(dict.fromkeys(tool for step in inner for tool in step.tools))
        whose = "whose steps are listed under that file" if called else "whose steps can't be seen from here"
        reason, place = f"The job calls {quote(job.uses)}, {whose}.", workflow.place(job.line)
        call = AuditedStep(workflow.file, job.id, "", job.line, place, tools, (), State.UNPROVABLE, reason)
        yield call._replace(is_a_local_call=bool(called))


def _state_of(surveyed: SurveyedStep, name: StepName, commands: Commands, repository: Repository) -> tuple[State, str]:
    """Return the state of a step that is not bypassed, and the reason."""
    if all(control.skip for control in surveyed.controls) and (why := why_unprovable(surveyed.located)):
        return State.UNPROVABLE, f"The step {why}"
    controls = proving(surveyed.controls)
    active = [control for control in controls if not control.skip]
    if active and not gaps_of(surveyed, active, repository):
        faults = first_few(quote(control.id) for control in active if not only_counts_tests(control))
        counts = first_few(quote(control.id) for control in active if only_counts_tests(control))
        return State.COVERED, sentences(
            faults and f"The manifest has {faults} for it.",
            counts and f"Its tests are counted by {counts}. {ONLY_A_COUNT}",
        )
    gaps = gaps_of(surveyed, controls, repository)
    if controls and not gaps:
        skipped = next(control for control in controls if control.skip)
        return State.SKIPPED, f"The control {quote(skipped.id)} is skipped: {quote(skipped.skip)}"
    lacking = (quote(tool) + (f" on {first_few(map(quote, folders))}" if folders else "") for tool, folders in gaps)
    cause = f"No control proves {first_few(lacking)} in this step." if gaps else _NO_TOOL_IS_SEEN
    if any(control.trace.is_lost for control in controls):
        return State.UNCOVERED, f"{cause} {commands.to_update()}"
    # A long line would be cut short, and could not be pasted.
    line = step_entry(name) if len(step_entry(name)) <= limits.QUOTE_CHARS else "step"
    by_hand = f'`expect = "detected"` and {quote(line)}'
    if gaps and commands.to_add():
        return State.UNCOVERED, f"{cause} {commands.to_add()} Or add one by hand, with {by_hand}."
    return State.UNCOVERED, sentences(cause, f"Add one with {by_hand}.", commands.to_add())


def step_entry(name: StepName) -> str:
    """Write the manifest's line that names the step."""
    return toml_pair(["step"], name.as_written)
