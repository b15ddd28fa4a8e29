"""From a report's bytes to the Report that is judged: decoding, strict JSON, and the checker's own rules."""

import json
import posixpath
import re
from collections.abc import Callable
from typing import Any

from verdict_gate.core.globs import has_wildcard
from verdict_gate.core.matcher import matches, matches_any
from verdict_gate.core.observation import Case, CaseKind, NoReport, Report, count_examined
from verdict_gate.core.spec import Checker, Matcher
from verdict_gate.core.text import is_utf16, quote


class UnreadableFile(Exception):
    """A file proves nothing. The message is the rest of a sentence about it, such as "has no `runs`"."""


def decode_text(data: bytes) -> str:
    """Decode a text report. It is UTF-8, unless a byte order mark says that it is UTF-16."""
    return data.decode("utf-16" if is_utf16(data) else "utf-8-sig", "replace")


def decode_json(data: bytes) -> str:
    """Decode JSON as `json.loads` would. JSON begins with ASCII, so its first bytes show the encoding for certain."""
    return data.decode(json.detect_encoding(data), "replace")


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, refusing a repeated key, because its later value could hide a finding."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise UnreadableFile(f"repeats the key {quote(key)}")
        table[key] = value
    return table


_NOT_SPACE = re.compile(r"\S")


def json_documents(data: bytes, make_object: Callable[[list[tuple[str, Any]]], object] = unique_keys) -> list[Any]:
    """Parse every JSON value in `data`, one after another."""
    text, decoder = decode_json(data), json.JSONDecoder(object_pairs_hook=make_object)
    documents, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise UnreadableFile(f"is not JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except RecursionError:
        raise UnreadableFile("is nested too deeply") from None
    except ValueError:
        raise UnreadableFile("holds a number that is too long to read") from None
    return documents


def json_object(data: bytes) -> dict[str, Any]:
    documents = json_documents(data)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise UnreadableFile("is not a single JSON object")
    return documents[0]


def line_number(value: object) -> int | None:
    """Read a report's line number, which may be a number or text. Anything else gives None."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        value = int(value)
    return value if type(value) is int and value > 0 else None


def parse(data: bytes, checker: Checker) -> Report | NoReport:
    """Read the report as its format defines it."""
    subject = f"its {checker.format.title} report"
    try:
        if checker.format.has_end_marker and not data.strip():
            raise UnreadableFile("is empty")
        return checker.format.read(data, checker)
    except UnreadableFile as error:
        advice = "Look in its output for an error, and check that it writes a whole report in that format."
        return NoReport(f"{subject} {error}", advice)
    except (MemoryError, RecursionError):
        return NoReport(f"{subject} is too large or too deep to fit in memory", "Give the checker less to report.")


def interpret(report: Report, checker: Checker, expected: tuple[Matcher, ...], workdir: str) -> Report:
    """Make the cases' paths relative to `workdir`, and apply the checker's `errors`, `notes` and `levels`."""
    cases = tuple(interpret_case(case, checker, expected, workdir) for case in report.cases)
    if not report.examined or checker.end:  # A closing line may count files, and not cases.
        return report._replace(cases=cases)
    # A finding that turned out to be an error or a note no longer counts. The rest of the reader's count stands.
    no_longer_counted = count_examined(report.cases) - count_examined(cases)
    return Report(cases, max(0, report.examined - no_longer_counted))


def interpret_case(case: Case, checker: Checker, expected: tuple[Matcher, ...], workdir: str) -> Case:
    return _reclassified(_with_relative_path(case, workdir, checker.command.cwd), checker, expected)


def _with_relative_path(case: Case, workdir: str, cwd: str) -> Case:
    if not case.file:
        return case
    path, workdir = case.file.replace("\\", "/"), workdir.replace("\\", "/")
    on_a_drive = path[1:3] == ":/"
    path = posixpath.normpath(path if on_a_drive else posixpath.join(workdir, cwd, path))
    prefix = workdir.rstrip("/") + "/"
    inside = path.lower().startswith(prefix.lower()) if on_a_drive else path.startswith(prefix)
    return case._replace(file=path[len(prefix) :] if inside else path)


def _reclassified(case: Case, checker: Checker, expected: tuple[Matcher, ...]) -> Case:
    if case.kind in (CaseKind.CLEAN, CaseKind.SKIPPED, CaseKind.MALFORMED):
        return case
    if any(matches(error, case) and not _is_expected(error, case, expected) for error in checker.errors):
        return case._replace(kind=CaseKind.ERROR)
    if _has_harmless_level(case, checker.levels) or matches_any(checker.notes, case):
        return case._replace(kind=CaseKind.NOTE)
    return case


def _has_harmless_level(case: Case, failing_levels: tuple[str, ...]) -> bool:
    if case.kind is not CaseKind.FINDING or not case.level or not failing_levels:
        return False
    return case.level.lower() not in failing_levels


def _is_expected(error: Matcher, case: Case, expected: tuple[Matcher, ...]) -> bool:
    """Whether the control's `finding` names this very error, which means that it was planted on purpose.

    Some errors have the same id as real findings, and `errors` matches them on their text. For those, `finding` must
    match on the text too.
    """
    if not error.id:
        return False
    naming = [wanted for wanted in expected if wanted.id and not has_wildcard(wanted.id) and matches(wanted, case)]
    if error.message or error.body:
        return any(wanted.message or wanted.body for wanted in naming)
    return bool(naming)
