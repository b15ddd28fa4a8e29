"""Whether a short script fails, where its text alone decides that, as in `test "$RESULT" = success`."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from verdict_gate.follow.commands import VARIABLE
from verdict_gate.follow.shell import Simple, Strictness, simple_commands
from verdict_gate.tools.catalog import catalog

_KEYWORDS = ("if", "then", "elif", "else", "fi", "{", "}", "!")
_OPERATORS = ("&&", "||", "|")
_ENDS_A_LIST = ("then", "elif", "else", "fi", "}", "")
# What it does not follow: loops, `case`, a trap, and `[[ ]]` with both `&&` and `||`, which bind differently there.
_TOO_HARD = r"(?m)(?:^|[;&|]) *(?:for|while|until|case|trap|function)\b|\[\[(?=[^\]]*&&)(?=[^\]]*\|\|)"


class _Ends(Exception):
    def __init__(self, fails: bool | None) -> None:
        self.fails = fails


def fails(script: str, variables: Mapping[str, str], strictness: Strictness) -> bool | None:
    """The result is None if only a run can tell."""
    commands = [command for command in simple_commands(script) if not command.is_substituted]
    tokens = list(_tokens(commands))
    is_a_group_tested = any(token in ("fi", "}") and after in _OPERATORS for token, after in pairwise(tokens))
    if (
        is_a_group_tested
        or re.search(_TOO_HARD, script)
        or any(one.subshell or one.operator == "&" for one in commands)
    ):
        return None
    reader = _Reader(tokens, dict(variables), strictness)
    try:
        has_failed = not reader.sequence(runs=True, is_tested=False)
        reader.expect("")
    except _Ends as end:
        return end.fails or (None if reader.may_have_failed else end.fails)
    except RecursionError:
        return None
    return has_failed or (None if reader.may_have_failed else False)


def _tokens(commands: list[Simple]) -> Iterator[str | Simple]:
    for command in commands:
        words = command.words
        while words and words[0] in _KEYWORDS:
            yield words[0]
            words = words[1:]
        if words:
            yield command._replace(words=words)
        if command.operator in _OPERATORS:
            yield command.operator


class _Reader:
    """Each method reads one part of the script, carries it out if `runs` is true, and says whether it succeeds."""

    def __init__(self, tokens: list[str | Simple], variables: dict[str, str], strictness: Strictness) -> None:
        self._tokens = ["", *reversed(tokens)]
        self._variables = variables
        self._strictness = strictness
        self.may_have_failed = False

    def expect(self, keyword: str) -> None:
        if self._tokens[-1] != keyword:
            raise _Ends(None)
        self._accept(keyword)

    def sequence(self, *, runs: bool, is_tested: bool) -> bool:
        succeeds = True
        while self._tokens[-1] not in _ENDS_A_LIST:
            succeeds = self._command(runs=runs, is_tested=is_tested)
            while self._tokens[-1] in ("&&", "||"):
                goes_on = succeeds == (self._tokens.pop() == "&&")
                latest = self._command(runs=runs and goes_on, is_tested=is_tested)
                succeeds = latest if goes_on else succeeds
        return succeeds

    def _accept(self, keyword: str) -> bool:
        return self._tokens[-1] == keyword != "" and bool(self._tokens.pop())

    def _command(self, *, runs: bool, is_tested: bool) -> bool:
        if self._accept("!"):
            return not self._command(runs=runs, is_tested=True)
        if self._accept("if"):
            return self._branches(runs=runs, is_tested=is_tested)
        if self._accept("{"):
            succeeds = self.sequence(runs=runs, is_tested=is_tested)
            self.expect("}")
            return succeeds
        stages = [self._simple_command()]
        while self._accept("|"):
            stages.append(self._simple_command())
        is_tested = is_tested or stages[-1].operator in _OPERATORS
        status: bool | None = True
        if runs:
            status = (all(map(_only_tells, stages)) or None) if stages[1:] else self._succeeds(stages[0])
        if status is None and is_tested:
            raise _Ends(None)
        if status is False and not is_tested and self._strictness.stops_on_error:
            raise _Ends(True)
        self.may_have_failed |= status is None
        return status is not False

    def _simple_command(self) -> Simple:
        if not isinstance(command := self._tokens.pop(), Simple):
            raise _Ends(None)
        return command

    def _branches(self, *, runs: bool, is_tested: bool) -> bool:
        holds = self.sequence(runs=runs, is_tested=True)
        self.expect("then")
        first, other = self.sequence(runs=runs and holds, is_tested=is_tested), True
        if self._accept("elif"):
            other = self._branches(runs=runs and not holds, is_tested=is_tested)
        else:
            other = self.sequence(runs=runs and not holds, is_tested=is_tested) if self._accept("else") else True
            self.expect("fi")
        return first if holds else other

    def _succeeds(self, command: Simple) -> bool | None:
        words = [VARIABLE.sub(self._value, word) for word in command.words]
        if words[0] == "exit":
            raise _Ends(bool(int(words[1])) if re.fullmatch(r"[0-9]{1,2}", "".join(words[1:])) else None)
        if words[0] == "set":
            self._strictness = self._strictness.after(words[1:])
            return True
        if _only_tells(command):
            return True
        if words[0] in ("test", "[", "[[") or words[-1] == "]]":
            return _holds([word for word in words[words[0] == "test" :] if word not in ("[", "[[", "]", "]]")])
        self._variables.pop(words[-1].partition("=")[0], "")
        return False if words == ["false"] else None

    def _value(self, found: re.Match[str]) -> str:
        return self._variables.get(found[1] or found[2]) or found[0]


def _only_tells(command: Simple) -> bool:
    """What it writes to a file, a later step may fail on."""
    is_for_people = re.search(r"^$|^/dev/|GITHUB_STEP_SUMMARY", command.writes_to)
    return bool(is_for_people) and "only-tells" in catalog().signs.names_for(command.words)


def _holds(test: list[str]) -> bool | None:
    if any(re.search(r"[$*?\[]", word) for word in test):
        return None
    match test:
        case [left, "=" | "==" | "!=" as operator, right]:
            return (left == right) != (operator == "!=")
        case ["-z" | "-n" as operator, text]:
            return bool(text) == (operator == "-n")
    return None
