"""Which of a script's commands are known tools, and what keeps each from failing."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verdict_gate.core.command import Shell
from verdict_gate.core.text import quote
from verdict_gate.follow.commands import FoundCommand, follow
from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task
from verdict_gate.follow.shell import Strictness, leaves_failures_to_its_flow
from verdict_gate.tools.catalog import Tool, catalog, fits

_ONLY_THE_LAST_COUNTS = "more commands follow it, and under PowerShell or cmd only the last one's exit code counts"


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


def follow_script(script: str, folder: str, files: Files, shell: Shell | None = None) -> Followed:
    """Follow a command that is no step, as a control's `run` is. With no shell, that runs under `bash -e`."""
    task = Task(script, folder, strictness_of(shell) if shell else Strictness(stops_on_error=True))
    return with_their_tools(follow([(task, {})], files))


def with_their_tools(commands: Sequence[FoundCommand]) -> Followed:
    return Followed(tuple(commands), tuple(ToolCall(tool, found) for found in commands for tool in _tools_of(found)))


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
