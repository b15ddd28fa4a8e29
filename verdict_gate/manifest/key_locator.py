"""Finding the line of a key in a manifest. Neither parser gives positions, so the valid text is walked again."""

import json
import re
import tomllib
from collections import deque

from verdict_gate.core.spec import KeyPath

# A token is a string in any of TOML's four kinds of quotes, a comment, a punctuation mark, or a bare word.
_TOKEN = (
    r'''(?s)"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*+"|\'[^\']*\''''
    r"""|\#[^\n]*|[\n\[\]{},=:.]|[^\s\[\]{},=:."'#]+"""
)


def is_json(path: str) -> bool:
    return path.lower().endswith(".json")


class KeyLocator:
    def __init__(self, text: str, path: str) -> None:
        self._is_json = is_json(path)
        self._lines: dict[KeyPath, int] = {}
        self._tokens: deque[tuple[str, int]] = deque()
        line = 1
        for token in re.findall(_TOKEN, text + "\n"):
            if not token.startswith("#"):
                self._tokens.append((token, line))
            line += token.count("\n")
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
                self._pair(table)
                continue
            line = self._tokens.popleft()[1]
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

    def _pair(self, path: KeyPath) -> None:
        line = self._tokens[0][1]
        for key in self._key():
            path += (key,)
            self._lines.setdefault(path, line)
        self._skip("\n", "=", ":")
        self._value(path)

    def _key(self) -> list[str]:
        keys = []
        while self._peek() not in ("=", ":", "]", "\n"):
            token = self._tokens.popleft()[0]
            if token[0] in "\"'":
                keys.append(json.loads(token) if self._is_json else tomllib.loads(f"key = {token}")["key"])
            elif token != ".":
                keys.append(token)
        return keys

    def _value(self, path: KeyPath) -> None:
        token, line = self._tokens.popleft()
        self._lines.setdefault(path, line)
        if token not in ("[", "{"):
            while self._peek() not in (",", "]", "}", "\n"):  # This is the rest of a number or a date.
                self._tokens.popleft()
            return
        index = 0
        while self._skip("\n", ",") and self._peek() not in ("]", "}"):
            if token == "{":
                self._pair(path)
            else:
                self._value((*path, index))
                index += 1
        self._tokens.popleft()

    def _peek(self) -> str:
        return self._tokens[0][0]

    def _skip(self, *tokens: str) -> bool:
        """Pass over any of `tokens`, and return whether anything is left."""
        while self._tokens and self._peek() in tokens:
            self._tokens.popleft()
        return bool(self._tokens)
