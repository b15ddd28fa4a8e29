"""Splitting a shell script into simple commands. It accepts any text, and leaves variables as they are written."""

import re
from functools import lru_cache
from typing import NamedTuple

_COMMON = r"""\\.|\$\(\([^\n]{0,200}?\)\)|\$\(|\$\{[^}\n]{0,200}\}|["`]"""
_IN_QUOTES = re.compile(rf"""(?s){_COMMON}|[^\\$"`]+|.""")
_OUTSIDE_QUOTES = re.compile(
    rf"""(?s){_COMMON}|'[^']*'?|<\(|<<-?[ \t]*['"\\]?[\w-]+['"]?|\d?[<>]+&?|&>+|&&|\|\||;;"""
    r"""|[ \t]+|[^\s\\$"`'<>;&|()]+?(?=\d[<>]|[\s\\$"`'<>;&|()]|\Z)|."""
)
_DOCUMENT = re.compile(r"<<-?[ \t]*\W?([\w-]+)\W?")
_REDIRECTION = re.compile(r"[\d&]?[<>]+&?")
_OPERATORS = ("\n", ";", ";;", "&", "&&", "|", "||", "(", ")")


class Simple(NamedTuple):
    words: tuple[str, ...]
    operator: str  # What follows it, such as `&&` or a line break.
    is_substituted: bool  # Whether it stands in `$( )`.
    writes_to: str
    ends_a_subshell: bool = False


class _Level:
    """The command that is being read, at the top or inside one substitution."""

    def __init__(self, closer: str = "") -> None:
        self.closer = closer
        self.words: list[str] = []
        self.pieces: list[str] = []
        self.in_quotes = False
        self.redirection = ""
        self.writes_to = ""
        self.open_brackets = 0

    def end_word(self) -> None:
        if self.pieces and not self.redirection:
            self.words.append("".join(self.pieces))
        elif self.pieces:
            self.writes_to = "".join(self.pieces) if self.redirection.endswith(">") else self.writes_to
            self.redirection = ""
        self.pieces = []

    def end_command(self, operator: str) -> list[Simple]:
        self.end_word()
        ended = [Simple(tuple(self.words), operator, bool(self.closer), self.writes_to)] if self.words else []
        self.words, self.writes_to, self.redirection = [], "", ""
        return ended


@lru_cache(maxsize=256)
def simple_commands(script: str) -> list[Simple]:
    commands: list[Simple] = []
    levels, position, documents = [_Level()], 0, list[str]()
    while found := (_IN_QUOTES if levels[-1].in_quotes else _OUTSIDE_QUOTES).match(script, position):
        level, piece, position = levels[-1], found[0], found.end()
        if piece == level.closer and not level.in_quotes and not level.open_brackets:
            commands += levels.pop().end_command(")")
        elif piece in ("$(", "<(", "`") and not (piece == "<(" and level.in_quotes):
            level.pieces.append("$()")
            levels.append(_Level("`" if piece == "`" else ")"))
        elif piece == '"':
            level.in_quotes = not level.in_quotes
            level.pieces.append("")
        elif piece[0] == "\\":
            level.pieces += [] if piece == "\\\n" else [piece[1:] if not piece[1:].isalnum() else piece]
        elif level.in_quotes:
            level.pieces.append(piece)
        elif piece[0] == "#" and not level.pieces:
            position = _end_of(script, position, r"(?=\n)")
        elif piece == "(" and (level.pieces or level.words[:1] not in ([], ["if"], ["then"], ["do"], ["!"])):
            position = _end_of(script, position, r"\)")  # This is an array, or the head of a function.
            level.end_command(piece)
        elif piece in _OPERATORS:
            ended = level.end_command(piece)
            if piece != ")":
                commands += ended
            elif level.open_brackets:  # Any other `)` ends a pattern of `case`.
                commands += [one._replace(ends_a_subshell=True) for one in ended]
            if not ended and commands and commands[-1].ends_a_subshell and piece in ("||", "&&", "|"):
                commands[-1] = commands[-1]._replace(operator=piece)  # It follows the subshell's last command.
            level.open_brackets = max(0, level.open_brackets + (piece == "(") - (piece == ")"))
            while piece == "\n" and documents:
                position = _end_of(script, position, rf"(?m)^[ \t]*{documents.pop(0)}$")
        elif document := _DOCUMENT.fullmatch(piece):
            documents.append(document[1])
        elif piece.isspace() or _REDIRECTION.fullmatch(piece):
            level.end_word()
            level.redirection = piece.strip() or level.redirection
        else:
            level.pieces.append(piece.strip("'") if piece[0] == "'" else piece)
    return commands + [command for level in reversed(levels) for command in level.end_command("\n")]


def _end_of(script: str, position: int, pattern: str) -> int:
    found = re.compile(pattern).search(script, position)
    return found.end() if found else len(script)
