"""The manifest's keys, and the check for each. Rules that span several keys are in build.py."""

import posixpath
import re

from verdict_gate.core import limits
from verdict_gate.core.spec import STREAM_REPORTS, Action, Edit, ExitCodes, Expect, Format, Matcher
from verdict_gate.core.text import quote
from verdict_gate.manifest import values
from verdict_gate.manifest.values import Check, Invalid, array, one_or_more, text

_words = array(values.any_text)
_codes = one_or_more(values.whole(0, 2**32 - 1), may_be_empty=True)


def _command(value: object) -> str | tuple[str, ...]:
    if not isinstance(value, list):
        return text(value)
    words = _words(value)
    if not words or not words[0].strip():
        raise Invalid("must begin with a program")
    return words


def _program(value: object) -> tuple[str, ...]:
    """A probe adds arguments and must see the program's own exit code, so no shell stands in between."""
    command = _command(value)
    if not isinstance(command, str):
        return command
    if re.search(r"""[|&;<>()$`\\"'*?~\n]|^\s*\w+=""", command):
        raise Invalid("must be an array of words: a probe runs without a shell")
    return tuple(command.split())


def _variable(value: object) -> str:
    """As in a workflow, a whole number or a boolean stands for its text."""
    return str(value).lower() if isinstance(value, int) else values.any_text(value)


def _env(value: object) -> dict[str, str]:
    variables = values.mapping(_variable)(value)
    if not all(re.fullmatch(r"[^=\x00\ud800-\udfff]+", name) for name in variables):
        raise Invalid("has a variable name that is empty or holds `=`")
    return variables


def _timeout(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= limits.TIMEOUT_SECONDS:
        raise Invalid(f"must be a number of seconds above 0 and up to {limits.TIMEOUT_SECONDS:,}, without quotes")
    return value


def _report(value: object) -> str:
    checked = values.path(value)
    if "{report}" in checked or "{root}" in checked:
        raise Invalid("takes no placeholder: put `{report}` in `run` and leave this key out, or give a plain path")
    return checked.lower() if checked.lower() in STREAM_REPORTS else checked


def _exit_codes(value: object) -> ExitCodes:
    given = values.table(value, {"pass": _codes, "detected": _codes, "usage": _codes})
    default = ExitCodes()
    passing, detected = given.get("pass", default.passing), given.get("detected", default.detected)
    usage = given.get("usage", tuple(code for code in default.usage if code not in passing + detected))
    if not passing or not detected:
        raise Invalid("needs at least one `pass` code and one `detected` code")
    if shared := set(usage) & set(passing + detected):
        raise Invalid(f"lists {min(shared)} as a usage code and also as a pass or detection code")
    return ExitCodes(passing, detected, usage)


def _pattern(value: object) -> re.Pattern[str]:
    try:
        pattern = re.compile(text(value))
    except (re.error, RecursionError, OverflowError) as error:
        raise Invalid(f"is not a regular expression: {quote(str(error))}") from None
    if "id" not in pattern.groupindex:
        raise Invalid("needs a named group `id`, written `(?P<id>...)`")
    if unknown := set(pattern.groupindex) - {"id", "file", "line", "message", "level"}:
        raise Invalid(f"has a group {quote(min(unknown))}; the groups are `id`, `file`, `line`, `message` and `level`")
    return pattern


def _matcher(value: object) -> Matcher:
    if isinstance(value, str):
        return Matcher(id=text(value))
    if not isinstance(value, dict) or not value:
        raise Invalid("must be an id, or a table of `id`, `file`, `type`, `message` or `body`")
    keys: dict[str, Check] = dict.fromkeys(Matcher._fields, text)
    return Matcher(**values.table(value, keys | {"file": lambda file: posixpath.normpath(values.path(file))}))


EDIT_KEYS: dict[str, Check] = {
    "file": values.inner_path,
    "replace": values.any_text,
    "with": values.any_text,
    "append": values.any_text,
    "write": values.any_text,
    "delete": values.flag,
    "patch": values.path,
}


def _edit(value: object) -> Edit:
    given = values.table(value, EDIT_KEYS)
    keys = set(given)
    if keys == {"patch"}:
        return Edit(Action.PATCH, given["patch"])
    if keys == {"file", "replace", "with"} and given["replace"]:
        return Edit(Action.REPLACE, given["file"], given["with"], given["replace"])
    if keys == {"file", "delete"} and given["delete"]:
        return Edit(Action.DELETE, given["file"])
    for action in (Action.APPEND, Action.WRITE):
        if keys == {"file", action}:
            return Edit(action, given["file"], given[action])
    raise Invalid(
        "must be `patch` alone, or `file` and one of: `replace` and `with`, `append`, `write`, `delete = true`"
    )


_matchers = one_or_more(_matcher, may_be_empty=True)

CHECKER_KEYS: dict[str, Check] = {
    "run": _command,
    "prefix": _words,
    "args": _words,
    "env": _env,
    "cwd": values.path,
    "timeout": _timeout,
    "python-path": array(values.path),
    "report": _report,
    "format": values.choice(Format),
    "exit": _exit_codes,
    "pattern": _pattern,
    "examined": text,
    "levels": one_or_more(lambda level: text(level).lower()),
    "assertions": one_or_more(_matcher),
    "errors": _matchers,
    "notes": _matchers,
    "min-cases": values.whole(0, 10**9),
    "strict": values.flag,
    "repeat": values.whole(1, limits.REPEATS),
}

CHECKER_TABLE_KEYS = CHECKER_KEYS | {"extends": text}

CONTROL_KEYS: dict[str, Check] = {
    "id": text,
    "expect": values.choice(Expect),
    "checker": text,
    "description": values.any_text,
    "skip": values.reason,
    "plant": one_or_more(_edit),
    "finding": one_or_more(_matcher),
} | CHECKER_KEYS

PROBE_KEYS: dict[str, Check] = {
    "id": text,
    "run": _program,
    "env": _env,
    "timeout": _timeout,
    "help": one_or_more(text),
    "flags": one_or_more(text),
    "skip": values.mapping(values.reason),
}

WORKSPACE_KEYS: dict[str, Check] = {"copy": array(values.inner_path), "link": array(values.inner_path)}
