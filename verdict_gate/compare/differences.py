"""All the differences between two revisions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verdict_gate.compare.change import Change
from verdict_gate.compare.checks import Checks
from verdict_gate.compare.configurations import other_configurations
from verdict_gate.compare.controls import Controls
from verdict_gate.compare.difference import Difference, Kind, Level
from verdict_gate.compare.formats import Unreadable
from verdict_gate.compare.runs import Side
from verdict_gate.compare.setup import Documents
from verdict_gate.compare.sources import source_differences
from verdict_gate.core.problem import Place, Problem
from verdict_gate.follow.runners.pre_commit import USUAL_FILE
from verdict_gate.workspace.revisions import Kind as FileKind


class Found(NamedTuple):
    differences: list[Difference]  # The weaker ones come first.
    problems: list[Problem]  # The changed workflows and manifests that can't be read.


def differences_of(change: Change) -> Found:
    if not change.changed:
        return Found([], [])
    base = Side(change.base, Documents(change.old, change.base, change.head))
    head = Side(change.head, Documents(change.new, change.head, change.base))
    checks = Checks(base, head, change)
    found = [*checks.differences(), *other_configurations(base, head, change), *source_differences(change)]
    controls = Controls(base, head, change, checks.gone)
    found += controls.differences()
    unreadable = [one for one in change.head.unreadable if one.place and change.has_changed(one.place.file)]
    problems = [*unreadable, *controls.problems]
    said = {one.subject for one in found if "unreadable" in (one.before, one.after)} | {
        one.place.file for one in problems if one.place
    }
    found += (one for one in _unread_files(head, change) if one.subject not in said)
    return Found(_each_once(found), problems)


def _unread_files(head: Side, change: Change) -> Iterator[Difference]:
    """Say of each changed file that may bear on a check why nothing more is said of it."""

    def noted(path: str, after: str, why: str, line: int = 1) -> Difference:
        return Difference(Level.NOTED, Kind.SETTING, "", path, "", after, why, Place(path, line))

    for problem in change.base.unreadable:
        if problem.place and change.has_changed(problem.place.file):
            yield noted(
                problem.place.file, "", "The gate can't read this workflow at the base, so its checks are not compared."
            )._replace(kind=Kind.CHECK, before="unreadable")
    scripts = [
        path
        for path, text in head.repository.texts.items()
        if change.has_changed(path)
        and path in change.new.entries
        and (not text or "\0" in text or path.endswith((".toml", ".json", USUAL_FILE)))
    ]
    for path in scripts:
        if path in change.new.refused:
            yield noted(path, "unreadable", f"The gate can't read it. {change.new.refused[path]}.")
        elif isinstance(document := head.documents.read(path), Unreadable) and change.new.entries[path].size:
            yield noted(path, "unreadable", f"The gate can't read it. {document.why}", document.line)
    for path in sorted(change.changed & change.new.entries.keys()):
        kind, old = change.new.entries[path].kind, change.old.entries.get(path)
        if kind is FileKind.SUBMODULE:
            yield noted(path, "a submodule", "The submodule has changed, and the gate does not look into it.")
        elif kind is FileKind.LINK and (old or path in change.new.refused) and path not in scripts:
            yield noted(
                path, "a link", "It is now a link, or leads elsewhere. The gate follows it only inside the repository."
            )


def _each_once(found: Iterable[Difference]) -> list[Difference]:
    """One edit may show in many runs. Each tool and step that it weakens is listed, but a noted one only once."""
    distinct: dict[object, Difference] = {}
    for one in sorted(found, key=lambda one: (not one.is_weaker, list(Kind).index(one.kind))):
        distinct.setdefault(one.id if one.is_weaker else (one.place, one.before, one.after, one.extent), one)
    weaker = {one.id for one in distinct.values() if one.is_weaker}
    return list({one.id: one for one in distinct.values() if one.is_weaker or one.id not in weaker}.values())
