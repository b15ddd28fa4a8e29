"""The configurations that changed and that no run is seen to read. A task runner or a service may read them."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import Difference
from verdict_gate.compare.knowledge import Knowledge, is_foreign, knowledge_of
from verdict_gate.compare.loosened import Comparison
from verdict_gate.compare.runs import Side
from verdict_gate.compare.settings import folder_of
from verdict_gate.compare.setup import Usage
from verdict_gate.core.problem import Place
from verdict_gate.tools.catalog import catalog


def other_configurations(base: Side, head: Side, change: Change) -> Iterator[Difference]:
    by_name: dict[str, list[str]] = {}
    for path in sorted(change.changed):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    for knowledge in (knowledge_of(tool.name) for tool in catalog().tools.values() if tool.configuration):
        for before, after in dict.fromkeys(_usages(knowledge, by_name, change)):
            yield from _compared(before, after, base, head, change)


def _usages(knowledge: Knowledge, by_name: dict[str, list[str]], change: Change) -> Iterator[tuple[Usage, Usage]]:
    """Yield a plain start of the tool in each folder where a file of its own changed, before and after."""
    assert knowledge.configuration
    tool, flag = knowledge.tool, knowledge.configuration.flag.partition("|")[0]
    usual = {*map(posixpath.basename, knowledge.configuration.files), *knowledge.ignore_files}
    yield Usage(tool, "."), Usage(tool, ".")
    for name, paths in by_name.items():
        is_another = name not in usual and any(fnmatchcase(name, glob) for glob in knowledge.other_files)
        for path in paths if is_another or name in usual else ():
            old, new = change.moved_from.get(path, path), change.now(path) or path
            if is_another and old in change.old.entries and new in change.new.entries:
                yield tuple(Usage(tool, folder_of(one), (flag, posixpath.basename(one))) for one in (old, new))  # type: ignore[misc]
            elif not is_another:
                # A file that moves without its folder no longer counts there.
                has_left = change.head.names_in(folder_of(old))
                yield Usage(tool, folder_of(old)), Usage(tool, folder_of(old if has_left else new))


def _compared(before: Usage, after: Usage, base: Side, head: Side, change: Change) -> Iterator[Difference]:
    old, knowledge = base.setup(before), knowledge_of(before.tool)
    if not change.base.names_in(before.folder) or not change.head.names_in(after.folder):
        return
    old_runs, new_runs = ([run for run in side.runs if run.tool == before.tool] for side in (base, head))
    has_its_own = bool(old.sources) and (before.folder == "." or folder_of(old.sources[0].path) == before.folder)
    if has_its_own:
        is_seen = any(
            old.sources[0].path == source.path for run in old_runs for source in base.setup(run.usage).sources
        )
    else:
        is_seen = any(run.usage.folder == before.folder for run in old_runs)
    has_ignore_files = any(
        path in change.old.entries and not path.endswith(".gitignore")
        for path in old.looked_at
        if posixpath.basename(path) in knowledge.ignore_files
    )
    is_new_here = (
        not has_its_own and not has_ignore_files and not (knowledge.is_by_folder and (old.sources or old_runs))
    )
    if (
        is_seen
        or (is_new_here and not (knowledge.is_a_service and _uses_the_service(base, knowledge.tool)))
        or (old_runs and not new_runs and not knowledge.needs)
    ):
        return
    pairs = zip(*([usage for usage in side.usages_with(own)] for side, own in ((base, before), (head, after))))
    for one, other in pairs:
        if one.tool != before.tool and (any(run.tool == one.tool for run in base.runs) or one.tool != other.tool):
            continue
        new = head.setup(other)
        path = next((source.path for source in (*new.sources, *old.sources)), before.folder)
        for found in Comparison(base.setup(one), new, change, path, Place(path, 1)).differences():
            if is_foreign(f"{before.folder}/"):
                yield found.only_noted()
            elif new_runs and not old_runs and not _may_run_unseen(base):
                yield found.only_noted("This change begins to run the tool. " + found.why)
            elif (
                not new.sources
                and not old_runs
                and not knowledge.is_a_service
                and not knowledge.needs
                and not _may_run_unseen(base)
            ):
                yield found.only_noted("No step and no hook is seen to run the tool. " + found.why)
            else:
                yield found


def _uses_the_service(side: Side, name: str) -> bool:
    return any(name in step.located.step.action for steps in side.by_job.values() for step in steps)


def _may_run_unseen(side: Side) -> bool:
    """Whether a check has commands that are not understood. With no check at all, the CI is elsewhere."""
    checks = [run for run in side.runs if run.check and run.check.surveyed.is_check]
    return not checks or any(
        not run.is_known or (run.check and run.check.surveyed.followed.unfollowed) for run in checks
    )
