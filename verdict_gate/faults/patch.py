"""Reading a unified diff, and applying its hunks where `git apply` would. So a plant needs no git.

A part that is not understood refuses the whole patch, since half of a fault is another fault.
"""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.faults.text_edits import BadEdit, with_line_ends_of

MAKE_IT_AGAIN = "Make the patch again with `git diff`."

_GIT_HEADER = b"diff --git "
# What git may write between that line and the hunks. The mode is that of a plain or an executable file.
_GIT_DETAIL = rb"(?:(new|deleted) file mode 100(644|755)|index [0-9a-f]+\.\.[0-9a-f]+(?: 100\d+)?)\s*$"
_UNSUPPORTED = {
    rb"GIT binary patch|Binary files .* differ": "changes a binary file",
    rb"(?:old|new) mode \d|(?:dis)?similarity index \d": "renames a file or changes its mode",
    rb"(?:(?:new|deleted) file mode|index \S+) 1[26]0000|Submodule \S+ \w+\.\.": "changes a link or a submodule",
    rb"Only in .*: |diff --(?:cc|combined) |\*{15}": "has a part that is not a unified diff",
}
_HUNK_HEADER = rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@"
_MAIL_HEADER = rb"From [0-9a-f]{40,64} "
# `diff -N` dates an absent file at the start of 1970, in the local time zone.
_DATE_OF_NO_FILE = rb"\t(?:1970-01-01|1969-12-31) "


class Hunk(NamedTuple):
    line: int
    lines: tuple[bytes, ...]  # Each begins with its mark: a space, - or +.


class FilePatch(NamedTuple):
    path: str
    hunks: tuple[Hunk, ...]
    creates: bool
    deletes: bool
    is_executable: bool = False  # Only the header of a new file can say so.
    is_from_git: bool = False


def parse_patch(patch: bytes) -> list[FilePatch]:
    if re.search(rb"(?m)^@@ -.*\r$", patch) and b"\n" not in patch.replace(b"\r\n", b""):
        patch = patch.replace(b"\r\n", b"\n")  # The patch itself was saved with CRLF.
    lines = deque(re.findall(rb"[^\n]*\n", patch if patch.endswith(b"\n") else patch + b"\n"))
    files = list(_take_files(lines))
    if not files:
        raise BadEdit(f"is not a unified diff in UTF-8. {MAKE_IT_AGAIN}")
    return files


def _take_files(lines: deque[bytes]) -> Iterator[FilePatch]:
    while lines:
        if lines[0].startswith(_GIT_HEADER):
            yield _take_git_file(lines)
        elif _begins_with_names(lines):
            yield _take_plain_file(lines)
        elif re.match(_MAIL_HEADER, lines[0]):
            _skip_message(lines)
        else:
            _refuse_if_it_is_a_change(lines.popleft())


def _skip_message(lines: deque[bytes]) -> None:
    """Skip the commit's message in a mail from `git format-patch`. Its lines may look like a part of a diff."""
    while lines and not lines[0].startswith((b"---", b"diff -", b"@@ -")):
        lines.popleft()


def _refuse_if_it_is_a_change(line: bytes) -> None:
    """Check a line that belongs to no file's hunks. It may be harmless, as a commit's message is."""
    if line.startswith(b"@@ -"):
        raise BadEdit(f"has a hunk that belongs to no file. {MAKE_IT_AGAIN}")
    for pattern, what in _UNSUPPORTED.items():
        if re.match(pattern, line):
            raise BadEdit(f"{what}. Use a patch that only adds, changes and deletes text files.")


def _begins_with_names(lines: deque[bytes]) -> bool:
    return len(lines) > 1 and lines[0].startswith(b"--- ") and lines[1].startswith(b"+++ ")


def _take_git_file(lines: deque[bytes]) -> FilePatch:
    names = lines.popleft().removeprefix(_GIT_HEADER).rstrip(b"\r\n")
    modes: dict[bytes, bytes] = {}
    while lines and (detail := re.match(_GIT_DETAIL, lines[0])):
        lines.popleft()
        modes[detail[1]] = detail[2]
    if lines:
        _refuse_if_it_is_a_change(lines[0])
    path = _path_in_git_header(names)
    if not path:
        return _take_file_of_two_names(lines, names)
    if _begins_with_names(lines):
        file = _take_plain_file(lines)
        if not f"/{file.path}".endswith(f"/{path}") and not path.endswith(f"/{file.path}"):
            raise BadEdit(f"names both {quote(path)} and {quote(file.path)} in one header. {MAKE_IT_AGAIN}")
    elif b"new" in modes or b"deleted" in modes:  # An empty file has no hunk.
        file = FilePatch(path, (), creates=b"new" in modes, deletes=b"deleted" in modes)
    else:
        raise BadEdit(f"has no hunk for {quote(path)}. {MAKE_IT_AGAIN}")
    return file._replace(path=path, is_executable=modes.get(b"new") == b"755", is_from_git=True)


def _take_file_of_two_names(lines: deque[bytes], names: bytes) -> FilePatch:
    """`git diff --no-index` compares files of two names, as a plain `diff` does. Both must have existed."""
    file = _take_plain_file(lines) if _begins_with_names(lines) else None
    if file is None or file.creates or file.deletes:
        raise BadEdit(f"has a header that does not name one file twice: {quote(_decoded(names))}. {MAKE_IT_AGAIN}")
    return file


def _path_in_git_header(names: bytes) -> str:
    """Find the path that the line gives twice, if it does. Before it may be `a/` and `b/`, other prefixes, or none."""
    for space in re.finditer(b" ", names):
        old, new = _decoded(names[: space.start()]), _decoded(names[space.end() :])
        if old == new:
            return new
        if old.partition("/")[2] == new.partition("/")[2] != "":
            return new.partition("/")[2]
    return ""


def _take_plain_file(lines: deque[bytes]) -> FilePatch:
    old_line, new_line = lines.popleft(), lines.popleft()
    old, new = _path_in(old_line), _path_in(new_line)
    if (old or "a/").startswith("a/") and (new or "b/").startswith("b/"):
        old, new = old[2:], new[2:]
    hunks = []
    while lines and (header := re.match(_HUNK_HEADER, lines[0])):
        lines.popleft()
        hunks.append(Hunk(int(header[1]), _take_hunk(lines, int(header[2] or 1), int(header[3] or 1))))
    if not hunks or not (old or new):
        raise BadEdit(f"has no hunk for {quote(new or old)}. {MAKE_IT_AGAIN}")
    marks = {line[:1] for hunk in hunks for line in hunk.lines}
    creates = not old or (marks == {b"+"} and hunks[0].line == 0 and bool(re.search(_DATE_OF_NO_FILE, old_line)))
    deletes = not new or (marks == {b"-"} and bool(re.search(_DATE_OF_NO_FILE, new_line)))
    return FilePatch(new or old, tuple(hunks), creates, deletes)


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
            line = line.removesuffix(b"\n")
        if not line.startswith(b"+"):
            old_left -= 1
        if not line.startswith(b"-"):
            new_left -= 1
        taken.append(line)
    following = next(dropwhile(lambda line: line.startswith(b" ") or line.isspace(), lines), b"")
    goes_on = following.startswith((b"+", b"-")) and not re.match(rb"--- |-- ?\r?\n", following)
    if old_left or new_left or goes_on:
        raise BadEdit(f"has a hunk whose length is not what its header says. {MAKE_IT_AGAIN}")
    return tuple(taken)


def _path_in(line: bytes) -> str:
    """Read a `---` or a `+++` line. The result is empty if that side has no file."""
    name = line[4:].rstrip(b"\r\n").split(b"\t")[0]
    return "" if name == b"/dev/null" else _decoded(name)


def _decoded(name: bytes) -> str:
    if name.startswith(b'"') and name.endswith(b'"'):  # git quotes an unusual name as C does.
        name = re.sub(rb'\\([0-3][0-7]{2}|[abfnrtv"\\])', _unescape, name[1:-1])
    if b"\0" in name:
        raise BadEdit(f"has a NUL byte in a file's name. {MAKE_IT_AGAIN}")
    return name.decode(errors="surrogateescape")


def _unescape(escape: re.Match[bytes]) -> bytes:
    return codecs.decode(escape[0], "unicode_escape").encode("latin-1")


def apply_hunks(content: bytes, hunks: tuple[Hunk, ...]) -> bytes:
    """Apply each hunk where its old lines match, with either kind of line end."""
    lines = re.findall(rb"[^\n]*\n|[^\n]+", content)
    # A line that a hunk has used is None here, so that no later hunk matches it.
    unused: list[bytes | None] = list(map(_with_lf, lines))
    growth = 0
    for number, hunk in enumerate(hunks, 1):
        old = [line[1:] for line in hunk.lines if not line.startswith(b"+")]
        stated = growth + (hunk.line - 1 if old else hunk.line)
        places = _places(hunk, list(map(_with_lf, old)), unused, stated)
        if len(places) != 1:
            mismatch = "has more than one place for" if places else "does not match"
            raise BadEdit(f"{mismatch} hunk {number} of the patch. {MAKE_IT_AGAIN}")
        span = slice(places[0], places[0] + len(old))
        new = list(_new_lines(hunk, lines[span], is_exact=bool(old) and lines[span] == old, content=content))
        lines[span], unused[span] = new, [None] * len(new)
        growth += len(new) - len(old)
    if not all(line.endswith(b"\n") for line in lines[:-1]):
        raise BadEdit(f"does not end where the patch says that it does. {MAKE_IT_AGAIN}")
    return b"".join(lines)


def _with_lf(line: bytes) -> bytes:
    return line[:-2] + b"\n" if line.endswith(b"\r\n") else line


def _places(hunk: Hunk, old: list[bytes], lines: list[bytes | None], stated: int) -> list[int]:
    """List where the hunk could begin. More than one place means that there is no good reason to choose."""
    last = len(lines) - len(old)

    def fits(start: int) -> bool:
        return 0 <= start <= last and lines[start : start + len(old)] == old

    has_context = any(line.startswith(b" ") for line in hunk.lines)
    if not old or (not has_context and fits(stated)):
        return [stated] if fits(stated) else []
    # A hunk that was made at the start or the end of the file still belongs there.
    edges = {0} if hunk.line <= 1 else set()
    if not hunk.lines[-1].startswith(b" "):
        edges.add(last)
    if not edges:
        stated = max(0, min(stated, last))
        outwards = (stated + sign * distance for distance in range(last + 1) for sign in (1, -1))
        return next(([start] for start in outwards if fits(start)), [])
    if len(edges) == 1 and fits(min(edges)):
        return list(edges)
    return [stated] if fits(stated) else list(filter(fits, range(last + 1)))


def _new_lines(hunk: Hunk, replaced: list[bytes], *, is_exact: bool, content: bytes) -> Iterator[bytes]:
    """Yield what takes the place of the matched lines. If the patch has other line ends, the file's are used."""
    own_lines = iter(replaced)
    for line in hunk.lines:
        if line.startswith(b"+"):
            keeps_its_end = is_exact or (not replaced and line.endswith(b"\r\n"))
            yield line[1:] if keeps_its_end else with_line_ends_of(line[1:], *replaced[:1], content)
        elif line.startswith(b" "):
            yield next(own_lines)
        else:
            next(own_lines)
