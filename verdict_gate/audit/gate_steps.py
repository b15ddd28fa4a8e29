"""Finding the steps that run the gate itself, in order to warn of a control that none of them runs."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.core.globs import glob_matches
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import first_few, quote
from verdict_gate.follow.runners.task import parse_arguments
from verdict_gate.manifest.load import DEFAULT_PATH, problem_at
from verdict_gate.workflow.bypass import is_harmless, is_never_true
from verdict_gate.workflow.contents import action_name
from verdict_gate.workflow.expressions import EXPRESSION
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.repository import Repository

_NAMES = ("verdict-gate", "verdict_gate")
_VALUE_FLAGS = ("--only", "--jobs", "--shard", "--results", "--junit", "--summary")


class _GateCall(NamedTuple):
    located: Located
    manifest: str
    only: list[str]

    def runs(self, control: Control, manifest_path: str) -> bool:
        """A job with a condition of its own is trusted only with its own steps, which it is skipped along with."""
        workflow, job, _ = self.located
        step = control.checker.step
        if step and (step.workflow, step.job) != (workflow.file, job.id) and not all(map(is_harmless, job.conditions)):
            return False
        globs = [_glob(text) for text in self.only]
        globs += [f"{glob}/*" for glob in globs if control.probe]
        is_this_manifest = glob_matches(posixpath.basename(_glob(self.manifest)), posixpath.basename(manifest_path))
        return is_this_manifest and (not globs or any(glob_matches(glob, control.id) for glob in globs))


def _glob(text: str) -> str:
    """An expression or a variable could be anything."""
    return "*" if "$" in EXPRESSION.sub("", text) else EXPRESSION.sub("*", text).strip()


def is_gate_step(seen: SurveyedStep, repository: Repository) -> bool:
    return _uses_the_action(seen, repository) or any(found.call.words[0] in _NAMES for found in seen.contents.commands)


def runs_the_audit(seen: SurveyedStep, repository: Repository) -> bool:
    by_action = seen.located.step.inputs.get("command", "").startswith("audit") and _uses_the_action(seen, repository)
    commands = (found.call.words for found in seen.contents.commands)
    return by_action or any(words[0] in _NAMES and words[1:2] == ("audit",) for words in commands)


def without_a_gate_step(manifest: Manifest, steps: Iterable[SurveyedStep], repository: Repository) -> list[Control]:
    calls = [call for seen in steps for call in _calls(seen, repository)]
    path = manifest.path.replace("\\", "/")
    return [one for one in manifest.controls if not one.skip and not any(call.runs(one, path) for call in calls)]


def controls_never_run(manifest: Manifest, steps: Iterable[SurveyedStep], repository: Repository) -> Iterator[Problem]:
    if left := without_a_gate_step(manifest, steps, repository):
        names = first_few(quote(control.id) for control in left)
        advice = (
            "Put one last in each job that has checks, with no `if` or `continue-on-error`, and look at its `only`."
        )
        yield problem_at(manifest, (*left[0].origin, "id"), f"No gate step seems to run {names}. {advice}")


def _uses_the_action(seen: SurveyedStep, repository: Repository) -> bool:
    step = seen.located.step
    if step.uses.startswith("./"):
        return repository.text(step.uses, "action.yml").startswith("name: verdict-gate\n")
    return "verdict-gate" in action_name(step)


def _calls(seen: SurveyedStep, repository: Repository) -> Iterator[_GateCall]:
    _, job, step = seen.located
    is_read_later = any(f"steps.{step.id}." in " ".join(other.texts) for other in job.steps)
    for condition in step.conditions:
        if not is_harmless(condition) and (condition.key == "if" or not is_read_later):
            return
    if any(map(is_never_true, job.conditions)):
        return
    runs_controls = step.inputs.get("command", "") in ("", "run") and "merge" not in step.inputs
    if runs_controls and _uses_the_action(seen, repository):
        only = [line for line in step.inputs.get("only", "").split("\n") if line.strip()]
        yield _GateCall(seen.located, step.inputs.get("manifest") or DEFAULT_PATH, only)
    for program, *words in (found.call.words for found in seen.contents.commands if not found.call.hidden_by):
        if program in _NAMES and words[:1] == ["run"] and "--dry-run" not in words:
            arguments = parse_arguments(words[1:], _VALUE_FLAGS)
            yield _GateCall(seen.located, next(iter(arguments.names), DEFAULT_PATH), arguments.values("--only"))
