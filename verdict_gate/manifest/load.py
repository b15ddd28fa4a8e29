"""From a file to a Manifest, or to a list of everything that is wrong with it."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.result import Problem, UsageError
from verdict_gate.core.spec import KeyPath, Manifest
from verdict_gate.core.text import quote
from verdict_gate.manifest.build import build
from verdict_gate.manifest.values import Invalid
from verdict_gate.reports.source import Unreadable, unique_keys

DEFAULT_PATH = ".github/verdict-gate.toml"

_TOO_DEEP = f"the manifest is nested more than {limits.NESTING} levels deep"
_NOT_YAML = "the manifest looks like YAML, which is not supported: write it as TOML or JSON"


class _Refused(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line)


def load(path: str) -> Manifest:
    try:
        text = _read(path)
        document = _parse(path, text)
    except _Refused as refusal:
        raise UsageError(Problem(refusal.args[0], path, refusal.args[1])) from None
    try:
        return Manifest(path, text, *build(document))
    except Invalid as invalid:
        line_of = locator(path, text)
        problems = {
            Problem(f"{_subject(document, where)} {message}", path, line_of(where)): None
            for where, message in invalid.complaints
        }
        raise UsageError(*sorted(problems, key=lambda problem: problem.line or 0)) from None


def locator(path: str, text: str) -> Callable[[KeyPath], int]:
    """Only a failure needs a line number, so a green run never pays for this."""
    from verdict_gate.manifest.locate import Lines

    return Lines(text, is_json=_is_json(path)).of


def _is_json(path: str) -> bool:
    return path.lower().endswith(".json")


def _read(path: str) -> str:
    if path.lower().endswith((".yml", ".yaml")):
        raise _Refused(_NOT_YAML)
    if not os.path.isfile(path):
        raise _Refused("there is no manifest file here: check out the repository first, or give the manifest's path")
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MANIFEST_BYTES + 1)
    except OSError as error:
        raise _Refused(f"the manifest cannot be read: {error.strerror}") from None
    if len(data) > limits.MANIFEST_BYTES:
        raise _Refused(f"the manifest is larger than {limits.MANIFEST_BYTES // limits.MIB} MiB: split it")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise _Refused("the manifest is not UTF-8 (perhaps UTF-16 or Windows-1252): save it as UTF-8", line) from None
    if "\0" in text:
        raise _Refused("the manifest holds NUL bytes, as UTF-16 does: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _parse(path: str, text: str) -> Any:
    # tomllib takes quadratic memory for a dotted key, so a very long one must not reach it.
    dotted = (line for line in text.split("\n") if line.count(".") > limits.NESTING)
    if not _is_json(path) and any(re.search(rf"(?:\.[^.=,/]+){{{limits.NESTING}}}", line) for line in dotted):
        raise _Refused(_TOO_DEEP)
    try:
        document = json.loads(text, object_pairs_hook=unique_keys) if _is_json(path) else tomllib.loads(text)
    except RecursionError:
        raise _Refused(_TOO_DEEP) from None
    except Unreadable as error:
        raise _Refused(f"the manifest is ambiguous: {error}") from None
    except ValueError as error:
        place = re.search(r"line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        raise _Refused(_syntax_error(path, str(error), text.split("\n")[line - 1]), line) from None
    level = [document]
    for _ in range(limits.NESTING):
        if not level:
            break
        nested = (
            value.values() if isinstance(value, dict) else value for value in level if isinstance(value, dict | list)
        )
        level = [item for items in nested for item in items]
    if level:
        raise _Refused(_TOO_DEEP)
    return document


def _syntax_error(path: str, error: str, line: str) -> str:
    if re.match(r"---|\s*(?:- )?[\w-]+:(?:\s|$)", line):
        return _NOT_YAML
    hint = ""
    if re.search("[\u201c\u201d\u2018\u2019\u00a0]", line):
        hint = ": this line has curly quotes or a no-break space, so type plain ones"
    elif "\\" in line:
        hint = ": a backslash in double quotes begins an escape, so write paths with `/`, or double the backslash"
    elif line.startswith("{") and not _is_json(path):
        hint = ": a JSON manifest's name must end in `.json`"
    return f"the manifest is not valid {'JSON' if _is_json(path) else 'TOML'} ({quote(error)}){hint}"


def _subject(document: Any, path: KeyPath) -> str:
    """Whose key a complaint is about, such as "control `lint`: `plant.file`"."""
    owner = ""
    if len(path) > 1 and path[0] == "checker":
        owner, path = f"checker {quote(str(path[1]))}", path[2:]
    elif len(path) > 1 and isinstance(index := path[1], int):
        entry = document[path[0]][index]
        name = entry.get("id") if isinstance(entry, dict) else None
        owner, path = f"{path[0]} {quote(name) if name and isinstance(name, str) else index + 1}", path[2:]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
    return ": ".join(filter(None, [owner, key and quote(key)])) or "the manifest"
