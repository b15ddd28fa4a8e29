"""The manifest as `init` finds it, and the drafts as TOML. The old bytes are kept, and new text only goes after them.

No comment holds the user's text, so none needs escaping.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verdict_gate.audit.survey import step_entry
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.toml_text import toml_array, toml_prose, toml_string
from verdict_gate.faults import text_edits
from verdict_gate.init.draft import Draft
from verdict_gate.manifest.key_locator import is_json
from verdict_gate.manifest.load import NOT_YAML, ManifestError, decode, loads, parse_document, read
from verdict_gate.tools.catalog import catalog

_ANOTHER_PATH = "Give `init` the path of a new TOML file."

_WIDTH = 110
_HEADING = """\
# Each control puts a fault into a copy of the tree, and expects the check to fail on it.
# `verdict-gate run` runs them, and `verdict-gate init` adds the controls for new checks.
"""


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


def manifest_text(drafts: Sequence[Draft], old: OldManifest) -> str:
    """Write what is to be appended."""
    tables = ["".join(f"{line}\n" for line in _control(draft)) for draft in drafts]
    if to_copy := sorted({path for draft in drafts if not draft.skip for path in draft.to_copy}):
        comment = "# git ignores these, but a check needs them. They must be there in each job that runs the gate."
        tables.append(f"[workspace]\n{comment}\n{_list('copy', to_copy)}\n")
    return "\n".join(tables if old.content else [_HEADING, *tables])


def load_drafts(drafts: Sequence[Draft], old: OldManifest) -> tuple[bytes, Manifest]:
    """Return the whole new manifest, as it would be written and as `run` would read it."""
    content = old.followed_by(manifest_text(drafts, old))
    return content, loads(decode(content, old.path), old.path)


def _control(draft: Draft) -> Iterator[str]:
    if draft.why_red:
        yield "# This control is red, because CI would stay green with a fault. `verdict-gate run` says why."
    yield "[[control]]"
    yield f"id = {toml_string(draft.id)}"
    if draft.step:
        if draft.step.allow:
            yield "# `allow` accepts the workflow's conditions as they are today. Make sure that they let CI fail."
        yield step_entry(draft.step)
    else:
        yield from (f"run = {toml_string(draft.run)}", 'format = "console"')
    if draft.checker:
        yield f"checker = {toml_string(draft.checker)}"
        if folder := catalog().tools[draft.tool].builds_into:
            yield f"keep = {toml_array([folder])}"
    yield from _fault(draft)
    yield 'expect = "detected"'
    if draft.skip:
        yield f"skip = {toml_prose(draft.skip, _WIDTH)}"


def _fault(draft: Draft) -> Iterator[str]:
    if draft.has_no_fault:
        if draft.why_red:
            yield "# Once the check can fail, add a `plant` that it must catch, and correct `finding`."
        yield 'finding = "*"' if draft.checker else 'finding = { message = "what the check prints on that fault" }'
        return
    files, fault = draft.choices[0]
    if draft.sweeps_other_files:
        yield f"# Have a look: a fault in {draft.tool}'s usual files proved nothing, so these are swept instead."
    if files:
        yield _list("sweep.files", files)
    if fault:
        yield f"sweep.fault = {toml_string(fault)}"
    if draft.excepted:
        yield f"# Have a look: {draft.tool} passes with a fault in these files. Make it see them, or leave them here."
        yield _list("sweep.except", draft.excepted)
    if not (files or fault or draft.excepted):
        yield "sweep = true"


def _list(key: str, texts: Sequence[str]) -> str:
    line = f"{key} = {toml_array(texts)}"
    return line if len(line) <= _WIDTH else "\n".join([f"{key} = [", *(f"  {toml_string(one)}," for one in texts), "]"])
