"""What a change does to the gate's own manifests, and to the steps that run their controls."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.audit.gate_steps import GateCall
from verdict_gate.audit.proofs import tool_of
from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, Level
from verdict_gate.compare.runs import GATE, Run, Side
from verdict_gate.core import limits
from verdict_gate.core.globs import has_wildcard, name_matches, path_matches
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import Control, Expect, Manifest
from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.core.toml_text import toml_pair
from verdict_gate.manifest.load import DEFAULT_PATH, ManifestError, decode, loads, problem_at
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.step import locate
from verdict_gate.workflow.stops import entries_of
from verdict_gate.workspace.revisions import Revision


class Controls:
    """`gone` holds the runs of checks that are gone, since their controls may go with them."""

    def __init__(self, base: Side, head: Side, change: Change, gone: Sequence[Run]) -> None:
        self._base, self._head, self._change, self._gone = base, head, change, gone
        self.problems: list[Problem] = []  # Those of a changed manifest that can't be read.

    def differences(self) -> Iterator[Difference]:
        change = self._change
        folders = {call.manifest: call.folder for call in self._base.gate_calls if call.command in ("run", "audit")}
        named = {path: folder for glob, folder in folders.items() if not has_wildcard(glob) for path in [glob]}
        usual = (path for path in {*change.old.entries, *change.changed} if f"/{path}".endswith(f"/{DEFAULT_PATH}"))
        named = {path: path.removesuffix(DEFAULT_PATH).rstrip("/") or "." for path in usual} | named
        has_new_steps = [call[1:] for call in self._base.gate_calls] != [call[1:] for call in self._head.gate_calls]
        for path, folder in sorted(named.items()):
            new_path = change.now(path) or path
            if not (has_new_steps or change.has_changed(path)):
                continue
            try:
                after = _manifest(change.new, new_path)
            except UsageError as error:
                self.problems += error.problems if change.has_changed(new_path) else ()
                continue
            try:
                before = _manifest(change.old, path)
            except UsageError:
                why = "The gate can't read the manifest at the base, so its controls are not compared."
                yield Difference(Level.NOTED, Kind.GATE, GATE, path, "unreadable", "", why, Place(new_path, 1))
                continue
            if before:
                yield from self._between(before, after or before._replace(path=new_path, text="", controls=()), folder)

    def _between(self, before: Manifest, after: Manifest, folder: str) -> Iterator[Difference]:
        by_id, old_ids = {one.id: one for one in after.controls}, {one.id for one in before.controls}
        added = [one for one in after.controls if one.id not in old_ids]
        old_calls, new_calls = (
            [call for call in side.gate_calls if name_matches(call.command, "run") and call.reads(own.path)]
            for side, own in ((self._base, before), (self._head, after))
        )
        for old in (one for one in before.controls if not one.skip):
            edit = _Edit(old, before, after, folder, self._change)
            new = by_id.get(old.id) or min(
                (one for one in added if _proves_the_same(old, one)),
                key=lambda one: len(list(edit.to(one))),
                default=None,
            )
            if self._its_check_went(old):
                continue
            if not new:
                place = self._change.place_now(problem_at(before, old.origin, "").place or Place(before.path))
                yield edit.difference(old.id, GONE, "The control is removed, but its check is not.", place)
                continue
            yield from edit.to(new)
            picking = [call for call in old_calls if call.picks(old)]
            if picking and not new.skip and not any(call.picks(new) for call in new_calls):
                yield self._no_longer_run(edit, picking[0])

    def _no_longer_run(self, edit: "_Edit", call: GateCall) -> Difference:
        workflow, job, step = call.located
        place = self._change.place_now(workflow.place(step.line))
        place = self._change.place_of(["only", *call.only], [place.file], place)
        why = "No step of the gate runs this control any more, or can fail on it."
        return edit.difference(f"run by {workflow.file}/{job.id}", "not run", why, place)

    def _its_check_went(self, control: Control) -> bool:
        name = control.checker.step
        if not name or not isinstance(located := locate(name, self._base.repository), Located):
            return (
                (bool(name) and not control.checker.built_in)
                or any(run.tool == control.checker.built_in for run in self._gone if not name)
                or bool(name and not any(run.tool == control.checker.built_in for run in self._head.runs))
            )
        own = [run for run in self._base.runs if run.check and run.check.located.step is located.step]
        tool = tool_of(control, [run.tool for run in own])
        meant = [run for run in own if run.tool == tool] or own
        return bool(meant) and all(any(run is gone for gone in self._gone) for run in meant)


class _Edit(NamedTuple):
    old: Control
    before: Manifest
    after: Manifest
    folder: str
    change: Change

    def difference(self, before: str, after: str, why: str, place: Place, level: Level = Level.WEAKER) -> Difference:
        tool = self.old.checker.built_in or GATE
        return Difference(level, Kind.GATE, tool, f"{self.before.path}: {self.old.id}", before, after, why, place)

    def to(self, new: Control) -> Iterator[Difference]:
        old = self.old

        def at(*words: str) -> Place:
            return self.change.place_of(
                words, [self.after.path], problem_at(self.after, new.origin, "").place or Place(self.after.path)
            )

        if new.skip:
            yield self.difference(NOT_SET, "skip", f"The control is skipped: {quote(new.skip)}", at("skip"))
            return
        if new.expect is not old.expect and old.expect is not Expect.PASS:
            why = "The control no longer expects the check to fail."
            yield self.difference(*(toml_pair(["expect"], one.expect.value) for one in (old, new)), why, at("expect"))
        if old.checker.step and not new.checker.step:
            yield self.difference("step", GONE, "The control no longer proves the workflow's own step.", at("step"))
        old_entries, new_entries = (
            entries_of(one.checker.step.allow) if one.checker.step else [] for one in (old, new)
        )
        for entry in (entry for entry in new_entries if entry not in old_entries):
            why = "The control accepts one more thing that may keep its check from failing."
            yield self.difference(NOT_SET, toml_pair(["allow"], [entry]), why, at(entry, "allow"))
        if old.sweep and not new.sweep:
            yield self.difference("sweep", GONE, "The control no longer puts its fault into every file.", at("sweep"))
        elif old.sweep and new.sweep and old.sweep[:2] != new.sweep[:2]:
            yield from self._narrowed(new, at)
        if new.checker.built_in != old.checker.built_in or (old.checker.command, old.plant, old.finding) != (
            new.checker.command,
            new.plant,
            new.finding,
        ):
            why = "The control has another tool, command, plant or finding. `verdict-gate run` shows whether it holds."
            yield self.difference("", "edited", why, at(), Level.NOTED)

    def _narrowed(self, new: Control, at: Callable[..., Place]) -> Iterator[Difference]:
        assert self.old.sweep
        assert new.sweep
        before, after = self.old.sweep, new.sweep
        prefix = f"{posixpath.normpath(self.folder)}/".removeprefix("./")
        lost: dict[str, list[str]] = {}
        for pair in self.change.existing(tuple(prefix + glob for glob in before.files)):
            old, path = (one.removeprefix(prefix) for one in pair)
            if not any(path_matches(glob, old) for glob in before.excepted):
                if not any(path_matches(glob, path) for glob in after.files):
                    lost.setdefault("", []).append(path)
                elif entry := next((glob for glob in after.excepted if path_matches(glob, path)), ""):
                    lost.setdefault(entry, []).append(path)
        for entry, paths in lost.items():
            why = f"The sweep no longer proves {plural(len(paths), 'file')} ({first_few(map(quote, paths), 3)})."
            if entry:
                yield self.difference(NOT_SET, toml_pair(["except"], [entry]), why, at(entry, "except"))
            else:
                yield self.difference(
                    *(toml_pair(["files"], sorted(one.files)) for one in (before, after)), why, at("files")
                )


def _proves_the_same(old: Control, new: Control) -> bool:
    """Whether a control with a new id is the old one."""
    if old.checker.built_in:
        return old.checker.built_in == new.checker.built_in and (old.expect is new.expect or bool(new.skip))
    return (old.expect, old.checker.command, old.plant, old.probe) == (
        new.expect,
        new.checker.command,
        new.plant,
        new.probe,
    )


def _manifest(revision: Revision, path: str) -> Manifest | None:
    """Raise UsageError if it is there, but can't be read."""
    if path not in revision.entries:
        return None
    try:
        return loads(decode(revision.read(path, limits.MANIFEST_BYTES), path), path)
    except OSError as error:
        raise ManifestError(f"The manifest can't be read ({error.strerror}). Check the file.", path) from None
