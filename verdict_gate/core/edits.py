"""Editing a file's text for a plant. Line ends may differ from what was typed; every other byte is kept."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.core.text import plural, quote


class BadEdit(Exception):
    """The message goes on from the file's name."""


class Hunk(NamedTuple):
    line: int
    lines: tuple[bytes, ...]  # each with its mark: a space, - or +


class FilePatch(NamedTuple):
    old: str | None  # None for a new file
    new: str | None  # None for a deleted one
    hunks: tuple[Hunk, ...]


def replace(content: bytes, old: bytes, new: bytes) -> bytes:
    pattern = rb"\r?\n".join(map(re.escape, re.split(rb"\r?\n", old)))
    # A lookahead counts overlapping matches too, which are just as ambiguous; never start between CR and LF.
    found = list(re.finditer(rb"(?!(?<=\r)\n)(?=(" + pattern + rb"))", content))
    if len(found) != 1:
        advice = "add surrounding text to make it unique" if found else "update the plant to the file as it is now"
        raise BadEdit(f"holds the text to replace {plural(len(found), 'time')}, not once: {advice}")
    start, end = found[0].span(1)
    return content[:start] + _ended_like(new, content[start:], content) + content[end:]


def append(content: bytes, text: bytes) -> bytes:
    # Joined to an unfinished last line, the text would be a syntax error rather than the intended fault.
    unfinished = text and content and not content.endswith(b"\n") and not text.startswith((b"\n", b"\r\n"))
    return content + _ended_like(b"\n" + text if unfinished else text, content)


def apply_hunks(content: bytes, hunks: tuple[Hunk, ...]) -> bytes:
    """Context must match exactly, apart from line ends; a hunk may have moved, and the nearest place wins."""
    lines = re.findall(rb"[^\n]*\n|[^\n]+", content)
    bare = [line.rstrip(b"\r\n") for line in lines]
    done, position, drift = list[bytes](), 0, 0
    for number, hunk in enumerate(hunks, 1):
        old = [line[1:].rstrip(b"\r\n") for line in hunk.lines if not line.startswith(b"+")]
        stated = hunk.line - 1 if old else hunk.line
        places = [at for at in range(position, len(lines) - len(old) + 1) if bare[at : at + len(old)] == old]
        if not places:
            raise BadEdit(f"does not match hunk {number} of the patch: make the patch again from the file as it is now")
        start = min((abs(at - stated - drift), at) for at in places)[1]
        done += lines[position:start]
        position, drift = start, start - stated
        for line in hunk.lines:
            if line.startswith(b"+"):
                done.append(_ended_like(line[1:], content))
                continue
            if line.startswith(b" "):
                done.append(lines[position])
            position += 1
    return b"".join(done + lines[position:])


def parse_patch(patch: bytes) -> list[FilePatch]:
    if re.search(rb"(?m)^(?:GIT binary patch|Binary files |(?:old|new) mode |(?:rename|copy) from )", patch):
        raise BadEdit("renames, changes a mode or is binary: only changes to text are supported")
    lines = re.findall(rb"[^\n]*\n", patch if patch.endswith(b"\n") else patch + b"\n")[::-1]
    files = list(_file_patches(lines))
    if not files:
        raise BadEdit("is not a unified diff in UTF-8: make it with `git diff`")
    return files


def _file_patches(lines: list[bytes]) -> Iterator[FilePatch]:
    """`lines` is reversed, so that pop() takes the next."""
    while lines:
        line = lines.pop()
        if line.startswith(b"@@ -"):
            raise BadEdit("has a hunk that belongs to no file: make it again with `git diff`")
        if not (line.startswith(b"--- ") and lines and lines[-1].startswith(b"+++ ")):
            continue
        old, new = _path(line), _path(lines.pop())
        if (old or "a/").startswith("a/") and (new or "b/").startswith("b/"):
            old, new = old and old[2:], new and new[2:]
        hunks = []
        while lines and (header := re.match(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@", lines[-1])):
            lines.pop()
            hunks.append(Hunk(int(header[1]), _hunk_lines(lines, int(header[2] or 1), int(header[3] or 1))))
        if not hunks or not (old or new):
            raise BadEdit(f"has no hunk for {quote(new or old or '')}: make it again with `git diff`")
        yield FilePatch(old, new, tuple(hunks))


def _hunk_lines(lines: list[bytes], old: int, new: int) -> tuple[bytes, ...]:
    taken = []
    while lines and (old > 0 or new > 0):
        line = lines.pop()
        line = line if line.strip(b"\r\n") else b" " + line  # editors trim the space from an empty context line
        if line[:1] not in b" -+":
            break
        if lines and lines[-1].startswith(b"\\"):  # "No newline at end of file"
            lines.pop()
            line = line.rstrip(b"\r\n")
        old, new = old - (line[:1] != b"+"), new - (line[:1] != b"-")
        taken.append(line)
    surplus = lines and lines[-1].startswith((b"+", b"-")) and not lines[-1].startswith((b"--- ", b"-- "))
    if old or new or surplus:
        raise BadEdit("has a hunk whose length is not what its header says: make it again with `git diff`")
    return tuple(taken)


def _path(header: bytes) -> str | None:
    name = header[4:].rstrip(b"\r\n").split(b"\t")[0]
    if name.startswith(b'"'):  # git writes bytes outside ASCII in octal
        name = re.sub(
            rb'\\([0-3][0-7]{2}|["\\])', lambda m: bytes([int(m[1], 8)]) if m[1].isdigit() else m[1], name[1:-1]
        )
    return None if name == b"/dev/null" else name.replace(b"\0", b"").decode(errors="replace")


def _ended_like(text: bytes, *models: bytes) -> bytes:
    """`text` with the first line end that the models show."""
    for model in models:
        if ending := re.search(rb"\r?\n", model):
            return re.sub(rb"\r?\n", ending[0], text)
    return text
