"""Which folders a tool checks on each leg of a matrix. In a monorepo, each leg has a package of its own."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.core import limits
from verdict_gate.follow.tool_calls import ToolCall
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import NO_MATRIX, Leg
from verdict_gate.workflow.repository import Repository

# They are spelt from the repository's root. With none, all legs check the same.
Folders = tuple[str, ...]


def legs_by_folders(step: SurveyedStep, tool: str, repository: Repository) -> dict[Folders, list[Leg]]:
    job = step.located.job
    legs = list(job.legs[: limits.LEGS]) or [NO_MATRIX]
    values = {posixpath.normpath(text) for leg in legs for text in leg.texts.values() if text}
    if len(legs) == 1 or len(_folders_of(step.followed.calls_of(tool), values, repository)) <= 1:
        return {(): legs}
    by_folders = defaultdict(list)
    for leg in legs:
        if calls := follow_step(step.located, [leg], repository).calls_of(tool):
            by_folders[_folders_of(calls, values, repository)].append(leg)
    return by_folders if len(by_folders) > 1 else {(): legs}


def paths_given_to(call: ToolCall, repository: Repository) -> Iterator[str]:
    """Yield the files and folders of the repository that its arguments name."""
    for word in (word for word in call.found.call.words[1:] if "=" in word or not word.startswith("-")):
        path = posixpath.normpath(posixpath.join(call.found.task.folder, word.rpartition("=")[2]))
        if not posixpath.isabs(path) and (path == "." or repository.has(path)):
            yield path


def _folders_of(calls: Iterable[ToolCall], values: Collection[str], repository: Repository) -> Folders:
    """That is where each call runs, unless a value of the matrix gives it a folder, as in `pytest tests/VALUE`."""
    found = set()
    for call in calls:
        # A path may end in a file, such as `VALUE/Cargo.toml`.
        paths = paths_given_to(call, repository)
        folders = (path if repository.names_in(path) else posixpath.dirname(path) for path in paths)
        given = {folder for folder in folders if any(f"/{value}/" in f"/{folder}/" for value in values)}
        found |= given or {call.found.task.folder}
    return tuple(sorted(found))
