"""Finding the step and the leg that have taken over a check. This is the only place that matches steps.

Nothing here depends on the running job or on this machine, so all legs of a job agree on which one is meant.
"""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from verdict_gate.audit.checks import StepsByJob, SurveyedStep
from verdict_gate.audit.folders import Folders, legs_by_folders, lies_in_one
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.core.spec import StepName
from verdict_gate.core.text import likeness
from verdict_gate.follow.tool_calls import ToolCall
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.pins import age, is_a_release, is_a_version, system_of_leg, values_to_pin, values_used_by
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import name_of
from verdict_gate.workflow.wiring import a_pull_request_may_start, ask

# Two names that are less alike than this say nothing about which step is meant.
_ALIKE = 0.75

# The smaller, the nearer.
Distance = tuple[float, ...]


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
    calls: Sequence[ToolCall]
    wiring: Wiring

    @property
    def why_the_script_loses_it(self) -> str:
        is_lost = self.calls and all(call.is_powerless for call in self.calls)
        return self.calls[0].why_it_cannot_fail if is_lost else ""

    @property
    def is_dead(self) -> bool:
        return self.wiring.answer is Answer.NO or bool(self.why_the_script_loses_it)

    @property
    def is_close(self) -> bool:
        """Whether it is in the same job or has a name like the old one, and so may well be the old step itself."""
        is_in_another_workflow, is_in_another_job, _, unlikeness = self.distance
        return not (is_in_another_workflow or is_in_another_job) or unlikeness < 0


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
        why_not = objection(candidate) or candidate.why_the_script_loses_it
        if not why_not and wiring.answer is Answer.NO:
            why_not = wiring.explain(wiring.obstacles[0]).message
        if not why_not and candidate.name[:2] != check.name[:2]:
            why_not = why_it_is_not_for_changes(candidate.step, wiring, by_job, repository)
        if why_not:
            passed_over.append((candidate, why_not))
        return not why_not

    tools = ((step, _tool_in(step, check)) for own in by_job.values() for step in own)
    steps = [(_distance(check.name, step, repository), step, tool) for step, tool in tools if tool is not None]
    for distance, alike in groupby(sorted(steps, key=lambda one: one[0]), key=lambda one: one[0]):
        on_each_leg = (filter(is_fit, _legs(check, step, tool, distance, repository)) for _, step, tool in alike)
        if nearest := [best for best in map(_best_wired, on_each_leg) if best]:
            return Search(nearest, passed_over)
    return Search([], passed_over)


def _tool_in(step: SurveyedStep, check: LastSeen) -> str | None:
    _, job, own = step.located
    tools = step.tools
    return next(
        (tool for tool in check.tools if (tool in tools if tool else own in job.steps_named(check.name.name))), None
    )


def _distance(old: StepName, step: SurveyedStep, repository: Repository) -> Distance:
    workflow, job, own = step.located
    is_on_pull_requests = a_pull_request_may_start(workflow, job, repository)
    alike = max(likeness(old.name, name) for name in (own.label, own.name, *own.first_lines))
    return workflow.file != old.workflow, job.id != old.job, not is_on_pull_requests, -alike * (alike >= _ALIKE)


def _legs(
    check: LastSeen, step: SurveyedStep, tool: str, distance: Distance, repository: Repository
) -> Iterator[Candidate]:
    """Yield the legs on which the step runs the tool in the check's folder. The nearest comes first."""
    located, pin, used = step.located, dict(check.name.matrix), values_used_by(step.located.step)
    by_folders = legs_by_folders(step, tool, repository)
    holds_all = {folders: all(lies_in_one(path, folders) for path in check.paths) for folders in by_folders}

    def rank(folders: Folders, leg: Leg) -> tuple[object, ...]:
        kept = sum(leg.texts.get(name, "") == text for name, text in pin.items())
        kept_under_another_name = len({*pin.values()} & {*leg.texts.values()})
        is_for_linux = system_of_leg(located, leg) in ("", "Linux")
        by_folder = not holds_all[folders], -len("".join(folders)) * holds_all[folders]
        return *by_folder, -kept, -kept_under_another_name, not is_for_linux, not is_a_release(leg), age(leg)

    if not (name := name_of(located)):
        return
    for folders, leg in sorted(
        ((one, leg) for one, legs in by_folders.items() for leg in legs), key=lambda two: rank(*two)
    ):
        calls = follow_step(located, [leg], repository).calls_of(tool)
        started_in = {posixpath.normpath(call.found.task.folder) for call in calls}
        # In its own job the step may have become a leg, and a tool may see more than the folder that it is given.
        is_there = all(lies_in_one(path, started_in) for path in check.paths) and (
            holds_all[folders] or not folders or name[:2] == check.name[:2]
        )
        # With no tool to go by, the leg must give the step the same task.
        has_the_task = not (used and pin) or all(
            is_a_version(leg.texts.get(one, "")) or leg.texts.get(one, "") in ("", *pin.values()) for one in used
        )
        if calls and is_there if tool else has_the_task:
            values = values_to_pin(located, leg) if pin or (used and tool) else {}
            own = name._replace(matrix=tuple(values.items()), allow=check.name.allow)
            yield Candidate(step, leg, folders, tool, own, distance, calls, ask(located, [leg], repository, own.allow))


def _best_wired(legs: Iterator[Candidate]) -> Candidate | None:
    """Take the first that has no condition to accept, or else the very first."""
    first = next(legs, None)
    if first and first.wiring.problem:
        return next((one for one in legs if not one.wiring.problem), first)
    return first
