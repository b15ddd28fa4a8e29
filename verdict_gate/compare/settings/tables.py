"""Turning what a configuration file holds into settings."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from verdict_gate.compare.settings.knowledge import Direction, rank_in, shared
from verdict_gate.compare.settings.patterns import Dialect, FilePattern
from verdict_gate.compare.settings.programs import SPREAD, Computed, Program
from verdict_gate.compare.settings.setting import ALL_RULES, LISTS, PRESETS, Origin, Scope, Setting
from verdict_gate.core.yaml_scalars import as_text

_ITEM = r"(?:\{[^{}]*\}|[^\s,])+"
# Some globs and then their rules, as in `a.py, b.py: E1, E2`.
_RULES_FOR_FILES = r"((?:[^\s,:]+\s*,\s*)*[^\s,:]+)\s*:((?:[\s,]*[A-Z]+\d*(?![^\s,]))*)"

Keys = tuple[str, ...]


def settings_in(value: Any, origin: Origin, keys: Keys = ()) -> Iterator[Setting]:
    """`keys` lead to the value."""
    return _Reader(origin, None).read(value, keys)


class _Reader:
    def __init__(self, origin: Origin, scope: Scope | None) -> None:
        self._origin, self._scope, self._knowledge = origin, scope, origin.knowledge

    def read(self, value: Any, keys: Keys) -> Iterator[Setting]:
        name = self._knowledge.name_of(keys)
        direction = self._knowledge.direction_of(name) if keys else None
        if isinstance(value, Program):
            yield from self.read(value.outermost, keys)
        elif isinstance(value, Computed):
            yield from [self._setting(name, Direction.UNREAD, value.source, "".join(keys[-1:]))] if value.source else ()
            yield from self.read(value.inner, keys) if value.inner else ()
        elif direction is Direction.DISABLES_BY_FILE:
            yield from self._by_file(value, keys)
        elif isinstance(value, dict) and direction is not Direction.ALLOWS:
            for key, inner in value.items():
                yield from self.read(inner, keys if key == SPREAD else (*keys, key))
        elif direction is Direction.ARGUMENTS:
            words = [word for text in _texts(value) for word in _words(text)]
            yield from (self._setting(name, direction, word, "") for word in words or [""])
        elif isinstance(value, list):
            yield from self._list(value, keys, direction)
        elif keys:
            yield from self._items(keys, self._split(value, name, direction))

    def _setting(self, name: str, direction: Direction | None, value: str, written: str) -> Setting:
        return Setting(name, direction, value, written if self._origin.rank else "", self._origin, self._scope)

    def _list(self, items: list[Any], keys: Keys, direction: Direction | None) -> Iterator[Setting]:
        if direction is Direction.LEVEL and items and rank_in("levels", _text(items[0])) is not None:
            yield from self._items(keys, [_text(items[0])])
            for option in items[1:]:
                yield from self.read(option if isinstance(option, dict) else {"max": option}, (*keys, "options"))
        elif keys and keys[-1] in self._knowledge.parts and not self._origin.part:
            for number, item in enumerate(items, 1):
                own = _Reader(self._origin._replace(part=number), self._scope)
                yield from (own._setting(keys[-1], None, "", keys[-1]), *own.read(item, keys))
        else:
            # In a list of exceptions, a table such as `{ name = "syn" }` is only a name.
            nested = list | Computed if direction in LISTS and keys[-1] != PRESETS else list | Computed | dict
            plain = [_text(item) for item in items if not isinstance(item, nested)]
            yield from self._items(keys, plain) if keys and (plain or not items) else ()
            for item in (item for item in items if isinstance(item, nested)):
                yield from self._entry(item, keys) if isinstance(item, dict) else self.read(item, keys)

    def _entry(self, entry: dict[str, Any], keys: Keys) -> Iterator[Setting]:
        """Read a table in a list, which may say that it is only for some files."""
        paths, but, rules, only = (
            [key for key in self._knowledge.scope.get(part, "").split("|") if key in entry]
            for part in ("paths", "but", "rules", "only")
        )
        rest = {key: value for key, value in entry.items() if key not in (*paths, *but, *rules, *only)}
        switches_off = "rules" in self._knowledge.scope and bool(entry) and not rest
        # An entry with nothing but files to leave out excludes them from the whole check.
        if not (switches_off or paths or (but and rest.keys() - {"name"})):
            yield from self.read(entry, keys)
            return
        named, others = self._patterns(paths, entry), self._patterns(but, entry)
        others += (one._replace(text=one.text[1:]) for one in named if one.text.startswith("!"))
        scope = Scope(tuple(one for one in named if not one.text.startswith("!")), tuple(others))
        inside = _Reader(self._origin, scope if any(scope) else self._scope)
        yield from inside.read(rest, keys)
        texts = "".join(f": {_text(entry[key])}" for key in only)
        for rule in ([text for key in rules for text in _texts(entry[key])] or [ALL_RULES]) if switches_off else ():
            yield inside._setting("disable", Direction.DISABLES, rule + texts, ".".join(keys[-2:]))

    def _by_file(self, table: Any, keys: Keys) -> Iterator[Setting]:
        """It is a table of globs, or one text."""
        groups = () if isinstance(table, dict) else re.findall(_RULES_FOR_FILES, " ".join(_texts(table)))
        pairs = (
            table.items()
            if isinstance(table, dict)
            else [(one, own) for globs, own in groups for one in re.findall(_ITEM, globs)]
        )
        for glob, rules in pairs:
            patterns = (FilePattern(glob.removeprefix("!"), self._origin.folder, self._knowledge.dialect_of(keys[-1])),)
            inside = _Reader(self._origin, Scope((), patterns) if glob.startswith("!") else Scope(patterns))
            for rule in re.findall(_ITEM, " ".join(_texts(rules))):
                yield inside._setting("ignore", Direction.DISABLES, rule, keys[-1])

    def _items(self, keys: Keys, values: list[str]) -> Iterator[Setting]:
        """An empty list has one empty item, since it overrides a default all the same."""
        name = self._knowledge.name_of(keys)
        for value in values or [""]:
            direction, sign = self._knowledge.direction_of(name, value), ""
            if direction is Direction.INCLUDES and value.startswith("!"):
                direction, sign = Direction.EXCLUDES, "!!" if value.startswith("!!") else "!"
            elif direction in (Direction.SELECTS, Direction.ENABLES) and value.startswith(("-", "!")):
                direction, sign = Direction.DISABLES, value[0]
            written = ".".join(keys[-1 - name.count(".") :])
            yield self._setting(name, direction, value.removeprefix(sign), written)._replace(sign=sign)

    def _split(self, value: Any, name: str, direction: Direction | None) -> list[str]:
        """In an INI file, a flag or an action's input, one text holds a whole list."""
        if isinstance(value, dict):
            return list(value)
        text = _text(value).strip()
        if direction not in LISTS or text.startswith("(?x)"):
            return [text]
        is_a_regex = self._knowledge.dialect_of(name) is Dialect.REGEX
        if is_a_regex or direction is Direction.NARROWS or name in shared()["one-a-line"]:
            return [line.strip().removesuffix(",") for line in text.split("\n")]
        return re.findall(_ITEM, text)

    def _patterns(self, keys: list[str], entry: Mapping[str, Any]) -> list[FilePattern]:
        return [
            FilePattern(text, self._origin.folder, self._knowledge.dialect_of(key))
            for key in keys
            for text in (
                self._split(entry[key], key, Direction.INCLUDES) if isinstance(entry[key], str) else _texts(entry[key])
            )
        ]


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
