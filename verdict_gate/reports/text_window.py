"""Searching a long text in bounded memory, through a window that slides over it."""

import re
from collections.abc import Callable, Iterator

from verdict_gate.core import limits

_WINDOW_CHARS = 4 * limits.MATCH_CHARS
# This much is kept before the new part, so that `^` and a lookbehind see what came before it.
_CONTEXT_CHARS = limits.KIB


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
