"""Reading the `.env` files that the copy has, whose values must not reach any output."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from verdict_gate.workspace.contents import Contents
from verdict_gate.workspace.reading import read_regular_file

_NAME = re.compile(r"(?!.*\b(?:example|sample|template|dist)\b)(?:\.env(?:rc|\..+)?|.+\.env)")
_ENTRY = (
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?\r?$)"""
)


def dotenv_variables(contents: Contents) -> Iterator[tuple[str, str]]:
    """A value that is part of a file's path is left out. It is no secret, and a mask would spoil that path."""
    user = contents.user
    files = [
        path for path in (*contents.files, *contents.copied, *user.linked) if _NAME.fullmatch(os.path.basename(path))
    ]
    all_paths = "\n".join(contents.files) if files else ""
    for path in files:
        with suppress(OSError):
            text = read_regular_file(user.full(path)).decode("utf-8-sig", errors="replace")
            for name, in_double_quotes, *others in re.findall(_ENTRY, text):
                unescaped = re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], in_double_quotes)
                values = {in_double_quotes, unescaped, *map(str.strip, others)}
                yield from ((name, value) for value in values if value not in all_paths)
