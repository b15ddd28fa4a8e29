"""Resolving a step: from its name to what would run, or to why nothing can. `run`, `audit` and `init` all ask here."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.spec import WORKFLOWS_FOLDER, StepName
from verdict_gate.core.text import first_few, likeness, quote, sentences, suggestion
from verdict_gate.follow.outside import Machine, Reach, reaches_outside
from verdict_gate.follow.runners.tox import chooses_its_environments
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.process.context import RunningJob
from verdict_gate.workflow.actions import why_no_command_stands_for
from verdict_gate.workflow.answer import Wiring
from verdict_gate.workflow.contents import chosen_by_its_python, follow_step
from verdict_gate.workflow.evaluator import field
from verdict_gate.workflow.expressions import INPUTS, Contexts
from verdict_gate.workflow.matrix import NO_MATRIX, Leg, Pin, describe, leg_with, shared_values, with_pin
from verdict_gate.workflow.model import JOB_KEYS, STEP_KEYS, Job, Located, Step, Workflow
from verdict_gate.workflow.needs import exported_in, variables_without_a_value, what_it_lacks
from verdict_gate.workflow.order import installed_too_late
from verdict_gate.workflow.pins import task_in
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import NoScript, Remedy, StepScript, step_script
from verdict_gate.workflow.wiring import ask

_MOST_STEPS = 8


class Bypassed(NamedTuple):
    """CI would stay green, as the step is gone or switched off."""

    located: Located | None
    place: Place  # The line that is to blame.
    cause: str
    hint: str = ""  # What is there in place of something that is gone.
    can_be_accepted: bool = False  # Whether `init` would find a leg or an `allow` with which it is not.

    @property
    def reason(self) -> str:
        return sentences("CI would stay green.", self.cause, self.hint)


class Unreadable(NamedTuple):
    """The gate can't tell what the step does."""

    located: Located | None
    problem: Problem


class Unprovable(NamedTuple):
    """The gate can't run the step."""

    located: Located | None
    why: str  # The rest of a sentence about the step, and what to write instead.
    remedy: Remedy | None = None


class ForAnotherLeg(NamedTuple):
    """The gate runs in the step's own job, but another leg of that proves it."""

    located: Located
    reason: str


class _Circumstances(NamedTuple):
    """All that a step's script hangs on, besides the step."""

    repository: Repository
    legs: Sequence[Leg]
    pin: Pin
    own_env: Mapping[str, str]
    inherited: Mapping[str, str]
    is_own_job: bool
    is_own_leg: bool  # Whether the gate also knows all of the leg in which it runs.


class Runnable:
    """What the runner would start. `lack` and `reaches_outside` say whether it may start on this machine too.

    The audit asks neither, since a control is for the step's own job.
    """

    def __init__(self, located: Located, contexts: Contexts, script: StepScript, circumstances: _Circumstances) -> None:
        self.located = located
        self.script = script
        self.legs = circumstances.legs
        self.is_own_job = circumstances.is_own_job
        self._contexts = contexts
        self._repository = circumstances.repository
        self._circumstances = circumstances

    def beside_it(self, other: Located) -> "Runnable | Unprovable":
        """Resolve another step of its job, on the same leg. Whether that one runs is not asked."""
        return _prepared(other, self._circumstances)

    @cached_property
    def followed(self) -> Followed:
        return follow_step(self.located, self.legs, self._repository, self._contexts)

    @cached_property
    def lack(self) -> str:
        """Say which variable it needs and does not get here, as the rest of a sentence. It may be empty."""
        return what_it_lacks(self.located, self._contexts, self.followed, self._repository, is_own_job=self.is_own_job)

    @property
    def env(self) -> dict[str, str]:
        """Outside its own job another Python may come first on PATH, so tox is told what the leg's would run."""
        calls = [found.call.words for found in self.followed.commands if found.call.words[0] == "tox"]
        is_told = calls and not self.is_own_job and not any(map(chooses_its_environments, calls))
        chosen = chosen_by_its_python(self.located, self._contexts, self._repository) if is_told else {}
        return {**chosen, **self.script.env}

    def reaches_outside(self, workdir: str, link: tuple[str, ...]) -> Iterator[Reach]:
        env = {**self._contexts.inherited, **self.script.env, **self._contexts.env}
        return reaches_outside(self.followed.commands, Machine(self._repository.root, env, workdir, link))


Resolution = Runnable | Bypassed | Unreadable | Unprovable | ForAnotherLeg


def resolve(
    name: StepName,
    repository: Repository,
    own_env: Mapping[str, str] = {},
    inherited: Mapping[str, str] = {},
    running: RunningJob | None = None,
) -> Resolution:
    """The first answer that fits counts.

    `own_env` holds the control's variables, and `inherited` the gate's. `running` is the job in which the gate runs.
    """
    located = locate(name, repository)
    if not isinstance(located, Located):
        return located
    pin = dict(name.matrix)
    if not (legs := [with_pin(leg, pin) for leg in located.job.legs_with(pin)]):
        return leg_is_gone(located, pin)
    if problem := wiring_of(name, repository).problem:
        on_any_leg = wiring_of(name._replace(matrix=tuple(task_in(pin, located.step).items())), repository)
        can_be_accepted = all(obstacle in on_any_leg.acceptable for obstacle in on_any_leg.obstacles)
        place = problem.place or located.workflow.place(located.step.line)
        return Bypassed(located, place, problem.message, can_be_accepted=can_be_accepted)
    if problem := _unknown_key(located):
        return Unreadable(located, problem)
    if located.step.uses and located.step.run and (why := why_no_command_stands_for(located)):
        advice = "Change that, update the gate, or leave its control with a `skip`."
        return Unreadable(located, Problem(f"The step {why} {advice}", located.workflow.place(located.step.line)))
    if late := installed_too_late(located, repository):
        return _comes_before_its_tool(located, *late)

    is_own_job = running is not None and is_running(located.workflow, located.job, running)
    leg = _running_leg(located, running, legs) if running and is_own_job else None
    # If an expression decides whether the pinned leg is there, it may be gone, and so this one is proved in its place.
    if leg and not leg.may_have(pin) and any(other.surely_has(pin) for other in legs):
        return ForAnotherLeg(
            located, f"The control is for the leg {quote(describe(pin))} of this job, and this is another."
        )
    legs = [leg] if leg else legs
    is_own_leg = is_own_job and (leg is not None or legs[0].values is None)
    return _prepared(located, _Circumstances(repository, legs, pin, own_env, inherited, is_own_job, is_own_leg))


def _prepared(located: Located, circumstances: _Circumstances) -> Runnable | Unprovable:
    repository, legs, pin, own_env, inherited, _, is_own_leg = circumstances
    exported = exported_in(repository, located.workflow.file, located.job.id)
    set_earlier = {*located.job_env, *(key for key, position in exported.items() if position < located.position)}
    contexts = Contexts(shared_values(legs, pin), own_env, {**inherited, **own_env}, set_by_the_job=set_earlier)

    # In its own leg, the step gets what earlier steps wrote to GITHUB_ENV. Elsewhere, only what has no other value.
    incomplete = set(variables_without_a_value(located, contexts)).difference(located.step.env)
    kept = {key: text for key, text in inherited.items() if is_own_leg or key in incomplete}
    script = _script_of(located, legs, contexts, kept)
    if isinstance(script, Unprovable):
        return script
    script = script._replace(env={key: text for key, text in script.env.items() if key not in incomplete})
    return Runnable(located, contexts, script, circumstances)


@lru_cache(maxsize=1024)
def wiring_of(name: StepName, repository: Repository) -> Wiring:
    """Ask the one question with a control's pin and its `allow`. Its step must be there."""
    located = locate(name, repository)
    assert isinstance(located, Located)
    return ask(located, located.job.legs_with(dict(name.matrix)), repository, name.allow)


def name_of(located: Located) -> StepName | None:
    """Find the name by which a control picks this step. The result is None if no name tells it from the others."""
    workflow, job, step = located
    names = (name for name in (step.label, *step.first_lines) if job.steps_named(name) == [step])
    return next((StepName(workflow.file, job.id, name) for name in names), None)


def why_unprovable(located: Located) -> str:
    """Say why no control could run the step, whatever leg and variables it gave. The result is empty if one could."""
    legs = located.job.legs or [NO_MATRIX]
    script = _script_of(located, legs, Contexts(shared_values(legs, {})), {})
    if isinstance(script, Unprovable) and not script.remedy:
        return script.why
    return "" if name_of(located) else _one_of_several(located.step.label, located.job).why


def is_running(workflow: Workflow, job: Job, running: RunningJob) -> bool:
    titles = (workflow.title,) if workflow.title else (workflow.file, workflow.place(None).file)
    is_this_workflow = running.workflow == workflow.file or running.workflow_title in titles
    return is_this_workflow and running.job == job.id


def locate(name: StepName, repository: Repository) -> Located | Bypassed | Unreadable | Unprovable:
    check = f"and with it the step {quote(name.name)}."
    if name.workflow not in repository.workflow_files:
        gone = f"The workflow {quote(name.workflow)} is gone, {check}"
        place = Place(f"{WORKFLOWS_FOLDER}/{name.workflow}")
        return Bypassed(None, place, gone, suggestion(name.workflow, repository.workflow_files))
    workflow = repository.workflow(name.workflow)
    if isinstance(workflow, Problem):
        return Unreadable(None, workflow)
    if not (job := workflow.jobs.get(name.job)):
        gone = f"The job {quote(name.job)} is gone from {quote(workflow.file)}, {check}"
        nearest = _nearest("The workflow's jobs", name.job, workflow.jobs)
        return Bypassed(None, workflow.place(workflow.jobs_line), gone, nearest)
    if steps := job.steps_named(name.name):
        return Located(workflow, job, steps[0]) if len(steps) == 1 else _one_of_several(name.name, job)
    gone = f"The step {quote(name.name)} is gone from job {quote(job.id)} of {quote(workflow.file)}."
    calls = job.uses and f"That job calls {quote(job.uses)}, so name that file and its own job in `step`."
    nearest = _nearest("The job's steps", name.name, [step.label for step in job.steps])
    return Bypassed(None, workflow.place(job.line), gone, calls or nearest)


def _one_of_several(name: str, job: Job) -> Unprovable:
    lines = first_few(str(step.line) for step in job.steps_named(name))
    advice = "Give it an `id`, and name that."
    return Unprovable(None, f"is one of several with that name, at lines {lines} of the workflow. {advice}")


def _nearest(kind: str, wanted: str, names: Collection[str]) -> str:
    listed = first_few(map(quote, sorted(names, key=partial(likeness, wanted), reverse=True)), _MOST_STEPS)
    return listed and f"{kind} are, nearest first: {listed}."


def _unknown_key(located: Located) -> Problem | None:
    workflow, job, step = located
    for entries, known in ((step.unknown_keys, STEP_KEYS), (job.unknown_keys, JOB_KEYS)):
        for key, _, line in entries:
            unknown = f"The gate can't tell what the key {quote(key)} does to the {located.title}."
            advice = suggestion(key, known) or "Remove it, or update the gate."
            return Problem(f"{unknown} {advice}", workflow.place(line))
    return None


def _comes_before_its_tool(located: Located, program: str, installer: Step) -> Bypassed:
    cause = (
        f"The {located.title} passes if {quote(program)} is not there, and only the later step "
        f"{quote(installer.label)} installs that. Install it before the check."
    )
    return Bypassed(located, located.workflow.place(installer.line), cause)


def _script_of(
    located: Located, legs: Sequence[Leg], contexts: Contexts, kept: Mapping[str, str]
) -> StepScript | Unprovable:
    try:
        return step_script(located, contexts, kept)
    except NoScript as error:
        unprovable = Unprovable(located, str(error), error.remedy)
    if unprovable.remedy is Remedy.LEG and legs:  # A cause that no choice of a leg would mend comes first.
        empty: object = {INPUTS: {}} if legs[0].is_of_a_call else None
        on_one_leg = _script_of(
            located, [], contexts._replace(matrix=empty if legs[0].unknown else legs[0].values), kept
        )
        return on_one_leg if isinstance(on_one_leg, Unprovable) else unprovable
    return unprovable


def _running_leg(located: Located, running: RunningJob, pinned: Sequence[Leg]) -> Leg | None:
    """Return the leg in which the gate runs. In doubt it is None, as a wrong one could skip a control on all legs."""
    leg, legs = leg_with(running.matrix), located.job.legs
    is_told = bool(leg.texts)
    if legs and legs[0].is_of_a_call:
        # Unless the gate's step passes the inputs on, this is taken for the call that the control names.
        inputs = running.inputs or field(shared_values(pinned, {}), INPUTS)
        leg = leg_with({**running.matrix, INPUTS: inputs})._replace(is_of_a_call=True)
        is_told = is_told or legs[0].values.keys() == {INPUTS}
    return leg if is_told and any(known.may_have(leg.texts) for known in legs) else None


def leg_is_gone(located: Located, pin: Pin) -> Bypassed:
    workflow, job, _ = located
    gone = f"The job {quote(job.id)} no longer has {f'the leg {quote(describe(pin))}' if pin else 'any leg'}."
    left = (describe({key: leg.texts[key] for key in pin if key in leg.texts}) for leg in job.legs)
    listed = first_few(map(quote, filter(None, left)))
    return Bypassed(located, workflow.place(job.matrix_line), gone, listed and f"The matrix has {listed}.")
