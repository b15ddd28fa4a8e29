"""The runs of checks that a step or a hook holds."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from verdict_gate.audit.checks import exits_with_an_error, unknown_checks
from verdict_gate.audit.gate_steps import GateCall
from verdict_gate.compare.checks.step import CheckStep
from verdict_gate.compare.settings.knowledge import shared
from verdict_gate.compare.settings.setup import Usage
from verdict_gate.compare.settings.usages import HOOKS, Setups, usage_of, usages_beside
from verdict_gate.core.problem import Place
from verdict_gate.core.text import quote
from verdict_gate.follow.commands import FoundCommand, launched_command
from verdict_gate.follow.runners import pre_commit
from verdict_gate.follow.runners.pre_commit import Hook
from verdict_gate.follow.tool_calls import Followed, ToolCall, follow_tasks
from verdict_gate.tools.catalog import Effect, catalog
from verdict_gate.workflow.model import local_path

_VERSION = r"[-:_]?(?:py|pypy)?\d+\.\d+t?|[-:_]py\d+"
GATE = "verdict-gate"
GATE_RUN = f"{GATE} run"


class Basis(Enum):
    """What says that a run checks."""

    TOOL = auto()
    NAME = auto()  # That of a task, a script or a hook.
    WHOLE_STEP = auto()  # The step's own name or action, if it is a check at all.
    GATE = auto()


class Doubt(NamedTuple):
    """Why a command may not run, or its failure may not count."""

    kind: str
    sentence: str


class Run(NamedTuple):
    usage: Usage
    text: str  # Its command, or else its action.
    basis: Basis
    step: CheckStep | None  # It is None for a hook as its file lists it, which may also run outside the workflows.
    hook: Place | None = None
    flaw: str = ""  # Why it can't fail.
    doubts: tuple[Doubt, ...] = ()
    is_idle: bool = False  # Whether it has nothing to hold its result against, as coverage without a threshold.

    @property
    def tool(self) -> str:
        return self.usage.tool

    @property
    def identity(self) -> tuple[object, ...]:
        """Two runs with the same do the same, wherever they stand."""
        tool, folder, arguments, given = self.usage
        return (
            tool,
            folder,
            arguments,
            frozenset(one.fact for one in given),
            self.basis is Basis.WHOLE_STEP and self.text,
        )

    @property
    def counts(self) -> bool:
        """Whether it could stop a change."""
        if self.flaw or self.is_idle or not self.step:
            return not (self.flaw or self.is_idle)
        return (self.step.surveyed.is_check or self.basis in (Basis.TOOL, Basis.GATE)) and self.step.is_for_changes

    @property
    def subject(self) -> str:
        folder = "" if self.usage.folder == "." else f" in {self.usage.folder}"
        return self.step.subject + folder if self.step else self.place.file

    @property
    def place(self) -> Place:
        place = self.step.located.workflow.place(self.step.located.step.run_line) if self.step else self.hook
        assert place
        return place


def runs_of_a_step(step: CheckStep, gate_calls: Sequence[GateCall], setups: Setups) -> list[Run]:
    """A step that is no check has runs too, since one that has only lost its name must still be found."""
    runs = []
    for call in (call for call in gate_calls if call.command in ("run", "audit", "compare")):
        tool = f"{GATE} {call.command}"
        runs.append(Run(Usage(tool, ".", call.flags), " ".join((tool, *call.flags)), Basis.GATE, step))
    written = step.located.step
    inputs = {} if local_path(written.uses) or runs else written.inputs
    if step.surveyed.is_check or not (step.surveyed.calls or runs):
        surveyed = step.as_it_runs
        calls = (*surveyed.calls, *step.formatters_that_check(surveyed))
        runs += _Script(surveyed.followed, step, inputs, setups).runs(calls)
    return runs or [_whole_step(step, inputs)]


def _whole_step(step: CheckStep, inputs: Mapping[str, str]) -> Run:
    action, commands = step.located.step.action, step.surveyed.followed.commands
    programs = [found for found in commands if not found.is_everyday]
    # A tool that is here only prints its version, or repairs files.
    names = (found.call.words[0] for found in programs if found.call.words[0] not in catalog().tools)
    text = action or "; ".join(found.text for found in commands if not found.depth)
    usage = usage_of(action or next(names, "script"), ".", (), {}, inputs)
    return Run(usage, text, Basis.WHOLE_STEP, step, flaw=_flaw_of_all(programs))


def runs_of_a_hook(hook: Hook, setups: Setups) -> list[Run]:
    followed = follow_tasks([(hook.task, {})], setups.files)
    if runs := list(_Script(followed, None, {}, setups).runs(followed.calls, hook)):
        return runs
    programs = [found for found in followed.commands if not found.is_everyday]
    usage = usage_of(hook.id, ".", programs[-1].call.words[1:] if programs else (), {}, {}, hook)
    is_empty = all(found.has_sign("only-tells") for found in followed.commands)
    flaw = "The hook's `entry` checks nothing." if is_empty and followed.commands else _flaw_of_all(programs)
    return [Run(usage, hook.task.script.strip(), Basis.NAME, None, hook.place, flaw)]


class _Script:
    def __init__(self, followed: Followed, step: CheckStep | None, inputs: Mapping[str, str], setups: Setups) -> None:
        self._followed, self._step, self._inputs, self._setups = followed, step, inputs, setups
        self._is_compared_later = bool(step and step.surveyed.is_compared_later)
        self._exported = step.exported if step and followed.calls else {}
        texts = (*followed.scripts, *(step.located.step.texts if step else ()))
        self._speaks_of_changes = bool(re.search(shared()["changed-files"], "\n".join(texts)))
        self._programs = Counter(found.call.words[0] for found in followed.commands)
        self._can_fail_itself = exits_with_an_error(followed.commands) or followed.first_with_sign("tests-output")

    def runs(self, calls: Sequence[ToolCall], hook: Hook | None = None) -> Iterator[Run]:
        by_command = defaultdict(list)
        for call in calls:
            by_command[id(call.found)].append(call)
        unknown = set(map(id, unknown_checks(self._followed)))
        hooks: dict[str, Hook] = {}  # By their scripts, those that a command has started.
        exiting = set()  # The step's scripts, one for each leg, that may have exited by now.
        script, is_under_xargs = "", False
        for found in self._followed.commands:
            words, folder = found.call.words, found.task.folder
            script = script if found.depth else found.task.script
            if found.text in ("exit", "exit 0"):
                exiting.add(found.task.script)
            hook = hooks.get(found.task.script, hook) if found.task.fails_on_a_change else None
            may_check = id(found) in by_command or not found.is_everyday
            may_have_exited = bool(exiting & {script, found.task.script})
            doubts = tuple(self._doubts(found, may_have_exited, is_under_xargs)) if may_check else ()
            is_under_xargs = words[0] == "xargs" or (is_under_xargs and launched_command(list(words)) is not None)
            run = Run(
                Usage("", folder),
                found.text,
                Basis.TOOL,
                self._step,
                hook and hook.place,
                _flaw_of_all([found]),
                doubts,
            )
            if own := by_command.get(id(found)):
                yield from (one for call in own for one in self._of_a_tool(call, run, hook))
            elif usages := list(usages_beside(words, folder, {**self._exported, **found.variables})):
                yield from (run._replace(usage=usage, is_idle=self._setups.is_idle(usage)) for usage in usages)
                started = pre_commit.hooks(words[1:], folder, self._setups.files) if usages[0].tool == HOOKS else None
                hooks |= {one.task.script: one for one in started or ()}
            elif id(found) in unknown and not hook:
                yield run._replace(usage=self._usage_by_its_name(found), basis=Basis.NAME)

    def _of_a_tool(self, call: ToolCall, run: Run, hook: Hook | None) -> Iterator[Run]:
        flaws = [one for one in call.flaws() if not (one.effect is Effect.FIXES and self._is_compared_later)]
        if not call.found.call.hidden_by and not any(hazard.is_certain for hazard, _ in call.hazards):
            flaws = []  # Something else may well block the change on its findings.
        # A later command may fail on what it printed, so such a run still counts.
        is_heeded = self._followed.may_test_the_output_of(call) if flaws else False
        flaw = next((one.sentence for one in flaws if one.effect is not Effect.ACCEPTS_NOTHING and not is_heeded), "")
        doubts = (*(Doubt(one.effect or "hidden", one.sentence) for one in flaws), *run.doubts)
        subcommand, arguments = _taken_apart(call)
        usage = usage_of(
            call.tool.name,
            run.usage.folder,
            arguments,
            {**self._exported, **call.found.variables},
            {**self._inputs, "subcommand": subcommand} if subcommand else self._inputs,
            hook,
        )
        for one in self._setups.brought_by(usage):
            yield run._replace(usage=one, flaw=flaw, doubts=doubts, is_idle=self._setups.is_idle(one))

    def _usage_by_its_name(self, found: FoundCommand) -> Usage:
        words = found.call.words
        names = [word for word in found.names[:3] or words[:2] if word != "run" and not word.startswith("-")][:2]
        arguments = [word for word in words[1:] if posixpath.basename(word) not in (*names, "run")]
        return usage_of(
            re.sub(_VERSION, "", " ".join(names)), found.task.folder, arguments, found.variables, self._inputs
        )

    def _doubts(self, found: FoundCommand, may_have_exited: bool, is_under_xargs: bool) -> Iterator[Doubt]:
        command = quote(found.text)
        if found.call.is_tested and not self._can_fail_itself:
            yield Doubt(
                "tested", f"The script takes the result of {command} for itself, and is not seen to fail on it."
            )
        is_alone = self._programs[found.call.words[0]] == 1
        if found.call.has_a_fallback and is_alone and not (self._can_fail_itself or found.call.hidden_by):
            yield Doubt("fallback", f"`||` follows {command}, and the script is not seen to fail after that.")
        if found.call.is_in_the_background and not self._programs["wait"]:
            yield Doubt("background", f"{command} runs in the background, and the script does not wait for it.")
        is_given_files = is_under_xargs or any(re.match(shared()["unread-paths"], word) for word in found.call.words)
        if is_given_files and self._speaks_of_changes:
            yield Doubt("changes", f"{command} seems to get only some of the files, such as the changed ones.")
        if may_have_exited:
            yield Doubt("exit", f"The script may exit before {command}.")
        # With a second run of the program, the other branch may well have it too.
        if found.is_in_a_branch and is_alone:
            yield Doubt("branch", f"A condition of the script decides whether {command} runs.")


def _flaw_of_all(programs: Sequence[FoundCommand]) -> str:
    return programs[0].why_its_failure_is_lost if programs and all(one.call.hidden_by for one in programs) else ""


def _taken_apart(call: ToolCall) -> tuple[str, list[str]]:
    """Take the subcommand from the arguments, such as `test` in `go test`, since a folder may have that name too."""
    words = list(call.found.call.words[1:])
    patterns = (*call.tool.commands, *call.tool.hooks.values())
    first = next((word for word in words if not word.startswith(("-", "+"))), "")
    if not any(first in re.split(r"[ |]", pattern)[1:] for pattern in patterns):
        return "", words
    words.remove(first)
    return first, words
