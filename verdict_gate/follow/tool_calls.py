"""Which of a script's commands are known tools, and what keeps each from failing."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from verdict_gate.core.command import Command, Shell, filled
from verdict_gate.core.text import quote, sentences
from verdict_gate.follow.commands import FoundCommand, follow, launched_command
from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task
from verdict_gate.follow.shell import Strictness, is_a_straight_line
from verdict_gate.tools.catalog import CommandPatterns, Effect, Hazard, Tool, catalog, fits
from verdict_gate.tools.hazards import cause_of, hazards_met

_ONLY_THE_LAST_COUNTS = "more commands follow it, and under PowerShell or cmd only the last one's exit code counts"
# A redirection, a pipe, a substitution, a fallback that does something, or a flag for a report's file.
_RECORDS = r">|(?<!\|)\|(?!\|)|\$\(|`|\|\| *+(?!true|:)|\s-o\b|\s--[\w-]*(?:out|report|xml|json|log)"


class Flaw(NamedTuple):
    """Why a command may pass although there is a fault."""

    effect: Effect | None  # It is None if the script loses the command's failure.
    sentence: str


class ToolCall(NamedTuple):
    """One run of a tool."""

    tool: Tool
    found: FoundCommand
    hazards: tuple[tuple[Hazard, str], ...]  # Those of the tool that apply here, each with the file that causes it.

    @property
    def is_fixing(self) -> bool:
        """Whether its arguments say that it is meant to repair the files."""
        by_arguments = any(hazard.effect is Effect.FIXES and not hazard.setting for hazard, _ in self.hazards)
        return by_arguments and not self.found.task.fails_on_a_change

    @property
    def repairs(self) -> str:
        """Say that it repairs files and passes, by its arguments or by a setting. If it does not, this is empty."""
        return next((flaw.sentence for flaw in self.flaws() if flaw.effect is Effect.FIXES), "")

    @property
    def may_have_a_threshold(self) -> bool:
        """A variable that is not known may hold that flag."""
        when = self.tool.counts_findings_when
        return when is not None and ("$" in self.found.text or fits(when, self.found.call.words[1:]))

    @property
    def is_told_not_to_fail(self) -> bool:
        return any(hazard.effect is Effect.NEVER_FAILS for hazard, _ in self.hazards)

    @property
    def is_powerless(self) -> bool:
        """Whether the step goes on whatever this run reports."""
        return bool(self.found.call.hidden_by) or self.is_told_not_to_fail

    @property
    def is_silenced(self) -> bool:
        return bool(self.found.call.writes_to) or fits("-q*|-s|--quiet|--silent", self.found.call.words[1:])

    @property
    def is_recorded(self) -> bool:
        """Whether a later command may get at its output or its status."""
        return bool(self.found.depth) or bool(re.search(_RECORDS, self.found.task.script))

    @property
    def hangs_on_shell_options(self) -> bool:
        """Whether it is powerless only for want of `-e` or `pipefail`, which may be set where the gate can't see."""
        return not (self.is_told_not_to_fail or self.found.call.is_hidden_in_any_shell or self.found.task.hidden_by)

    @property
    def why_it_cannot_fail(self) -> str:
        """Say why the step passes whatever this run reports. The result is empty if nothing shows that."""
        return next((flaw.sentence for flaw in self.flaws() if flaw.effect is not Effect.FIXES), "")

    def flaws(self) -> Iterator[Flaw]:
        call, task = self.found.call, self.found.task
        subject = "The action" if task.is_an_action else quote(self.found.text)
        if call.hidden_by:
            yield Flaw(None, self.found.why_its_failure_is_lost)
        for hazard, _ in self.hazards:
            if hazard.effect is Effect.NEVER_FAILS or (hazard.effect is Effect.ONLY_PRINTS and not call.is_tested):
                yield Flaw(hazard.effect, f"{subject} can pass although there is a fault. {hazard.advice}")
            elif hazard.effect is Effect.ACCEPTS_NOTHING:
                yield Flaw(hazard.effect, f"{subject} passes if it finds nothing to check. {hazard.advice}")
        for hazard, path in () if task.fails_on_a_change else self.hazards:
            if hazard.effect is Effect.FIXES:
                repairs = f"{subject} repairs what it finds, and so it passes."
                yield Flaw(
                    hazard.effect, sentences(cause_of(hazard, path) if hazard.setting else "", repairs, hazard.advice)
                )


class Followed(NamedTuple):
    commands: tuple[FoundCommand, ...]
    calls: tuple[ToolCall, ...]
    within: tuple[ToolCall, ...] = ()  # The thresholds that its commands would enforce, if their settings had one.

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(call.tool.name for call in self.calls))

    def calls_of(self, tool: str) -> list[ToolCall]:
        return [call for call in (*self.calls, *self.within) if call.tool.name == tool]

    def why_it_cannot_fail(self, tool: str) -> str:
        """The result is empty unless the tool runs, and each of its runs is powerless."""
        calls = self.calls_of(tool)
        return calls[0].why_it_cannot_fail if calls and all(call.is_powerless for call in calls) else ""

    def first_with_sign(self, sign: str) -> FoundCommand | None:
        return next((found for found in self.commands if found.has_sign(sign)), None)

    def may_test_the_output_of(self, call: ToolCall) -> bool:
        """Whether a later command, or a later script in which no tool is seen, may fail on what this run printed."""
        later = self._replace(commands=self.commands[self.commands.index(call.found) + 1 :])
        return bool(later.first_with_sign("tests-output")) or any(found.names for found in later.without_tools)

    @property
    def scripts(self) -> list[str]:
        return list(dict.fromkeys(found.task.script for found in self.commands))

    @property
    def fixers(self) -> list[FoundCommand]:
        """The commands that rewrite files and pass."""
        by_a_hazard = (call.found for call in self.calls if call.repairs)
        return [*by_a_hazard, *(found for found in self.commands if found.has_sign("rewrites-files"))]

    @property
    def unfollowed(self) -> list[FoundCommand]:
        """The task runners of which it is not known what they start."""
        return [found for found in self.commands if found.names and not found.is_followed]

    @property
    def is_wholly_read(self) -> bool:
        """Whether each command is understood, so that a tool which is not seen does not run."""
        tools, signs = {id(call.found) for call in self.calls}, catalog().signs

        def is_understood(found: FoundCommand) -> bool:
            words = found.call.words
            own = signs.names_for(words)
            is_harmless = found.is_everyday and "may-start-a-tool" not in own
            is_harmless = is_harmless or "only-reports" in own or fits("--version|-V", words[1:2])
            return id(found) in tools or found.has_tasks or is_harmless or launched_command(list(words)) is not None

        return all(map(is_understood, self.commands))

    @property
    def lost_failures(self) -> list[str]:
        """For a step with no known tool, say of each of its tasks and scripts why its failure would be lost."""
        own = [found for found in self.commands if found.names and not found.depth and not self.calls]
        return [found.why_its_failure_is_lost for found in own if found.call.hidden_by]

    def goes_straight_to(self, call: ToolCall) -> bool:
        """Whether each script on the way to this run is sure to start it, and only once."""
        place = next(index for index, found in enumerate(self.commands) if found is call.found)
        on_the_way = (found.task for index, found in enumerate(self.commands) if index <= place <= index + found.inner)
        return all(is_a_straight_line(task.script) and not task.is_steered for task in on_the_way)

    @property
    def failing_comparisons(self) -> list[FoundCommand]:
        """The commands by which it is seen to fail if any file differs."""
        of_all = [found for found in self.commands if found.compares_the_tree and _is_for_all_files(found)]
        tested = [found for found in of_all if found.call.is_tested and self.first_with_sign("tests-output")]
        by_its_code = (call for call in self.calls if call.tool.finds_repairs and call.found in of_all)
        return [*tested, *(call.found for call in by_its_code if not (call.is_powerless or call.found.call.is_tested))]

    @property
    def without_tools(self) -> list[FoundCommand]:
        """The commands that are no known tool, and that start none."""
        tools = {id(call.found) for call in self.calls}
        spans = (self.commands[start : start + found.inner + 1] for start, found in enumerate(self.commands))
        return [span[0] for span in spans if tools.isdisjoint(map(id, span))]


def _is_for_all_files(git: FoundCommand) -> bool:
    """A path that begins with `:!` or `:^` only leaves something out. `--check` looks only at white space."""
    return all(
        re.fullmatch(r"-(?!-check$).*|:[!^(].*|\.|HEAD|git|diff(?:-\w+)?|status", word) for word in git.call.words
    )


def follow_script(script: str, folder: str, files: Files, shell: Shell | None = None) -> Followed:
    """Follow a command that is no step, as a control's `run` is. With no shell, that runs under `bash -e`."""
    task = Task(script, folder, strictness_of(shell) if shell else Strictness(stops_on_error=True))
    return follow_tasks([(task, {})], files)


def follow_command(command: Command, folder: str, files: Files) -> Followed:
    """Follow a control's own command, which runs in this folder."""
    words = filled(command, {})
    return follow_script(words if isinstance(words, str) else shlex.join(words), folder, files, command.shell)


def follow_tasks(variants: Iterable[tuple[Task, Mapping[str, str]]], files: Files) -> Followed:
    """Each variant is a script with its variables, as one leg of a matrix has them."""

    @cache
    def read(path: str) -> object:
        return files.toml(path) if files.has(path) and not files.names_in(path) else None

    def call_of(tool: Tool, found: FoundCommand) -> ToolCall:
        advice = found.task.advice_on_an_input
        by_an_input = [(Hazard(Effect.NEVER_FAILS, "", advice), "")] if advice else []
        met = hazards_met(tool, found.call.words[1:], found.task.folder, read)
        return ToolCall(tool, found, (*by_an_input, *met))

    commands = follow(variants, files)
    calls, within = (
        tuple(call_of(tool, found) for found in commands for tool in _tools_of(found, patterns))
        for patterns in (catalog().checks, catalog().within)
    )
    return Followed(tuple(commands), calls, within)


@lru_cache(maxsize=64)
def strictness_of(shell: Shell) -> Strictness:
    if shell.suffix in (".ps1", ".cmd"):
        return Strictness(has_pipefail=True, why_it_goes_on=_ONLY_THE_LAST_COUNTS)
    return Strictness().after(shell.arguments)


def _tools_of(found: FoundCommand, patterns: CommandPatterns) -> Sequence[Tool]:
    known, words = catalog(), found.call.words
    names = patterns.names_for(words)
    if not names and found.names[:1] and found.names[0].endswith(".py"):  # A script such as `manage.py` is the tool.
        names = patterns.names_for((*found.names, *words[2:]))
    return [
        known.tools[name]
        for name in names
        if words[1:2] != ("version",) and not fits(known.asks_about_itself, words[1:])
    ]
