"""Reading the `.env` files that the copy has, whose values must not reach any output."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from verdict_gate.workspace.files import read_regular_file
from verdict_gate.workspace.snapshot import Snapshot

_NAME = re.compile(r"(?!.*\b(?:example|sample|template|dist)\b)(?:\.env(?:rc|\..+)?|.+\.env)")
# A value is in quotes, which may span lines, or else reaches to a comment. A shell reads the whole line.
_ENTRY = (
    r"(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?=(.*))"
    r"""(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?\r?$)"""
)
_VARIABLE = r"\$\{?\w+\}?"


def dotenv_variables(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """A value that is part of a file's path is left out. It is no secret, and a mask would spoil that path."""
    contents, user = snapshot.contents, snapshot.contents.user
    paths = (*contents.files, *contents.copied, *user.linked, *snapshot.leftovers)
    files = [path for path in paths if _NAME.fullmatch(os.path.basename(path))]
    all_paths = "\n".join(contents.files) if files else ""
    for path in files:
        with suppress(OSError):
            text = read_regular_file(user.full(path)).decode("utf-8-sig", errors="replace")
            for name, *groups in re.findall(_ENTRY, text):
                yield from ((name, value) for value in _readings(*groups) if value not in all_paths)


def _readings(line: str, in_double_quotes: str, in_single_quotes: str, plain: str) -> set[str]:
    """List what the libraries for such files, and a shell, may make of one value."""
    unescaped = re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], in_double_quotes)
    values = {in_double_quotes, unescaped, in_single_quotes, plain.strip()}
    with suppress(ValueError):
        values.update(shlex.split(line)[:1])
    return values.union(*(re.split(_VARIABLE, value) for value in values))
