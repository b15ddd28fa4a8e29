"""Reading and applying a unified diff. The gate does this itself, so that a plant needs no git."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.core.text_edits import BadEdit, with_line_ends_of

_UNSUPPORTED = rb"(?m)^(?:GIT binary patch|Binary files |(?:old|new) mode |(?:rename|copy) from )"
_HUNK_HEADER = rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@"
_MAKE_IT_AGAIN = "Make the patch again with `git diff`."


class Hunk(NamedTuple):
    line: int
    lines: tuple[bytes, ...]  # Each begins with its mark: a space, - or +.


class FilePatch(NamedTuple):
    old_path: str | None  # It is None for a new file.
    new_path: str | None  # It is None for a deleted file.
    hunks: tuple[Hunk, ...]


def parse_patch(patch: bytes) -> list[FilePatch]:
    if re.search(_UNSUPPORTED, patch):
        raise BadEdit("renames a file, changes a mode or is binary. Use a patch that changes only text.")
    lines = deque(re.findall(rb"[^\n]*\n", patch if patch.endswith(b"\n") else patch + b"\n"))
    files = list(_take_files(lines))
    if not files:
        raise BadEdit(f"is not a unified diff in UTF-8. {_MAKE_IT_AGAIN}")
    return files


def apply_hunks(content: bytes, hunks: tuple[Hunk, ...]) -> bytes:
    """Apply each hunk where its context matches, line ends aside. If it has moved, the nearest match is used."""
    lines = re.findall(rb"[^\n]*\n|[^\n]+", content)
    bare_lines = [line.rstrip(b"\r\n") for line in lines]
    patched: list[bytes] = []
    position = moved_by = 0
    for number, hunk in enumerate(hunks, 1):
        old = [line[1:].rstrip(b"\r\n") for line in hunk.lines if not line.startswith(b"+")]
        stated = hunk.line - 1 if old else hunk.line
        starts = [at for at in range(position, len(lines) - len(old) + 1) if bare_lines[at : at + len(old)] == old]
        if not starts:
            raise BadEdit(f"does not match hunk {number} of the patch. {_MAKE_IT_AGAIN}")
        _, start = min((abs(at - stated - moved_by), at) for at in starts)
        patched += lines[position:start]
        position, moved_by = start, start - stated
        for line in hunk.lines:
            if line.startswith(b"+"):
                patched.append(with_line_ends_of(line[1:], content))
                continue
            if line.startswith(b" "):
                patched.append(lines[position])
            position += 1
    return b"".join(patched + lines[position:])


def _take_files(lines: deque[bytes]) -> Iterator[FilePatch]:
    while lines:
        line = lines.popleft()
        if line.startswith(b"@@ -"):
            raise BadEdit(f"has a hunk that belongs to no file. {_MAKE_IT_AGAIN}")
        if not (line.startswith(b"--- ") and lines and lines[0].startswith(b"+++ ")):
            continue
        old, new = _path_in(line), _path_in(lines.popleft())
        if (old or "a/").startswith("a/") and (new or "b/").startswith("b/"):
            old, new = old and old[2:], new and new[2:]
        hunks = []
        while lines and (header := re.match(_HUNK_HEADER, lines[0])):
            lines.popleft()
            hunks.append(Hunk(int(header[1]), _take_hunk(lines, int(header[2] or 1), int(header[3] or 1))))
        if not hunks or not (old or new):
            raise BadEdit(f"has no hunk for {quote(new or old or '')}. {_MAKE_IT_AGAIN}")
        yield FilePatch(old, new, tuple(hunks))


def _take_hunk(lines: deque[bytes], old_left: int, new_left: int) -> tuple[bytes, ...]:
    """Take one hunk's lines. The header has said how many of the old and of the new file's lines it holds."""
    taken = []
    while lines and (old_left > 0 or new_left > 0):
        line = lines.popleft()
        if not line.strip(b"\r\n"):  # Editors trim the space from an empty line of context.
            line = b" " + line
        if line[:1] not in b" -+":
            break
        if lines and lines[0].startswith(b"\\"):  # This is "\ No newline at end of file".
            lines.popleft()
            line = line.rstrip(b"\r\n")
        if not line.startswith(b"+"):
            old_left -= 1
        if not line.startswith(b"-"):
            new_left -= 1
        taken.append(line)
    goes_on = lines and lines[0].startswith((b"+", b"-")) and not lines[0].startswith((b"--- ", b"-- "))
    if old_left or new_left or goes_on:
        raise BadEdit(f"has a hunk whose length is not what its header says. {_MAKE_IT_AGAIN}")
    return tuple(taken)


def _path_in(header: bytes) -> str | None:
    name = header[4:].rstrip(b"\r\n").split(b"\t")[0]
    if name.startswith(b'"'):  # git quotes an unusual name, and writes its bytes outside ASCII in octal.
        name = re.sub(rb'\\([0-3][0-7]{2}|["\\])', _unescape, name[1:-1])
    return None if name == b"/dev/null" else name.replace(b"\0", b"").decode(errors="replace")


def _unescape(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 8)]) if escape[1].isdigit() else escape[1]
