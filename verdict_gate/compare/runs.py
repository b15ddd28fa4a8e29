"""Each run of a check in one revision: by a step, by a job that calls another repository's workflow, or by a hook."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from verdict_gate.audit.checks import SurveyedStep, exits_with_an_error, is_named_as_a_check, unknown_checks
from verdict_gate.audit.gate_steps import GateSteps, gate_calls, steps_by_job
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.audit.rules import Rules
from verdict_gate.compare.knowledge import knowledge_of
from verdict_gate.compare.settings import Origin, Setting
from verdict_gate.compare.setup import COMMAND_LINE, Documents, Setup, Usage
from verdict_gate.core.text import quote
from verdict_gate.follow.commands import FoundCommand
from verdict_gate.follow.runners import pre_commit
from verdict_gate.follow.runners.pre_commit import Hook
from verdict_gate.follow.tool_calls import Followed, ToolCall, follow_tasks
from verdict_gate.manifest.commands import Commands
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.tools.catalog import CommandPatterns, Effect, catalog
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Job, Located, Step, Workflow, local_path
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.wiring import ask

GATE, HOOKS, SCRIPT = "verdict-gate", "pre-commit", "script"


class Check:
    """A step that may hold checks. Its answers are worked out only when they are needed."""

    def __init__(self, surveyed: SurveyedStep, side: "Side", *, is_a_call: bool = False) -> None:
        self.surveyed, self.side, self.located = surveyed, side, surveyed.located
        self.is_a_call = is_a_call  # Whether it only stands for a job that calls a workflow.
        workflow, job, step = self.located
        self.job = workflow.file, job.id
        self.subject = "/".join(
            filter(None, (*self.job, "" if is_a_call else step.id or step.name or step.action or step.label))
        )
        self.place = workflow.place(step.line)

    @cached_property
    def wiring(self) -> Wiring:
        return ask(self.located, self.located.job.legs, self.side.repository)

    @cached_property
    def legs(self) -> Sequence[Leg]:
        """Those on which it can fail."""
        _, job, step = self.located
        if len(job.legs) < 2 or not any("matrix" in one.text for one in (*job.conditions, *step.conditions)):
            return job.legs
        return [leg for leg in job.legs if ask(self.located, [leg], self.side.repository).answer is not Answer.NO]

    @cached_property
    def is_for_changes(self) -> bool:
        side = self.side
        return self.wiring.answer is not Answer.NO and not why_it_is_not_for_changes(
            self.surveyed, self.wiring, side.by_job, side.repository
        )


class Run(NamedTuple):
    usage: Usage
    text: str  # Its command, or else its action or its hook.
    check: Check | None = None  # It is None for a hook as its file lists it, which may also run outside the workflows.
    hook: Hook | None = None
    flaw: str = ""  # Why it can't fail.
    doubt: str = ""  # Why it may not run, or its failure may not count.
    is_known: bool = True  # It is not if only names say that it checks.
    is_a_whole_step: bool = False

    @property
    def tool(self) -> str:
        return self.usage.tool

    @property
    def identity(self) -> tuple[object, ...]:
        """Two runs with the same do the same, wherever they stand."""
        usage = self.usage
        return *usage[:3], frozenset(one.fact for one in usage.given), self.is_a_whole_step and self.text

    @property
    def counts(self) -> bool:
        """Whether it could stop a change."""
        check = self.check
        return not self.flaw and (
            not check or ((check.surveyed.is_check or not self.is_a_whole_step) and check.is_for_changes)
        )


class Side:
    """One revision, with all that is read of it."""

    def __init__(self, repository: Repository, documents: Documents) -> None:
        self.repository, self.documents = repository, documents
        self.by_job = steps_by_job(repository)
        self.setup = cache(lambda usage: Setup(usage, knowledge_of(usage.tool), documents))
        self.gate_calls = [
            call for steps in self.by_job.values() for step in steps for call in gate_calls(step, repository)
        ]
        checks = [Check(step, self) for steps in self.by_job.values() for step in steps]
        checks += (
            call
            for workflow in repository.workflows
            for job in workflow.jobs.values()
            for call in self._call_by(workflow, job)
        )
        listed = pre_commit.hooks((), ".", repository) or []
        runs = [run for check in checks for run in self._runs_of(check)]
        runs += (run for hook in listed for run in self._runs_of_a_hook(hook))
        self.runs = list({(run.check, run.identity, run.flaw): run for run in runs}.values())

    @cached_property
    def rules(self) -> Rules:
        gates = GateSteps(DEFAULT_PATH, self.by_job, self.repository)
        return Rules(self.by_job, None, gates, Commands(".", DEFAULT_PATH), self.repository)

    def usages_with(self, usage: Usage) -> Iterator[Usage]:
        """Yield a usage, and those that it brings with it: of other projects, and of plugins that its settings load."""
        waiting, seen = [usage], set()
        while waiting:
            if (own := waiting.pop()) not in seen:
                seen.add(own)
                waiting += self.setup(own).projects() if knowledge_of(own.tool).projects else ()
                yield own
        if knowledge_of(usage.tool).variables:
            words = [usage.tool, *self.setup(usage).more_arguments, *usage.arguments]
            yield from (one for one in _other_usages(words, usage.folder, {}) if one.tool != usage.tool)

    def _call_by(self, workflow: Workflow, job: Job) -> Iterator[Check]:
        """The job gets one step that stands for the call, so that its wiring can be asked."""
        if job.uses and not local_path(job.uses):
            step = Step(job.line, "", "", "", job.line, job.uses, job.inputs, "", "", {}, (), ())
            located = Located(workflow, job._replace(steps=(step,)), step)
            yield Check(
                SurveyedStep(located, Followed((), ()), (), (), is_named_as_a_check(job), False), self, is_a_call=True
            )

    def _runs_of(self, check: Check) -> Iterator[Run]:
        surveyed, (_, job, step) = check.surveyed, check.located
        own_gate_calls = [
            call
            for call in self.gate_calls
            if call.located.step is step and call.command in ("run", "audit", "compare")
        ]
        for call in own_gate_calls:
            yield Run(
                Usage(f"{GATE} {call.command}", ".", call.flags), " ".join((GATE, call.command, *call.flags)), check
            )
        if surveyed.calls and check.legs and len(check.legs) < len(job.legs):
            followed = follow_step(check.located, check.legs, self.repository)
            meant = {call.found.text for call in surveyed.calls}
            surveyed = surveyed._replace(
                followed=followed, calls=tuple(one for one in followed.calls if one.found.text in meant)
            )
        inputs = {} if local_path(step.uses) or own_gate_calls else step.inputs
        runs = list(self._runs_in(surveyed, inputs)) if surveyed.is_check or not surveyed.calls else []
        if not surveyed.is_check:  # Its other commands may be any task.
            runs = [run for run in runs if run.is_known or (not surveyed.calls and _may_be_a_check(step))]
        yield from (run._replace(check=check) for run in runs)
        if not runs and not own_gate_calls:
            programs = [found for found in surveyed.followed.commands if not found.is_everyday]
            tool = step.action or (programs[0].call.words[0] if programs else SCRIPT)
            is_lost = programs and all(found.call.hidden_by for found in programs)
            text = step.action or "; ".join(found.text for found in surveyed.followed.commands if not found.depth)
            flaw = programs[0].why_its_failure_is_lost if is_lost else ""
            yield Run(_usage(tool, ".", (), {}, inputs), text, check, flaw=flaw, is_known=False, is_a_whole_step=True)

    def _runs_in(self, step: SurveyedStep, inputs: Mapping[str, str], hook: Hook | None = None) -> Iterator[Run]:
        commands, unknown = step.followed.commands, {id(found) for found in unknown_checks(step)}
        calls: dict[int, list[ToolCall]] = {}
        for call in step.calls:
            calls.setdefault(id(call.found), []).append(call)
        hooks: dict[str, Hook] = {}
        has_an_early_exit = False
        for found in commands:
            words, folder, variables = found.call.words, found.task.folder, found.variables
            has_an_early_exit = has_an_early_exit or (words in (("exit",), ("exit", "0")) and not found.depth)
            hook = hooks.get(found.task.script, hook) if found.task.fails_on_a_change else None
            lost = found.why_its_failure_is_lost if found.call.hidden_by else ""
            run = Run(Usage("", folder), found.text, None, hook, lost, _doubt(found, commands, has_an_early_exit))
            for call in calls.get(id(found), ()):
                flaws = (flaw for flaw in call.flaws() if not (flaw.effect is Effect.FIXES and step.is_compared_later))
                certain = [flaw.sentence for flaw in flaws if flaw.effect is not Effect.ACCEPTS_NOTHING]
                accepting = [flaw.sentence for flaw in call.flaws() if flaw.effect is Effect.ACCEPTS_NOTHING]
                own = run._replace(flaw=next(iter(certain), ""), doubt=next(iter(accepting), run.doubt))
                usage = _usage(call.tool.name, folder, _arguments_of(call), variables, inputs, hook)
                yield from (own._replace(usage=one) for one in self.usages_with(usage) if self._is_a_check(one))
            for usage in () if id(found) in calls else _other_usages(words, folder, variables):
                hooks |= (
                    {one.task.script: one for one in pre_commit.hooks(words[1:], folder, self.repository) or ()}
                    if usage.tool == HOOKS
                    else {}
                )
                yield from [run._replace(usage=usage)] if self._is_a_check(usage) else ()
            if id(found) in unknown and not hook and not any(_other_usages(words, folder, variables)):
                tool = " ".join(
                    word for word in (found.names or words[:2]) if word != "run" and not word.startswith("-")
                )
                arguments = [word for word in words[1:] if posixpath.basename(word) not in tool.split()]
                yield run._replace(usage=_usage(tool, folder, arguments, variables, inputs), is_known=False)

    def _runs_of_a_hook(self, hook: Hook) -> Iterator[Run]:
        followed = follow_tasks([(hook.task, {})], self.repository)
        located: Any = None
        runs = list(self._runs_in(SurveyedStep(located, followed, followed.calls, (), True, False), {}, hook))
        arguments = followed.commands[-1].call.words[1:] if followed.commands else ()
        lost = next(
            (
                found.why_its_failure_is_lost
                for found in followed.commands
                if found.call.hidden_by and not found.is_everyday
            ),
            "",
        )
        return iter(
            runs
            or [
                Run(
                    _usage(hook.id, ".", arguments, {}, {}, hook),
                    hook.task.script.strip(),
                    None,
                    hook,
                    lost,
                    is_known=False,
                )
            ]
        )

    def _is_a_check(self, usage: Usage) -> bool:
        needs = knowledge_of(usage.tool).needs
        return (
            not needs
            or any(one.name == needs for one in self.setup(usage).settings)
            or bool(self.setup(usage).unreadable)
        )


def _may_be_a_check(step: Step) -> bool:
    """A step that only has another name now must still be found."""
    return bool(step.run)


def _doubt(found: FoundCommand, commands: Sequence[FoundCommand], has_an_early_exit: bool) -> str:
    command = quote(found.text)
    if (
        found.call.is_tested
        and not exits_with_an_error(commands)
        and not any("tests-output" in catalog().signs.names_for(one.call.words) for one in commands)
    ):
        return f"The script takes the result of {command} for itself, and is not seen to fail on it."
    if has_an_early_exit:
        return f"The script may exit before {command}."
    is_alone = sum(one.call.words[0] == found.call.words[0] for one in commands) == 1
    return (
        f"A condition of the script now decides whether {command} runs."
        if is_alone and (found.call.is_in_a_branch or found.task.is_in_a_branch)
        else ""
    )


def _arguments_of(call: ToolCall) -> list[str]:
    """Leave out the subcommand, such as `test` in `go test`, since a folder may have that name too."""
    words = list(call.found.call.words[1:])
    subcommands = {word for pattern in (*call.tool.commands, "ruff check") for word in re.split(r"[ |]", pattern)[1:]}
    first = next((word for word in words if not word.startswith(("-", "+"))), "")
    if first in subcommands:
        words.remove(first)
    return words


@cache
def _patterns_of_settings() -> CommandPatterns:
    return CommandPatterns((tool.name, tool.settings.get("commands", ())) for tool in catalog().tools.values())


def _other_usages(words: Sequence[str], folder: str, variables: Mapping[str, str]) -> Iterator[Usage]:
    """Yield the usages of what is no tool of a step, but has settings that bear on one."""
    for tool in _patterns_of_settings().names_for(words):
        flags = tuple(filter(None, knowledge_of(tool).flags.split("|")))
        own = [
            word
            for before, word in zip(words, words[1:])
            if not flags
            or word.startswith(flags)
            or (before.startswith(flags) and "=" not in before and not word.startswith("-"))
        ]
        yield _usage(tool, folder, own, variables, {})


def _usage(
    tool: str,
    folder: str,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    inputs: Mapping[str, str],
    hook: Hook | None = None,
) -> Usage:
    knowledge = knowledge_of(tool)
    if (named := inputs.get("working-directory", "")) and "${{" not in named:
        folder = posixpath.normpath(named)
    by_variables = {
        name: variables[variable] for variable, name in knowledge.variables.items() if variables.get(variable)
    }
    given = list(Origin(tool, "", folder, COMMAND_LINE - 1).of_table({**inputs, **by_variables}))
    return Usage(tool, folder, tuple(arguments), tuple(one for one in (*given, *_keys_of(hook)) if one.direction))


def _keys_of(hook: Hook | None) -> Iterator[Setting]:
    if hook:
        keys = {f"hook-{key}": value for key, value in hook.keys.items() if key != "args"}
        keys |= {f"all-hooks-{key}": hook.shared_keys[key] for key in ("files", "exclude") if key in hook.shared_keys}
        for one in Origin(HOOKS, hook.file, ".", COMMAND_LINE - 1).of_table(keys):
            yield one._replace(written=re.sub(r"^(?:all-hooks|hook)-", "", one.written))
