"""Splitting a shell script into commands, and seeing what hides the failure of each. It accepts any text."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.core.text import quote

# In a script that is only read, this stands for a value that only a run would show.
UNKNOWN_WORD = "$UNKNOWN"

_COMMON = r"""\\.|\$\(\([^\n]{0,200}?\)\)|\$\(|\$\{[^}\n]{0,200}\}|["`]"""
_IN_QUOTES = re.compile(rf"""(?s){_COMMON}|[^\\$"`]+|.""")
_OUTSIDE_QUOTES = re.compile(
    rf"""(?s){_COMMON}|'[^']*'?|<\(|<<-?[ \t]*['"\\]?[\w-]+['"]?|\d?[<>]+&?|&>+|&&|\|\||;;"""
    r"""|[ \t]+|[^\s\\$"`'<>;&|()]+?(?=\d[<>]|[\s\\$"`'<>;&|()]|\Z)|."""
)
_DOCUMENT = re.compile(r"<<-?[ \t]*\W?([\w-]+)\W?")
_REDIRECTION = re.compile(r"[\d&]?[<>]+&?")
_OPERATORS = ("\n", ";", ";;", "&", "&&", "|", "||", "(", ")")

_OPENS_A_CONDITION = ("if", "elif", "while", "until")
_ENDS_A_BRANCH = ("else", "elif", "fi", "done", "esac", "}")
_KEYWORDS = (*_OPENS_A_CONDITION, *_ENDS_A_BRANCH, "then", "do", "{", "!")
_JUMPS = ("exit", "return", "trap", "try", "goto")
_STEERS = (*_KEYWORDS, *_JUMPS, "for", "foreach", "foreach-object", "%", "case", "function")
_ALWAYS_SUCCEEDS = r"(?:true|:|echo|printf|exit 0)(?: .*)?"
_ONLY_PASSES_ON = ("tee", "cat", "sed", "head", "tail", "sort", "uniq", "awk", "cut", "tr", "ts")
_KEEPS_THE_STATUS = r"\$\{?\?|PIPESTATUS|LASTEXITCODE|(?i:errorlevel)|\bERR\b|PSNativeCommandUseError"


class Simple(NamedTuple):
    words: tuple[str, ...]
    operator: str  # What follows it, such as `&&` or a line break.
    is_substituted: bool  # Whether it stands in `$( )`.
    writes_to: str
    subshell: int  # The number of the outermost `( )` around it, counting from 1. Outside any, it is 0.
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
        self.subshells = 0

    def end_word(self) -> None:
        if self.pieces and not self.redirection:
            self.words.append("".join(self.pieces))
        elif self.pieces:
            self.writes_to = "".join(self.pieces) if self.redirection.endswith(">") else self.writes_to
            self.redirection = ""
        self.pieces = []

    def end_command(self, operator: str) -> list[Simple]:
        self.end_word()
        subshell = self.subshells if self.open_brackets else 0
        ended = [Simple(tuple(self.words), operator, bool(self.closer), self.writes_to, subshell)] if self.words else []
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
            position = _skip_to(script, position, r"(?=\n)")
        elif piece == "(" and (level.pieces or level.words[:1] not in ([], ["if"], ["then"], ["do"], ["!"])):
            position = _skip_to(script, position, r"\)")  # This is an array, or the head of a function.
            level.end_command(piece)
        elif piece in _OPERATORS:
            ended = level.end_command(piece)
            if piece != ")":
                commands += ended
            elif level.open_brackets:  # Any other `)` ends a pattern of `case`.
                commands += [one._replace(ends_a_subshell=True) for one in ended]
            if not ended and commands and commands[-1].ends_a_subshell and piece in ("||", "&&", "|"):
                commands[-1] = commands[-1]._replace(operator=piece)  # It follows the subshell's last command.
            level.subshells += piece == "(" and not level.open_brackets
            level.open_brackets = max(0, level.open_brackets + (piece == "(") - (piece == ")"))
            while piece == "\n" and documents:
                position = _skip_to(script, position, rf"(?m)^[ \t]*{documents.pop(0)}$")
        elif document := _DOCUMENT.fullmatch(piece):
            documents.append(document[1])
        elif piece.isspace() or _REDIRECTION.fullmatch(piece):
            level.end_word()
            level.redirection = piece.strip() or level.redirection
        else:
            level.pieces.append(piece.strip("'") if piece[0] == "'" else piece)
    return commands + [command for level in reversed(levels) for command in level.end_command("\n")]


def _skip_to(script: str, position: int, pattern: str) -> int:
    found = re.compile(pattern).search(script, position)
    return found.end() if found else len(script)


class Strictness(NamedTuple):
    """Which failures end a script."""

    stops_on_error: bool = False
    has_pipefail: bool = False
    why_it_goes_on: str = "more commands follow it, and that shell has no `-e`"

    def after(self, arguments: Sequence[str]) -> "Strictness":
        """Apply the arguments of `set`, or of a shell."""
        text, result = " ".join(arguments), self
        for sign in re.findall(r"(?<!\S)([-+])(?:[a-zA-Z]*e[a-zA-Z]*(?!\S)|o errexit)", text):
            result = result._replace(stops_on_error=sign == "-")
            result = result if sign == "-" else result._replace(why_it_goes_on="`set +e` lets the script go on")
        for sign in re.findall(r"([-+])[a-zA-Z]*o pipefail", text):
            result = result._replace(has_pipefail=sign == "-")
        return result


class Call(NamedTuple):
    words: tuple[str, ...]
    hidden_by: str = ""  # A clause that says why its failure does not fail the script.
    is_tested: bool = False  # Whether the script looks at its status or its output, as `if` and `$( )` do.
    is_condition: bool = False
    writes_to: str = ""
    ends_a_subshell: bool = False
    is_in_a_branch: bool = False  # Whether an `if` or a `case` decides that it runs.
    subshell: int = 0
    is_hidden_in_any_shell: bool = False  # Whether `-e` and `pipefail` would change nothing about `hidden_by`.
    has_a_fallback: bool = False  # Whether `||` follows it.
    is_in_the_background: bool = False


@lru_cache(maxsize=256)
def calls_in(script: str, strictness: Strictness) -> tuple[Call, ...]:
    """The answer is kept, since many steps of a repository run the same scripts."""
    return tuple(_calls_in(script, strictness))


def is_a_straight_line(script: str) -> bool:
    """Whether it only starts its commands in turn, with no branch, loop, function, fallback or kept status."""
    commands = simple_commands(script)
    steers = any(one.operator in ("||", "&") or one.words[0].lower() in _STEERS for one in commands)
    return not steers and not re.search(_KEEPS_THE_STATUS, script)


def _calls_in(script: str, strictness: Strictness) -> Iterator[Call]:
    commands = simple_commands(script)
    flow = [command for command in commands if not command.is_substituted]
    keeps_the_status = re.search(_KEEPS_THE_STATUS, script)
    position, in_condition, branches = 0, False, 0
    for command in commands:
        words = _without_keywords(command.words)
        if command.is_substituted:
            subshell = flow[position].subshell if position < len(flow) else 0  # That of the command around it.
            yield Call(words, is_tested=True, is_condition=True, writes_to=command.writes_to, subshell=subshell)
            continue
        keywords = command.words[: len(command.words) - len(words)]
        in_condition = not {"then", "do"} & {*keywords} and (in_condition or bool({*_OPENS_A_CONDITION} & {*keywords}))
        branches += keywords.count("if") + (words[:1] == ("case",)) - keywords.count("fi") - keywords.count("esac")
        if words[:1] == ("set",):
            strictness = strictness.after(words[1:])
        elif words[:1] in (("source",), (".",)) and not words[-1].endswith("activate"):
            strictness = strictness.after(("-eo", "pipefail"))  # That file may well set them.
        ahead = flow[position : position + 20]
        hidden_by = "" if in_condition or keeps_the_status else _what_hides(ahead, strictness)
        is_piped_to_a_test = command.operator == "|" and not _is_only_passed_on(ahead)
        ending = ahead[_end_of(ahead, ("|", "&&"))].operator
        yield Call(
            words,
            hidden_by,
            in_condition or is_piped_to_a_test,
            in_condition,
            command.writes_to,
            command.ends_a_subshell,
            branches > in_condition,
            command.subshell,
            bool(hidden_by and _what_hides(ahead, Strictness(stops_on_error=True, has_pipefail=True))),
            ending == "||",
            ending == "&",
        )
        position += 1


def _without_keywords(words: tuple[str, ...]) -> tuple[str, ...]:
    start = next((index for index, word in enumerate(words) if word not in _KEYWORDS), len(words))
    return words[start:]


def _is_only_passed_on(ahead: Sequence[Simple]) -> bool:
    stages = ahead[1 : _end_of(ahead, ("|",)) + 1]
    return bool(stages) and all(stage.words[:1] and stage.words[0] in _ONLY_PASSES_ON for stage in stages)


def _end_of(ahead: Sequence[Simple], operators: tuple[str, ...]) -> int:
    """Find the last of the commands that these operators join to the first."""
    return next((index for index, command in enumerate(ahead) if command.operator not in operators), len(ahead) - 1)


def _ends_in_a_failure(following: Sequence[Simple]) -> bool:
    """Whether the script goes straight on to `exit 1`, as after showing what is wrong. It then fails in any case."""
    for command in following:
        if re.fullmatch(r"exit [1-9]\d*", " ".join(command.words)):
            return True
        if command.operator not in ("\n", ";") or command.words[0] in (*_KEYWORDS, "exit", "return"):
            break
    return False


def _what_hides(ahead: Sequence[Simple], strictness: Strictness) -> str:
    """Say what hides a failure of the first of these commands. In doubt, the result is empty."""
    if _is_only_passed_on(ahead) and not strictness.has_pipefail:
        return f"it is piped into {quote(ahead[1].words[0])} without `pipefail`"
    last = _end_of(ahead, ("|", "&&"))
    ending, following = ahead[last].operator, ahead[last + 1 :]
    if not following or not following[0].words or following[0].words[0] in _ENDS_A_BRANCH or ending in (";;", ")"):
        return ""
    if ending == "||":
        fallback = " ".join(following[0].words)
        goes_on_to_fail = following[0].subshell != ahead[last].subshell and _ends_in_a_failure(following)
        ends_there = not (following[0].writes_to or following[0].operator == "&&" or goes_on_to_fail)
        return (
            f"{quote(f'|| {fallback}')} follows it" if ends_there and re.fullmatch(_ALWAYS_SUCCEEDS, fallback) else ""
        )
    if ending == "&":
        is_forgotten = any(command.words == ("wait",) for command in following)
        return "it runs in the background, and a bare `wait` always succeeds" if is_forgotten else ""
    if _ends_in_a_failure(following):
        return ""
    if not strictness.stops_on_error:
        return strictness.why_it_goes_on
    if ahead[_end_of(ahead, ("|",))].operator == "&&":
        return "`-e` ignores a failure before `&&`, and more commands follow"
    return ""
