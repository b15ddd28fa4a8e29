"""What a plant changes, and how to show it."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from verdict_gate.core.text import split_lines

_CONTEXT_LINES = 3
# Comparing takes quadratic time, and a result holds only the beginning of a diff anyway.
_MOST_LINES_COMPARED = 2000


class Changes(NamedTuple):
    """The content of each changed file, by its path from the repository's root. None means that there is no file."""

    before: Mapping[str, bytes | None]
    after: Mapping[str, bytes | None]
    executables: frozenset[str] = frozenset()  # The new files that are executable.

    def diff(self) -> str:
        lines: list[str] = []
        for path, after in self.after.items():
            before = self.before[path]
            lines.append("--- /dev/null" if before is None else f"--- a/{path}")
            lines.append("+++ /dev/null" if after is None else f"+++ b/{path}")
            lines += _hunks(_text_lines(before), _text_lines(after))
        return "\n".join(lines)

    def adds(self, text: str) -> bool:
        """Whether some file holds `text` more often than before."""
        data = text.encode()
        return any(
            (after or b"").count(data) > (self.before[path] or b"").count(data) for path, after in self.after.items()
        )

    def first_line(self) -> tuple[str, int] | None:
        """Find the file and the line where the changes begin. The result is None if they only add files."""
        for path, after in self.after.items():
            if (before := self.before[path]) is not None:
                old, new = _text_lines(before), _text_lines(after)
                return path, max(1, min(_lines_in_common(old, new) + 1, len(old), len(new)))
        return None


def _text_lines(content: bytes | None) -> list[str]:
    return split_lines(content.decode(errors="replace").removesuffix("\n").removesuffix("\r")) if content else []


def _lines_in_common(old: list[str], new: list[str]) -> int:
    """Count the lines with which both lists begin."""
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of a unified diff. Only the stretch that differs is compared."""
    head = _lines_in_common(old, new)
    tail = _lines_in_common(old[head:][::-1], new[head:][::-1])
    skipped, dropped = max(0, head - _CONTEXT_LINES), max(0, tail - _CONTEXT_LINES)
    old, new = old[skipped : len(old) - dropped], new[skipped : len(new) - dropped]
    is_cut = max(len(old), len(new)) > _MOST_LINES_COMPARED
    matcher = SequenceMatcher(None, old[:_MOST_LINES_COMPARED], new[:_MOST_LINES_COMPARED])
    groups = list(matcher.get_grouped_opcodes(_CONTEXT_LINES))
    # After a cut, the last hunk may only show that the two sides were cut at different lines.
    for group in groups[:-1] if is_cut and len(groups) > 1 else groups:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(skipped + old_start, skipped + old_end)} +{_span(skipped + new_start, skipped + new_end)} @@"
        for kind, old_start, old_end, new_start, new_end in group:
            yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in old[old_start:old_end])
            yield from (f"+{line}" for line in new[new_start:new_end] if kind != "equal")
    if is_cut:
        yield "…"


def _span(start: int, end: int) -> str:
    length = end - start
    return str(start + 1) if length == 1 else f"{start + 1 if length else start},{length}"
