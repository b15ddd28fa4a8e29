"""Parsing a configuration file. Its name says which format it has."""

import configparser
import json
import posixpath
import re
import tomllib
from typing import Any, NamedTuple

from verdict_gate.compare.settings.programs import Importer, read_program
from verdict_gate.core import limits
from verdict_gate.core.text import quote
from verdict_gate.core.yaml import WorkflowError, read_yaml
from verdict_gate.follow.files import FileSource

_STRING = r'("(?>(?:[^"\\\n]++|\\.)*)")'
_COMMENT = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"
_IN_QUOTES = r"""\A(["'])([^"']*)\1\Z"""
_PROGRAMS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json5")
_JSON_OR_YAML = (".eslintrc", ".prettierrc", ".yamllint", ".c8rc", ".nycrc")


class UnreadableFile(NamedTuple):
    why: str  # A sentence.
    line: int = 1


def read_text(tree: FileSource, path: str, most: int) -> str | UnreadableFile:
    """Its line ends become LF."""
    try:
        if b"\0" in (data := tree.read(path, most)):
            return UnreadableFile("It is binary, or in UTF-16. Save it as UTF-8.")
        return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    except OSError as error:
        return UnreadableFile(f"{error.strerror}.")
    except UnicodeDecodeError as error:
        return UnreadableFile("It is not UTF-8. Save it in that encoding.", data.count(b"\n", 0, error.start) + 1)


def read_document(tree: FileSource, path: str, importer: Importer = lambda name: None) -> Any:
    """The result is None if there is no such file. An empty file is an empty table."""
    if not tree.has(path) or tree.names_in(path):
        return None
    if isinstance(text := read_text(tree, path, limits.WORKFLOW_CHARS), UnreadableFile):
        return text
    try:
        return {} if (document := _parsed(path, text, importer)) is None else document
    except RecursionError:
        return UnreadableFile("It is nested too deeply.")
    except WorkflowError as error:
        return UnreadableFile(str(error), error.line or 1)
    except (ValueError, configparser.Error) as error:
        line = re.search(r"\bline:? +(\d+)", str(error))
        return UnreadableFile(f"It can't be parsed ({quote(str(error))}).", int(line[1]) if line else 1)


def _parsed(path: str, text: str, importer: Importer) -> Any:
    name = posixpath.basename(path)
    if name.endswith(_PROGRAMS):
        return read_program(text, importer)
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith((".json", ".jsonc")) or (name in _JSON_OR_YAML and text.lstrip().startswith(("{", "/"))):
        return _json_with_comments(text)
    if name.endswith((".yml", ".yaml")) or name in _JSON_OR_YAML:
        return read_yaml(text, is_a_workflow=False)
    if name.endswith("ignore"):
        return {"exclude": [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]}
    return _ini(text, name)


def _json_with_comments(text: str) -> Any:
    """Most of these tools allow comments, and a comma after the last item."""
    bare = re.sub(f"{_STRING}|{_COMMENT}", lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return json.loads(re.sub(rf"{_STRING}|,(?=\s*+[\]}}])", lambda found: found[1] or "", bare).strip() or "{}")


def _ini(text: str, name: str) -> dict[str, Any]:
    """`[a:b]` and `[a.b]` become a table inside a table, and mypy's `[a-MODULES]` an override as TOML has it."""
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=("#",), default_section="\0"
    )
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text, name)
    except AttributeError:
        raise ValueError("an indented line follows a key with no value") from None
    document: dict[str, Any] = {}
    for section in parser.sections():
        own = {
            key: "true" if value is None else re.sub(_IN_QUOTES, r"\2", value) for key, value in parser[section].items()
        }
        if found := re.fullmatch(r"(?s)(\w+)([-:.])(.+)", section.strip()):
            outer = document.setdefault(found[1], {})
            if found[2] == "-" and isinstance(overrides := outer.setdefault("overrides", []), list):
                overrides.append({**own, "module": found[3]})
            else:
                outer[found[3]] = own
        else:
            document.setdefault(section.strip(), {}).update(own)
    return document
