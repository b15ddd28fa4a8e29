"""Finding the step and the leg that have taken over a check. This is the only place that matches steps.

Nothing here depends on the running job or on this machine, so all legs of a job agree on which one is meant.
"""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from verdict_gate.audit.checks import StepsByJob, SurveyedStep
from verdict_gate.audit.folders import Folders, legs_by_folders, paths_given_to
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.core.spec import StepName
from verdict_gate.core.text import likeness
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import Leg, Pin
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.pins import age, is_a_release, is_a_version, system_of_leg, values_to_pin, values_used_by
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import name_of
from verdict_gate.workflow.wiring import a_pull_request_may_start, ask
from verdict_gate.workspace.paths import lies_in

# Two names that are less alike than this say nothing about which step is meant.
_ALIKE = 0.75


class Distance(NamedTuple):
    """The smaller, the nearer."""

    is_in_another_workflow: bool
    is_in_another_job: bool
    is_not_on_pull_requests: bool
    unlikeness: float  # It is below zero if the step's name is much like the old one.
    leaves_out_files: bool  # Whether the paths that it gives to the tool lack some that the check saw.

    @property
    def is_close(self) -> bool:
        """Whether the step may well be the old one itself."""
        return not (self.is_in_another_workflow or self.is_in_another_job) or self.unlikeness < 0


class LastSeen(NamedTuple):
    """All that is known of a check that is no longer where it was."""

    name: StepName
    tools: Sequence[str]  # The first that a step has counts. The empty name stands for a step with the very same name.
    paths: Sequence[str]  # What it checked, from the repository's root.


class Candidate(NamedTuple):
    step: SurveyedStep
    leg: Leg
    folders: Folders
    tool: str
    name: StepName  # It has the old `allow`.
    distance: Distance
    followed: Followed  # On that leg.
    wiring: Wiring

    def holds_all(self, paths: Sequence[str]) -> bool:
        return not self.folders or _hold_all(self.folders, paths)

    @property
    def is_dead(self) -> bool:
        return self.wiring.answer is Answer.NO or bool(self.followed.why_it_cannot_fail(self.tool))


class Search(NamedTuple):
    nearest: list[Candidate]  # It is the successor only if there is just one.
    passed_over: list[tuple[Candidate, str]]  # The nearest first, each with the sentence that says why.


def find_successor(
    check: LastSeen, by_job: StepsByJob, repository: Repository, objection: Callable[[Candidate], str]
) -> Search:
    """Look for a step that runs the same tool in the same folder, and can fail a change.

    `objection` says why the caller can't use a candidate. If it can, that text is empty.
    """
    passed_over = []

    def is_fit(candidate: Candidate) -> bool:
        wiring = candidate.wiring
        why_not = objection(candidate) or candidate.followed.why_it_cannot_fail(candidate.tool)
        if not why_not and wiring.answer is Answer.NO:
            why_not = wiring.explain(wiring.obstacles[0]).message
        if not why_not and candidate.name[:2] != check.name[:2]:
            why_not = why_it_is_not_for_changes(candidate.step, wiring, by_job, repository)
        if why_not:
            passed_over.append((candidate, why_not))
        return not why_not

    tools = ((step, _tool_in(step, check)) for own in by_job.values() for step in own)
    steps = [(distance_to(check, step, tool, repository), step, tool) for step, tool in tools if tool is not None]
    for distance, alike in groupby(sorted(steps, key=lambda one: one[0]), key=lambda one: one[0]):
        on_each_leg = (filter(is_fit, _legs(check, step, tool, distance, repository)) for _, step, tool in alike)
        if nearest := [best for best in map(_best_wired, on_each_leg) if best]:
            return Search(nearest, passed_over)
    return Search([], passed_over)


def _tool_in(step: SurveyedStep, check: LastSeen) -> str | None:
    has_the_name = step.located.step in step.located.job.steps_named(check.name.name)
    own = {*step.tools, *(call.tool.name for call in step.followed.within), *[""] * has_the_name}
    return next((tool for tool in check.tools if tool in own), None)


def distance_to(check: LastSeen, step: SurveyedStep, tool: str, repository: Repository) -> Distance:
    old, (workflow, job, own) = check.name, step.located
    alike = max(likeness(old.name, name) for name in (own.label, own.name, *own.first_lines))
    given = [path for call in step.followed.calls_of(tool) for path in paths_given_to(call, repository)]
    return Distance(
        workflow.file != old.workflow,
        job.id != old.job,
        not a_pull_request_may_start(workflow, job, repository),
        -alike if alike >= _ALIKE else 0,
        bool(given) and not _hold_all(given, check.paths),
    )


def _legs(
    check: LastSeen, step: SurveyedStep, tool: str, distance: Distance, repository: Repository
) -> Iterator[Candidate]:
    """Yield the legs on which the step runs the tool in the check's folder. The nearest comes first."""
    located, pin = step.located, dict(check.name.matrix)
    if not (name := name_of(located)):
        return
    by_folders = legs_by_folders(step, tool, repository)
    holds_all = {folders: _hold_all(folders, check.paths) for folders in by_folders}
    ranked = [(folders, leg) for folders, legs in by_folders.items() for leg in legs]
    ranked.sort(key=lambda two: _rank_of_a_leg(located, two[1], pin))
    # Of the folders that hold all that the check saw, the innermost is meant.
    ranked.sort(key=lambda two: -len("".join(two[0])) if holds_all[two[0]] else 1)
    for folders, leg in ranked:
        # In its own job the step may have become a leg, and a tool may see more than the folder that it is given.
        if folders and not holds_all[folders] and name[:2] != check.name[:2]:
            continue
        followed = follow_step(located, [leg], repository)
        calls = followed.calls_of(tool)
        runs_it_there = calls and _hold_all([call.found.task.folder for call in calls], check.paths)
        if runs_it_there if tool else _has_the_same_task(located, leg, pin):
            own = name._replace(matrix=tuple(_new_pin(located, leg, pin, tool).items()), allow=check.name.allow)
            wiring = ask(located, [leg], repository, own.allow)
            yield Candidate(step, leg, folders, tool, own, distance, followed, wiring)


def _hold_all(folders: Sequence[str], paths: Sequence[str]) -> bool:
    """A folder that is not known may be any."""
    known = {posixpath.normpath(folder) for folder in folders}
    return any(folder == "." or "$" in folder for folder in known) or all(lies_in(path, known) for path in paths)


def _rank_of_a_leg(located: Located, leg: Leg, pin: Pin) -> tuple[object, ...]:
    kept = sum(leg.texts.get(name, "") == text for name, text in pin.items())
    kept_under_any_name = len({*pin.values()} & {*leg.texts.values()})
    is_for_linux = system_of_leg(located, leg) in ("", "Linux")
    return -kept, -kept_under_any_name, not is_for_linux, not is_a_release(leg), age(leg)


def _has_the_same_task(located: Located, leg: Leg, pin: Pin) -> bool:
    """With no tool to go by, the leg may give the step another version, but no other word."""
    given = (leg.texts.get(name, "") for name in values_used_by(located.step))
    return not pin or all(text in ("", *pin.values()) or is_a_version(text) for text in given)


def _new_pin(located: Located, leg: Leg, old: Pin, tool: str) -> Pin:
    """The old one stays if it still fits, and says all that the step needs."""
    new, with_pin = values_to_pin(located, leg), located.job.legs_with
    is_enough = not (values_used_by(located.step) and tool) or len(with_pin(old)) == len(with_pin(new))
    return old if leg.may_have(old) and is_enough else new


def _best_wired(legs: Iterator[Candidate]) -> Candidate | None:
    """Take the first that has no condition to accept, or else the very first."""
    first = next(legs, None)
    if first and first.wiring.problem:
        return next((one for one in legs if not one.wiring.problem), first)
    return first
