"""What a change does to the gate's own manifests, and to the steps that run their controls."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from verdict_gate.audit.gate_steps import GateCall
from verdict_gate.compare.change import Change
from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.runs import GATE, Run
from verdict_gate.compare.checks.side import Side
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, Level, some_files, unreadable
from verdict_gate.core import limits
from verdict_gate.core.globs import has_wildcard, name_matches, path_matches
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import Control, Expect, Manifest, Sweep, WorkspaceSettings
from verdict_gate.core.text import quote
from verdict_gate.core.toml_text import toml_pair
from verdict_gate.gate.reading import tool_of
from verdict_gate.manifest.load import DEFAULT_PATH, ManifestError, decode, loads, problem_at
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.step import locate
from verdict_gate.workflow.stops import entries_of
from verdict_gate.workspace.revisions import Revision


class Controls:
    """`gone` holds the runs of checks that are gone, since their controls may go with them."""

    def __init__(self, pairs: Pairs, gone: Collection[Run]) -> None:
        self._base, self._head, self._change, self._gone = pairs.base, pairs.head, pairs.change, gone
        self.problems: list[Problem] = []  # Those of a changed manifest that can't be read.

    def differences(self) -> Iterator[Difference]:
        change = self._change
        has_new_steps = [call[1:] for call in self._base.gate_calls] != [call[1:] for call in self._head.gate_calls]
        for path, folder in sorted(self._manifests().items()):
            if has_new_steps or change.has_changed(path):
                yield from self._of_a_manifest(path, change.now(path) or path, folder)

    def _manifests(self) -> dict[str, str]:
        """Map each to the folder from which its paths start."""
        paths = (*self._change.old.entries, *self._change.changed)
        usual = {path: path.removesuffix(DEFAULT_PATH) for path in paths if f"/{path}".endswith(f"/{DEFAULT_PATH}")}
        calls = (call for side in (self._head, self._base) for call in side.gate_calls if call.command != "compare")
        return usual | {call.manifest: call.folder for call in calls if not has_wildcard(call.manifest)}

    def _of_a_manifest(self, path: str, new_path: str, folder: str) -> Iterator[Difference]:
        try:
            after = _manifest(self._change.new, new_path)
        except UsageError as error:
            self.problems += error.problems if self._change.has_changed(new_path) else ()
            return
        try:
            before = _manifest(self._change.old, path)
        except UsageError:
            yield unreadable(Kind.GATE, GATE, Place(new_path, 1), "", at_the_base=True)
            return
        by_id, old_ids = {one.id: one for one in after.controls}, {one.id for one in before.controls}
        added = [one for one in after.controls if one.id not in old_ids]
        for old in (one for one in before.controls if not one.skip and not self._its_check_went(one)):
            edit = _Edit(old, before, after, folder, self._change)
            alike = [by_id[old.id]] if old.id in by_id else [one for one in added if _proves_the_same(old, one)]
            found = ([*edit.to(new), *self._no_longer_run(edit, new)] for new in alike)
            yield from min(found, key=len, default=None) or ([] if alike else [edit.removal()])

    def _no_longer_run(self, edit: "_Edit", new: Control) -> Iterator[Difference]:
        """A condition on the gate's step is judged as that of any check is."""
        before = _steps_that_pick(edit.old, edit.before, self._base)
        if before and not new.skip and not _steps_that_pick(new, edit.after, self._head):
            workflow, job, step = before[0].located
            place = self._change.place_now(workflow.place(step.line))
            place = self._change.place_of(["only", *before[0].only], [place.file], place)
            why = "No step of the gate runs this control any more, or can fail on it."
            yield edit.difference(f"run by {workflow.file}/{job.id}", "not run", why, place)

    def _its_check_went(self, control: Control) -> bool:
        """If the manifest was out of date, or the control names no step, only its tool says which check is meant."""
        located = control.checker.step and locate(control.checker.step, self._base.repository)
        if not isinstance(located, Located):
            tool = control.checker.built_in
            return not self._head.by_tool[tool] and bool(located or self._base.by_tool[tool])
        own = [run for run in self._base.runs if run.step and run.step.located.step is located.step]
        tool = tool_of(control, [run.tool for run in own])
        return all(run in self._gone for run in [run for run in own if run.tool == tool] or own)


class _Edit(NamedTuple):
    """What became of one control."""

    old: Control
    before: Manifest
    after: Manifest
    folder: str
    change: Change

    def difference(self, before: str, after: str, why: str, place: Place, level: Level = Level.WEAKER) -> Difference:
        tool = self.old.checker.built_in or GATE
        return Difference(level, Kind.GATE, tool, f"control {self.old.id}", before, after, why, place, self.before.path)

    def removal(self) -> Difference:
        place = self.change.place_now(_place_of(self.old, self.before))
        return self.difference(self.old.id, GONE, "The control is removed, but its check is not.", place)

    def to(self, new: Control) -> Iterator[Difference]:
        for level, before, after, why, *words in self._edits(new):
            place = self.change.place_of(words, [self.after.path], _place_of(new, self.after))
            yield self.difference(before, after, why, place, Level(level))

    def _edits(self, new: Control) -> Iterator[tuple[str, ...]]:
        """Yield a level, the old value and the new one, a sentence, and then the words to look for in the diff."""
        old, weaker = self.old, Level.WEAKER
        if new.skip:
            yield weaker, NOT_SET, "skip", f"The control is skipped: {quote(new.skip)}", "skip"
            return
        if new.expect is not old.expect and old.expect is not Expect.PASS:
            yield weaker, old.expect, new.expect, "The control no longer expects that the check fails.", "expect"
        if old.checker.step and not new.checker.step:
            yield weaker, "step", GONE, "The control no longer proves the workflow's own step.", "step"
        old_entries, entries = (entries_of(one.checker.step.allow) if one.checker.step else [] for one in (old, new))
        for entry in (entry for entry in entries if not any(_is_reworded(entry, one) for one in old_entries)):
            why = "The control accepts one more thing that may keep its check from failing."
            yield weaker, NOT_SET, toml_pair(["allow"], [entry]), why, entry, "allow"
        if old.sweep and not new.sweep:
            yield weaker, "sweep", GONE, "The control no longer puts its fault into every file.", "sweep"
        elif old.sweep and new.sweep:
            for entry, paths in self._no_longer_swept(old.sweep, new.sweep).items():
                why = f"The sweep no longer proves {some_files(paths)}."
                was, now = (toml_pair(["files"], sorted(one.files)) for one in (old.sweep, new.sweep))
                yield (
                    (weaker, NOT_SET, toml_pair(["except"], [entry]), why, entry, "except")
                    if entry
                    else (weaker, was, now, why, "files")
                )
        if _what_it_does(old) != _what_it_does(new) and bool(old.checker.step) == bool(new.checker.step):
            why = "The control has another tool, command, plant or finding. `verdict-gate run` shows whether it holds."
            yield Level.NOTED, "", "edited", why

    def _no_longer_swept(self, before: Sweep, after: Sweep) -> dict[str, list[str]]:
        """Group the files by the entry of `except` that leaves them out. Under the empty one, `files` lacks them."""
        prefix, lost = f"{posixpath.normpath(self.folder)}/".removeprefix("./"), defaultdict(list)
        is_edited = (before.files, before.excepted) != (after.files, after.excepted)
        for pair in self.change.existing(tuple(prefix + glob for glob in before.files)) if is_edited else ():
            old, path = (one.removeprefix(prefix) for one in pair)
            if not any(path_matches(glob, old) for glob in before.excepted):
                if not any(path_matches(glob, path) for glob in after.files):
                    lost[""].append(path)
                elif entry := next((glob for glob in after.excepted if path_matches(glob, path)), ""):
                    lost[entry].append(path)
        return lost


def _place_of(control: Control, manifest: Manifest) -> Place:
    return problem_at(manifest, control.origin, "").place or Place(manifest.path)


def _steps_that_pick(control: Control, manifest: Manifest, side: Side) -> list[GateCall]:
    calls = (call for call in side.gate_calls if name_matches(call.command, "run") and call.reads(manifest.path))
    return [call for call in calls if call.picks(control)]


def _is_reworded(entry: str, old: str) -> bool:
    """A condition is the same if only the id differs of the job or the step whose result it reads."""
    new_shape, old_shape = (re.sub(r"\b(?:needs|steps)\.[\w-]+|\s", "", text) for text in (entry, old))
    return new_shape == old_shape


def _what_it_does(control: Control) -> tuple[object, ...]:
    return control.checker.built_in, control.checker.command, control.plant, control.finding, control.probe


def _proves_the_same(old: Control, new: Control) -> bool:
    """Whether a control with a new id may be the old one."""
    is_alike = (
        old.checker.built_in == new.checker.built_in
        if old.checker.built_in
        else _what_it_does(old) == _what_it_does(new)
    )
    return is_alike and (old.expect is new.expect or bool(new.skip))


def _manifest(revision: Revision, path: str) -> Manifest:
    """One that is not there has no controls. Raise UsageError if it can't be read."""
    if path not in revision.entries:
        return Manifest(path, "", (), WorkspaceSettings(), ())
    try:
        return loads(decode(revision.read(path, limits.MANIFEST_BYTES), path), path)
    except OSError as error:
        raise ManifestError(f"The manifest can't be read ({error.strerror}). Check the file.", path) from None
