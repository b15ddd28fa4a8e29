"""The manifest as `init` finds it. Its bytes are kept, and new text only ever goes after them."""

import os
from typing import NamedTuple

from verdict_gate.core import text_edits
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.manifest.key_locator import is_json
from verdict_gate.manifest.load import decode, loads, read
from verdict_gate.manifest.syntax import NOT_YAML, ManifestError, parse_document

_ANOTHER_PATH = "Give `init` the path of a new TOML file."


class OldManifest(NamedTuple):
    path: str
    content: bytes | None = None  # It is None if there is no file yet.
    manifest: Manifest | None = None  # It is None if the file has no control yet.
    has_workspace: bool = False
    checkers: tuple[str, ...] = ()  # The names of its own `[checker.NAME]` tables.
    linked: tuple[str, ...] = ()  # Its `workspace.link`.

    @property
    def controls(self) -> tuple[Control, ...]:
        return self.manifest.controls if self.manifest else ()

    def followed_by(self, text: str) -> bytes:
        old = self.content or b""
        separated = text_edits.append(old, b"#").removesuffix(b"#")
        return text_edits.append(separated, (f"\n{text}" if old.strip() else text).encode(errors="replace"))

    def has_changed(self) -> bool:
        return _content_at(self.path) != self.content


def read_old_manifest(path: str) -> OldManifest:
    """Raise UsageError if there is a file, and it is no manifest."""
    if path.lower().endswith((".yml", ".yaml")):
        raise ManifestError(NOT_YAML, path)
    if (content := _content_at(path)) is None:
        return OldManifest(path)
    text = decode(content, path)
    document = parse_document(text, path)
    is_only_begun = isinstance(document, dict) and not {"control", "probe"} & set(document) and not is_json(path)
    # What was begun is checked with a control after it, since a manifest with none is an error.
    manifest = loads(f'{text}\n[[control]]\nid = "a"\nrun = "a"\nexpect = "pass"\n' if is_only_begun else text, path)
    has_workspace, checkers = "workspace" in document, tuple(document.get("checker", ()))
    return OldManifest(
        path, content, None if is_only_begun else manifest, has_workspace, checkers, manifest.workspace.link
    )


def require_room_to_append(old: OldManifest) -> None:
    if is_json(old.path):
        raise ManifestError(f"`init` only appends, which a JSON manifest does not allow. {_ANOTHER_PATH}", old.path)
    try:
        parse_document(decode(old.followed_by("[[control]]\n"), old.path), old.path)
    except ManifestError:
        advice = "Write each control as a `[[control]]` table."
        raise ManifestError(f"`init` can't append to `control = [...]`. {advice}", old.path) from None


def _content_at(path: str) -> bytes | None:
    return read(path) if os.path.exists(path) else None
