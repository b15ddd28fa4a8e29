"""A tool's settings as facts, whichever file, format or flag gives them."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from verdict_gate.compare.settings.knowledge import Direction, Knowledge, knowledge_of, rank_in, shared
from verdict_gate.compare.settings.patterns import Dialect, Pattern
from verdict_gate.compare.settings.programs import SPREAD, Computed, Program
from verdict_gate.core.yaml_scalars import as_text
from verdict_gate.follow.files import Files

PATHS, UNREAD_PATHS, PRESETS, ALL_RULES = "paths", "unread-paths", "extends", "all"
RULES = (Direction.SELECTS, Direction.ENABLES, Direction.DISABLES)
FILES = (Direction.INCLUDES, Direction.EXCLUDES)
_LISTS = (*RULES, *FILES, Direction.ALLOWS, Direction.NARROWS)
_SWITCHES = (Direction.STRICT, Direction.LAX, Direction.MEASURES, Direction.NEUTRAL, None)
_ITEM = r"(?:\{[^{}]*\}|[^\s,])+"


class Scope(NamedTuple):
    """The files for which a setting holds. With no `paths`, that is all but the others."""

    paths: tuple[Pattern, ...]
    but: tuple[Pattern, ...] = ()

    def holds(self, path: str, files: Files) -> bool:
        is_named = not self.paths or any(pattern.matches(path, files) for pattern in self.paths)
        return is_named and not any(pattern.matches(path, files) for pattern in self.but)

    def __str__(self) -> str:
        paths, but = (", ".join(sorted(pattern.text for pattern in own)) for own in self)
        return (paths or "all files") + (but and f" but {but}")


class Setting(NamedTuple):
    """One value, or one item of a list."""

    name: str
    direction: Direction | None
    value: str
    written: str  # Its key or its flag, as the user spells it. A default has none.
    origin: "Origin"
    scope: Scope | None = None
    cause: "Setting | None" = None  # The one that implies it.

    @property
    def as_written(self) -> "Setting":
        return self.cause.as_written if self.cause else self

    @property
    def is_spelt_out(self) -> bool:
        """Whether it is no default, and is not implied."""
        return bool(self.written) and not self.cause

    @property
    def is_an_item(self) -> bool:
        return self.direction in _LISTS

    @property
    def group(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def fact(self) -> tuple[object, ...]:
        """What it says, wherever it stands."""
        return self.name, self.direction, self.value, self.scope and str(self.scope)

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.value.removeprefix("!"), self.origin.folder, self.origin.knowledge.dialect_of(self.name))


class Origin(NamedTuple):
    """A file, or a command line. Its methods turn what that holds into settings."""

    tool: str
    file: str  # It is empty for a command line, and for the defaults.
    folder: str  # Where its paths start.
    rank: int  # The higher one overrides the lower.
    part: int = 0  # Which of the file's projects it is, counting from 1. Each chooses files of its own.

    @property
    def knowledge(self) -> Knowledge:
        return knowledge_of(self.tool)

    def of_table(self, table: Any, keys: tuple[str, ...] = (), scope: Scope | None = None) -> Iterator[Setting]:
        name = self.knowledge.name_of(keys)
        direction = self.knowledge.direction_of(name) if keys else None
        if isinstance(table, Program):
            yield from self.of_table(table.outermost, keys, scope)
        elif isinstance(table, Computed):
            if table.source:
                yield Setting(name, Direction.UNREAD, table.source, "".join(keys[-1:]), self, scope)
            yield from self.of_table(table.inner, keys, scope) if table.inner else ()
        elif direction is Direction.DISABLES_BY_FILE:
            yield from self._by_file(table, keys)
        elif isinstance(table, dict) and direction is not Direction.ALLOWS:
            for key, inner in table.items():
                yield from self.of_table(inner, keys if key == SPREAD else (*keys, key), scope)
        elif direction is Direction.ARGUMENTS:
            words = [word for text in _texts(table) for word in _words(text)]
            yield from (Setting(name, direction, word, "", self) for word in words)
            yield from self.of_words(words, lambda *_: False)
        elif isinstance(table, list):
            yield from self._of_list(table, keys, direction, scope)
        elif keys:
            yield from self._items(keys, self._split(table, name, direction), scope)

    def of_words(self, words: Sequence[str], is_a_path: Callable[[str, bool], bool]) -> Iterator[Setting]:
        """Read a command's arguments. `is_a_path` is told if a word follows a flag that may take it as its value."""
        waiting, follows_a_flag = list(reversed(words)), False
        while waiting:
            word = waiting.pop()
            if word.startswith("-") and word.strip("-"):
                flag, value, direction = self._flag(word)
                if value is None and direction not in _SWITCHES and waiting and not waiting[-1].startswith("-"):
                    value = waiting.pop()
                follows_a_flag = value is None and direction is None
                yield from self._of_flag(flag, value, direction)
                continue
            path, _, test = word.partition("::")
            if is_a_path(path, follows_a_flag) or (
                not follows_a_flag and re.fullmatch(r"[\w.*{},/-]*[\w*}][/*][\w.*{},/-]*", path)
            ):
                yield Setting(PATHS, Direction.INCLUDES, path, PATHS, self)
                yield from [Setting("tests", Direction.NARROWS, word, "tests", self)] if test else ()
            elif re.match(shared()["unread-paths"], word) and not follows_a_flag:
                yield Setting(UNREAD_PATHS, Direction.NARROWS, word, PATHS, self)
            follows_a_flag = False

    def _flag(self, word: str) -> tuple[str, str | None, Direction | None]:
        """Take `--name=value` apart, and `-Xvalue` if there is no such name."""
        flag, equals, value = word.partition("=")
        direction = self._direction_of_flag(flag)
        if direction is None and word[1] != "-" and (short := self._direction_of_flag(word[:2])) not in _SWITCHES:
            return word[:2], word[2:], short
        return flag, value if equals else None, direction

    def _direction_of_flag(self, flag: str) -> Direction | None:
        """One such as `-Da.b.skip` sets a property, which may be anything."""
        name = self.knowledge.name_of(flag.lstrip("-").split("."))
        return None if re.match(r"-[^-].*\.", flag) else self.knowledge.direction_of(name)

    def _of_flag(self, flag: str, value: str | None, direction: Direction | None) -> Iterator[Setting]:
        keys = tuple(flag.lstrip("-").split("."))
        if direction is Direction.OVERRIDES and (pair := re.fullmatch(r"(?s)\s*([\w.@/-]+)\s*[=:](.*)", value or "")):
            outer = keys if self.knowledge.name_of(keys) == "rules" else ()
            yield from self.of_table(re.sub(r"""[\[\]"']""", "", pair[2]).strip(), (*outer, *pair[1].split(".")))
        elif direction is None and flag.startswith("--no-") and self._direction_of_flag(flag[5:]):
            yield from (one._replace(written=flag) for one in self.of_table(False, (flag[5:],)))
        elif direction and (value is not None or direction not in _LISTS):
            own = self.of_table(True if value is None else value, keys)
            yield from (one._replace(written=flag) if direction is not Direction.ARGUMENTS else one for one in own)

    def _of_list(
        self, items: list[Any], keys: tuple[str, ...], direction: Direction | None, scope: Scope | None
    ) -> Iterator[Setting]:
        if direction is Direction.LEVEL and items and rank_in("levels", _text(items[0])) is not None:
            yield from self._items(keys, [_text(items[0])], scope)
            for option in items[1:]:
                yield from self.of_table(
                    option if isinstance(option, dict) else {"max": option}, (*keys, "options"), scope
                )
            return
        if keys and keys[-1] in self.knowledge.parts and not self.part:
            for number, item in enumerate(items, 1):
                own = self._replace(part=number)
                yield Setting(keys[-1], None, "", keys[-1], own)
                yield from own.of_table(item, keys, scope)
            return
        are_names = direction in _LISTS and keys[-1] != PRESETS

        def is_nested(item: Any) -> bool:
            return isinstance(item, list | Computed) or (isinstance(item, dict) and not are_names)

        nested = list(filter(is_nested, items))
        if keys and (not items or len(nested) < len(items)):
            plain = [_text(item) for item in items if not is_nested(item)]
            yield from self._items(keys, plain, scope)
        for item in nested:
            yield from self._of_entry(item, keys, scope) if isinstance(item, dict) else self.of_table(item, keys, scope)

    def _of_entry(self, entry: dict[str, Any], keys: tuple[str, ...], scope: Scope | None) -> Iterator[Setting]:
        """Read a table in a list, which may say that it is only for some files."""
        own = {
            part: [key for key in self.knowledge.scope.get(part, "").split("|") if key in entry]
            for part in ("paths", "but", "rules", "only")
        }
        taken = {key for names in own.values() for key in names}
        switches_off = "rules" in self.knowledge.scope and bool(taken) and taken >= entry.keys()
        if not switches_off and not own["paths"] and (not own["but"] or entry.keys() <= {*taken, "name"}):
            yield from self.of_table(entry, keys, scope)
            return
        paths, but = (
            [self._pattern(key, text) for key in own[part] for text in self._texts_of(key, entry)]
            for part in ("paths", "but")
        )
        but += (one._replace(text=one.text[1:]) for one in paths if one.text.startswith("!"))
        paths = [one for one in paths if not one.text.startswith("!")]
        scope = Scope(tuple(paths), tuple(but)) if paths or but else scope
        yield from self.of_table({key: inner for key, inner in entry.items() if key not in taken}, keys, scope)
        if switches_off:
            only = "".join(f": {_text(entry[key])}" for key in own["only"])
            for rule in [text for key in own["rules"] for text in _texts(entry[key])] or [ALL_RULES]:
                yield Setting("disable", Direction.DISABLES, rule + only, ".".join(keys[-2:]), self, scope)

    def _by_file(self, table: Any, keys: tuple[str, ...]) -> Iterator[Setting]:
        """It is a table of globs, or a text such as `a.py, b.py: E1, E2  c.py: F4`."""
        if not isinstance(table, dict):
            groups = re.findall(
                r"((?:[^\s,:]+\s*,\s*)*[^\s,:]+)\s*:((?:[\s,]*[A-Z]+\d*(?![^\s,]))*)", " ".join(_texts(table))
            )
            table = {}
            for globs, rules in groups:
                table |= {glob: f"{table.get(glob, '')} {rules}" for glob in re.findall(_ITEM, globs)}
        for glob, rules in table.items():
            pattern = (self._pattern("exclude", glob.removeprefix("!")),)
            scope = Scope((), pattern) if glob.startswith("!") else Scope(pattern)
            for rule in (rule for text in _texts(rules) for rule in re.findall(_ITEM, text)):
                yield Setting("ignore", Direction.DISABLES, rule, keys[-1], self, scope)

    def _items(self, keys: tuple[str, ...], values: list[str], scope: Scope | None) -> Iterator[Setting]:
        """An empty list has one empty item, since it overrides a default all the same."""
        name = self.knowledge.name_of(keys)
        for value in values or [""]:
            direction = self.knowledge.direction_of(name, value)
            if direction is Direction.INCLUDES and value.startswith("!"):
                direction, value = Direction.EXCLUDES, value.lstrip("!")
            elif direction in (Direction.SELECTS, Direction.ENABLES) and value.startswith(("-", "!")):
                direction, value = Direction.DISABLES, value[1:]
            is_short = direction in (*_LISTS, Direction.LEVEL) and "." not in name
            written = keys[-1] if is_short else ".".join(keys[-1 - name.count(".") :])
            yield Setting(name, direction, value, written if self.rank else "", self, scope)

    def _split(self, value: Any, name: str, direction: Direction | None) -> list[str]:
        """In an INI file, a flag or an action's input, one text holds a whole list."""
        if isinstance(value, dict):
            return list(value)
        text = _text(value).strip()
        if direction not in _LISTS or text.startswith("(?x)"):
            return [text]
        is_one_a_line = (
            direction is Direction.NARROWS
            or name in shared()["one-a-line"]
            or self.knowledge.dialect_of(name) is Dialect.REGEX
        )
        return (
            [line.strip().removesuffix(",") for line in text.split("\n")] if is_one_a_line else re.findall(_ITEM, text)
        )

    def _texts_of(self, key: str, entry: Mapping[str, Any]) -> list[str]:
        return self._split(entry[key], key, Direction.INCLUDES) if isinstance(entry[key], str) else _texts(entry[key])

    def _pattern(self, name: str, text: str) -> Pattern:
        return Pattern(text, self.folder, self.knowledge.dialect_of(name))


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(_text(value[key]) for key in sorted(value) if key != "reason")
    if isinstance(value, Computed):
        return value.source
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return as_text(value) if isinstance(value, int | float | None) else str(value)


def _texts(value: Any) -> list[str]:
    return [text for item in value for text in _texts(item)] if isinstance(value, list) else [_text(value)]


def _words(text: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(text)
    return text.split()
