"""Which steps of the workflows are checks. The tools decide that, and where none is known, the names do."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.core.spec import Control, StepName
from verdict_gate.follow.commands import FoundCommand
from verdict_gate.follow.tool_calls import Followed, ToolCall
from verdict_gate.tools.catalog import catalog, fits
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.model import Job, Located, Step, Workflow, local_path
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import locate
from verdict_gate.workspace.paths import ancestors

_COMPARISONS = ("test", "[", "[[", "diff", "cmp")
# These run nothing but checks, unless the task's name says otherwise.
_RUNNERS_OF_CHECKS = ("pre-commit", "pre_commit", "prek")


class SurveyedStep(NamedTuple):
    located: Located
    followed: Followed
    calls: tuple[ToolCall, ...]  # The runs of tools that are meant to check, and not to fix or to build.
    fixers: tuple[ToolCall, ...]  # The runs that repair files, be they checks or not.
    is_check: bool
    is_compared_later: bool  # Whether the job goes on to fail on any change, such as a fixer makes.
    controls: tuple[Control, ...] = ()  # Those that name it.

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(call.tool.name for call in self.calls))


# Every step of every workflow, check or not, by its workflow's file and its job's id.
StepsByJob = Mapping[tuple[str, str], Sequence[SurveyedStep]]


def steps_of(workflow: Workflow, job: Job, repository: Repository) -> list[SurveyedStep]:
    followed = follow_job(repository, workflow.file, job.id)
    commits = any(step.action in catalog().committing_actions for step in job.steps) or any(
        found.call.words[0] == "git" and "commit" in found.call.words for one in followed for found in one.commands
    )
    comparing = [index for index, one in enumerate(followed) if any(found.compares_the_tree for found in one.commands)]
    surveyed = []
    for index, (step, own) in enumerate(zip(job.steps, followed, strict=True)):
        is_compared = index <= max(comparing, default=-1)
        calls = tuple(call for call in own.calls if _is_meant_to_check(call, own, commits, is_compared))
        calls = tuple(call for call in calls if not _only_builds(call, step, own, repository))
        is_check = bool(calls) or _looks_like_a_check(job, step, own)
        is_check = is_check and not _is_a_benchmark(job, step)
        fixers = tuple(call for call in own.calls if call.is_fixing)
        surveyed.append(SurveyedStep(Located(workflow, job, step), own, calls, fixers, is_check, is_compared))
    return surveyed


def step_named(name: StepName, by_job: StepsByJob, repository: Repository) -> SurveyedStep | None:
    located = locate(name, repository)
    return by_job[name.workflow, name.job][located.position] if isinstance(located, Located) else None


def unknown_checks(followed: Followed) -> list[FoundCommand]:
    """List the tasks, scripts and programs that seem to check although no tool is known in them, the innermost only."""
    commands, unknown = followed.commands, {id(found) for found in followed.without_tools}
    found: list[FoundCommand] = []
    innermost = len(commands)
    for position, one in reversed(list(enumerate(commands))):
        behind = commands[position + 1 : position + 1 + one.inner]
        is_likely = _is_a_likely_task(one) or (not one.is_everyday and _has_a_checking_argument(one))
        does_something = not behind or any(not own.is_everyday or own.has_sign("tests-output") for own in behind)
        if id(one) in unknown and is_likely and does_something and innermost > position + one.inner:
            found.insert(0, one)
            innermost = position
    return found


def is_named_as_a_check(job: Job) -> bool:
    """Guess from the names whether a reusable workflow of another repository holds checks."""
    file = job.uses.partition("@")[0].rpartition("/")[2]
    return bool(catalog().check_names.search(f"{job.id} {file}")) or file.startswith("build.")


def _is_meant_to_check(call: ToolCall, followed: Followed, commits: bool, is_compared: bool) -> bool:
    if call.is_fixing and (commits or (call.tool.is_formatter and is_compared)):
        return False
    if call.found.compares_the_tree and call.found.call.is_condition:  # It may only decide whether to commit.
        return exits_with_an_error(followed.commands)
    return True


def _only_builds(call: ToolCall, step: Step, followed: Followed, repository: Repository) -> bool:
    if not _is_a_build(call, step, followed):
        return False
    folder = call.found.task.folder
    return not call.tool.checks_as_it_builds or not _checked_folders(call.tool.name, repository).isdisjoint(
        (".", folder, *ancestors(folder))
    )


def _is_a_build(call: ToolCall, step: Step, followed: Followed) -> bool:
    if not (call.tool.builds_when and fits(call.tool.builds_when, call.found.call.words[1:])):
        return False
    tasks = (name for found in followed.commands if not found.depth for name in found.names[1:])
    return is_named_otherwise(" ".join([step.name, *tasks]))


@lru_cache(maxsize=16)
def _checked_folders(tool: str, repository: Repository) -> frozenset[str]:
    """List those in which some step runs the tool for no build."""
    return frozenset(
        call.found.task.folder
        for workflow in repository.workflows
        for job in workflow.jobs.values()
        for step, followed in zip(job.steps, follow_job(repository, workflow.file, job.id), strict=True)
        for call in followed.calls_of(tool)
        if not _is_a_build(call, step, followed)
    )


def _looks_like_a_check(job: Job, step: Step, followed: Followed) -> bool:
    """Judge a step in which no tool is known, by its names and its shape."""
    known = catalog()
    has_the_title = bool(known.check_titles.match(step.name))
    if step.uses:
        if local_path(step.uses):
            return has_the_title
        if step.run:
            return any(map(_is_a_likely_task, followed.without_tools))
        return not known.action(step.action) and bool(known.check_actions.match(step.action))
    # Such a step finds something out for later steps, or looks at other jobs.
    if re.search(r"GITHUB_(?:OUTPUT|ENV)|\bneeds\.\S*result|\(needs\)", " ".join((step.run, *step.env.values()))):
        return False
    unknown = followed.without_tools
    programs = [found for found in unknown if not found.is_everyday]
    if not is_named_otherwise(step.name) and any(map(_is_a_likely_task, unknown)):
        return True
    if known.event_names.search(step.name):
        return False
    if (has_the_title and programs) or any(_has_a_checking_argument(found) for found in programs if not found.depth):
        return True
    is_conditional = any(found.call.is_condition for found in followed.commands)
    is_meant_to_fail = has_the_title or (is_conditional and bool(known.check_names.search(job.id)))
    return not is_named_otherwise(step.name) and _asserts(step, followed, is_meant_to_fail)


def _has_a_checking_argument(found: FoundCommand) -> bool:
    """Whether a program's subcommand, or one of its flags, says that it checks."""
    arguments = found.call.words[1:]
    flags = [word for word in arguments if word.startswith("-")]
    return not found.names[1:] and fits(catalog().check_arguments, [*arguments[:1], *flags])


def _is_a_likely_task(found: FoundCommand) -> bool:
    program, *arguments = found.call.words
    names = " ".join(found.names[1:] or found.names)
    if not names or is_named_otherwise(names) or arguments[:1] == ["--version"]:
        return False
    return not found.is_followed or bool(catalog().check_names.search(names)) or program in _RUNNERS_OF_CHECKS


def _asserts(step: Step, followed: Followed, is_meant_to_fail: bool) -> bool:
    """Whether the script itself compares something, and fails if that is wrong."""
    own = [found for found in followed.commands if not found.depth]
    compares = any(
        one.call.words[0] in _COMPARISONS and not one.call.is_condition and not one.call.hidden_by for one in own
    )
    return (
        compares
        or bool(re.search(r"(?m)^\s*! |\bassert ", step.run))
        or (is_meant_to_fail and exits_with_an_error(own))
    )


def is_named_otherwise(names: str) -> bool:
    """Whether a name speaks of building or the like. In `test-build`, the first word decides."""
    other, check = catalog().other_names.search(names), catalog().check_names.search(names)
    if other and check:
        return other.start() < check.start() or bool(re.search("report|start|stop|setup", names))
    return bool(other)


def _is_a_benchmark(job: Job, step: Step) -> bool:
    known = catalog()
    return any(
        known.benchmark_names.search(name) and not re.search(r"(?i)check|lint|\btests\b", name)
        for name in (job.id, step.name)
    )


def exits_with_an_error(commands: Iterable[FoundCommand]) -> bool:
    return any(re.fullmatch(r"exit [1-9]\d*|false", found.text) for found in commands)
