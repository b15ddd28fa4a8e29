"""Following a step, on each leg of its matrix, to the commands that it runs."""

import posixpath
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from verdict_gate.core.command import Shell
from verdict_gate.core.text import quote
from verdict_gate.core.yaml import WorkflowError
from verdict_gate.follow.runners import tox
from verdict_gate.follow.runners.python_calls import script_tasks
from verdict_gate.follow.runners.task import Task
from verdict_gate.follow.shell import Strictness
from verdict_gate.follow.tool_calls import Followed, follow_tasks, strictness_of
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.evaluator import Unknown, Value, truth
from verdict_gate.workflow.expression_syntax import EXPRESSION
from verdict_gate.workflow.expressions import UNSET, Contexts, fill_in, for_reading
from verdict_gate.workflow.matrix import Leg, once_for_alike
from verdict_gate.workflow.model import Action, Located, Step, local_path, parse_action
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import named_shell, usual_shell

_NOTHING_INHERITED = Contexts(None, unset=UNSET)


@lru_cache(maxsize=1024)
def follow_job(repository: Repository, file: str, job_id: str) -> list[Followed]:
    """Follow each step of a job, on all of its legs."""
    workflow, job = repository.job(file, job_id)
    return [follow_step(Located(workflow, job, step), job.legs, repository) for step in job.steps]


def follow_step(
    located: Located, legs: Sequence[Leg], repository: Repository, given: Contexts = _NOTHING_INHERITED
) -> Followed:
    """Follow the step on each of these legs in which it differs. For a run, `given` has what that inherits."""
    workflow, job, step = located

    def tasks_on(matrix: Value) -> list[tuple[Task, Mapping[str, str]]]:
        contexts = given._replace(matrix=matrix, env={})
        for scope in filter(None, (workflow.env, job.env, step.env)):
            contexts = contexts._replace(env={**contexts.env, **_as_texts(scope, contexts)})
        env = {name: for_reading(value) for name, value in contexts.env.items()}
        env = {**chosen_by_its_python(located, contexts, repository), **env}
        return [(task, env) for task in _tasks(step, contexts, usual_shell(job, contexts), repository)]

    variants: dict[Hashable, tuple[Task, Mapping[str, str]]] = {}
    for tasks in once_for_alike(legs, tasks_on):
        for task, env in tasks:
            named = (text for name, text in env.items() if name in task.script or name in (*tox.VARIABLES, "SKIP"))
            variants.setdefault((task, *named), (task, env))
    return follow_tasks(variants.values(), repository)


def chosen_by_its_python(located: Located, contexts: Contexts, repository: Repository) -> dict[str, str]:
    """Say in `TOXENV` what tox runs with the Python that the job has set up. It is empty if that decides nothing."""
    if not (by_python := tox.environments_by_python(located.step.working_directory, repository)):
        return {}
    given = [step.inputs.get("python-version") for step in located.job.steps[: located.position]]
    version = fill_in(next(filter(None, reversed(given)), ""), contexts.value_of).strip()
    if not (found := re.fullmatch(r"(pypy)?-?(\d)(\.\d+)[\w.-]*?(t?)", version)):
        return {}
    kind, major, minor, threads = f"{found[1]}-" if found[1] else "", found[2], found[3], found[4]
    names = by_python.get(f"{kind}{major}{minor}{threads}") or by_python.get(f"{kind}{major}{threads}")
    return {"TOXENV": ",".join(names or ["py"])}


def local_action(step: Step, repository: Repository) -> Action:
    """Read the action of this repository that the step uses. If there is none, or it is broken, it has no steps."""
    if path := local_path(step.uses):
        with suppress(WorkflowError):
            return parse_action(repository.text(path, "action.yml") or repository.text(path, "action.yaml"))
    return Action()


def _tasks(step: Step, contexts: Contexts, usual: Shell, repository: Repository, depth: int = 0) -> Iterator[Task]:
    known, folder = catalog(), posixpath.normpath(fill_in(step.working_directory, contexts.value_of))
    if action := known.action(step.action):
        inside = contexts._replace(inputs=_as_texts(action.inputs_with(step.inputs), contexts))
        command, folder = (" ".join(fill_in(text, inside.value_of).split()) for text in (action.run, action.folder))
        advice = action.advice if truth(inside.value_of(action.never_fails_if)) else ""
        yield Task(command, posixpath.normpath(folder), is_an_action=True, advice_on_an_input=advice)
    elif step.run:
        shell, script = (
            named_shell(fill_in(step.shell, contexts.value_of)) or usual,
            fill_in(step.run, contexts.value_of),
        )
        is_python = "python" in shell.programs[0]
        strictness = strictness_of(shell)
        if "bash" in shell.programs and "SHELLOPTS" in contexts.env:
            strictness = strictness.after(_bash_options(contexts))
        yield from script_tasks(script, folder) if is_python else [Task(script, folder, strictness)]
    elif local_path(step.uses) and not depth:
        steps, defaults = local_action(step, repository)
        inside = contexts._replace(inputs=_as_texts({**defaults, **step.inputs}, contexts))
        for inner in steps:
            own = _tasks(inner, inside, usual, repository, depth + 1)
            yield from (_under_its_conditions(task, inner, steps, inside) for task in own)
    elif "github-script" not in step.uses:
        scripts = (step.inputs[name] for name in known.script_inputs if name in step.inputs)
        yield from (Task(fill_in(script, contexts.value_of), ".", Strictness(True, True)) for script in scripts)


def _under_its_conditions(task: Task, step: Step, steps: Sequence[Step], contexts: Contexts) -> Task:
    """Apply the `if` and the `continue-on-error` of a step in a local action."""
    is_read_later = bool(step.id) and any(f"steps.{step.id}." in text for other in steps for text in other.texts)
    for condition in step.conditions:
        (key, text, _), holds = condition, truth(contexts.value_of(condition.with_braces))
        if holds is (key != "if") and not (is_read_later and holds):
            task = task._replace(hidden_by=f"its step in the action has {quote(f'{key}: {text.strip()}')}")
        elif holds is None and key == "if" and re.search(r"\w\.\w", text):
            task = task._replace(is_in_a_branch=True)
    return task


def _as_texts(written: Mapping[str, str], contexts: Contexts) -> dict[str, Value]:
    """Evaluate variables or inputs. Each is a text, unless nothing is known of it."""
    values = {name: contexts.value_of(text) for name, text in written.items() if EXPRESSION.fullmatch(text)}
    unknown = {name: value for name, value in values.items() if isinstance(value, Unknown)}
    return {
        name: unknown[name] if name in unknown else fill_in(text, contexts.value_of) for name, text in written.items()
    }


def _bash_options(contexts: Contexts) -> list[str]:
    """Bash takes options from a variable too. Those of a file that it reads first are unknown, so only a run tells."""
    return [f"-o {name}" for name in for_reading(contexts.env["SHELLOPTS"]).split(":")]
