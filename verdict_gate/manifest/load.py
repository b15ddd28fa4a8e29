"""From a file or a text to a Manifest, or to a list of everything that is wrong with it."""

import os
from collections.abc import Sequence
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import KeyPath, Manifest
from verdict_gate.core.text import quote
from verdict_gate.manifest.build import build
from verdict_gate.manifest.key_locator import KeyLocator
from verdict_gate.manifest.syntax import NOT_YAML, ManifestError, parse_document
from verdict_gate.manifest.values import Invalid, KeyProblem, dotted

DEFAULT_PATH = ".github/verdict-gate.toml"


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
