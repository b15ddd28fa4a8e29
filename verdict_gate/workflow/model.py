"""A workflow as records, made from its YAML. Only what the gate needs is kept, and only that is validated."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import quote
from verdict_gate.core.yaml import Table, WorkflowError, read_yaml
from verdict_gate.core.yaml_scalars import as_text
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.expression_syntax import EXPRESSION, ExpressionError, parse_text
from verdict_gate.workflow.expressions import Contexts
from verdict_gate.workflow.filters import TriggerFilter
from verdict_gate.workflow.matrix import Leg, Pin, legs_of

CALLED, BY_HAND = "workflow_call", "workflow_dispatch"
TARGET = "pull_request_target"
PULL_REQUESTS = ("pull_request", TARGET)
CHANGE_EVENTS = (*PULL_REQUESTS, "merge_group", "push")

# An `env` that is one expression, and not a table, is kept under this name.
WHOLE_ENV = ""

_CONDITION_KEYS = ("if", "continue-on-error")
_FILTER_KEYS = ("types", "branches", "branches-ignore", "tags", "tags-ignore", "paths", "paths-ignore")
_SHARED_KEYS = (*_CONDITION_KEYS, "name", "env", "timeout-minutes", "uses", "with")
# `background` is left out on purpose, since a later step can cancel such a step, or wait for it and ignore its failure.
STEP_KEYS = (*_SHARED_KEYS, "id", "run", "shell", "working-directory")
_GROUP_KEYS = (*_CONDITION_KEYS, "name", "id", "parallel")
JOB_KEYS = (
    *_SHARED_KEYS,
    *("needs", "runs-on", "permissions", "environment", "concurrency", "outputs", "defaults", "steps", "strategy"),
    *("container", "services", "secrets", "snapshot", "cancel-timeout-minutes", "cache-mode"),
)


class WorkflowKey(NamedTuple):
    """One key of a step or a job, such as its `if`."""

    key: str
    text: str
    line: int

    @property
    def with_braces(self) -> str:
        """A condition as a text with an expression in it, however it was written."""
        return self.text.strip() if "${{" in self.text else f"${{{{ {self.text} }}}}"


class Step(NamedTuple):
    """`shell` and `working_directory` already hold the defaults of the job and the workflow.

    An action that only wraps a tool has the command that it runs as its `run`.
    """

    line: int
    id: str
    name: str
    run: str
    run_line: int  # This is the step's own line if it has no `run`.
    uses: str
    inputs: Mapping[str, str]
    shell: str
    working_directory: str
    env: Mapping[str, str]
    conditions: tuple[WorkflowKey, ...]
    unknown_keys: tuple[WorkflowKey, ...]

    @property
    def first_lines(self) -> tuple[str, ...]:
        """The script's first line that is no comment, and then its very first. An action's name comes before them."""
        if self.uses:
            return tuple(filter(None, (self.uses.partition("@")[0], self.run, self.uses)))
        lines = [line.strip() for line in self.run.split("\n") if line.strip()] or [""]
        return next((line for line in lines if not line.startswith("#")), lines[0]), lines[0]

    @property
    def texts(self) -> list[str]:
        """All of its values that may hold an expression."""
        texts = [self.run, self.shell, self.working_directory, *self.env.values(), *self.inputs.values()]
        return [*texts, *(condition.with_braces for condition in self.conditions)]

    @property
    def action(self) -> str:
        """The action that it uses, in lower case and without its version."""
        return re.sub(r"(?:@|:(?!/)).*", "", self.uses).lower()

    @property
    def may_fail(self) -> bool:
        return any(one.key == "continue-on-error" and one.text.strip() != "false" for one in self.conditions)

    @property
    def is_a_checkout(self) -> bool:
        return self.action == "actions/checkout"

    @property
    def label(self) -> str:
        """What a message calls this step. So does a control, if no other step has that label."""
        return self.id or self.name or self.first_lines[0]


class Job(NamedTuple):
    id: str
    line: int
    steps: tuple[Step, ...]
    steps_line: int
    needs: tuple[str, ...]  # In lower case, as GitHub ignores the case of an id.
    uses: str  # The reusable workflow that it calls, in place of steps.
    inputs: Mapping[str, str]  # What it gives to that workflow.
    outputs: Mapping[str, str]
    runs_on: str
    container: str  # Its image. If that is empty, the job has no container.
    legs: tuple[Leg, ...]
    matrix_line: int
    env: Mapping[str, str]
    conditions: tuple[WorkflowKey, ...]
    unknown_keys: tuple[WorkflowKey, ...]
    positions: Mapping[str, int]  # Those of the steps that have an id, by that id in lower case.

    def legs_with(self, pin: Pin) -> list[Leg]:
        return [leg for leg in self.legs if leg.may_have(pin)]

    def steps_named(self, name: str) -> list[Step]:
        """Find the steps with this id, or else with this name, or else with this first line, the unnamed first."""
        name = name.strip()
        return (
            [step for step in self.steps if step.id == name]
            or [step for step in self.steps if step.name == name]
            or [step for step in self.steps if step.label == name]
            or [step for step in self.steps if name in step.first_lines]
        )


class Input(NamedTuple):
    """One that a workflow declares, for its callers or for a start by hand."""

    is_text: bool
    default: str


class Trigger(NamedTuple):
    event: str
    filters: Mapping[str, TriggerFilter] = {}  # By their keys without `-ignore`. The `types` are among them.
    inputs: Mapping[str, Input] = {}


class Action(NamedTuple):
    """Only a composite one has steps."""

    steps: tuple[Step, ...] = ()
    defaults: Mapping[str, str] = {}  # Those of its inputs.


class Workflow(NamedTuple):
    file: str  # Its name in the workflows' folder.
    title: str
    triggers: Mapping[str, Trigger]
    triggers_line: int
    env: Mapping[str, str]
    jobs: Mapping[str, Job]
    jobs_line: int
    releases: Mapping[str, str]  # By the commit to which an action is pinned, the release that a comment names.

    def place(self, line: int | None) -> Place:
        return Place(f"{WORKFLOWS_FOLDER}/{self.file}", line)

    def needed_by(self, job: Job) -> list[Job]:
        """List the jobs that `job` waits for, also through others."""
        by_name = {name.lower(): other for name, other in self.jobs.items()}
        names = list(job.needs)
        needed = []
        for name in names:
            if other := by_name.pop(name, None):
                needed.append(other)
                names += other.needs
        return needed


class Located(NamedTuple):
    workflow: Workflow
    job: Job
    step: Step

    @property
    def title(self) -> str:
        return f"step {quote(self.step.label)} of job {quote(self.job.id)}"

    @property
    def job_env(self) -> dict[str, str]:
        """The variables that each step of the job gets, as they are written."""
        return {**self.workflow.env, **self.job.env}

    @property
    def position(self) -> int:
        return next(index for index, step in enumerate(self.job.steps) if step is self.step)


@lru_cache(maxsize=128)
def parse_workflow(file: str, text: str) -> Workflow:
    """Raise WorkflowError if the text is not YAML that the reader knows, or does not have a workflow's shape."""
    top = read_yaml(text)
    if not isinstance(top, Table) or "jobs" not in top:
        raise WorkflowError("It has no `jobs`. Add them, or remove the file.", 1)
    jobs = _table(top, "jobs")
    return Workflow(
        file,
        _text(top, "name"),
        {trigger.event: trigger for trigger in _triggers(top)},
        top.lines.get("on", top.line),
        _variables(top, "env"),
        {name: _job(name, jobs, _run_defaults(top)) for name in jobs},
        top.lines["jobs"],
        dict(re.findall(r"""@([0-9a-f]{40})["']? +#[^\d\n]{0,80}?(v?\d[\w.-]*)""", text)),
    )


@lru_cache(maxsize=64)
def parse_action(text: str) -> Action:
    if not isinstance(top := read_yaml(text), Table):
        return Action()
    inputs = _table(top, "inputs")
    defaults = {name: _text(_table(inputs, name), "default") for name in inputs}
    return Action(tuple(_steps(_table(top, "runs"), "steps", {})), defaults)


def local_path(uses: str) -> str:
    """Return the path that `uses` names in the same repository. The result is empty if it names another."""
    return (uses[2:] or ".") if uses.startswith(("./", "$/")) else ""


def _triggers(top: Table) -> Iterator[Trigger]:
    if not isinstance(events := top.get("on"), Table):
        yield from (Trigger(event) for event in _texts(top, "on"))
        return
    for event, line in events.lines.items():
        own = Table(line) if event == "schedule" else _table(events, event)
        filters = (TriggerFilter(key, _texts(own, key), own.lines[key]) for key in _FILTER_KEYS if key in own)
        if twice := next((key for key in own if f"{key}-ignore" in own), None):
            raise WorkflowError(f"GitHub refuses {quote(twice)} beside {quote(f'{twice}-ignore')}. Keep one.", line)
        inputs = _table(own, "inputs") if event in (CALLED, BY_HAND) else Table(line)
        yield Trigger(
            event,
            {one.key.removesuffix("-ignore"): one for one in filters if one.patterns},
            {name: _input(_table(inputs, name)) for name in inputs},
        )


def _input(declared: Table) -> Input:
    kind = _text(declared, "type")
    empty = {"boolean": "false", "number": "0"}.get(kind, "")
    return Input(not empty, _text(declared, "default") or empty)


def _job(name: str, jobs: Table, defaults: Mapping[str, str]) -> Job:
    job = _table(jobs, name)
    strategy, runs_on, container = map(job.get, ("strategy", "runs-on", "container"))
    if gone := {*map(str.lower, _texts(job, "needs"))} - {*map(str.lower, jobs)}:
        message = f"GitHub refuses it, as there is no job {quote(min(gone))}. Correct `needs`."
        raise WorkflowError(message, job.lines["needs"])
    steps = tuple(_steps(job, "steps", {**defaults, **_run_defaults(job)}))
    return Job(
        name,
        jobs.lines[name],
        steps,
        job.lines.get("steps", job.line),
        tuple(map(str.lower, _texts(job, "needs"))),
        _text(job, "uses"),
        _variables(job, "with"),
        _variables(job, "outputs"),
        " ".join(_texts(runs_on, "labels") if isinstance(runs_on, Table) else _texts(job, "runs-on")),
        _text(container, "image") if isinstance(container, Table) else _text(job, "container"),
        legs_of(strategy.get("matrix") if isinstance(strategy, Table) else strategy),
        strategy.lines.get("matrix", strategy.line) if isinstance(strategy, Table) else jobs.lines[name],
        _variables(job, "env"),
        _conditions(job),
        _unknown_keys(job, JOB_KEYS),
        {step.id.lower(): position for position, step in enumerate(steps) if step.id},
    )


def _steps(owner: Table, key: str, defaults: Mapping[str, str]) -> Iterator[Step]:
    entries = owner.get(key) or []
    if not isinstance(entries, list) or not all(isinstance(entry, Table) for entry in entries):
        raise WorkflowError(f"{quote(key)} must be a list of steps. Begin each with `- ` and a key.", owner.lines[key])
    for entry in entries:
        if "parallel" in entry:
            for inner in _steps(entry, "parallel", defaults):
                yield inner._replace(
                    conditions=(*_conditions(entry), *inner.conditions),
                    unknown_keys=(*_unknown_keys(entry, _GROUP_KEYS), *inner.unknown_keys),
                )
            continue
        step = Step(
            entry.line,
            _text(entry, "id"),
            _text(entry, "name").strip(),
            _text(entry, "run"),
            entry.lines.get("run", entry.line),
            _text(entry, "uses"),
            _variables(entry, "with"),
            _text(entry, "shell") or defaults.get("shell", ""),
            _text(entry, "working-directory") or defaults.get("working-directory", ""),
            _variables(entry, "env"),
            _conditions(entry),
            _unknown_keys(entry, STEP_KEYS),
        )
        yield _with_its_command(step) if step.uses else step


def _with_its_command(step: Step) -> Step:
    """The inputs are pasted as they are written, so their expressions stand in the script as a user's own would."""
    if not ((action := catalog().action(step.action)) and action.versions):
        return step
    contexts = Contexts(None, inputs=action.inputs_with(step.inputs))
    run, folder = (
        EXPRESSION.sub(lambda found: as_text(contexts.value_of(found[0])), text) for text in (action.run, action.folder)
    )
    return step._replace(run=" ".join(run.split()), shell="", working_directory=folder, env={**step.env, **action.env})


def _run_defaults(owner: Table) -> dict[str, str]:
    run = _table(_table(owner, "defaults"), "run")
    return {key: text for key in run if (text := _text(run, key))}


def _conditions(owner: Table) -> tuple[WorkflowKey, ...]:
    conditions = (WorkflowKey(key, _text(owner, key), owner.lines[key]) for key in _CONDITION_KEYS if key in owner)
    return tuple(_valid(condition) for condition in conditions if condition.text.strip())


def _valid(condition: WorkflowKey) -> WorkflowKey:
    try:
        parse_text(condition.with_braces)
    except ExpressionError as error:
        message = f"GitHub refuses the expression of this {quote(condition.key)}. {error} Correct it."
        raise WorkflowError(message, condition.line) from None
    return condition


def _unknown_keys(owner: Table, known: tuple[str, ...]) -> tuple[WorkflowKey, ...]:
    return tuple(WorkflowKey(key, "", line) for key, line in owner.lines.items() if key not in known)


def _variables(owner: Table, key: str) -> dict[str, str]:
    if isinstance(owner.get(key), str) and "${{" in owner[key]:
        return {WHOLE_ENV: owner[key]}
    table = _table(owner, key)
    return {name: _text(table, name) for name in table}


def _table(owner: Table, key: str) -> Table:
    if owner.get(key) is None:
        return Table(owner.line)
    if not isinstance(table := owner[key], Table):
        raise WorkflowError(f"{quote(key)} must hold keys with values. Check the indentation.", owner.lines[key])
    return table


def _texts(owner: Table, key: str) -> tuple[str, ...]:
    items = owner[key] if isinstance(owner.get(key), list) else [owner.get(key)]
    return tuple(filter(None, (_scalar(item, owner, key) for item in items)))


def _text(owner: Table, key: str) -> str:
    return _scalar(owner.get(key), owner, key)


def _scalar(value: Any, owner: Table, key: str) -> str:
    if isinstance(value, list | Table):
        raise WorkflowError(f"{quote(key)} must hold text, not a list or keys. Put it in quotes.", owner.lines[key])
    return as_text(value)
