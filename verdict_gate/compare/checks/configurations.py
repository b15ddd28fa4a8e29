"""The configurations that no run of a check is seen to read. A task runner that can't be followed may, or a service."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase

from verdict_gate.compare.change import Change
from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.runs import Run
from verdict_gate.compare.difference import Difference
from verdict_gate.compare.settings.knowledge import Knowledge, is_foreign, knowledge_of
from verdict_gate.compare.settings.loosened import Comparison, checked_a_file
from verdict_gate.compare.settings.loosening import CallSite
from verdict_gate.compare.settings.setting import folder_of
from verdict_gate.compare.settings.setup import Setup, Usage
from verdict_gate.core.problem import Place
from verdict_gate.core.text import sentences
from verdict_gate.tools.catalog import catalog


def other_configurations(pairs: Pairs, gone: Collection[Run]) -> Iterator[Difference]:
    """`gone` holds the runs of the base that no run of the same tool takes over."""
    by_name = defaultdict(list)
    for path in sorted(pairs.change.changed):
        by_name[posixpath.basename(path)].append(path)
    for knowledge in (knowledge_of(tool.name) for tool in catalog().tools.values() if tool.configuration):
        compared = [run for run in pairs.base.by_tool[knowledge.tool] if run not in gone and not run.is_idle]
        for before, after in dict.fromkeys(_plain_usages(knowledge, by_name, pairs.change)):
            old, new = pairs.base.setups.of(before), pairs.head.setups.of(after)
            if before.folder != "." and not any(map(_has_a_file_there, (old, new))):
                continue
            is_touched = before != after or any(map(pairs.change.has_changed, old.looked_at | new.looked_at))
            if (
                is_touched
                and _was_in_use(old, pairs)
                and not any(_reads_it(pairs.base.setup(run), old) for run in compared)
            ):
                yield from _compared(old, new, pairs)


def _plain_usages(
    knowledge: Knowledge, by_name: Mapping[str, list[str]], change: Change
) -> Iterator[tuple[Usage, Usage]]:
    """Yield a plain start of the tool, before and after, at the root and where a file of its own changed."""
    assert knowledge.configuration
    tool, flag = knowledge.tool, knowledge.configuration.flag.partition("|")[0]
    usual = {*map(posixpath.basename, knowledge.configuration.files), *knowledge.ignore_files}
    yield Usage(tool, "."), Usage(tool, ".")
    for name, paths in by_name.items():
        for path in paths if name in usual or any(fnmatchcase(name, glob) for glob in knowledge.other_files) else ():
            old, new = change.moved_from.get(path, path), change.now(path) or path
            if name in usual:
                # A file that moves without its folder no longer counts there.
                folder = folder_of(old if change.head.names_in(folder_of(old)) else new)
                yield from [(Usage(tool, folder_of(old)), Usage(tool, folder))] if change.head.names_in(folder) else ()
            elif old in change.old.entries and new in change.new.entries:
                before, after = (Usage(tool, folder_of(one), (flag, posixpath.basename(one))) for one in (old, new))
                yield before, after


def _has_a_file_there(setup: Setup) -> bool:
    return any(folder_of(path) == setup.usage.folder for path, _ in (*setup.sources[:1], *setup.ignoring))


def _has_its_own_file(setup: Setup) -> bool:
    return bool(setup.sources) and setup.usage.folder in (".", folder_of(setup.sources[0].path))


def _was_in_use(setup: Setup, pairs: Pairs) -> bool:
    """A first configuration loosens nothing, unless the tool checked that folder without it."""
    knowledge, base = setup.knowledge, pairs.base
    if setup.usage.folder != "." and not checked_a_file(setup, pairs.change):
        return False
    if _has_its_own_file(setup) or any(not path.endswith(".gitignore") for path, _ in setup.ignoring):
        return True
    if knowledge.is_a_service:
        return any(knowledge.tool in step.located.step.action for steps in base.by_job.values() for step in steps)
    is_running = bool(setup.sources or base.by_tool[knowledge.tool])
    return knowledge.is_by_folder and is_running


def _reads_it(of_a_run: Setup, plain: Setup) -> bool:
    if _has_its_own_file(plain):
        return any(source.path == plain.sources[0].path for source in of_a_run.sources)
    return of_a_run.usage.folder == plain.usage.folder


def _compared(old: Setup, new: Setup, pairs: Pairs) -> Iterator[Difference]:
    base, head = pairs.base, pairs.head
    went_with_its_run = any(_reads_it(base.setup(run), old) for run in base.by_tool[old.usage.tool] if not run.is_idle)
    if went_with_its_run and old.sources and not new.still_has(old.sources[0].path):
        return
    why_it_may_not_count = _why_it_may_not_count(old, new, pairs)
    path = next((source.path for source in (*new.sources, *old.sources)), old.usage.folder)
    brought = {one.tool: one for one in head.setups.brought_by(new.usage)}
    for before in base.setups.brought_by(old.usage):
        if before == old.usage or (not base.by_tool[before.tool] and before.tool in brought):
            after = new if before == old.usage else head.setups.of(brought[before.tool])
            for one in Comparison(
                base.setups.of(before), after, pairs.change, CallSite(path, Place(path, 1))
            ).differences():
                yield one.only_noted(sentences(one.why, why_it_may_not_count)) if why_it_may_not_count else one


def _why_it_may_not_count(old: Setup, new: Setup, pairs: Pairs) -> str:
    """In doubt a tool is taken to run, and the result is empty."""
    knowledge = old.knowledge
    ran, runs = (bool(side.by_tool[knowledge.tool]) for side in (pairs.base, pairs.head))
    if is_foreign(f"{old.usage.folder}/"):
        return "The folder's name says that it is not the project's own code."
    if runs and not ran and not pairs.base.may_run_unseen_tools:
        return "This change begins to run the tool."
    is_seen_if_it_runs = not (knowledge.is_a_service or knowledge.needs or pairs.head.may_run_unseen_tools)
    return (
        "No step and no hook is seen to run the tool."
        if is_seen_if_it_runs and not runs and (ran or not new.sources)
        else ""
    )
