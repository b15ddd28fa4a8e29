"""Working out what a plant changes. It reads the snapshot and writes nothing, so a dry run can use it too."""

import codecs
import os
from collections.abc import Mapping
from typing import NamedTuple

from verdict_gate.core import edits
from verdict_gate.core.spec import Action, Edit
from verdict_gate.core.text import quote, some
from verdict_gate.execution.files import is_within, read_regular
from verdict_gate.execution.snapshot import Snapshot


class NotPlanted(Exception):
    """The message is the reason for the outcome."""


class Plant(NamedTuple):
    """Contents by path from the tree's top; None where there is no file."""

    before: Mapping[str, bytes | None]
    after: Mapping[str, bytes | None]


def plan(steps: tuple[Edit, ...], snapshot: Snapshot) -> Plant:
    planner = _Planner(snapshot)
    for step in steps:
        try:
            planner.take(step)
        except edits.BadEdit as error:
            raise NotPlanted(f"{quote(planner.subject)} {error}") from None
    before = {path: snapshot.read(path) for path in planner.contents}
    after = {path: content for path, content in planner.contents.items() if content != before[path]}
    if not after:
        raise NotPlanted(f"the plant's edits cancel out in {some(map(quote, before))}: make it change something")
    return Plant(before, after)


class _Planner:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.contents: dict[str, bytes | None] = {}
        self.subject = ""  # the file that an error is about

    def take(self, step: Edit) -> None:
        if step.action is Action.PATCH:
            for file in self._read_patch(step.file):
                self._patch(file)
            return
        path, text = self._resolve(step.file), step.text.encode()
        if step.action is Action.WRITE:
            self._change(path, text)
        elif step.action is Action.APPEND:
            self._change(path, edits.append(self._text(path), text))
        elif step.action is Action.REPLACE:
            self._change(path, edits.replace(self._text(path), step.old.encode(), text), "holds the text 1 time, but ")
        else:
            self._existing(path)
            self._change(path, None)

    def _read_patch(self, file: str) -> list[edits.FilePatch]:
        self.subject = file
        try:
            patch = read_regular(os.path.join(self._snapshot.root, file))
        except OSError as error:
            raise edits.BadEdit(f"can't be read ({error.strerror}): correct `patch`") from None
        return edits.parse_patch(patch.removeprefix(codecs.BOM_UTF8))

    def _patch(self, file: edits.FilePatch) -> None:
        name = file.new or file.old or ""
        # `git diff` names files from the repository's top, also when it is run in a folder below.
        below = self._snapshot.from_root(".") + "/"
        path = self._resolve(name.removeprefix(below))
        if file.old is None and self._current(path) is not None:
            raise edits.BadEdit("exists, but the patch creates it: make the patch again")
        content = edits.apply_hunks(self._text(path) if file.old else b"", file.hunks)
        self._change(path, content if file.new else None)

    def _resolve(self, file: str) -> str:
        self.subject = file
        real = os.path.realpath(os.path.join(self._snapshot.root, file))
        if not is_within(real, self._snapshot.root):
            raise edits.BadEdit("leads outside the working directory: plant in a file of the tree itself")
        path = self._snapshot.from_root(real)
        entry = self._snapshot.entries.get(path)
        if self._snapshot.obstacle(path) or (entry and entry.link) or ".git" in path.lower().split("/"):
            raise edits.BadEdit("is linked, or is behind a link, a file or `.git`: plant in a file of the copy itself")
        if path in self._snapshot.folders or path == ".":
            raise edits.BadEdit("is a folder: name a file")
        return path

    def _current(self, path: str) -> bytes | None:
        return self.contents[path] if path in self.contents else self._snapshot.read(path)

    def _existing(self, path: str) -> bytes:
        if (content := self._current(path)) is not None:
            return content
        if path not in self.contents and os.path.exists(os.path.join(self._snapshot.top, path)):
            raise edits.BadEdit("is not in the copy, as git ignores it or spells it otherwise: see `[workspace] copy`")
        raise edits.BadEdit("does not exist: correct the path, or create the file with `write`")

    def _text(self, path: str) -> bytes:
        content = self._existing(path)
        if content.startswith((codecs.BOM_LE, codecs.BOM_BE)):
            raise edits.BadEdit("is UTF-16, and a plant's text is UTF-8: use `write`")
        return content

    def _change(self, path: str, content: bytes | None, remark: str = "") -> None:
        if content == self._current(path):
            raise edits.BadEdit(f"{remark}is left unchanged by the edit: make it change something")
        self.contents[path] = content
