"""Choosing the files that a sweep tries alone, since a fault in every file does not show that one fault is enough.

A step may heed only some runs of its tool, run it only if certain files changed, or allow a few findings.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping

from verdict_gate.core import limits
from verdict_gate.core.globs import count_choices, is_path_glob, path_matches
from verdict_gate.core.spec import ToolRuns
from verdict_gate.workspace.paths import ancestors

# It sorts files into groups that the step is likely to treat alike.
_Grouping = Callable[[str], Hashable]


def files_to_try_alone(reported_by: Mapping[str, Collection[tuple[int, int]]], tool: ToolRuns) -> list[str]:
    """`reported_by` holds each file that was seen, with its runs: the command's, and in that the tool's.

    Every group gets a file before any gets its second, which is its last. No order of the output decides.
    """
    paths = sorted(reported_by)
    runs = {run for own in reported_by.values() for run in own}
    if tool.is_one_plain_run and len(runs) == len({of_the_command for of_the_command, _ in runs}):
        return []
    of_runs = [*_groups(paths, _by_arguments(tool)), *_groups(paths, lambda path: frozenset(reported_by[path]))]
    of_places = [group for grouping in _by_place(tool, paths) for group in _groups(paths, grouping)]
    chosen = dict.fromkeys([*paths[:1], *paths[-1:]])
    for group in (*of_runs, *of_places):
        if chosen.keys().isdisjoint(group):
            chosen[group[0]] = None
    chosen |= dict.fromkeys(path for group in of_runs for path in (group[0], group[-1]))
    return list(chosen)[: limits.FILES_ALONE]


def _groups(paths: list[str], grouping: _Grouping) -> list[list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[grouping(path)].append(path)
    return list(groups.values())


def _by_arguments(tool: ToolRuns) -> _Grouping:
    globs = [glob for glob in tool.paths if is_path_glob(glob) and count_choices(glob) <= limits.GLOB_CHOICES]
    return lambda path: (
        tool.paths.intersection((path, *ancestors(path))),
        tuple(path_matches(glob, path) for glob in globs),
    )


def _by_place(tool: ToolRuns, paths: list[str]) -> Iterator[_Grouping]:
    """Where nothing shows the runs, or a condition looks at what changed, the likeliest groups are these."""
    shared = posixpath.commonpath([posixpath.dirname(path) for path in paths]) if paths else ""
    depth = shared.count("/") + 2 if shared else 1
    if tool.are_hidden or tool.asks_what_changed:
        yield lambda path: tuple(path.split("/")[:-1][:depth])
    if tool.asks_what_changed:
        yield lambda path: posixpath.splitext(path)[1]
        yield lambda path: tuple(path.split("/")[:-1][: depth + 1])
