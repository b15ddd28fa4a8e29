"""The manifest as `init` finds it, and as its drafts would leave it. New controls only go after the old bytes.

No comment holds the user's text, so none needs escaping.
"""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verdict_gate.audit.survey import step_entry
from verdict_gate.core.spec import Control, KeyPath, Manifest, StepName
from verdict_gate.core.toml_text import toml_pair
from verdict_gate.faults import text_edits
from verdict_gate.init.draft import Choice, Draft, choice_of
from verdict_gate.manifest.edit import NotEditable, with_value, without_comments
from verdict_gate.manifest.key_locator import is_json
from verdict_gate.manifest.load import NOT_YAML, ManifestError, decode, loads, parse_document, read
from verdict_gate.manifest.stock import ONLY_A_COUNT, is_only_counted
from verdict_gate.tools.catalog import catalog

_ANOTHER_PATH = "Give `init` the path of a new TOML file."

_HEADING = """\
# Each control puts a fault into a copy of the tree, and expects the check to fail on it.
# `verdict-gate run` runs them, and `verdict-gate init --update` keeps them up to date.
"""
_ON_RED = "# This control is red, because CI would stay green with a fault. `verdict-gate run` says why."
_ON_ALLOW = "# `allow` accepts the workflow's conditions as they are today. Make sure that they let CI fail."
_HAVE_A_LOOK = "# Have a look:"


class OldManifest(NamedTuple):
    path: str
    content: bytes | None = None  # It is None if there is no file yet.
    manifest: Manifest | None = None  # It is None if the file has no control yet.
    document: dict[str, Any] = {}  # Its keys, as they are written.
    linked: tuple[str, ...] = ()  # Its `workspace.link`.

    @property
    def controls(self) -> tuple[Control, ...]:
        return self.manifest.controls if self.manifest else ()

    @property
    def checkers(self) -> dict[str, Any]:
        """Its own `[checker.NAME]` tables."""
        return dict(self.document.get("checker", {}))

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
    return OldManifest(path, content, None if is_only_begun else manifest, document, manifest.workspace.link)


def require_room_to_append(old: OldManifest) -> None:
    if is_json(old.path):
        raise ManifestError(f"`init` writes only TOML, and this manifest is JSON. {_ANOTHER_PATH}", old.path)
    try:
        parse_document(decode(_followed_by(old.content or b"", "[[control]]\n"), old.path), old.path)
    except ManifestError:
        advice = "Write each control as a `[[control]]` table."
        raise ManifestError(f"`init` can't append to `control = [...]`. {advice}", old.path) from None


def load_drafts(drafts: Sequence[Draft], old: OldManifest) -> tuple[bytes, Manifest]:
    """Return the whole new manifest, as it would be written and as `run` would read it."""
    drafts = [draft for draft in drafts if not draft.is_for_another_leg]
    to_copy = sorted({path for draft in drafts if not draft.skip for path in draft.to_copy})
    try:
        text = _with_changes([draft for draft in drafts if draft.old], old)
        if to_copy and "workspace" in old.document:
            text = with_value(text, ("workspace", "copy"), [*old.document["workspace"].get("copy", ()), *to_copy])
    except NotEditable:
        advice = "Write its controls with plain keys, one on each line, or make the change by hand."
        raise ManifestError(f"`init` can't change this manifest without harm to the rest. {advice}", old.path) from None
    tables = ["".join(f"{line}\n" for line in _new_control(draft)) for draft in drafts if not draft.old]
    if to_copy and "workspace" not in old.document:
        comment = "# git ignores these, but a check needs them. They must be there in each job that runs the gate."
        tables.append(f"[workspace]\n{comment}\n{toml_pair(['copy'], to_copy, may_wrap=True)}\n")
    content = text.encode()
    if tables:
        content = _followed_by(content, "\n".join(tables if old.content else [_HEADING, *tables]))
    return content, loads(decode(content, old.path), old.path)


def _content_at(path: str) -> bytes | None:
    return read(path) if os.path.exists(path) else None


def _followed_by(old: bytes, text: str) -> bytes:
    separated = text_edits.append(old, b"#").removesuffix(b"#")
    return text_edits.append(separated, (f"\n{text}" if old.strip() else text).encode(errors="replace"))


def _new_control(draft: Draft) -> Iterator[str]:
    yield from [_ON_RED] * bool(draft.why_red)
    yield from ("[[control]]", toml_pair(["id"], draft.id))
    if draft.step:
        yield from [_ON_ALLOW] * bool(draft.step.allow and not draft.skip)
        yield step_entry(draft.step)
    else:
        yield from (toml_pair(["run"], draft.run), 'format = "console"')
    if draft.checker:
        yield toml_pair(["checker"], draft.checker)
    if draft.skip:
        yield toml_pair(["skip"], draft.skip)
        return
    comments = {
        "finding": "# Once the check can fail, add a `plant` that it must catch, and correct `finding`.",
        "min-cases": f"# {ONLY_A_COUNT}",
        "files": f"{_HAVE_A_LOOK} a fault in {draft.tool}'s usual files proved nothing, so these are swept instead."
        * draft.sweeps_other_files,
        "except": f"{_HAVE_A_LOOK} the check passes with a fault in these files. Make it see them, or leave them here.",
    }
    for keys, value in _keys_of_the_fault(draft).items():
        yield from filter(None, [comments.get(keys[-1])])
        yield toml_pair(keys, value, may_wrap=True)


def _keys_of_the_fault(draft: Draft) -> dict[tuple[str, ...], Any]:
    if draft.only_counts_tests:
        return {("min-cases",): 1, ("expect",): "pass"}
    keys: dict[tuple[str, ...], Any] = {}
    if draft.checker and (folder := catalog().tools[draft.tool].builds_into):
        keys["keep",] = [folder]
    if draft.has_no_fault:
        has_patterns = draft.checker and not is_only_counted(draft.checker)
        keys["finding",] = "*" if has_patterns else {"message": "what the check prints on that fault"}
    else:
        sweep = {key: value for key, value in _sweep(draft.choices[0], draft.excepted).items() if value}
        keys.update((("sweep", key), value) for key, value in sweep.items())
        keys |= {} if sweep else {("sweep",): True}
    return keys | {("expect",): "detected"}


def _sweep(choice: Choice, excepted: Sequence[str]) -> dict[str, Any]:
    return {"files": list(choice.files) or None, "fault": choice.fault or None, "except": list(excepted) or None}


def _with_changes(drafts: Sequence[Draft], old: OldManifest) -> str:
    """The last control comes first, so that a removal shifts none that is still to be changed."""
    text = (old.content or b"").decode()
    pairs = [(draft.old, draft) for draft in drafts if draft.old]
    steps = {control.id: _step_to_write(draft, control) for control, draft in pairs}
    for control, draft in sorted(pairs, key=lambda pair: pair[0].origin, reverse=True):
        if draft.why_removed:
            text = without_comments(text, control.origin, (_ON_RED, _ON_ALLOW, _HAVE_A_LOOK))
            text = with_value(text, control.origin, None)
            continue
        if step := steps[control.id]:
            text = _with_step(text, control, step, steps, old)
        text = _with_its_keys(text, control, draft, old.document["control"][control.origin[1]])
    return text


def _step_to_write(draft: Draft, control: Control) -> StepName | None:
    """What is not verified changes only as far as `run` would follow it anyway, and in `allow`, which no run tests."""
    step = control.checker.step
    if step and draft.step and draft.gets_only_its_allow:
        return step._replace(allow=draft.step.allow)
    return step if draft.skip or (draft.why_red and draft.is_in_use) else draft.step


def _with_step(text: str, control: Control, step: StepName, steps: dict[str, StepName | None], old: OldManifest) -> str:
    written = control.trace.written or control.checker.step
    if not written or step == written:
        return text
    owner = _owner_of_the_step(control, old)
    sharing = [one for one in old.controls if one.checker.step and _owner_of_the_step(one, old) == owner]
    if any(steps.get(one.id) != step for one in sharing):  # The others still need what their checker says.
        return with_value(text, (*control.origin, "step"), step.as_written)
    if written.allow and not step.allow:
        text = without_comments(text, (*owner, "step"), (_ON_ALLOW,))
    for key in StepName._fields:
        if (value := step.as_written.get(key)) != written.as_written.get(key):
            text = with_value(text, (*owner, "step", key), value)
    return text


def _owner_of_the_step(control: Control, old: OldManifest) -> KeyPath:
    """Find the table that holds the control's `step`, which it may inherit."""
    owner, table = control.origin, old.document["control"][control.origin[1]]
    while "step" not in table:
        owner = ("checker", table.get("checker") or table["extends"])
        table = old.checkers[str(owner[1])]
    return owner


def _with_its_keys(text: str, control: Control, draft: Draft, written: dict[str, Any]) -> str:
    def change(keys: Sequence[str], value: Any) -> str:
        return with_value(text, (*control.origin, *keys), value)

    if draft.skip or (draft.is_in_use and draft.why_red):
        return change(["skip"], draft.skip) if control.skip else text
    if draft.is_open:
        text = without_comments(text, control.origin, (_ON_RED,))
    if draft.id != control.id:
        text = change(["id"], draft.id)
    if draft.checker != control.checker.built_in:
        text = change(["checker"], draft.checker)
    if control.skip:
        text = change(["skip"], None)
        text = text if control.sweep or draft.has_no_fault else change(["finding"], None)
        for keys, value in _keys_of_the_fault(draft).items():
            text = text if keys[0] in written else change(keys, value)
    if control.sweep:
        before, after = _sweep(choice_of(control), control.sweep.excepted), _sweep(draft.choices[0], draft.excepted)
        changes = {key: value for key, value in after.items() if value != before[key]}
        if "except" in changes and not draft.excepted:
            text = without_comments(text, (*control.origin, "sweep", "except"), (_HAVE_A_LOOK,))
        left = {**(written["sweep"] if isinstance(written["sweep"], dict) else {}), **changes}
        if changes and not any(left.values()):
            return change(["sweep"], True)
        for key in sorted(changes, key=lambda one: changes[one] is None):
            text = change(["sweep", key], changes[key])
    return text
