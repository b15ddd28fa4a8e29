"""The reader for plain text, in which each match of the checker's `pattern` is a case. `lines` and `console` use it."""

import re
from collections.abc import Callable, Iterable, Iterator
from heapq import merge
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.matcher import is_assertion
from verdict_gate.core.observation import DEFAULT_ID, Case, CaseKind, Report
from verdict_gate.core.spec import CasePatterns, Checker, Pattern
from verdict_gate.core.text import plain_text
from verdict_gate.reports.parsing import decode_text, line_number

_LINE = r"[^\n\v\f\x85\u2028\u2029]+"
_MOST_DIGITS = 18

_WINDOW_CHARS = 4 * limits.MATCH_CHARS
# This much is kept before the new part, so that `^` and a lookbehind see what came before it.
_CONTEXT_CHARS = limits.KIB


class RankedCase(NamedTuple):
    case: Case
    rank: int  # Its pattern's place in the list.


class TextWindow:
    """Gathers text, and calls `search` whenever there is enough of it. `search` then asks `find` for its matches.

    Each place of the window overlaps the next by the length of the longest match, so every match is found once.
    """

    def __init__(self, search: Callable[["TextWindow"], None]) -> None:
        self.text = ""
        self._search = search
        self._arrived: list[str] = []
        self._arrived_chars = 0
        self._start = 0  # A match that begins before this was found earlier.
        self._is_last = False
        self._match_ends: dict[re.Pattern[str], int] = {}

    def add(self, text: str) -> None:
        self._arrived.append(text)
        self._arrived_chars += len(text)
        if self._arrived_chars >= _WINDOW_CHARS:
            self._search_what_arrived()
            dropped = self._stop - _CONTEXT_CHARS
            self.text, self._start = self.text[dropped:], _CONTEXT_CHARS
            self._match_ends = {pattern: end - dropped for pattern, end in self._match_ends.items()}

    def finish(self, text: str = "") -> None:
        self._arrived.append(text)
        self._is_last = True
        self._search_what_arrived()

    def find(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """Yield the new matches. One that runs into the window's edge is left out, as that is not the text's end."""
        for match in pattern.finditer(self.text, max(self._start, self._match_ends.get(pattern, 0))):
            if not self._is_last and (match.start() >= self._stop or match.end() == len(self.text)):
                return
            self._match_ends[pattern] = match.end()
            yield match

    @property
    def _stop(self) -> int:
        """A match that begins here or later is left for the window's next place."""
        return len(self.text) - limits.MATCH_CHARS

    def _search_what_arrived(self) -> None:
        self.text = "".join([self.text, *self._arrived])
        self._arrived, self._arrived_chars = [], 0
        self._search(self)


def read(data: bytes, checker: Checker) -> Report:
    reader, closing = CaseReader(checker), ClosingLines(checker)
    found: list[RankedCase] = []

    def search(window: TextWindow) -> None:
        found.extend(reader.read(window))
        closing.read(window)

    TextWindow(search).finish(plain_text(decode_text(data)))
    return Report(without_repeats(found), closing.count, closing.is_final)


class CaseReader:
    """Finds the cases in one text, window by window."""

    def __init__(self, checker: Checker) -> None:
        self._patterns = checker.pattern or CasePatterns(())
        self._assertions = checker.assertions
        self._heading = ""

    def read(self, window: TextWindow) -> Iterator[RankedCase]:
        for rank, match in self._matches(window):
            groups = {name: text for name, text in match.groupdict().items() if text is not None}
            if "heading" in groups:
                self._heading = groups["heading"]
                continue
            case = self._case(self._patterns.entries[rank], match, groups)
            is_error = case.kind is CaseKind.FINDING and not is_assertion(self._assertions, case)
            yield RankedCase(case._replace(kind=CaseKind.ERROR) if is_error else case, rank)

    def _matches(self, window: TextWindow) -> Iterator[tuple[int, re.Match[str]]]:
        """Yield the matches of all patterns in the text's order, each with its pattern's rank."""
        patterns = [entry.regex for entry in self._patterns.entries]
        if self._patterns.by_line:
            lines = (line[0] for line in window.find(re.compile(_LINE)) if line[0].strip())
            return ((0, match) for match in map(patterns[0].search, lines) if match)
        matches = merge(*map(window.find, dict.fromkeys(patterns)), key=lambda match: match.start())
        return ((patterns.index(match.re), match) for match in matches)

    def _case(self, pattern: Pattern, match: re.Match[str], groups: dict[str, str]) -> Case:
        body = match.string if self._patterns.by_line else match[0]
        message = groups.get("message", "" if "message" in match.re.groupindex else body)
        return Case(
            CaseKind.SKIPPED if pattern.skipped else CaseKind.FINDING,
            pattern.id.replace("{id}", groups.get("id", DEFAULT_ID)),
            # A tool may wrap a message to the terminal's width, and it is still the same message.
            message=" ".join(map(str.strip, message.strip().split("\n"))) if "\n" in message else message,
            file=groups.get("file", self._heading),
            line=line_number(groups.get("line")),
            level=pattern.level or groups.get("level", ""),
            type=groups.get("type", ""),
            body=body,
            suite=groups.get("suite", "") if "suite" in match.re.groupindex else None,
        )


class ClosingLines:
    """Looks for the checker's `end`, and adds up what those lines count."""

    def __init__(self, checker: Checker) -> None:
        self._patterns = dict.fromkeys(checker.end)
        self.is_final = not checker.end
        self.count: int | None = None

    def read(self, window: TextWindow) -> None:
        for match in (match for pattern in self._patterns for match in window.find(pattern)):
            self.is_final = True
            if (count := match.groupdict().get("count")) is not None:
                digits = re.sub(r"\D", "", count)[:_MOST_DIGITS]  # A tool may write 1,024, or "no".
                self.count = (self.count or 0) + int(digits or 0)


def without_repeats(found: Iterable[RankedCase]) -> tuple[Case, ...]:
    """Keep for each test only what the first pattern that reports it says.

    A runner names a failed test several times: in its progress, with the whole failure, and in its summary.
    """
    found = list(found)
    best_rank: dict[tuple[str | None, str], int] = {}
    for case, rank in found:
        if case.suite is not None:
            best_rank[case.suite, case.id] = min(rank, best_rank.get((case.suite, case.id), rank))
    return tuple(case for case, rank in found if rank == best_rank.get((case.suite, case.id), rank))
