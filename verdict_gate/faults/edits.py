"""Working out what a plant changes. Nothing is written here, so a dry run can use it too.

The content of the files comes from the snapshot. Patches are read, and links are followed, in the user's own tree.
"""

import codecs
import os

from verdict_gate.core.spec import Edit, EditKind
from verdict_gate.core.text import first_few, is_utf16, quote
from verdict_gate.faults import text_edits
from verdict_gate.faults.patch import MAKE_IT_AGAIN, FilePatch, apply_hunks, parse_patch
from verdict_gate.faults.text_edits import BadEdit
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.files import read_regular_file
from verdict_gate.workspace.paths import ancestors, is_within
from verdict_gate.workspace.snapshot import Snapshot

_COPY_IT_INSTEAD = "List it in `workspace.copy`, and not in `workspace.link`."


def resolve_edits(edits: tuple[Edit, ...], snapshot: Snapshot) -> Changes:
    """Work out the changes that the edits make, in order. Raise NotPlanted if one of them does not apply."""
    editor = _Editor(snapshot)
    for edit in edits:
        try:
            editor.apply(edit)
        except BadEdit as error:
            raise NotPlanted(f"{quote(editor.current_file)} {error}") from None
    before = {path: snapshot.tree.read(path) for path in editor.edited}
    after = {path: content for path, content in editor.edited.items() if content != before[path]}
    if not after:
        files = first_few(map(quote, before))
        raise NotPlanted(f"The plant's edits cancel out in {files}. Make them change something.")
    return Changes(before, after, frozenset(editor.executables))


class _Editor:
    """Applies edits in memory, on top of the snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._tree, self._user = snapshot.tree, snapshot.contents.user
        self.edited: dict[str, bytes | None] = {}
        self.executables: set[str] = set()
        self.current_file = ""  # The file that a BadEdit is about, as the user spelt it.

    def apply(self, edit: Edit) -> None:
        if edit.kind is EditKind.PATCH:
            for file_patch in self._from_workdir(self._read_patch(edit.file)):
                self._apply_patch(file_patch)
            return
        path, text = self._resolve(edit.file, follows_link=edit.kind is not EditKind.DELETE), edit.text.encode()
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
            patch = read_regular_file(os.path.join(self._user.workdir, file))
        except OSError as error:
            raise BadEdit(f"can't be read ({error.strerror}). Correct the path in `patch`.") from None
        return parse_patch(patch.removeprefix(codecs.BOM_UTF8))

    def _from_workdir(self, patches: list[FilePatch]) -> list[FilePatch]:
        """Spell the paths from the working directory. git spells them from the root, unless it had `--relative`."""
        prefix = self._user.to_repo_path(".") + "/"
        elsewhere = [patch.path for patch in patches if not patch.path.startswith(prefix)]
        if not elsewhere:
            return [patch._replace(path=patch.path.removeprefix(prefix)) for patch in patches]
        fits_only_here = self._fit(patches, prefix) and not self._fit(patches, "")
        if prefix == "./" or fits_only_here or not any(patch.is_from_git for patch in patches):
            return patches
        raise BadEdit(
            f"changes {quote(elsewhere[0])}, which from the repository's root is outside the working directory. "
            "Plant the fault inside it, and make the patch without `--relative`."
        )

    def _fit(self, patches: list[FilePatch], prefix: str) -> bool:
        """Whether the files to change exist below `prefix`. If all are new, their outermost folders must."""
        if changed := [patch.path for patch in patches if not patch.creates]:
            return all(self._content(prefix + path) is not None for path in changed)
        folders = [patch.path.partition("/")[0] for patch in patches if "/" in patch.path]
        return all(prefix + folder in self._tree.folders for folder in folders)

    def _apply_patch(self, patch: FilePatch) -> None:
        path = self._resolve(patch.path, follows_link=not (patch.creates or patch.deletes))
        if patch.creates and self._content(path) is not None:
            raise BadEdit(f"already exists, but the patch creates it. {MAKE_IT_AGAIN}")
        content = apply_hunks(b"" if patch.creates else self._existing_text(path), patch.hunks)
        if patch.deletes and content:
            raise BadEdit(f"has more lines than the patch deletes with it. {MAKE_IT_AGAIN}")
        self._change(path, None if patch.deletes else content)
        if patch.is_executable:
            self.executables.add(path)

    def _resolve(self, file: str, *, follows_link: bool) -> str:
        """Find the path in the copy that `file` names, and refuse one that a plant must not write to."""
        self.current_file = file
        tree, user = self._tree, self._user
        folder, name = os.path.split(os.path.join(user.workdir, file))
        full = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        if follows_link and not (is_within(full, user.workdir) and user.to_repo_path(full) in self.edited):
            full = os.path.realpath(full)
        if not is_within(full, user.workdir):
            raise BadEdit("leads outside the working directory. Plant the fault in a file inside it.")
        path = user.to_repo_path(full)
        if ".git" in path.lower().split("/"):
            raise BadEdit("is part of `.git`, and the copy has its own. Plant the fault in a file of the tree.")
        if path in user.linked:
            raise BadEdit(f"is linked, not copied. {_COPY_IT_INSTEAD}")
        for above in (*ancestors(path), *ancestors(user.to_repo_path(file))):
            if above in user.linked:
                raise BadEdit(f"is inside {quote(above)}, which is linked, not copied. {_COPY_IT_INSTEAD}")
            if above in self.edited:
                raise BadEdit(f"lies below {quote(above)}, which the plant also changes. Use two controls.")
        if obstacle := tree.obstacle(path):
            raise BadEdit(f"can't exist, because {quote(obstacle)} is a file and not a folder. Correct the path.")
        if path in tree.folders or path == ".":
            raise BadEdit("is a folder. Name a file in it.")
        return path

    def _content(self, path: str) -> bytes | None:
        return self.edited[path] if path in self.edited else self._tree.read(path)

    def _existing(self, path: str) -> bytes:
        if (content := self._content(path)) is not None:
            return content
        if path not in self.edited and os.path.exists(self._user.full(path)):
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
