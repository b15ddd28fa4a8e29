"""Finding where a key stands in a manifest. Neither parser gives positions, so the valid text is walked again."""

import json
import re
import tomllib
from collections import deque
from typing import NamedTuple

from verdict_gate.core.spec import KeyPath

# A token is a string in any of TOML's four kinds of quotes, a comment, a punctuation mark, or a bare word.
_TOKEN = (
    r'''(?s)"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*+"|\'[^\']*\''''
    r"""|\#[^\n]*|[\n\[\]{},=:.]|[^\s\ufeff\[\]{},=:."'#]+"""
)


class Entry(NamedTuple):
    """A key with its value, an item of an array, or the header of a table. The numbers are positions in the text."""

    path: KeyPath
    owner: KeyPath  # The table or the array in which it is written. A header is its own.
    is_in_brackets: bool
    start: int
    value_start: int
    end: int


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def comments_in(text: str) -> list[str]:
    return [token.rstrip("\r") for token in re.findall(_TOKEN, text) if token.startswith("#")]


class KeyLocator:
    def __init__(self, text: str, path: str) -> None:
        self.entries: list[Entry] = []  # In the order in which they end.
        self._is_json = is_json(path)
        self._lines: dict[KeyPath, int] = {}
        self._tokens: deque[tuple[str, int, int]] = deque()  # Each has its line and its position.
        self._end = 0  # That of the token which was taken last.
        line = 1
        for token in re.finditer(_TOKEN, text + "\n"):
            if not token[0].startswith("#"):
                self._tokens.append((token[0], line, token.start()))
            line += token[0].count("\n")
        if self._is_json:
            self._skip("\n")
            self._value(())
        else:
            self._document()

    def line_of(self, path: KeyPath) -> int:
        """Return the line of `path`. For a key that is not there, it is the line of the nearest table above it."""
        while path and path not in self._lines:
            path = path[:-1]
        return self._lines.get(path, 1)

    def _document(self) -> None:
        table: KeyPath = ()
        last_index: dict[KeyPath, int] = {}  # For each array of tables, this is the index of its latest entry.
        while self._skip("\n"):
            if self._peek() != "[":
                self._pair(table, is_in_brackets=False)
                continue
            _, line, start = self._tokens.popleft()
            is_array = self._peek() == "["
            self._skip("[")
            table, keys = (), self._key()
            for position, key in enumerate(keys, 1):
                table += (key,)
                if is_array and position == len(keys):
                    last_index[table] = last_index.get(table, -1) + 1
                self._lines.setdefault(table, line)
                if table in last_index:
                    table += (last_index[table],)
            self._lines.setdefault(table, line)
            self._skip("]")
            self.entries.append(Entry(table, table, False, start, self._end, self._end))

    def _pair(self, owner: KeyPath, *, is_in_brackets: bool) -> None:
        path, (_, line, start) = owner, self._tokens[0]
        for key in self._key():
            path += (key,)
            self._lines.setdefault(path, line)
        self._skip("\n", "=", ":")
        value_start = self._value(path)
        self.entries.append(Entry(path, owner, is_in_brackets, start, value_start, self._end))

    def _key(self) -> list[str]:
        keys = []
        while self._peek() not in ("=", ":", "]", "\n"):
            token = self._take()
            if token[0] in "\"'":
                keys.append(json.loads(token) if self._is_json else tomllib.loads(f"key = {token}")["key"])
            elif token != ".":
                keys.append(token)
        return keys

    def _value(self, path: KeyPath) -> int:
        """Return the position at which it begins."""
        _, line, start = self._tokens[0]
        self._lines.setdefault(path, line)
        if (token := self._take()) not in ("[", "{"):
            while self._peek() not in (",", "]", "}", "\n"):  # This is the rest of a number or a date.
                self._take()
            return start
        index = 0
        while self._skip("\n", ",") and self._peek() not in ("]", "}"):
            if token == "{":
                self._pair(path, is_in_brackets=True)
            else:
                item_start = self._value((*path, index))
                self.entries.append(Entry((*path, index), path, True, item_start, item_start, self._end))
                index += 1
        self._take()
        return start

    def _peek(self) -> str:
        return self._tokens[0][0]

    def _take(self) -> str:
        token, _, start = self._tokens.popleft()
        self._end = start + len(token)
        return token

    def _skip(self, *tokens: str) -> bool:
        """Pass over any of `tokens`, and return whether anything is left."""
        while self._tokens and self._peek() in tokens:
            self._take()
        return bool(self._tokens)
