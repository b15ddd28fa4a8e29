"""Which folders a tool checks on each leg of a matrix. In a monorepo, each leg has a package of its own."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.core import limits
from verdict_gate.follow.tool_calls import ToolCall
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import NO_MATRIX, Leg
from verdict_gate.workflow.model import Job
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.paths import ancestors

# They are spelt from the repository's root. With none, all legs check the same.
Folders = tuple[str, ...]


def legs_by_folders(step: SurveyedStep, tool: str, repository: Repository) -> dict[Folders, list[Leg]]:
    job = step.located.job
    legs = list(job.legs[: limits.LEGS]) or [NO_MATRIX]
    if len(legs) == 1 or len(_folders_of(step.followed.calls_of(tool), job, repository)) <= 1:
        return {(): legs}
    by_folders = defaultdict(list)
    for leg in legs:
        if calls := follow_step(step.located, [leg], repository).calls_of(tool):
            by_folders[_folders_of(calls, job, repository)].append(leg)
    return by_folders if len(by_folders) > 1 else {(): legs}


def _folders_of(calls: Iterable[ToolCall], job: Job, repository: Repository) -> Folders:
    """That is where each call runs, unless a value of the matrix gives it a folder, as in `pytest tests/VALUE`."""
    values = {f"/{posixpath.normpath(text)}/" for leg in job.legs for text in leg.texts.values() if text}

    def named_by(word: str, start: str) -> str:
        path = posixpath.normpath(word.rpartition("=")[2])
        # The path may end in a file, such as `VALUE/Cargo.toml`.
        folders = (one for one in (path, *ancestors(path)) if repository.names_in(posixpath.join(start, one)))
        folder = next(folders, "")
        is_given = folder and not posixpath.isabs(folder) and any(value in f"/{folder}/" for value in values)
        return posixpath.normpath(posixpath.join(start, folder)) if is_given else ""

    found = set()
    for call in calls:
        start = call.found.task.folder
        found |= {named_by(word, start) for word in call.found.call.words[1:]} - {""} or {start}
    return tuple(sorted(found))
