"""The suppressions and skips that source files gain. tools/marks.toml has their patterns."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import NOT_SET, Difference, Kind, Level, weaker_if
from verdict_gate.compare.knowledge import is_foreign
from verdict_gate.core import limits
from verdict_gate.core.globs import path_matches
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, is_utf16, plural, quote
from verdict_gate.tools.catalog import data_file
from verdict_gate.workspace.revisions import Kind as FileKind
from verdict_gate.workspace.revisions import Revision

_EVERY_RULE = ""
_GENERATED = r"(?i)@generated|generated\b.{0,80}\bdo not (?:edit|modify)"


class _Language(NamedTuple):
    test_files: Sequence[str]
    quoted: re.Pattern[str]  # It finds each comment and each string.
    tests: re.Pattern[str]
    marks: Sequence[tuple[re.Pattern[str], Mapping[str, Any]]]


class _Mark(NamedTuple):
    effect: str
    tool: str
    target: str  # The rule that it suppresses, or the test that it skips.
    text: str
    line: int


class _Contents(NamedTuple):
    marks: Sequence[_Mark] = ()
    tests: Sequence[str] = ()
    is_generated: bool = False

    def count(self, effect: str) -> int:
        return sum(mark.effect == effect for mark in self.marks)


def source_differences(change: Change) -> Iterator[Difference]:
    old, new = change.old, change.new
    # A file that moved is compared once, under its new name.
    pairs = [(change.moved_from.get(path, path), path) for path in sorted(change.changed - change.moves.keys())]
    pairs = [(before, after) for before, after in pairs if _language_of(after) or _language_of(before)]
    old_files, new_files = (
        [pair[side] for pair in pairs if _is_readable(tree, pair[side])] for side, tree in enumerate((old, new))
    )
    old_data, new_data = old.stream(old_files), new.stream(new_files)
    lines, tests = _Tally(), _Tally()
    for before, after in pairs:
        was = _read(*next(old_data)) if _is_readable(old, before) else _Contents()
        now = _read(*next(new_data)) if _is_readable(new, after) else _Contents()
        if after in new.entries and (now is None or not _is_readable(new, after)):
            if new.entries[after].kind is FileKind.FILE:  # Links and submodules are listed with the others.
                why = (
                    "It is binary."
                    if now is None
                    else f"It is larger than the limit of {limits.SOURCE_BYTES // limits.MIB} MiB."
                )
                yield Difference(
                    Level.NOTED,
                    Kind.SOURCE,
                    "",
                    after,
                    "",
                    "unreadable",
                    f"The gate can't read it. {why}",
                    Place(after, 1),
                )
            continue
        was, now = was or _Contents(), now or _Contents()
        if is_foreign(after) or was.is_generated or (now.is_generated and before not in old.entries):
            yield from (one.only_noted() for one in _gained(after, was, now, is_old=before in old.entries))
            continue
        yield from _gained(after, was, now, is_old=before in old.entries)
        known = Counter(mark.text for mark in was.marks)
        first = next((mark.line for mark in now.marks if mark.effect == "line" and mark.text not in known), None)
        lines.add(
            was.count("line"), now.count("line"), Place(after, first or next((mark.line for mark in now.marks), 1))
        )
        tests.add(len(now.tests), len(was.tests), Place(after, 1))
    if lines.gain > 0:
        why = f"The change adds {plural(lines.gain, 'suppression')} of single lines more than it removes, in {lines.files}."
        yield Difference(
            Level.NOTED,
            Kind.SOURCE,
            "",
            "the changed files",
            plural(lines.before, "suppression"),
            plural(lines.after, "suppression"),
            why,
            lines.places[0],
        )
    if tests.gain > 0:
        why = f"The change removes {plural(tests.gain, 'test')} more than it adds, from {tests.files}."
        yield Difference(
            Level.NOTED,
            Kind.SOURCE,
            "",
            "the changed files",
            plural(tests.after, "test"),
            plural(tests.before, "test"),
            why,
            change.first_edit_of(tests.places[0].file),
        )


class _Tally:
    def __init__(self) -> None:
        self.before = self.after = 0
        self.places: list[Place] = []  # One for each file in which the number rose.

    def add(self, before: int, after: int, place: Place) -> None:
        self.before, self.after = self.before + before, self.after + after
        self.places += [place] if after > before else []

    @property
    def gain(self) -> int:
        return self.after - self.before

    @property
    def files(self) -> str:
        return first_few((quote(place.file) for place in self.places), 3)


def _gained(path: str, was: _Contents, now: _Contents, *, is_old: bool) -> Iterator[Difference]:
    had = Counter((mark.effect, mark.target) for mark in was.marks)
    wholly_off = {mark.tool for mark in was.marks if mark.effect == "file" and mark.target == _EVERY_RULE}
    found: dict[tuple[str, str, int], list[_Mark]] = {}
    for mark in (mark for mark in now.marks if mark.effect != "line"):
        key = (mark.effect, mark.target)
        is_known = had[key] > 0 and (mark.effect != "file" or any(one[:3] == mark[:3] for one in was.marks))
        had[key] -= mark.effect in ("skip", "only")
        if not is_known and not (mark.effect == "file" and (not is_old or mark.tool in wholly_off)):
            found.setdefault((mark.effect, mark.text, mark.line), []).append(mark)
    for (effect, text, line), marks in found.items():
        targets = [mark.target for mark in marks if mark.target]
        named, is_weaker = first_few(map(quote, targets), 3), True
        if effect == "skip":
            is_weaker = targets[0] in was.tests
            why = f"The {'' if is_weaker else 'new '}test {named} is skipped without a condition, or may fail."
        elif effect == "only":
            why = "Only the tests with this mark run."
        elif effect == "folder":
            why = f"It leaves out {named}."
        else:
            why = f"It switches off {named or 'the check'} for the whole file."
        yield Difference(
            weaker_if(is_weaker),
            Kind.SOURCE,
            marks[0].tool,
            path,
            NOT_SET,
            text,
            why,
            Place(path, line),
            ", ".join(targets),
        )


def _is_readable(revision: Revision, path: str) -> bool:
    entry = revision.entries.get(path)
    return bool(entry and entry.kind is FileKind.FILE and entry.size <= limits.SOURCE_BYTES)


def _read(path: str, data: bytes) -> _Contents | None:
    """The result is None for a binary file."""
    if not (language := _language_of(path)):
        return _Contents()
    if b"\0" in data[:8000] or is_utf16(data):
        return None
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))
    has_tests = any(path_matches(glob, path) for glob in language.test_files)
    tests = list(language.tests.finditer(text)) if has_tests else []
    found = {one.start(): (one, keys) for pattern, keys in reversed(language.marks) for one in pattern.finditer(text)}
    source = _Source(text, language, tests) if found or tests else None
    if not source:
        return _Contents(is_generated=bool(re.search(_GENERATED, text[:1000])))
    marks = [mark for _, (one, keys) in sorted(found.items()) for mark in source.marks_of(one, keys)]
    return _Contents(marks, [one["name"] for one in source.tests], bool(re.search(_GENERATED, text[:1000])))


class _Source:
    def __init__(self, text: str, language: _Language, tests: Sequence[re.Match[str]]) -> None:
        self._text = text
        self._quoted = list(language.quoted.finditer(text))
        self._starts = [one.start() for one in self._quoted]
        self._line_ends = [one.start() for one in re.finditer("\n", text)]
        self.tests = [one for one in tests if not self._around(one.start())]
        self._names = [one.start("name") for one in self.tests]

    def marks_of(self, found: re.Match[str], keys: Mapping[str, Any]) -> Iterator[_Mark]:
        """A mark in code does not count inside a comment, and none counts inside a string."""
        start, effect = found.start(), keys["effect"]
        around, is_a_comment = (
            self._around(start),
            found[0].startswith(("#", "/")) and not found[0].startswith(("#[", "#![")),
        )
        if around and not (is_a_comment and around["comment"] and found[0].startswith("#")):
            return
        if keys.get("at-the-top") and not self._is_at_the_top(start):
            return
        targets = re.findall(r"[^\s,'\"]+", re.sub(r"\s*=\s*", "=", found.groupdict().get("rules") or "")) or [
            _EVERY_RULE
        ]
        position = bisect_right(self._names, start)
        if effect in ("skips-next", "only") and (following := self.tests[position : position + 1]):
            targets = [following[0]["name"]]
        elif effect == "skips-own" and position and self._is_in_the_body(self.tests[position - 1], start):
            targets = [self.tests[position - 1]["name"]]
        elif effect.startswith("skips") or effect == "only":
            return
        line = bisect_right(self._line_ends, start - 1)
        text = " ".join(found[0].split()).removesuffix("(") if effect != "line" else self._line(line)
        yield from (
            _Mark("skip" if effect.startswith("skips") else effect, keys.get("tool", ""), one, text, line + 1)
            for one in targets
        )

    def _around(self, position: int) -> re.Match[str] | None:
        """Return the string or the comment that began before this position and holds it."""
        index = bisect_right(self._starts, position - 1) - 1
        return self._quoted[index] if index >= 0 and position < self._quoted[index].end() else None

    def _line(self, index: int) -> str:
        start = self._line_ends[index - 1] + 1 if index else 0
        return self._text[
            start : min(start + 200, self._line_ends[index] if index < len(self._line_ends) else len(self._text))
        ]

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


def _language_of(path: str) -> _Language | None:
    return _language_by_suffix(path.rpartition(".")[2]) if "." in path else None


@cache
def _language_by_suffix(suffix: str) -> _Language | None:
    for keys in data_file("marks.toml")["language"]:
        if suffix in keys["suffixes"]:
            quoted = re.compile(f"(?P<comment>{keys['comment']})|{keys['string']}")
            marks = [(re.compile(mark["pattern"], re.MULTILINE), mark) for mark in keys["mark"]]
            return _Language(keys["test-files"], quoted, re.compile(keys["tests"], re.MULTILINE), marks)
    return None
