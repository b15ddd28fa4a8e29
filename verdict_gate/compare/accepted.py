"""The files that accept weaker differences. Only one that the base lacks counts."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.compare.change import Change
from verdict_gate.compare.settings.formats import UnreadableFile, read_document
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.text import quote
from verdict_gate.core.toml_text import toml_pair, toml_string
from verdict_gate.workspace.files import write_whole_file

FOLDER = ".github/verdict-gate-accepted"
_HEADER = (
    "# `verdict-gate compare --accept` wrote this. It counts only in the change that adds it, and may then be deleted."
)
_NAME_CHARS = 40


class Accepted(NamedTuple):
    reasons: dict[str, str]  # By the id of each difference.
    warnings: list[Problem]


def read_accepted(change: Change) -> Accepted:
    accepted = Accepted({}, [])
    for path in sorted(path for path in change.changed & change.new.entries.keys() if path.startswith(f"{FOLDER}/")):
        if not path.endswith(".toml"):
            continue
        document = read_document(change.new, path)
        if path in change.old.entries or (
            path in change.moved_from and change.old.entries[change.moved_from[path]].id == change.new.entries[path].id
        ):
            why = "The base has it already, and only a new file counts."
        elif isinstance(document, UnreadableFile):
            why = document.why
        elif not isinstance(reason := document.get("reason"), str) or not reason.strip():
            why = "It needs a `reason`."
        elif not isinstance(ids := document.get("changes"), list) or not all(isinstance(one, str) for one in ids):
            why = "It needs `changes`, a list of the ids of differences."
        else:
            accepted.reasons.update(dict.fromkeys(ids, reason.strip()))
            continue
        accepted.warnings.append(Problem(f"This file accepts nothing. {why}", Place(path, 1)))
    return accepted


def write_accepted(root: str, reason: str, ids: Sequence[str]) -> str:
    """Return the new file's path from the root. Its name has a random part, so that two changes never conflict."""
    words = "-".join(re.findall(r"[a-z0-9]+", reason.lower()))[:_NAME_CHARS].strip("-")
    path = f"{FOLDER}/{words or 'accepted'}-{os.urandom(4).hex()}.toml"
    if os.path.realpath(os.path.join(root, FOLDER)) != os.path.join(os.path.realpath(root), *FOLDER.split("/")):
        raise UsageError(
            Problem(f"A link leads to {quote(FOLDER)}, so a file there would not count. Make it a folder.")
        )
    lines = [_HEADER, toml_pair(["reason"], reason), "changes = [", *(f"  {toml_string(one)}," for one in ids), "]", ""]
    try:
        write_whole_file(os.path.join(root, path), "\n".join(lines).encode(errors="replace"))
    except OSError as error:
        raise UsageError(Problem(f"{quote(path)} can't be written ({error.strerror}). Check that folder.")) from None
    return path
