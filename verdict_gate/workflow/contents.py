"""What a step runs, on each leg of its matrix: its commands, and which of them are known tools."""

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.core.command import WORKSPACE, Shell
from verdict_gate.core.text import quote
from verdict_gate.workflow.expressions import EXPRESSION, Contexts, NotLookedUp, look_up
from verdict_gate.workflow.files import Files
from verdict_gate.workflow.following import FoundCommand, follow
from verdict_gate.workflow.knowledge import Tool, catalog, fits
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located, Step, parse_action
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.runners.python_calls import script_tasks
from verdict_gate.workflow.runners.task import Task
from verdict_gate.workflow.script_calls import Strictness, leaves_failures_to_its_flow
from verdict_gate.workflow.shells import default_shell, named_shell
from verdict_gate.workflow.step_script import runs_on_windows
from verdict_gate.workflow.yaml_reader import WorkflowError

_ONLY_THE_LAST_COUNTS = "more commands follow it, and under PowerShell or cmd only the last one's exit code counts"
_MOST_LEGS = 256


class ToolCall(NamedTuple):
    """One run of a tool."""

    tool: Tool
    found: FoundCommand

    def fits(self, patterns: Iterable[str]) -> bool:
        return any(fits(conditions, self.found.call.words[1:]) for conditions in patterns)

    @property
    def is_fixing(self) -> bool:
        return self.fits(self.tool.fixes) and not self.found.task.fails_on_a_change

    @property
    def is_in_a_branch(self) -> bool:
        return self.found.call.is_in_a_branch or self.found.task.is_in_a_branch

    @property
    def is_powerless(self) -> bool:
        """Whether the step goes on whatever this run reports."""
        return bool(self.found.call.hidden_by) or self.fits(self.tool.never_fails)

    @property
    def why_it_cannot_fail(self) -> str:
        """Say why the step passes whatever this run reports. The result is empty if nothing shows that."""
        call, command = self.found.call, quote(self.found.text)
        if call.hidden_by:
            return self.found.why_its_failure_is_lost
        if self.fits(self.tool.never_fails) or (self.fits(self.tool.only_prints) and not call.is_tested):
            return f"{command} can pass although there is a fault. {self.tool.advice}"
        if self.fits(self.tool.accepts_nothing):
            return f"{command} passes if it finds nothing to check. {self.tool.advice}"
        return ""


class Followed(NamedTuple):
    commands: tuple[FoundCommand, ...]
    uses: tuple[ToolCall, ...]

    @property
    def scripts(self) -> list[str]:
        return list(dict.fromkeys(found.task.script for found in self.commands))

    @property
    def unfollowed(self) -> list[FoundCommand]:
        """The task runners of which it is not known what they start."""
        return [found for found in self.commands if found.names and not found.is_followed]

    @property
    def lost_failures(self) -> list[str]:
        """For a step with no known tool, say of each of its tasks and scripts why its failure would be lost."""
        own = [found for found in self.commands if found.names and not found.depth and not self.uses]
        return [found.why_its_failure_is_lost for found in own if found.call.hidden_by]

    @property
    def may_lose_a_failure(self) -> bool:
        """Whether one run of a tool may fail unheeded while another is heeded. In doubt it is true."""
        return (
            any(use.why_it_cannot_fail for use in self.uses)
            or any(found.call.hidden_by for found in self.commands)
            or any(map(leaves_failures_to_its_flow, self.scripts))
        )

    @property
    def without_tools(self) -> list[FoundCommand]:
        """The commands that are no known tool, and that start none."""
        tools = {id(use.found) for use in self.uses}
        spans = (self.commands[start : start + found.inner + 1] for start, found in enumerate(self.commands))
        return [span[0] for span in spans if tools.isdisjoint(map(id, span))]


def follow_step(
    located: Located, legs: Sequence[Leg], repository: Repository, given: Mapping[str, str] = {}
) -> Followed:
    """Follow the step for each of these legs in which it differs. `given` are the variables that it inherits."""
    workflow, job, step = located
    variants: dict[Hashable, tuple[Task, Mapping[str, str]]] = {}
    for values in legs[:_MOST_LEGS] or [{}]:
        contexts = Contexts(values, bool(values), {}, given)
        for scope in (workflow.env, job.env, step.env):
            variables = {name: _filled(text, contexts) for name, text in scope.items()}
            contexts = contexts._replace(env={**contexts.env, **variables})
        usual = default_shell(on_windows=runs_on_windows(job, contexts), in_container=job.has_container)
        for task in _tasks(step, contexts, usual, repository):
            named = (text for name, text in contexts.env.items() if name in task.script or name == "TOXENV")
            variants.setdefault((task, *named), (task, contexts.env))
    return with_their_tools(follow(variants.values(), repository))


def follow_script(script: str, folder: str, files: Files, shell: Shell | None = None) -> Followed:
    """Follow a command that is no step, as a control's `run` is. With no shell, that runs under `bash -e`."""
    task = Task(script, folder, strictness_of(shell) if shell else Strictness(stops_on_error=True))
    return with_their_tools(follow([(task, {})], files))


def with_their_tools(commands: Sequence[FoundCommand]) -> Followed:
    return Followed(tuple(commands), tuple(ToolCall(tool, found) for found in commands for tool in _tools_of(found)))


def action_name(step: Step) -> str:
    return re.sub(r"(?:@|:(?!/)).*", "", step.uses).lower()


def _tasks(step: Step, contexts: Contexts, usual: Shell, repository: Repository, depth: int = 0) -> Iterator[Task]:
    known, folder = catalog(), posixpath.normpath(_filled(step.working_directory, contexts))
    if step.run:
        shell, script = named_shell(_filled(step.shell, contexts)) or usual, _filled(step.run, contexts)
        is_python = "python" in shell.programs[0]
        yield from script_tasks(script, folder) if is_python else [Task(script, folder, strictness_of(shell))]
    elif command := known.actions.get(action_name(step)):
        is_plain = step.inputs.get("advanced-security") == "false"
        yield Task(command.partition(" ")[0] if is_plain else command, ".")
    elif step.uses.startswith("./") and not depth:
        text = repository.text(step.uses, "action.yml") or repository.text(step.uses, "action.yaml")
        with suppress(WorkflowError):
            for inner in parse_action(text):
                yield from _tasks(inner, contexts, usual, repository, depth + 1)
    elif "github-script" not in step.uses:
        scripts = (step.inputs[name] for name in known.script_inputs if name in step.inputs)
        yield from (Task(_filled(script, contexts), ".", Strictness(True, True)) for script in scripts)


def _filled(text: str, contexts: Contexts) -> str:
    """Look up what can be. For seeing which tools run, the rest may stay unknown."""

    def value(found: re.Match[str]) -> str:
        with suppress(NotLookedUp):
            text = look_up(found, contexts)
            return "." if text == WORKSPACE else EXPRESSION.sub("$UNKNOWN", text)
        return "$UNKNOWN"

    return EXPRESSION.sub(value, text)


def strictness_of(shell: Shell) -> Strictness:
    if shell.suffix in (".ps1", ".cmd"):
        return Strictness(has_pipefail=True, why_it_goes_on=_ONLY_THE_LAST_COUNTS)
    return Strictness().after(shell.arguments)


def _tools_of(found: FoundCommand) -> Sequence[Tool]:
    known, words = catalog(), found.call.words
    names = known.checks.names_for(words)
    if not names and found.names[:1] and found.names[0].endswith(".py"):  # A script such as `manage.py` is the tool.
        names = known.checks.names_for((*found.names, *words[2:]))
    return [
        known.tools[name]
        for name in names
        if words[1:2] != ("version",) and not fits(known.asks_about_itself, words[1:])
    ]
