"""Which jobs and steps run in one run of a workflow, and whether a failure there fails that run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.follow.ending import fails
from verdict_gate.follow.tool_calls import strictness_of
from verdict_gate.workflow.calls import inputs_given_by
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.evaluator import (
    UNKNOWN,
    Fields,
    Truth,
    Value,
    all_of,
    any_of,
    of_truth,
    opposite,
    truth,
    value_of,
)
from verdict_gate.workflow.expressions import as_variable, fill_in, for_reading, names_read_by
from verdict_gate.workflow.model import (
    CALLED,
    WHOLE_ENV,
    Job,
    Located,
    Step,
    Trigger,
    Workflow,
    WorkflowKey,
    local_path,
)
from verdict_gate.workflow.needs import exported_in
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import default_shell, named_shell, system_named_by
from verdict_gate.workflow.stops import Cause, Stop, entry
from verdict_gate.workflow.triggers import Start

Scope = Mapping[str, Value]  # The contexts of one expression.

_STATUS_FUNCTION = r"(?i)\b(?:success|failure|always|cancelled)\s*\("
_SKIPPED = {"result": "skipped", "outputs": {}}


class _JobState(NamedTuple):
    runs: Truth
    stops: tuple[Stop, ...]  # Why it may not run.
    as_needed: Value  # What `needs.JOB` is.
    if_it_runs: Value
    # The status functions look at all the jobs before one, and not only at those that it names.
    all_succeeded: Truth
    any_failed: bool
    all_stops: tuple[Stop, ...]


class WorkflowRun:
    """All that runs in it passes, except for `failed_job`. Without `all_else_passes`, anything may have failed."""

    def __init__(
        self,
        workflow: Workflow,
        start: Start,
        repository: Repository,
        failed_job: str = "",
        *,
        all_else_passes: bool = True,
    ) -> None:
        self.workflow, self.start, self.repository = workflow, start, repository
        self._failed_job = failed_job
        self._all_else_passes = all_else_passes
        self.usual_result: Value = "success" if all_else_passes else UNKNOWN  # That of a job or a step that runs.
        self._states: dict[str, _JobState] = {}
        for job in _in_their_order(workflow):
            self._states[job.id.lower()] = self._decide(job)

    def job_runs(self, job: Job) -> Truth:
        return self._states[job.id.lower()].runs

    def is_sure_to_count(self, job: Job) -> bool:
        return bool(self.job_runs(job)) and _is_soft(job.conditions, self.scope(job)) is False

    def why_it_may_be_skipped(self, job: Job) -> tuple[Stop, ...]:
        return self._states[job.id.lower()].stops

    def status(self, succeeded: Truth, has_failed: bool = False) -> Scope:
        if self._all_else_passes:
            return _status(succeeded, has_failed)
        return {**_status(succeeded and None), "failure()": UNKNOWN, "cancelled()": UNKNOWN}

    def scope(self, job: Job, matrix: Value = UNKNOWN) -> Scope:
        """Return the contexts for a job's own keys."""
        needed = self._needed(job)
        succeeded = all_of(state.all_succeeded for state in needed.values())
        status = self.status(succeeded, any(state.any_failed for state in needed.values()))
        needs = {name: state.as_needed for name, state in needed.items()}
        return {"github": self.start.github, "inputs": self.start.inputs, "matrix": matrix, "needs": needs, **status}

    def inputs_given_by(self, job: Job, called: Trigger, matrix: Value) -> dict[str, Value]:
        return inputs_given_by(job, called, self.scope(job, matrix))

    def job_fails(self, job: Job) -> Truth:
        leg = LegOfRun(self, job, job.legs[0].values if len(job.legs) == 1 else UNKNOWN)
        a_step_fails = any_of(map(leg.step_fails, range(len(job.steps))))
        return all_of([self.job_runs(job), opposite(_is_soft(job.conditions, leg.scope)), a_step_fails])

    def _needed(self, job: Job) -> dict[str, _JobState]:
        return {name: self._states[name] for name in job.needs if name in self._states}

    def _decide(self, job: Job) -> _JobState:
        needed, scope = self._needed(job), self.scope(job)
        runs, has_failed = _runs(job.conditions, scope), job.id == self._failed_job
        stops = () if runs else tuple(self._job_stops(job, runs, scope))
        if_it_runs = {"result": "failure" if has_failed else self.usual_result, "outputs": self._outputs(job)}
        as_needed = _SKIPPED if runs is False else if_it_runs
        if runs is None and not has_failed:
            as_needed = {"result": UNKNOWN, "outputs": _or_empty(if_it_runs["outputs"])}
        return _JobState(
            runs,
            stops,
            as_needed,
            if_it_runs,
            all_of([runs, not has_failed, *(state.all_succeeded for state in needed.values())]),
            has_failed or any(state.any_failed for state in needed.values()),
            tuple(dict.fromkeys([*(stop for state in needed.values() for stop in state.all_stops), *stops])),
        )

    def _job_stops(self, job: Job, runs: Truth, scope: Scope) -> Iterator[Stop]:
        """Blame the job's own `if`, the jobs that it needs, or both."""
        needed = self._needed(job)
        after_all = {**scope, "needs": {name: state.if_it_runs for name, state in needed.items()}, **_status(True)}
        after_none = {name: state.as_needed if state.runs else _SKIPPED for name, state in needed.items()}
        alone = _runs(job.conditions, after_all)
        inherited = [
            stop._replace(subject=f"The job {quote(job.id)} needs {quote(stop.job)}, which")
            for stop in dict.fromkeys(stop for state in needed.values() for stop in state.all_stops)
            if stop.is_certain == (runs is False)
        ]
        if alone is False or _runs(job.conditions, {**scope, "needs": after_none, **_status(False)}) is not False:
            inherited = []
        if not inherited or (alone is None and runs is None):
            for condition in _with_key("if", job.conditions):
                yield _stop(self.workflow, f"The job {quote(job.id)}", condition, runs is False)._replace(job=job.id)
        yield from inherited

    def _outputs(self, job: Job) -> Value:
        if job.uses or WHOLE_ENV in job.outputs:
            return UNKNOWN
        scope = job.outputs and LegOfRun(self, job, UNKNOWN).step_scope(len(job.steps))
        return {name: as_variable(value_of(text, scope)) for name, text in job.outputs.items()}


class LegOfRun:
    """The steps of one leg. All of them pass, except for the one at the position `failed`."""

    def __init__(self, run: WorkflowRun, job: Job, matrix: Value, failed: int | None = None) -> None:
        self.run, self.job = run, job
        self._matrix = matrix
        self._failed = failed
        self.scope = run.scope(job, matrix)

    def stops(self, located: Located, position: int) -> Iterator[Stop]:
        """Yield the step's conditions that may keep it from running, and what may keep its failure from the run."""
        workflow, job, step = located
        scope = self.step_scope(position) if step.conditions else {}
        for condition in step.conditions:
            if condition.key == "if":
                stops_it = opposite(_runs([condition], scope))
            elif (stops_it := _is_soft([condition], scope)) is not False:
                stops_it = all_of([stops_it, opposite(self._is_raised_later(position))])
            if stops_it is not False:
                yield _stop(workflow, f"The {located.title}", condition, bool(stops_it))
        for condition in job.conditions:
            if (is_soft := _is_soft([condition], self.scope)) is not False:
                yield _stop(workflow, f"The job {quote(job.id)}", condition, bool(is_soft))

    def step_runs(self, position: int) -> Truth:
        conditions = self.job.steps[position].conditions
        return _runs(conditions, self.step_scope(position)) if conditions else True

    def step_scope(self, position: int, *, knows_outcomes: bool = True) -> Scope:
        """Return the contexts for the step at this position. The job's outputs come after the last."""
        earlier = self._earlier(position)
        outcome = partial(self._as_an_earlier_step, earlier, knows_outcomes)
        scope = {
            **self.scope,
            **self.run.status(True),
            "steps": Fields(outcome, earlier),
            "runner": Fields(self._runner),
            "job": Fields(lambda name: self.run.usual_result if name.lower() == "status" else UNKNOWN),
        }
        scope["env"] = Fields(partial(self._job_variable, position))
        own = self.job.steps[position].env if position < len(self.job.steps) else {}
        return {**scope, "env": Fields(partial(_variable, own, scope))} if own else scope

    def step_fails(self, position: int) -> Truth:
        """Whether the step fails its job, as far as its own text decides that."""
        step, scope = self.job.steps[position], self.step_scope(position)
        is_heeded = opposite(_is_soft(step.conditions, scope))
        if not is_heeded and any(self._readers_of(position)):
            is_heeded = None
        if step.uses:
            return all_of([self.step_runs(position), is_heeded, self._action_fails(position)])
        script = fill_in(step.run, partial(value_of, contexts=scope))
        names = {*self.run.workflow.env, *self.job.env, *step.env}
        variables = {name: for_reading(scope["env"].get(name)) for name in names}
        shell = named_shell(step.shell) or default_shell(on_windows=self._runner("os") == "Windows")
        return all_of([self.step_runs(position), is_heeded, fails(script, variables, strictness_of(shell))])

    def _action_fails(self, position: int) -> Truth:
        """Most actions that look at an outcome only upload or comment."""
        step = self.job.steps[position]
        if re.match(r"\s*core\.setFailed\(", step.inputs.get("script", "")):
            return True
        may_fail = (
            re.search(r"setFailed|\bthrow\b|process\.exit", step.inputs.get("script", ""))
            or re.search("fail|assert|green", step.action)
            or local_path(step.uses)
            or follow_job(self.run.repository, self.run.workflow.file, self.job.id)[position].commands
        )
        return None if may_fail else False

    def _is_raised_later(self, position: int) -> Truth:
        """Whether a later step fails on the outcome of one that has `continue-on-error`."""
        after_it = LegOfRun(self.run, self.job, self._matrix, failed=position)
        workflow = self.run.workflow
        is_needed = CALLED in workflow.triggers or any(
            self.job.id.lower() in job.needs for job in workflow.jobs.values()
        )
        may_a_later_job = is_needed and _reads_step(list(self.job.outputs.values()), self.job.steps[position])
        return any_of([*map(after_it.step_fails, self._readers_of(position)), None if may_a_later_job else False])

    def _readers_of(self, position: int) -> Iterator[int]:
        steps = self.job.steps
        return (later for later in range(position + 1, len(steps)) if _reads_step(steps[later].texts, steps[position]))

    def _earlier(self, position: int) -> Sequence[str]:
        return [name for name, index in self.job.positions.items() if index < position]

    def _as_an_earlier_step(self, earlier: Sequence[str], knows_outcomes: bool, name: str) -> Value:
        if name.lower() not in earlier:
            return None
        position = self.job.positions[name.lower()]
        if position == self._failed:
            return {"outcome": "failure", "conclusion": "success", "outputs": UNKNOWN}
        conditions, runs = self.job.steps[position].conditions, None
        if knows_outcomes or not conditions:
            runs = not conditions or _runs(conditions, self.step_scope(position, knows_outcomes=False))
        outcome = UNKNOWN if runs is None else self.run.usual_result if runs else "skipped"
        return {"outcome": outcome, "conclusion": outcome, "outputs": {} if runs is False else UNKNOWN}

    def _runner(self, name: str) -> Value:
        labels = value_of(self.job.runs_on, self.scope) if name.lower() == "os" else UNKNOWN
        return system_named_by(labels) or UNKNOWN

    def _job_variable(self, position: int, name: str) -> Value:
        """An earlier step may set any variable, but is not taken to overwrite one unless it is seen to."""
        workflow = self.run.workflow
        if exported_in(self.run.repository, workflow.file, self.job.id).get(name, position) < position:
            return UNKNOWN
        may_be_set = any(not step.is_a_checkout for step in self.job.steps[:position])
        unset = {**self.scope, "env": Fields(lambda _: UNKNOWN if may_be_set else None)}
        return _variable({**workflow.env, **self.job.env}, unset, name)


def _variable(own: Mapping[str, str], outer: Scope, name: str) -> Value:
    if name in own:
        return as_variable(value_of(own[name], outer))
    return UNKNOWN if WHOLE_ENV in own else outer["env"].get(name)


def _or_empty(outputs: Value) -> Value:
    """A job that may be skipped may have no outputs."""
    if not isinstance(outputs, dict):
        return UNKNOWN
    return {name: "" if value == "" else UNKNOWN for name, value in outputs.items()}


def _in_their_order(workflow: Workflow) -> list[Job]:
    """Each job comes after those that it needs. GitHub refuses a circle, so with one the order does not matter."""
    jobs = {name.lower(): job for name, job in workflow.jobs.items()}
    try:
        names = list(TopologicalSorter({name: job.needs for name, job in jobs.items()}).static_order())
    except CycleError:
        names = list(jobs)
    return [jobs[name] for name in names]


def _status(succeeded: Truth, has_failed: bool = False) -> Scope:
    return {"success()": of_truth(succeeded), "failure()": has_failed, "always()": True, "cancelled()": False}


def _with_key(key: str, conditions: Sequence[WorkflowKey]) -> list[WorkflowKey]:
    return [condition for condition in conditions if condition.key == key]


def _runs(conditions: Sequence[WorkflowKey], scope: Scope) -> Truth:
    """Unless an `if` has a status function, all before it must have succeeded too."""
    texts = [condition.with_braces for condition in _with_key("if", conditions)]
    succeeded = any(re.search(_STATUS_FUNCTION, text) for text in texts) or truth(scope["success()"])
    return all_of([succeeded, *(truth(value_of(text, scope)) for text in texts)])


def _is_soft(conditions: Sequence[WorkflowKey], scope: Scope) -> Truth:
    return any_of(truth(value_of(one.with_braces, scope)) for one in _with_key("continue-on-error", conditions))


def _reads_step(texts: Sequence[str], step: Step) -> bool:
    names = (name[1:2] for text in texts for name in names_read_by(text) if name[0] == "steps")
    return bool(step.id) and any(not name or name[0].lower() == step.id.lower() for name in names)


def _stop(workflow: Workflow, subject: str, condition: WorkflowKey, is_certain: bool) -> Stop:
    key, text, line = condition
    cause = Cause.CONDITION if key == "if" else Cause.CONTINUE_ON_ERROR
    fact = f"has {quote(f'{key}: {text.strip()}')}"
    return Stop(cause, is_certain, subject, fact, workflow.place(line), entry(key, text))
