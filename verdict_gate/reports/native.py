"""The reader for the native report, which is {"final": true, "cases": [...]}."""

import json
from typing import Any

from verdict_gate.core.observation import Case, CaseKind, Report, counted
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.reports.parsing import UnreadableFile, json_object, line_number


def read(data: bytes, _checker: Checker) -> Report:
    document = json_object(data)
    if document.get("error") is not None:
        raise UnreadableFile(f"has a top-level `error` ({quote(_as_text(document['error']))})")
    require_final(document)
    if not isinstance(document.get("cases"), list):
        raise UnreadableFile("has no `cases` array")
    return counted(tuple(map(_case, document["cases"])))


def require_final(document: dict[str, Any]) -> None:
    if document.get("final") is not True:
        raise UnreadableFile("is unfinished (`final` is not true)")


def _case(row: object) -> Case:
    if not isinstance(row, dict):
        return Case(CaseKind.MALFORMED, "", "a case must be an object")
    kind, message = _kind_and_message(row)
    return Case(kind, _as_text(row.get("id")), message, _as_text(row.get("file")), line_number(row.get("line")))


def _kind_and_message(row: dict[str, Any]) -> tuple[CaseKind, str]:
    """Decide what kind of case a row is. This reads as the table in docs/protocol.md: the first match wins."""
    ok, violation, error, skipped = row.get("ok"), row.get("violation"), row.get("error"), row.get("skipped")
    if error is not None:
        return CaseKind.ERROR, _as_text(error)
    if violation is None and isinstance(skipped, str) and skipped.strip():
        return CaseKind.SKIPPED, skipped
    if violation is None and skipped:  # `"skipped": true` must not count as clean, as the case was not examined.
        return CaseKind.MALFORMED, "skipped must be a reason"
    if ok is False and isinstance(violation, str) and violation.strip():
        return CaseKind.FINDING, violation
    if ok is True and violation is None:
        return CaseKind.CLEAN, ""
    if ok is True:
        return CaseKind.MALFORMED, "ok is true, so violation must be null"
    if ok is False:
        return CaseKind.MALFORMED, "ok is false, so violation must be text"
    return CaseKind.MALFORMED, "ok must be true or false"


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
