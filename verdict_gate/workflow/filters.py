"""The patterns of a trigger's `branches`, `tags` and `paths`. They are GitHub's own, and no globs.

`*` stops at `/` and `**` does not, `?` and `+` repeat what stands before them, and a leading `!` takes a match back.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

_PIECE = r"(?s)(\*\*/?|\*)|(\[(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|[^\W_])+\]|\\.|.)([?+]?)"


class TriggerFilter(NamedTuple):
    key: str  # Such as `paths` or `branches-ignore`.
    patterns: tuple[str, ...]
    line: int

    def admits(self, name: str) -> bool:
        """The last pattern that matches decides."""
        matching = (one for one in reversed(self.patterns) if _matcher(one.removeprefix("!")).matches(name))
        return next(matching, "!").startswith("!") == self.key.endswith("-ignore")

    @property
    def example(self) -> str:
        """A name that it admits, which may be a pattern such as `release/**`. It is empty if none is plain to see."""
        return next(filter(self.admits, self.patterns), "")


class _Atom(NamedTuple):
    characters: str  # A regular expression for one character.
    repeats: bool = False
    skips: tuple[int, ...] = ()  # How many atoms may be left out here, beginning with this one.


@lru_cache(maxsize=1024)
def _matcher(pattern: str) -> "_Matcher":
    return _Matcher(list(_atoms(pattern)))


def _atoms(pattern: str) -> Iterator[_Atom]:
    for stars, one, count in re.findall(_PIECE, pattern):
        if stars == "**/":  # It may match nothing at all, but otherwise it ends with its slash.
            yield from (_Atom("(?!)", skips=(1, 3)), _Atom("(?s).", repeats=True, skips=(1,)), _Atom("/"))
        elif stars:
            yield _Atom("(?s)." if stars == "**" else "[^/]", repeats=True, skips=(1,))
        else:
            is_a_class = one.endswith("]") and len(one) > 2
            characters = _class_of(one) if is_a_class else re.escape(one[-1])
            yield _Atom(characters, repeats=count == "+", skips=(1,) if count == "?" else ())


def _class_of(written: str) -> str:
    """A range that runs backwards matches nothing."""
    ranges = [found[0] for found in re.finditer(r"(\w)-(\w)|\w", written) if not found[1] or found[1] <= found[2]]
    return f"[{''.join(ranges)}]" if ranges else "(?!)"


class _Matcher:
    """It keeps every place that the pattern may have reached, so it never goes back, as a regular expression would."""

    def __init__(self, atoms: list[_Atom]) -> None:
        self._atoms = atoms
        self._start = self._with_skips([0])
        self._moves: dict[tuple[frozenset[int], str], frozenset[int]] = {}

    def matches(self, name: str) -> bool:
        places = self._start
        for character in name:
            if (places, character) not in self._moves:
                self._moves[places, character] = self._with_skips(self._after(places, character))
            if not (places := self._moves[places, character]):
                return False
        return len(self._atoms) in places

    def _after(self, places: frozenset[int], character: str) -> Iterator[int]:
        for place in places - {len(self._atoms)}:
            if re.match(self._atoms[place].characters, character):
                yield from (place, place + 1) if self._atoms[place].repeats else (place + 1,)

    def _with_skips(self, places: Iterable[int]) -> frozenset[int]:
        reached, waiting = set(), list(places)
        while waiting:
            if (place := waiting.pop()) not in reached:
                reached.add(place)
                waiting += (place + skip for atom in self._atoms[place : place + 1] for skip in atom.skips)
        return frozenset(reached)
