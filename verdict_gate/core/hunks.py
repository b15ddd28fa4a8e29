"""Applying a patch's hunks to a file. Wherever `git apply` would place a hunk, it goes to the same place."""

import re
from collections.abc import Iterator

from verdict_gate.core.patch import MAKE_IT_AGAIN, Hunk
from verdict_gate.core.text_edits import BadEdit, with_line_ends_of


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
