"""From a file or a text to a Manifest, or to a list of everything that is wrong with it."""

import json
import os
import re
import tomllib
from collections.abc import Sequence
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import KeyPath, Manifest
from verdict_gate.core.text import quote, sentences
from verdict_gate.manifest.build import build
from verdict_gate.manifest.key_locator import KeyLocator, is_json
from verdict_gate.manifest.values import Invalid, KeyProblem, dotted
from verdict_gate.reports.parsing import UnreadableFile, unique_keys

DEFAULT_PATH = ".github/verdict-gate.toml"

NOT_YAML = "The manifest looks like YAML, which is not supported. Write it as TOML or JSON."
_TOO_DEEP = f"The manifest is nested more than {limits.NESTING} levels deep. Remove the extra levels."
# tomllib gives a position only in its message. It is at the very end, and a key before it may hold the same words.
_TOML_POSITION = r"\(at line (\d+), column \d+\)\Z"


def load(path: str) -> Manifest:
    """Read and validate a manifest file. Raise UsageError with every problem that it has."""
    return loads(decode(read(path), path), path)


def loads(text: str, path: str = DEFAULT_PATH) -> Manifest:
    """Validate a manifest's text. `path` is not read: it tells JSON from TOML, and names the file in messages."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    document = parse_document(text, path)
    try:
        controls, workspace, warnings = build(document)
    except Invalid as invalid:
        raise UsageError(*_with_lines(invalid.problems, document, text, path)) from None
    return Manifest(path, text, controls, workspace, _with_lines(warnings, document, text, path) if warnings else ())


def problem_at(manifest: Manifest, path: KeyPath, message: str) -> Problem:
    """Make a problem that points at a key of a valid manifest."""
    return Problem(message, Place(manifest.path, KeyLocator(manifest.text, manifest.path).line_of(path)))


def read(path: str) -> bytes:
    if path.lower().endswith((".yml", ".yaml")):
        raise ManifestError(NOT_YAML, path)
    if not os.path.isfile(path):
        advice = "Give its path, or write one with `verdict-gate init`. In a workflow, check out the repository first."
        raise ManifestError(f"There is no manifest file here. {advice}", path)
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MANIFEST_BYTES + 1)
    except OSError as error:
        raise ManifestError(f"The manifest can't be read ({error.strerror}). Check the file.", path) from None
    if len(data) > limits.MANIFEST_BYTES:
        raise ManifestError(f"The manifest is larger than {limits.MANIFEST_BYTES // limits.MIB} MiB. Split it.", path)
    return data


def decode(data: bytes, path: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ManifestError("The manifest is not UTF-8. Save it in that encoding.", path, line) from None
    if "\0" in text:
        raise ManifestError("The manifest holds NUL bytes, as a file in UTF-16 does. Save it as UTF-8.", path)
    return text


def _with_lines(found: Sequence[KeyProblem], document: Any, text: str, path: str) -> tuple[Problem, ...]:
    """Complete each problem's sentence, and sort the problems by line. One that several controls share comes once."""
    line_of = KeyLocator(text, path).line_of
    return tuple(
        Problem(f"{_subject(document, problem.path)} {problem.message}", Place(path, line_of(problem.path)))
        for problem in sorted(dict.fromkeys(found), key=lambda problem: line_of(problem.path))
    )


def _subject(document: Any, path: KeyPath) -> str:
    """Begin a sentence about the value at `path`, such as "In control `lint`, `plant.file`"."""
    if len(path) > 1 and path[0] == "checker":
        owner = f"checker {quote(str(path[1]))}"
    elif len(path) > 1 and isinstance(index := path[1], int):
        entry = document[path[0]][index]
        name = entry.get("id") if isinstance(entry, dict) else None
        owner = f"{path[0]} {quote(name) if name and isinstance(name, str) else index + 1}"
    else:
        return quote(dotted(path)) if path else "The manifest"
    return f"In {owner}, {quote(dotted(path[2:]))}" if path[2:] else f"The entry for {owner}"


class ManifestError(UsageError):
    """The file as a whole can't be used, so none of its keys is checked."""

    def __init__(self, message: str, path: str, line: int | None = None) -> None:
        super().__init__(Problem(message, Place(path, line)))


def parse_document(text: str, path: str) -> Any:
    if not is_json(path) and _has_a_very_long_dotted_key(text):
        raise ManifestError(_TOO_DEEP, path)
    try:
        document = json.loads(text, object_pairs_hook=unique_keys) if is_json(path) else tomllib.loads(text)
    except RecursionError:
        raise ManifestError(_TOO_DEEP, path) from None
    except UnreadableFile as error:
        raise ManifestError(f"The manifest {error}. Keep only one of them.", path) from None
    except ValueError as error:
        line = _line_of(error, text)
        raise ManifestError(_explain(error, text.split("\n")[line - 1], path), path, line) from None
    if _is_deeper_than(limits.NESTING, document):  # Finding a key's line would run out of stack.
        raise ManifestError(_TOO_DEEP, path)
    return document


def _has_a_very_long_dotted_key(text: str) -> bool:
    """Whether a line has hundreds of dotted names. tomllib would need quadratic memory for such a key."""
    lines = (line for line in text.split("\n") if line.count(".") > limits.NESTING)
    return any(re.search(rf"(?:\.[^.=,/]+){{{limits.NESTING}}}", line) for line in lines)


def _is_deeper_than(levels: int, value: object) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return any(levels == 1 or _is_deeper_than(levels - 1, child) for child in children)


def _line_of(error: ValueError, text: str) -> int:
    if isinstance(error, json.JSONDecodeError):
        return error.lineno
    position = re.search(_TOML_POSITION, str(error))
    return int(position[1]) if position else text.rstrip().count("\n") + 1


def _explain(error: ValueError, line: str, path: str) -> str:
    if re.match(r"---|\s*(?:- )?[\w-]+:(?:\s|$)", line):
        return NOT_YAML
    advice = ""
    if re.search("[\u201c\u201d\u2018\u2019\u00a0]", line):
        advice = "This line has curly quotes or a no-break space. Type plain ones."
    elif line.lstrip().startswith("sweep") and "Cannot" in str(error):
        advice = "The control has a `sweep` already. Remove `sweep = true`, or the line that this one is to replace."
    elif "\\" in line:
        advice = "In double quotes a backslash begins an escape. Write paths with `/`, or double the backslash."
    elif line.startswith("{") and not is_json(path):
        advice = "If it is JSON, give it a name that ends in `.json`."
    return sentences(f"The manifest is not valid {'JSON' if is_json(path) else 'TOML'} ({quote(str(error))}).", advice)
