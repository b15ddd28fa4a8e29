"""Finding the steps that run the gate itself. A manifest's path must be absolute here."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.core.command import WORKSPACE
from verdict_gate.core.globs import name_matches
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import first_few, quote
from verdict_gate.follow.runners.task import parse_arguments
from verdict_gate.gate.select import is_chosen
from verdict_gate.manifest.load import DEFAULT_PATH, problem_at
from verdict_gate.workflow.bypass import is_harmless, is_never_true
from verdict_gate.workflow.contents import action_name
from verdict_gate.workflow.expressions import EXPRESSION
from verdict_gate.workflow.matrix import Leg, legs_of
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.paths import path_from_root

_NAMES = ("verdict-gate", "verdict_gate")
_VALUE_FLAGS = ("--only", "--jobs", "--shard", "--results", "--junit", "--summary")


class _GateCall(NamedTuple):
    located: Located
    command: str
    manifest: str  # A glob for its path from the repository's root.
    only: list[str]

    def reads(self, path: str) -> bool:
        """An expression in place of a folder may well be `.`, so the path is tried with that before it too."""
        return any(name_matches(self.manifest, spelling) for spelling in (path, f"./{path}"))

    def runs(self, control: Control) -> bool:
        """A job with a condition of its own is trusted only with its own steps, which it is skipped along with."""
        workflow, job, _ = self.located
        step = control.checker.step
        if step and (step.workflow, step.job) != (workflow.file, job.id) and not all(map(is_harmless, job.conditions)):
            return False
        return not self.only or any(
            is_chosen(_glob(text), control.id, is_probe=bool(control.probe)) for text in self.only
        )


def _glob(text: str) -> str:
    """An expression or a variable could be anything."""
    return re.sub(r"\$\{?\w+\}?|\$\(\)", "*", EXPRESSION.sub("*", text.replace(WORKSPACE, "."))).strip()


def is_gate_step(surveyed: SurveyedStep, repository: Repository) -> bool:
    return _uses_the_action(surveyed, repository) or any(
        found.call.words[0] in _NAMES for found in surveyed.followed.commands
    )


def runs_the_audit(manifest: Manifest, steps: Iterable[SurveyedStep], repository: Repository) -> bool:
    return any(call.command == "audit" for call in _calls_for(manifest, steps, repository))


def without_a_gate_step(manifest: Manifest, steps: Iterable[SurveyedStep], repository: Repository) -> list[Control]:
    calls = [
        call for call in _calls_for(manifest, steps, repository) if call.command == "run" and _counts(call.located)
    ]
    return [one for one in manifest.controls if not one.skip and not any(call.runs(one) for call in calls)]


def never_run_warning(left: Sequence[Control], manifest: Manifest, repository: Repository) -> Problem:
    names = first_few(quote(control.id) for control in left)
    advice = "Put one last in each job that has checks, with no `if` or `continue-on-error`, and look at its `only`."
    at_the_root = manifest._replace(path=path_from_root(manifest.path, repository.root))
    return problem_at(at_the_root, (*left[0].origin, "id"), f"No gate step seems to run {names}. {advice}")


def _calls_for(manifest: Manifest, steps: Iterable[SurveyedStep], repository: Repository) -> Iterator[_GateCall]:
    path = path_from_root(manifest.path, repository.root)
    return (call for step in steps for call in _calls(step, repository) if call.reads(path))


def _uses_the_action(surveyed: SurveyedStep, repository: Repository) -> bool:
    step = surveyed.located.step
    if step.uses.startswith("./"):
        return repository.text(step.uses, "action.yml").startswith("name: verdict-gate\n")
    return "verdict-gate" in action_name(step)


def _counts(located: Located) -> bool:
    """Whether the gate's step runs, and can fail its job."""
    _, job, step = located
    is_read = any(f"steps.{step.id}." in " ".join(other.texts) for other in job.steps)
    conditions = (one for one in step.conditions if one.key == "if" or not is_read)
    return all(map(is_harmless, conditions)) and not any(map(is_never_true, job.conditions))


def _calls(surveyed: SurveyedStep, repository: Repository) -> Iterator[_GateCall]:
    located, inputs = surveyed.located, surveyed.located.step.inputs
    if "merge" not in inputs and _uses_the_action(surveyed, repository):
        command = inputs.get("command", "").partition(" ")[0] or "run"
        only = [line for line in inputs.get("only", "").split("\n") if line.strip()]
        given = inputs.get("working-directory", ""), inputs.get("manifest") or DEFAULT_PATH
        on_each_leg = {tuple(_on_leg(text, leg) for text in given) for leg in legs_of(located.job.matrix) or [{}]}
        yield from (_GateCall(located, command, _manifest_glob(located, *paths), only) for paths in on_each_leg)
    for found in surveyed.followed.commands:
        program, *words = found.call.words
        if program in _NAMES and words and "--dry-run" not in words and not found.call.hidden_by:
            arguments = parse_arguments(words[1:], _VALUE_FLAGS)
            manifest = _manifest_glob(located, found.task.folder, next(iter(arguments.names), DEFAULT_PATH))
            yield _GateCall(located, words[0], manifest, arguments.values("--only"))


def _on_leg(text: str, leg: Leg) -> str:
    return re.sub(r"\$\{\{ *matrix\.([\w.-]+) *\}\}", lambda found: leg.get(found[1].lower(), found[0]), text)


def _manifest_glob(located: Located, folder: str, manifest: str) -> str:
    """Both start at the job's workspace, in which a checkout with a `path` has the repository in that folder."""
    path = posixpath.normpath(posixpath.join(_glob(folder), _glob(manifest)).replace("\\", "/"))
    for inputs in (step.inputs for step in located.job.steps if action_name(step) == "actions/checkout"):
        may_be_this_repository = "repository" not in inputs or "${{" in inputs["repository"]
        if inputs.get("path") and may_be_this_repository:
            path = path.removeprefix(posixpath.normpath(_glob(inputs["path"])) + "/")
    return path
