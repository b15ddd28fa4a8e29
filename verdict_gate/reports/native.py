"""The native report: {"final": true, "cases": [...]}."""

import json

from verdict_gate.core.observation import Case, Kind, Report, counted
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.reports.source import Unreadable, json_object, line_number


def read(data: bytes, _checker: Checker) -> Report:
    document = json_object(data)
    if document.get("error") is not None:
        raise Unreadable(f"it has a top-level `error`: {quote(_text(document['error']))}")
    if document.get("final") is not True:
        raise Unreadable("`final` is not the boolean true")
    if not isinstance(document.get("cases"), list):
        raise Unreadable("`cases` is not an array")
    return counted(tuple(map(_case, document["cases"])))


def _case(row: object) -> Case:
    if not isinstance(row, dict):
        return Case(Kind.MALFORMED, "", "a case must be an object")
    kind, message = _state(row.get("ok"), row.get("violation"), row.get("error"), row.get("skipped"))
    return Case(kind, _text(row.get("id")), message, _text(row.get("file")), line_number(row.get("line")))


def _state(ok: object, violation: object, error: object, skipped: object) -> tuple[Kind, str]:
    if error is not None:
        return Kind.ERROR, _text(error)
    if violation is None and skipped:
        # `"skipped": true` must not fall through to clean: the case was not examined.
        has_reason = isinstance(skipped, str) and skipped.strip()
        return (Kind.SKIPPED, _text(skipped)) if has_reason else (Kind.MALFORMED, "skipped must be a reason")
    if ok is False and isinstance(violation, str) and violation.strip():
        return Kind.VIOLATION, violation
    if ok is True and violation is None:
        return Kind.CLEAN, ""
    if ok is True:
        return Kind.MALFORMED, "ok is true, so violation must be null"
    return Kind.MALFORMED, "ok is false, so violation must be text" if ok is False else "ok must be true or false"


def _text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
