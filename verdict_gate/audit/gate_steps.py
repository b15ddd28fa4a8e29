"""Finding the steps that run the gate itself."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from verdict_gate.audit.checks import StepsByJob, SurveyedStep, steps_of
from verdict_gate.core.globs import name_matches
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Control, StepName
from verdict_gate.follow.runners.task import parse_arguments
from verdict_gate.gate.select import is_chosen
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.workflow.answer import Answer
from verdict_gate.workflow.contents import local_action
from verdict_gate.workflow.evaluator import UNKNOWN, Truth, Value, any_of
from verdict_gate.workflow.expressions import Contexts, fill_in
from verdict_gate.workflow.matrix import Leg, once_for_alike
from verdict_gate.workflow.model import BY_HAND, CALLED, Job, Located, Step, local_path
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import ALWAYS_SOFT, Cause, entry
from verdict_gate.workflow.wiring import ask, ask_for_each_start

ANY_OWNERS = "OWNER/verdict-gate@v1"
_NAMES = ("verdict-gate", "verdict_gate")
_VALUE_FLAGS = ("--only", "--jobs", "--shard", "--results", "--junit", "--summary", "--head", "--accept")
_IF_CHANGED = "--if-changed"
_NEVER_BY_ITSELF = (entry("on", BY_HAND), entry("on", CALLED))


class GateCall(NamedTuple):
    located: Located
    # These are globs, since an expression or a variable in them could be anything.
    command: str
    manifest: str  # From the repository's root.
    only: tuple[str, ...]
    folder: str  # Its working directory, from that root.
    flags: tuple[str, ...]  # Those that could narrow it, besides `only`.
    is_plain: bool  # Whether no expression, variable or branch decides which controls it runs.

    def reads(self, path: str) -> bool:
        """An expression in place of a folder may well be `.`, so the path is tried with that before it too."""
        return any(name_matches(self.manifest, spelling) for spelling in (path, f"./{path}"))

    def picks(self, control: Control) -> bool:
        return not self.only or any(is_chosen(glob, control.id, is_probe=bool(control.probe)) for glob in self.only)


def _glob(text: str) -> str:
    return re.sub(r"\$\{?\w+\}?|\$\(\)", "*", text).strip()


def is_gate_step(surveyed: SurveyedStep, repository: Repository) -> bool:
    return any(_uses_of_the_action(surveyed.located.step, repository)) or any(
        found.call.words[0] in _NAMES for found in surveyed.followed.commands
    )


def steps_by_job(repository: Repository, known: StepsByJob | None = None) -> dict[tuple[str, str], list[SurveyedStep]]:
    """Survey each job that is not `known`. The gate's own step is no check to prove, unless it runs a tool too."""

    def without_the_gate(step: SurveyedStep) -> SurveyedStep:
        return step._replace(is_check=False) if not step.calls and is_gate_step(step, repository) else step

    return {
        (workflow.file, job.id): list(
            (known or {}).get((workflow.file, job.id)) or map(without_the_gate, steps_of(workflow, job, repository))
        )
        for workflow in repository.workflows
        for job in workflow.jobs.values()
    }


class GateSteps:
    """The steps that run or audit one manifest, whose path is given from the repository's root."""

    def __init__(self, path: str, by_job: StepsByJob, repository: Repository) -> None:
        self._path, self._repository = path, repository
        steps = [step for own in by_job.values() for step in own]
        calls = [call for step in steps for call in gate_calls(step, repository)]
        own = [call for call in calls if call.reads(path)]
        self._running = [call for call in own if name_matches(call.command, "run")]
        self._answers: dict[tuple[int, StepName | None], Truth] = {}
        self.run_the_audit = any(call.command == "audit" for call in own)
        self.run_compare = any(call.command == "compare" for call in calls)
        self.skip_sweeps = any(_IF_CHANGED in call.flags for call in self._running)
        self.are_there = self.run_the_audit or bool(self._running)
        actions = (step for call in calls for step in _uses_of_the_action(call.located.step, repository))
        remote = (step.uses for step in actions if not local_path(step.uses))
        self.uses = next(remote, ANY_OWNERS)  # How the repository names the gate's action.

    def run(self, control: Control) -> Truth:
        """Whether one of them runs the control, and can fail on it."""
        name = control.checker.step and control.checker.step._replace(name="")
        picking = [number for number, call in enumerate(self._running) if call.picks(control)]
        for number in (number for number in picking if (number, name) not in self._answers):
            self._answers[number, name] = _runs_and_can_fail(self._running[number].located, name, self._repository)
        return any_of(self._answers[number, name] for number in picking)

    def run_after_the_merge(self, control: Control, changed: Collection[str]) -> bool:
        """Whether one of them is sure to run the control, and to be heeded, once these files are merged."""
        calls = (
            call for call in self._running if call.is_plain and call.manifest == self._path and call.picks(control)
        )
        return any(
            way.answer is Answer.YES
            and not way.start.is_before_the_merge
            and (not way.start.paths or any(map(way.start.paths.filter.admits, changed)))
            for call in calls
            for way in ask_for_each_start(call.located, _legs_for(call.located, control.checker.step), self._repository)
        )

    def globs(self, job: tuple[str, str] | None = None) -> dict[str, Place]:
        """Map each entry of their `only` to its step. A job is given by its workflow's file and its id."""
        own = (call for call in self._running if job in (None, (call.located.workflow.file, call.located.job.id)))
        return {glob: call.located.workflow.place(call.located.step.line) for call in own for glob in call.only}

    def globs_that_pick(self, control_id: str, job: tuple[str, str] | None = None) -> set[str]:
        return {glob for glob in self.globs(job) if name_matches(glob, control_id)}


def _uses_of_the_action(step: Step, repository: Repository) -> Iterator[Step]:
    """Yield the step if it uses the gate's action, or else those that do so in the local action that it uses."""
    for own in (step, *local_action(step, repository).steps):
        if path := local_path(own.uses):
            is_the_gate = repository.text(path, "action.yml").startswith("name: verdict-gate\n")
        else:
            is_the_gate = "verdict-gate" in own.action or (bool(own.uses) and own.name == "verdict-gate")
        if is_the_gate:
            yield own


def _is_in_the_job(gate: Located, name: StepName | None) -> bool:
    return name is not None and (name.workflow, name.job) == (gate.workflow.file, gate.job.id)


def _legs_for(gate: Located, name: StepName | None) -> Sequence[Leg]:
    """In the job of a control's step, only that step's own legs run the control."""
    return gate.job.legs_with(dict(name.matrix) if name and _is_in_the_job(gate, name) else {})


def _runs_and_can_fail(gate: Located, name: StepName | None, repository: Repository) -> Truth:
    """Ask of the gate's step what is asked of a check. It may have the conditions that the control's step has."""
    is_own_job = _is_in_the_job(gate, name)
    wiring = ask(gate, _legs_for(gate, name), repository, (*(name.allow if name else ()), ALWAYS_SOFT))
    stops = [obstacle.stop for obstacle in (*wiring.obstacles, *wiring.on_other_branches)]
    # What stops its whole job is said of the check itself.
    own_lines = {gate.workflow.place(condition.line) for condition in gate.step.conditions}
    if not stops or (is_own_job and not own_lines & {stop.place for stop in stops}):
        return True
    if wiring.answer is not Answer.NO:
        return None if name else True
    if not wiring.otherwise or wiring.otherwise[0] in _NEVER_BY_ITSELF:
        return False
    # A workflow of its own may well run the slow controls on a schedule.
    return (wiring.otherwise == ("on: schedule",) and stops[0].cause is Cause.TRIGGER) or None


def gate_calls(surveyed: SurveyedStep, repository: Repository) -> Iterator[GateCall]:
    located = surveyed.located
    for step in _uses_of_the_action(located.step, repository):
        if "merge" not in step.inputs:
            on_each_leg = once_for_alike(located.job.legs, partial(_given_to_the_action, located, step))
            yield from {call[1:]: call for call in on_each_leg}.values()
    for found in surveyed.followed.commands:
        program, *words = found.call.words
        if program in _NAMES and words and "--dry-run" not in words and not found.call.hidden_by:
            arguments = parse_arguments(words[1:], _VALUE_FLAGS)
            base = arguments.names if words[0] == "compare" else []
            path = DEFAULT_PATH if base else next(iter(arguments.names), DEFAULT_PATH)
            folder, only = found.task.folder, tuple(map(_glob, arguments.values("--only")))
            flags = (*(f"--base={name}" for name in base), *words[1:])
            is_plain = not found.is_in_a_branch and "$" not in "".join((*arguments.names, *arguments.values("--only")))
            manifest = _from_root(located, folder, path)
            yield GateCall(located, words[0], manifest, only, _from_root(located, folder), flags, is_plain)


def _given_to_the_action(located: Located, step: Step, matrix: Value) -> GateCall:
    def given(name: str) -> str:
        return fill_in(step.inputs.get(name, ""), Contexts(matrix, unset=UNKNOWN).value_of)

    folder, (command, *flags) = given("working-directory"), given("command").split() or ["run"]
    manifest = _from_root(located, folder, given("manifest") or DEFAULT_PATH)
    only = tuple(filter(None, map(_glob, given("only").split("\n"))))
    flags += (f"--{name}={given(name)}" for name in ("base", "shard") if given(name))
    flags += [_IF_CHANGED] * (given("if-changed").lower() not in ("", "false"))
    is_under_a_condition = step is not located.step and bool(step.conditions)
    is_plain = not is_under_a_condition and "$" not in command + given("only")
    return GateCall(located, _glob(command), manifest, only, _from_root(located, folder), tuple(flags), is_plain)


def _from_root(located: Located, folder: str, manifest: str = ".") -> str:
    """Both start at the job's workspace, in which a checkout with a `path` has the repository in that folder."""
    path = posixpath.normpath(posixpath.join(_glob(folder), _glob(manifest)).replace("\\", "/"))
    for folder in filter(None, checkout_folders(located.job)):
        checkout = fill_in(folder, Contexts(UNKNOWN, unset=UNKNOWN).value_of)
        path = f"{path}/".removeprefix(f"{posixpath.normpath(_glob(checkout))}/").removesuffix("/") or "."
    return path


def checkout_folders(job: Job) -> list[str]:
    """List the `path` of each checkout that may be of this repository, as it is written. It is usually empty."""
    checkouts = (step.inputs for step in job.steps if step.is_a_checkout)
    return [
        inputs.get("path", "") for inputs in checkouts if "repository" not in inputs or "${{" in inputs["repository"]
    ]
