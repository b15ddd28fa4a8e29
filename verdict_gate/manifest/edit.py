"""Changing single keys of a manifest in TOML. Its comments, and all other keys, keep their bytes."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from verdict_gate.core.spec import KeyPath
from verdict_gate.core.toml_text import toml_pair, toml_string, toml_value
from verdict_gate.manifest.key_locator import Entry, KeyLocator, comments_in


class NotEditable(Exception):
    """The text is written in a way that the change would not come through whole."""


def with_value(text: str, path: KeyPath, value: Any) -> str:
    """Give a key a new value, or remove it if that is None. Raise NotEditable if anything else would change."""
    expected = _parsed(text)
    old = _exchange(expected, path, value)
    if old == value:
        return text
    own = next((entry for entry in _entries(text) if entry.path == path != entry.owner), None)
    if value is None:
        edited = _without(text, path)
    elif not own:
        edited = _with_new_key(text, path, value) if old is None else _in_place_of_its_table(text, path, value)
    elif isinstance(old, list) and isinstance(value, list) and "\n" in text[own.value_start : own.end]:
        _exchange(expected, path, [*(one for one in old if one in value), *(one for one in value if one not in old)])
        edited = _with_other_items(text, path, old, value)
    else:
        written = toml_value(value, may_wrap=not own.is_in_brackets)
        edited = text[: own.value_start] + _with_its_line_ends(written, text) + text[own.end :]
    edited = _with_lost_comments(text, edited)
    if _without_empty_tables(_parsed(edited)) != _without_empty_tables(expected):
        raise NotEditable
    return edited


def line_with(text: str, path: KeyPath, value: Any) -> str:
    """Write the whole line that would hold the key with this value, in the form that the manifest has there."""
    try:
        edited = with_value(text, path, value)
    except NotEditable:
        return ""
    own = [entry for entry in _entries(edited) if _begins(path, entry.path) and not entry.is_in_brackets]
    line = max(own, key=lambda entry: len(entry.path))
    return edited[line.start : line.end]


def text_of(text: str, path: KeyPath) -> str:
    """Cut out a table that has a header."""
    own = [entry for entry in _entries(text) if _begins(entry.path, path)]
    return text[min(entry.start for entry in own) : max(entry.end for entry in own)] if own else ""


def without_comments(text: str, path: KeyPath, beginnings: tuple[str, ...]) -> str:
    """Remove the comments that stand right above a key below `path`, and that begin with one of these texts."""
    for entry in reversed([one for one in _entries(text) if _begins(one.path, path) and not one.is_in_brackets]):
        start = _start_of_line(text, entry.start)
        while start and text[(above := _start_of_line(text, start - 1)) : start].lstrip().startswith(beginnings):
            text, start = text[:above] + text[start:], above
    return text


def _with_lost_comments(text: str, edited: str) -> str:
    """Those that stood inside a value which is gone are put above its line."""
    if not (lost := list((Counter(comments_in(text)) - Counter(comments_in(edited))).elements())):
        return edited
    changes = (position for position, (old, new) in enumerate(zip(text, edited, strict=False)) if old != new)
    start = _start_of_line(edited, next(changes, len(edited)))
    lines = (one for one in _entries(edited) if not one.is_in_brackets and one.start < start < one.end)
    start = next((_start_of_line(edited, line.start) for line in lines), start)
    return edited[:start] + _with_its_line_ends("".join(f"{comment}\n" for comment in lost), text) + edited[start:]


def _parsed(text: str) -> Any:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except ValueError:
        raise NotEditable from None


def _exchange(document: Any, path: KeyPath, value: Any) -> Any:
    """Make the change in the parsed document, and return the old value. `sweep = true` counts as an empty table."""
    for key in path[:-1]:
        if isinstance(key, str) and not isinstance(document.get(key), dict | list):
            if value is None:
                return None
            document[key] = {}
        document = document[key]
    old = document[int(path[-1])] if isinstance(document, list) else document.get(path[-1])
    if value is not None:
        document[path[-1]] = value
    elif old is not None:
        del document[path[-1]]
    return old


def _without_empty_tables(value: Any) -> Any:
    """A table that dotted keys have made is gone with the last of them."""
    if isinstance(value, dict):
        return {key: _without_empty_tables(inner) for key, inner in value.items() if inner != {}}
    return list(map(_without_empty_tables, value)) if isinstance(value, list) else value


def _entries(text: str) -> list[Entry]:
    return KeyLocator(text, "").entries


def _begins(path: KeyPath, beginning: KeyPath) -> bool:
    return path[: len(beginning)] == beginning


def _without(text: str, path: KeyPath, after: int = -1) -> str:
    """Remove the key, or all the keys and headers that make up its table."""
    start = len(text)
    for entry in reversed([entry for entry in _entries(text) if _begins(entry.path, path) and entry.end > after]):
        if entry.end <= start:  # Any other was part of the one that has just been removed.
            text, start = _cut(text, entry), entry.start
    return text


def _cut(text: str, entry: Entry) -> str:
    """Remove an entry with its comma, and its line if nothing else stands there."""
    before, after = text[: entry.start], text[entry.end :].lstrip(" \t")
    if entry.is_in_brackets and after.startswith(","):
        after = after[1:].lstrip(" \t")
    elif entry.is_in_brackets and before.rstrip(" \t").endswith(","):
        before, after = before.rstrip(" \t")[:-1], text[entry.end :]
    line = _start_of_line(before, len(before))
    if before[line:].strip(" \t") or not (line_end := re.match(r"\r?\n|\Z", after)):
        return before + after
    before, after = before[:line], after[line_end.end() :]
    is_a_header = entry.path == entry.owner  # The blank line before a table goes with it.
    return (re.sub(r"(?<=\n)\r?\n\Z", "", before) if is_a_header and after[:1] in "\r\n" else before) + after


def _in_place_of_its_table(text: str, path: KeyPath, value: Any) -> str:
    """The table is written with dotted keys, of which the first gives the place, or under a header."""
    first = min((entry for entry in _entries(text) if _begins(entry.path, path)), key=lambda entry: entry.start)
    if first.path == first.owner:
        return _with_new_key(_without(text, path), path, value)
    text = _without(text, path, after=first.end)
    return text[: first.start] + _written(text, path, value, first) + text[first.end :]


def _with_new_key(text: str, path: KeyPath, value: Any) -> str:
    """Write it after its nearest relative."""
    entries = _entries(text)
    for entry in (one for one in entries if _begins(path, one.path) and one.path != one.owner):
        if re.fullmatch(r"true|\{\s*\}", text[entry.value_start : entry.end]):
            return text[: entry.start] + _written(text, path, value, entry) + text[entry.end :]

    def nearness(entry: Entry) -> tuple[int, int]:
        return len(entry.owner), max(count for count in range(len(path)) if _begins(entry.path, path[:count]))

    last = max(reversed([entry for entry in entries if _begins(path, entry.owner)]), key=nearness)
    if last.is_in_brackets:
        return f"{text[: last.end]}, {_written(text, path, value, last)}{text[last.end :]}"
    indentation = text[_start_of_line(text, last.start) : last.start].lstrip("\ufeff")
    end = last.end + len(re.split(r"\r?\n", text[last.end :], maxsplit=1)[0])
    return text[:end] + _with_its_line_ends(f"\n{indentation}", text) + _written(text, path, value, last) + text[end:]


def _written(text: str, path: KeyPath, value: Any, beside: Entry) -> str:
    keys = list(map(str, path[len(beside.owner) :]))
    return _with_its_line_ends(toml_pair(keys, value, may_wrap=not beside.is_in_brackets), text)


def _with_other_items(text: str, path: KeyPath, old: Sequence[str], new: Sequence[str]) -> str:
    """An array of several lines may hold comments, so its items are added and removed one by one."""
    entries = _entries(text)
    items = [entry for entry in entries if entry.owner == path]
    closer = next(entry.end for entry in entries if entry.path == path) - 1
    if added := [f"{toml_string(one)}," for one in new if one not in old]:
        line = _start_of_line(text, closer)
        if text[line:closer].strip():
            text = f"{text[:closer]} {' '.join(added)}{text[closer:]}"
        else:
            first = text[_start_of_line(text, items[0].start) : items[0].start] if items else ""
            lines = "".join(f"{first if first.isspace() else '  '}{item}\n" for item in added)
            text = text[:line] + _with_its_line_ends(lines, text) + text[line:]
        if items and not text[items[-1].end :].lstrip().startswith(","):
            text = f"{text[: items[-1].end]},{text[items[-1].end :]}"
    for item, entry in reversed(list(zip(old, items, strict=True))):
        text = text if item in new else _cut(text, entry)
    return text


def _start_of_line(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _with_its_line_ends(addition: str, text: str) -> str:
    return addition.replace("\n", "\r\n") if "\r\n" in text else addition
