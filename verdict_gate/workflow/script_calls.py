"""Finding the commands in a shell script, and what hides the failure of each. It is a reading, and no interpreter."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.workflow.script_words import Simple, simple_commands

_OPENS_A_CONDITION = ("if", "elif", "while", "until")
_ENDS_A_BRANCH = ("else", "elif", "fi", "done", "esac", "}")
_KEYWORDS = (*_OPENS_A_CONDITION, *_ENDS_A_BRANCH, "then", "do", "{", "!")
_MARKS_A_LOOP = ("do", "for", "foreach", "foreach-object", "%", "while")
_ALWAYS_SUCCEEDS = r"(?:true|:|echo|printf|exit 0)(?: .*)?"
_ONLY_PASSES_ON = ("tee", "cat", "sed", "head", "tail", "sort", "uniq", "awk", "cut", "tr", "ts")
_KEEPS_THE_STATUS = r"\$\{?\?|PIPESTATUS|LASTEXITCODE|(?i:errorlevel)|\bERR\b|PSNativeCommandUseError"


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


@lru_cache(maxsize=256)
def calls_in(script: str, strictness: Strictness) -> tuple[Call, ...]:
    """The answer is kept, since many steps of a repository run the same scripts."""
    return tuple(_calls_in(script, strictness))


def leaves_failures_to_its_flow(script: str) -> bool:
    """Whether it has a loop or keeps a status for later, so that only a run can show which failures count."""
    has_a_loop = any(command.words[0].lower() in _MARKS_A_LOOP for command in simple_commands(script))
    return has_a_loop or bool(re.search(_KEEPS_THE_STATUS, script))


def _calls_in(script: str, strictness: Strictness) -> Iterator[Call]:
    commands = simple_commands(script)
    flow = [command for command in commands if not command.is_substituted]
    keeps_the_status = re.search(_KEEPS_THE_STATUS, script)
    position, in_condition, branches = 0, False, 0
    for command in commands:
        words = _without_keywords(command.words)
        if command.is_substituted:
            yield Call(words, is_tested=True, is_condition=True, writes_to=command.writes_to)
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
        yield Call(
            words,
            hidden_by,
            in_condition or is_piped_to_a_test,
            in_condition,
            command.writes_to,
            command.ends_a_subshell,
            branches > in_condition,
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
        ends_there = not following[0].writes_to and following[0].operator != "&&"
        return (
            f"{quote(f'|| {fallback}')} follows it" if ends_there and re.fullmatch(_ALWAYS_SUCCEEDS, fallback) else ""
        )
    if ending == "&":
        is_forgotten = any(command.words == ("wait",) for command in following)
        return "it runs in the background, and a bare `wait` always succeeds" if is_forgotten else ""
    if not strictness.stops_on_error:
        return strictness.why_it_goes_on
    if ahead[_end_of(ahead, ("|",))].operator == "&&":
        return "`-e` ignores a failure before `&&`, and more commands follow"
    return ""
