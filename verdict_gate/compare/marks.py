"""Finding a source file's suppressions, skips and tests. tools/marks.toml has their patterns."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.globs import path_matches
from verdict_gate.tools.catalog import data_file

EVERY_RULE = ""
_GENERATED = r"(?i)@generated|generated\b.{0,80}\bdo not (?:edit|modify)"


class _Language(NamedTuple):
    test_files: Sequence[str]
    quoted: re.Pattern[str]  # It finds each comment and each string.
    tests: re.Pattern[str]
    marks: Sequence[tuple[re.Pattern[str], Mapping[str, Any]]]


class Mark(NamedTuple):
    effect: str
    tool: str
    target: str  # The rule that it suppresses, or the test that it skips.
    text: str
    line: int


class Contents(NamedTuple):
    marks: Sequence[Mark] = ()
    tests: Sequence[str] = ()
    is_generated: bool = False


def read_source(path: str, data: bytes, deselected: Container[str]) -> Contents | None:
    """`deselected` holds the marks whose tests no step runs. The result is None for a binary file."""
    if not (language := language_of(path)):
        return Contents()
    if b"\0" in data[:8000]:
        return None
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))
    has_tests = any(path_matches(glob, path) for glob in language.test_files)
    tests = list(language.tests.finditer(text)) if has_tests else []
    matches = ((one, keys) for pattern, keys in reversed(language.marks) for one in _matches(pattern, keys, text))
    found = {
        one.start(): (one, keys)
        for one, keys in matches
        if "selector" not in one.re.groupindex or one["selector"] in deselected
    }
    is_generated = bool(re.search(_GENERATED, text[:1000]))
    if not found and not tests:
        return Contents(is_generated=is_generated)
    source = _Source(text, language, tests)
    marks = [mark for _, (one, keys) in sorted(found.items()) for mark in source.marks_of(one, keys)]
    return Contents(marks, [one["name"] for one in source.tests], is_generated)


def _matches(pattern: re.Pattern[str], keys: Mapping[str, Any], text: str) -> Iterator[re.Match[str]]:
    """A leading `^` is tested here, since a pattern is many times faster if it begins with plain text."""
    for found in pattern.finditer(text):
        if not keys["pattern"].startswith("^") or text[found.start() - 1 : found.start()] in ("", "\n"):
            yield found


class _Source:
    def __init__(self, text: str, language: _Language, tests: Sequence[re.Match[str]]) -> None:
        self._text = text
        self._quoted = list(language.quoted.finditer(text))
        self._starts = [one.start() for one in self._quoted]
        self._line_ends = [one.start() for one in re.finditer("\n", text)]
        self.tests = [one for one in tests if not self._around(one.start())]
        self._names = [one.start("name") for one in self.tests]

    def marks_of(self, found: re.Match[str], keys: Mapping[str, Any]) -> Iterator[Mark]:
        """A mark in code does not count inside a comment, and none counts inside a string."""
        start, effect = found.start(), keys["effect"]
        # Only with `#` can one comment follow another on its line.
        around, is_a_later_comment = self._around(start), re.match(r"#(?!!?\[)", found[0])
        if around and not (around["comment"] and is_a_later_comment):
            return
        if keys.get("at-the-top") and not self._is_at_the_top(start):
            return
        line = bisect_right(self._line_ends, start - 1)
        text = self._line(line) if effect == "line" else _closed(" ".join(found[0].split()).removesuffix("("))
        for target in self._targets(found, effect):
            yield Mark("skip" if effect.startswith("skips") else effect, keys.get("tool", ""), target, text, line + 1)

    def _targets(self, found: re.Match[str], effect: str) -> list[str]:
        position = bisect_right(self._names, found.start())
        if effect in ("skips-next", "only"):
            return [one["name"] for one in self.tests[position : position + 1]]
        if effect == "skips-own":
            return [one["name"] for one in self.tests[:position][-1:] if self._is_in_the_body(one, found.start())]
        rules = re.sub(r"\s*=\s*", "=", found.groupdict().get("rules") or "")
        return re.findall(r"[^\s,'\"]+", rules) or [EVERY_RULE]

    def _around(self, position: int) -> re.Match[str] | None:
        """Return the string or the comment that began before this position and holds it."""
        index = bisect_right(self._starts, position - 1) - 1
        return self._quoted[index] if index >= 0 and position < self._quoted[index].end() else None

    def _line(self, index: int) -> str:
        start = self._line_ends[index - 1] + 1 if index else 0
        return self._text[start : start + limits.QUOTE_CHARS].partition("\n")[0]

    def _is_at_the_top(self, position: int) -> bool:
        end = 0
        for one in self._quoted:
            if one.start() >= position or not one["comment"] or self._text[end : one.start()].strip():
                break
            end = one.end()
        return not self._text[end:position].strip()

    def _is_in_the_body(self, test: re.Match[str], position: int) -> bool:
        """Whether a statement stands in the test itself, and in no block of it or function after it."""
        header = self._text.rfind("\n", 0, test.start("name")) + 1
        *earlier, own = self._text[header:position].split("\n")
        depths = [
            len(line) - len(line.lstrip())
            for line in earlier
            if line.strip() and not line.lstrip().startswith((")", "#", "//"))
        ]
        if own.strip() or not depths:
            return False
        return len(own) > depths[0] and all(depth >= len(own) for depth in depths[1:])


def _closed(text: str) -> str:
    """A pattern may end before its mark does."""
    brackets = "".join(closer * (text.count(opener) - text.count(closer)) for opener, closer in ("{}", "()", "[]"))
    return text + '"' * (text.count('"') % 2) + brackets + (" */" if text.startswith("/*") else "")


def language_of(path: str) -> _Language | None:
    return _language_by_suffix(path.rpartition(".")[2]) if "." in path else None


@cache
def _language_by_suffix(suffix: str) -> _Language | None:
    for keys in data_file("marks.toml")["language"]:
        if suffix in keys["suffixes"]:
            quoted = re.compile(f"(?P<comment>{keys['comment']})|{keys['string']}")
            marks = [(re.compile(mark["pattern"].removeprefix("^"), re.MULTILINE), mark) for mark in keys["mark"]]
            return _Language(keys["test-files"], quoted, re.compile(keys["tests"], re.MULTILINE), marks)
    return None
