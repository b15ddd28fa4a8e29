"""Which line of a manifest holds a key? Neither parser says, so the text, known to be valid, is walked again."""

import json
import re
import tomllib
from collections import deque

from verdict_gate.core.spec import KeyPath

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*+"|\'[^\']*\''''  # strings
    r"""|\#[^\n]*|[\n\[\]{},=:.]|[^\s\[\]{},=:."'#]+""",
    re.DOTALL,
)


class Lines:
    def __init__(self, text: str, *, is_json: bool) -> None:
        self._is_json = is_json
        self._lines: dict[KeyPath, int] = {}
        self._tokens: deque[tuple[str, int]] = deque()
        line = 1
        for token in _TOKEN.findall(text + "\n"):
            if not token.startswith("#"):
                self._tokens.append((token, line))
            line += token.count("\n")
        if is_json:
            self._skip("\n")
            self._value(())
        else:
            self._document()

    def of(self, path: KeyPath) -> int:
        """The line of `path`, or of the nearest table above it."""
        while path and path not in self._lines:
            path = path[:-1]
        return self._lines.get(path, 1)

    def _document(self) -> None:
        table: KeyPath = ()
        newest: dict[KeyPath, int] = {}  # the last index in each array of tables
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
                    newest[table] = newest.get(table, -1) + 1
                self._lines.setdefault(table, line)
                if table in newest:
                    table += (newest[table],)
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
            while self._peek() not in (",", "]", "}", "\n"):  # the rest of a number or a date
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
        """Pass over any of `tokens`; whether something is left."""
        while self._tokens and self._peek() in tokens:
            self._tokens.popleft()
        return bool(self._tokens)
