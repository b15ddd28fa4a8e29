"""Following a step, on each leg of its matrix, to the commands that it runs."""

import posixpath
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

from verdict_gate.core.command import WORKSPACE, Shell
from verdict_gate.core.yaml import WorkflowError
from verdict_gate.follow.runners.python_calls import script_tasks
from verdict_gate.follow.runners.task import Task
from verdict_gate.follow.shell import Strictness
from verdict_gate.follow.tool_calls import Followed, follow_tasks, strictness_of
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.expressions import EXPRESSION, Contexts, NotLookedUp, look_up
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located, Step, parse_action
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import default_shell, named_shell, runs_on_windows

_MOST_LEGS = 256


def follow_step(
    located: Located, legs: Sequence[Leg], repository: Repository, given: Mapping[str, str] = {}
) -> Followed:
    """Follow the step for each of these legs in which it differs. `given` are the variables that it inherits."""
    workflow, job, step = located
    variants: dict[Hashable, tuple[Task, Mapping[str, str]]] = {}
    for values in legs[:_MOST_LEGS] or [{}]:
        contexts = Contexts(values, is_whole_leg=bool(values), inherited=given)
        for scope in (workflow.env, job.env, step.env):
            variables = {name: _filled(text, contexts) for name, text in scope.items()}
            contexts = contexts._replace(env={**contexts.env, **variables})
        usual = default_shell(on_windows=runs_on_windows(job, contexts), in_container=job.has_container)
        for task in _tasks(step, contexts, usual, repository):
            named = (text for name, text in contexts.env.items() if name in task.script or name == "TOXENV")
            variants.setdefault((task, *named), (task, contexts.env))
    return follow_tasks(variants.values(), repository)


def action_name(step: Step) -> str:
    return re.sub(r"(?:@|:(?!/)).*", "", step.uses).lower()


def _tasks(step: Step, contexts: Contexts, usual: Shell, repository: Repository, depth: int = 0) -> Iterator[Task]:
    known, folder = catalog(), posixpath.normpath(_filled(step.working_directory, contexts))
    if step.run:
        shell, script = named_shell(_filled(step.shell, contexts)) or usual, _filled(step.run, contexts)
        is_python = "python" in shell.programs[0]
        strictness = strictness_of(shell).after(_bash_options(contexts) if "bash" in shell.programs else ())
        yield from script_tasks(script, folder) if is_python else [Task(script, folder, strictness)]
    elif commands := known.actions.names_for([action_name(step), *map("=".join, step.inputs.items())]):
        yield Task(commands[0], ".", is_an_action=not depth)
    elif step.uses.startswith("./") and not depth:
        text = repository.text(step.uses, "action.yml") or repository.text(step.uses, "action.yaml")
        with suppress(WorkflowError):
            for inner in parse_action(text):
                yield from _tasks(inner, contexts, usual, repository, depth + 1)
    elif "github-script" not in step.uses:
        scripts = (step.inputs[name] for name in known.script_inputs if name in step.inputs)
        yield from (Task(_filled(script, contexts), ".", Strictness(True, True)) for script in scripts)


def _bash_options(contexts: Contexts) -> list[str]:
    """Bash takes options from a variable too. Those of a file that it reads first are unknown, so only a run tells."""
    return [f"-o {name}" for name in contexts.env.get("SHELLOPTS", "").split(":")]


def _filled(text: str, contexts: Contexts) -> str:
    """Look up what can be. For seeing which tools run, the rest may stay unknown."""

    def value(found: re.Match[str]) -> str:
        with suppress(NotLookedUp):
            text = look_up(found, contexts)
            return "." if text == WORKSPACE else EXPRESSION.sub("$UNKNOWN", text)
        return "$UNKNOWN"

    return EXPRESSION.sub(value, text)
