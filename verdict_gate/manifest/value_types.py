"""The types of value that are particular to a manifest, such as a command, a path or a pattern."""

import re
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.command import Shell
from verdict_gate.core.globs import count_choices
from verdict_gate.core.spec import WORKFLOWS_FOLDER, CasePatterns, Pattern
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest.values import (
    ANY_TABLE,
    BOOLEAN,
    TEXT,
    TEXT_OR_EMPTY,
    Invalid,
    Key,
    Type,
    array,
    by_name,
    either,
    mapping,
    table,
)
from verdict_gate.reports.sources import STREAM_REPORTS
from verdict_gate.workflow.matrix import leg_with
from verdict_gate.workflow.script import SHELL_NAMES, named_shell

PATTERN_GROUPS = ("id", "file", "line", "message", "level", "type", "suite", "heading")
_SHELL_SYNTAX = r"""[|&;<>()$`\\"'*?~\n]|^\s*\w+="""


def _path(text: str) -> str:
    if re.search(r"[\x01-\x1f]", text):
        raise Invalid(r"holds a control character, which `\t` or `\n` gives in double quotes. Write the path with `/`.")
    return text.replace("\\", "/")


def _path_inside(path: str) -> str:
    names = [name for name in path.split("/") if name not in ("", ".")]
    if re.match(r"/|[A-Za-z]:", path) or ".." in names or not names:
        raise Invalid("must be a path inside the working directory. Make it relative, without `..`.")
    return "/".join(names)


def _glob(path: str) -> str:
    if count_choices(path) > limits.GLOB_CHOICES:
        raise Invalid(f"has braces that stand for more than {limits.GLOB_CHOICES:,} globs. Use `*` in place of some.")
    return path


def _report(path: str) -> str:
    if "{report}" in path or "{root}" in path:
        raise Invalid("takes no placeholder. Put `{report}` in `run` and leave this key out, or give a plain path.")
    return path.lower() if path.lower() in STREAM_REPORTS else path


def _begins_with_a_program(words: tuple[str, ...]) -> tuple[str, ...]:
    if not words or not words[0].strip():
        raise Invalid("must begin with a program.")
    return words


def _without_a_shell(command: str | tuple[str, ...]) -> tuple[str, ...]:
    """Turn a probe's command into words. A probe must see the program's own exit code, so it uses no shell."""
    if not isinstance(command, str):
        return command
    if re.search(_SHELL_SYNTAX, command):
        raise Invalid("holds shell syntax, but a probe runs without a shell. Write it as an array of words.")
    return tuple(command.split())


def _variable(value: object) -> str:
    """Parse a variable's value. As in a workflow, a whole number or a boolean stands for its text."""
    return str(value).lower() if isinstance(value, int) else str(TEXT_OR_EMPTY.parse(value))


def _with_valid_names(variables: dict[str, str]) -> dict[str, str]:
    if not all(re.fullmatch(r"[^=\x00\ud800-\udfff]+", name) for name in variables):
        raise Invalid("has a variable name that is empty or holds `=`. Correct the name.")
    return variables


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= limits.TIMEOUT_SECONDS:
        raise Invalid(f"must be a plain number of seconds, above 0 and up to {limits.TIMEOUT_SECONDS:,}.")
    return value


def _skip_reason(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Invalid("must be the reason for skipping, as text. To run the control, remove the key.")
    return str(TEXT.parse(value))


def _shell(text: str) -> Shell:
    if shell := named_shell(text):
        return shell
    raise Invalid(
        f"must be a shell's name, or a command with `{{0}}` for the script. {suggestion_or_list(text, SHELL_NAMES)}"
    )


def _workflow_file(path: str) -> str:
    name = path.removeprefix("./").removeprefix(f"{WORKFLOWS_FOLDER}/")
    if "/" in name or not name.endswith((".yml", ".yaml")):
        raise Invalid("must be the name of a file in `.github/workflows`, such as `ci.yml`.")
    return name


def _leg(values: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    try:
        return tuple(leg_with(values).texts.items())
    except (TypeError, ValueError, OverflowError):
        raise Invalid("has a value that no matrix can have. Write it as text in quotes.") from None


def _regex(text: str, groups: tuple[str, ...]) -> re.Pattern[str]:
    try:
        pattern = re.compile(text, re.MULTILINE)
    except (re.error, RecursionError, OverflowError) as error:
        raise Invalid(f"is not a regular expression ({quote(str(error))}).") from None
    if unknown := [group for group in pattern.groupindex if group not in groups]:
        raise Invalid(f"has an unknown group {quote(unknown[0])}. {suggestion_or_list(unknown[0], groups)}")
    return pattern


def clearable(text_type: Type, cleared: object) -> Type:
    """Also accept "", which clears an inherited value and is parsed to `cleared`."""
    return Type(lambda value: cleared if value == "" else text_type.parse(value), TEXT_OR_EMPTY.json_schema)


WORDS = array(TEXT_OR_EMPTY)
PATH = TEXT.then(_path)
PATH_INSIDE = PATH.then(_path_inside)
GLOB = PATH.then(_glob)
GLOB_INSIDE = PATH_INSIDE.then(_glob)
REPORT = clearable(GLOB.then(_report), "").then(str, examples=list(STREAM_REPORTS))
COMMAND = either(TEXT, WORDS.then(_begins_with_a_program, minItems=1), lambda value: isinstance(value, list))
PROGRAM = COMMAND.then(_without_a_shell)
VARIABLES = mapping(Type(_variable, {"type": ["string", "integer", "boolean"]})).then(_with_valid_names)
SHELL = clearable(TEXT.then(_shell), None)
WORKFLOW_FILE = PATH.then(_workflow_file)
LEG = ANY_TABLE.then(_leg)
SECONDS = Type(_seconds, {"type": "number", "exclusiveMinimum": 0, "maximum": limits.TIMEOUT_SECONDS})
SKIP_REASON = Type(_skip_reason, TEXT.json_schema)
_CASE_REGEX = TEXT.then(lambda text: _regex(text, PATTERN_GROUPS))
PATTERN_KEYS = by_name(
    Key("regex", _CASE_REGEX, "The regular expression.", required=True),
    Key("id", TEXT, "The id of each match. In it, {id} stands for the group of that name."),
    Key("level", TEXT, "The level of each match."),
    Key("skipped", BOOLEAN, "With true, a match is a test that was skipped."),
)
_LISTED_PATTERN = either(
    _CASE_REGEX.then(Pattern),
    table(PATTERN_KEYS).then(lambda given: Pattern(**given)),
    lambda value: isinstance(value, dict),
)
PATTERN = either(
    clearable(_CASE_REGEX.then(lambda regex: CasePatterns((Pattern(regex),), by_line=True)), None),
    array(_LISTED_PATTERN).then(lambda entries: CasePatterns(entries) if entries else None),
    lambda value: isinstance(value, list),
)
_END_REGEX = TEXT.then(lambda text: _regex(text, ("count",)))
END = either(
    clearable(_END_REGEX.then(lambda regex: (regex,)), ()), array(_END_REGEX), lambda value: isinstance(value, list)
)
