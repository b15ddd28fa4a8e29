"""All the differences between two revisions."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.compare.change import Change
from verdict_gate.compare.checks.configurations import other_configurations
from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.runs import Basis
from verdict_gate.compare.checks.side import Side
from verdict_gate.compare.checks.successors import Successors
from verdict_gate.compare.controls import Controls
from verdict_gate.compare.difference import UNREADABLE, Difference, Kind, Level, unreadable
from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.formats import UnreadableFile, read_text
from verdict_gate.compare.settings.knowledge import shared
from verdict_gate.compare.sources import source_differences
from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.toml_text import toml_pair
from verdict_gate.workspace.revisions import FileKind


class Differences(NamedTuple):
    differences: list[Difference]  # The weaker ones come first.
    problems: list[Problem]  # The changed workflows and manifests that can't be read.


def differences_of(change: Change) -> Differences:
    if not change.changed:
        return Differences([], [])
    base = Side(change.base, Documents(change.base, change.head))
    head = Side(change.head, Documents(change.head, change.base), base.jobs_untouched_by(change))
    pairs = Pairs(base, head, change)
    successors = Successors(pairs)
    found = list(successors.differences())
    controls = Controls(pairs, successors.gone)
    found += (
        *other_configurations(pairs, successors.gone),
        *source_differences(change, head.deselected_marks),
        *_with_one_red_for_a_condition(controls.differences(), found),
    )
    problems = [*(one for one in change.head.unreadable if change.has_changed(_file_of(one))), *controls.problems]
    said = {*(one.subject for one in found if one.after == UNREADABLE), *map(_file_of, problems)}
    found += (one for one in _unread_files(pairs) if one.subject not in said)
    return Differences(_each_once(found), problems)


def _with_one_red_for_a_condition(of_controls: Iterable[Difference], others: Sequence[Difference]) -> list[Difference]:
    """A new condition is red itself, so the entry of `allow` that goes with it need not be accepted too."""
    stops = (one.after.removeprefix("if: ") for one in others if one.is_weaker and one.kind is Kind.WIRING)
    entries = {toml_pair(["allow"], [stop]) for stop in stops}
    why = "The control accepts the condition that this change adds."
    return [one.only_noted(why) if one.after in entries else one for one in of_controls]


def _file_of(problem: Problem) -> str:
    return problem.place.file if problem.place else ""


def _unread_files(pairs: Pairs) -> Iterator[Difference]:
    """Say of each changed file that may bear on a check why nothing more is said of it."""
    change = pairs.change
    for path in filter(change.has_changed, map(_file_of, change.base.unreadable)):
        yield unreadable(Kind.CHECK, "", Place(path, 1), "", at_the_base=True)
    said = set()
    for path in dict.fromkeys(path for path in pairs.scripts if path in change.new.entries):
        if problem := _why_a_script_is_unread(path, pairs):
            said.add(path)
            yield unreadable(Kind.COMMAND, "", Place(path, problem.line), problem.why)
    programs = {run.tool.partition(" ")[0] for run in pairs.base.runs if run.basis is not Basis.WHOLE_STEP}
    readers = {name: tool for tool, names in shared()["unread-files"].items() if tool in programs for name in names}
    for path in sorted(change.changed & change.new.entries.keys() - said):
        kind = change.new.entries[path].kind
        if tool := readers.get(posixpath.basename(path)):
            why = "This file bears on a check, and the gate does not read it. Look at the change yourself."
            yield Difference(Level.NOTED, Kind.COMMAND, tool, path, "", "edited", why, change.first_edit_of(path))
        if kind is FileKind.SUBMODULE:
            after, why = "a submodule", "The submodule has changed, and the gate does not look into it."
        elif kind is FileKind.CLOSED:
            after, why = UNREADABLE, "It can't be opened, so it is not compared."
        elif kind is FileKind.LINK and path in change.old.entries:
            after, why = "a link", "It is now a link, or leads elsewhere. The gate follows it only in the repository."
        else:
            continue
        yield Difference(Level.NOTED, Kind.SOURCE, "", path, "", after, why, Place(path, 1))


def _why_a_script_is_unread(path: str, pairs: Pairs) -> UnreadableFile | None:
    """Following a command passes over such a file in silence."""
    if path.endswith((".toml", ".json", ".ini", ".yaml")):
        return document if isinstance(document := pairs.head.setups.documents.read(path), UnreadableFile) else None
    return (
        text if isinstance(text := read_text(pairs.change.new, path, limits.WORKFLOW_CHARS), UnreadableFile) else None
    )


def _each_once(found: Iterable[Difference]) -> list[Difference]:
    """One edit may show in many runs. Each tool and step that it weakens is listed, but a noted one only once."""
    by_id: dict[str, Difference] = {}
    for one in sorted(found, key=lambda one: (not one.is_weaker, list(Kind).index(one.kind))):
        by_id.setdefault(one.id, one)
    distinct: dict[object, Difference] = {}
    for one in by_id.values():
        distinct.setdefault(one.id if one.is_weaker else (one.place, one.before, one.after), one)
    return list(distinct.values())
