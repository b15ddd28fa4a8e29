"""Working out what a plant changes. Nothing is written here, so a dry run can use it too.

The content of the files comes from the snapshot. Patches are read, and links are followed, in the user's own tree.
"""

import codecs
import difflib
import os
from collections.abc import Mapping
from typing import NamedTuple

from verdict_gate.core import text_edits
from verdict_gate.core.patch import FilePatch, apply_hunks, parse_patch
from verdict_gate.core.spec import Edit, EditKind
from verdict_gate.core.text import first_few, is_utf16, quote, split_lines
from verdict_gate.core.text_edits import BadEdit
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.paths import is_within
from verdict_gate.workspace.reading import read_regular_file
from verdict_gate.workspace.snapshot import Snapshot

_COPY_IT_INSTEAD = "List it in `workspace.copy`, and set `workspace.link` to a list without it."


class Changes(NamedTuple):
    """The content of each changed file, by its path from the repository's root. None means that there is no file."""

    before: Mapping[str, bytes | None]
    after: Mapping[str, bytes | None]

    def diff(self) -> str:
        lines: list[str] = []
        for path, after in self.after.items():
            before = self.before[path]
            old_name = "/dev/null" if before is None else f"a/{path}"
            new_name = "/dev/null" if after is None else f"b/{path}"
            lines += difflib.unified_diff(_text_lines(before), _text_lines(after), old_name, new_name, lineterm="")
        return "\n".join(lines)

    def first_line(self) -> tuple[str, int] | None:
        """Find the file and the line where the changes begin. The result is None if they only add files."""
        for path, after in self.after.items():
            if (before := self.before[path]) is not None:
                old, new = before.removesuffix(b"\n").split(b"\n"), (after or b"").split(b"\n")
                shared = min(len(old), len(new))
                return path, next((index + 1 for index in range(shared) if old[index] != new[index]), shared)
        return None


def resolve_edits(edits: tuple[Edit, ...], snapshot: Snapshot) -> Changes:
    """Work out the changes that the edits make, in order. Raise NotPlanted if one of them does not apply."""
    editor = _Editor(snapshot)
    for edit in edits:
        try:
            editor.apply(edit)
        except BadEdit as error:
            raise NotPlanted(f"{quote(editor.current_file)} {error}") from None
    before = {path: snapshot.read(path) for path in editor.edited}
    after = {path: content for path, content in editor.edited.items() if content != before[path]}
    if not after:
        files = first_few(map(quote, before))
        raise NotPlanted(f"The plant's edits cancel out in {files}. Make them change something.")
    return Changes(before, after)


class _Editor:
    """Applies edits in memory, on top of the snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.edited: dict[str, bytes | None] = {}
        self.current_file = ""  # The file that a BadEdit is about, as the user spelt it.

    def apply(self, edit: Edit) -> None:
        if edit.kind is EditKind.PATCH:
            for file_patch in self._read_patch(edit.file):
                self._apply_patch(file_patch)
            return
        path, text = self._resolve(edit.file), edit.text.encode()
        if edit.kind is EditKind.WRITE:
            self._change(path, text)
        elif edit.kind is EditKind.APPEND:
            self._change(path, text_edits.append(self._existing_text(path), text))
        elif edit.kind is EditKind.REPLACE:
            content = text_edits.replace(self._existing_text(path), edit.old_text.encode(), text)
            if edit.old_text == edit.text:
                raise BadEdit("would not change, because `replace` and `with` are the same. Make them differ.")
            self._change(path, content)
        else:
            self._existing(path)
            self._change(path, None)

    def _read_patch(self, file: str) -> list[FilePatch]:
        self.current_file = file
        try:
            patch = read_regular_file(os.path.join(self._snapshot.workdir, file))
        except OSError as error:
            raise BadEdit(f"can't be read ({error.strerror}). Correct the path in `patch`.") from None
        return parse_patch(patch.removeprefix(codecs.BOM_UTF8))

    def _apply_patch(self, patch: FilePatch) -> None:
        name = patch.new_path or patch.old_path or ""
        # `git diff` names files from the repository's root, even when it is run in a folder below.
        path = self._resolve(name.removeprefix(self._snapshot.to_repo_path(".") + "/"))
        if patch.old_path is None and self._content(path) is not None:
            raise BadEdit("already exists, but the patch creates it. Make the patch again with `git diff`.")
        content = apply_hunks(self._existing_text(path) if patch.old_path else b"", patch.hunks)
        self._change(path, content if patch.new_path else None)

    def _resolve(self, file: str) -> str:
        """Find the path in the copy that `file` names, and refuse one that a plant must not write to."""
        self.current_file = file
        snapshot = self._snapshot
        real = os.path.realpath(os.path.join(snapshot.workdir, file))
        if not is_within(real, snapshot.workdir):
            raise BadEdit("leads outside the working directory. Plant the fault in a file inside it.")
        path = snapshot.to_repo_path(real)
        if ".git" in path.lower().split("/"):
            raise BadEdit("is part of `.git`, and the copy has its own. Plant the fault in a file of the tree.")
        if obstacle := snapshot.obstacle(path):
            if snapshot.entries[obstacle].link_target:
                raise BadEdit(f"is inside {quote(obstacle)}, which is linked, not copied. {_COPY_IT_INSTEAD}")
            raise BadEdit(f"can't exist, because {quote(obstacle)} is a file and not a folder. Correct the path.")
        if path in snapshot.entries and snapshot.entries[path].link_target:
            raise BadEdit(f"is linked, not copied. {_COPY_IT_INSTEAD}")
        if path in snapshot.folders or path == ".":
            raise BadEdit("is a folder. Name a file in it.")
        return path

    def _content(self, path: str) -> bytes | None:
        return self.edited[path] if path in self.edited else self._snapshot.read(path)

    def _existing(self, path: str) -> bytes:
        if (content := self._content(path)) is not None:
            return content
        if path not in self.edited and os.path.exists(os.path.join(self._snapshot.repo_root, path)):
            raise BadEdit(
                "was not copied. If git ignores it, list it in `workspace.copy`. Otherwise check its letter case."
            )
        raise BadEdit("does not exist. If it was moved or renamed, correct the path in the plant.")

    def _existing_text(self, path: str) -> bytes:
        content = self._existing(path)
        if is_utf16(content):
            raise BadEdit("is in UTF-16, but a plant's text is in UTF-8. Replace the whole file with `write`.")
        return content

    def _change(self, path: str, content: bytes | None) -> None:
        if content == self._content(path):
            raise BadEdit("would not change, because the edit leaves the same content. Make it change something.")
        self.edited[path] = content


def _text_lines(content: bytes | None) -> list[str]:
    return split_lines(content.decode(errors="replace").removesuffix("\n").removesuffix("\r")) if content else []
