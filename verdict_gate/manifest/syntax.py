"""Parsing a manifest's text as TOML or JSON, and explaining a syntax error."""

import json
import re
import tomllib
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.text import quote, sentences
from verdict_gate.manifest.key_locator import is_json
from verdict_gate.reports.parsing import UnreadableFile, unique_keys

NOT_YAML = "The manifest looks like YAML, which is not supported. Write it as TOML or JSON."
_TOO_DEEP = f"The manifest is nested more than {limits.NESTING} levels deep. Remove the extra levels."
# tomllib gives a position only in its message. It is at the very end, and a key before it may hold the same words.
_TOML_POSITION = r"\(at line (\d+), column \d+\)\Z"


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
    elif "\\" in line:
        advice = "In double quotes a backslash begins an escape. Write paths with `/`, or double the backslash."
    elif line.startswith("{") and not is_json(path):
        advice = "If it is JSON, give it a name that ends in `.json`."
    return sentences(f"The manifest is not valid {'JSON' if is_json(path) else 'TOML'} ({quote(str(error))}).", advice)
