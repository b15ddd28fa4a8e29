"""The reader for SARIF 2.1.0."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin

from verdict_gate.core import limits
from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.reports.parsing import Unreadable, json_documents, line_number

Table = dict[str, Any]

# This is "file://" or "file://localhost", and the slash that stands before a Windows drive letter.
_FILE_SCHEME = r"^file:(?://(?:localhost)?)?(?:/(?=[A-Za-z](?::|%3[Aa])))?"


def read(data: bytes, checker: Checker) -> Report:
    # A compiler given several files writes one document for each.
    runs = [run for document in json_documents(data) for run in _runs(document)]
    cases = tuple(case for run in runs for case in _cases(run))
    nothing_examined = bool(checker.examined) and not any(_examined_something(run, checker.examined) for run in runs)
    return Report(cases, 0 if nothing_examined else None)


def _runs(document: object) -> list[Table]:
    runs = _tables(document, "runs")
    if not runs:
        raise Unreadable("has no `runs`")
    return runs


def _examined_something(run: Table, path: str) -> bool:
    amount = _get(run, *path.split("."))
    if not isinstance(amount, int | float):
        raise Unreadable(f"has no number at {quote(path)}, which `examined` names")
    return amount > 0


def _cases(run: Table) -> Iterator[Case]:
    if not isinstance(run.get("results"), list):
        raise Unreadable("has a run with no `results` array, which means that the tool did not finish")
    rules, descriptors = _Descriptors(run, "rules"), _Descriptors(run, "notifications")
    for result in _tables(run, "results"):
        yield _result(result, rules, run)
    for invocation in _tables(run, "invocations"):
        for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for notice in _tables(invocation, key):
                case = descriptors.case(notice, _text(notice, "descriptor", "id"), _get(notice, "descriptor", "index"))
                kind = CaseKind.ERROR if case.level == "error" else CaseKind.NOTE
                yield _located(case._replace(kind=kind, id=case.id or key), notice, run)
        if invocation.get("executionSuccessful", True) is not True:
            yield Case(CaseKind.ERROR, "executionSuccessful", "the tool says that it failed")


def _result(result: Table, rules: "_Descriptors", run: Table) -> Case:
    rule_id = _text(result, "ruleId") or _text(result, "rule", "id")
    case = _located(rules.case(result, rule_id, result.get("ruleIndex", _get(result, "rule", "index"))), result, run)
    if any(found.get("status", "accepted") == "accepted" for found in _tables(result, "suppressions")):
        return case._replace(kind=CaseKind.NOTE, level="suppressed")
    if result.get("baselineState") == "absent":
        return case._replace(kind=CaseKind.NOTE, level="absent")
    if result.get("kind") in ("pass", "notApplicable", "informational"):
        return case._replace(kind=CaseKind.NOTE, level=result["kind"])
    return case


class _Descriptors:
    """A run's rules or notification types, which supply the id, level or message that an entry leaves out."""

    def __init__(self, run: Table, key: str) -> None:
        self._listed = _tables(_get(run, "tool", "driver"), key)
        extensions = _tables(run.get("tool"), "extensions")
        everywhere = [found for extension in extensions for found in _tables(extension, key)] + self._listed
        self._by_id = {_text(descriptor, "id"): descriptor for descriptor in everywhere}

    def case(self, entry: Table, name: str, index: object) -> Case:
        by_index = self._listed[index] if isinstance(index, int) and 0 <= index < len(self._listed) else {}
        descriptor = self._by_id.get(name) or by_index
        level = _text(entry, "level") or _text(descriptor, "defaultConfiguration", "level") or "warning"
        return Case(CaseKind.FINDING, name or _text(descriptor, "id"), _message(entry, descriptor), level=level)


def _message(entry: Table, descriptor: Table) -> str:
    text = _text(entry, "message", "text") or _text(descriptor, "messageStrings", _text(entry, "message", "id"), "text")
    arguments = _get(entry, "message", "arguments")
    if not isinstance(arguments, list):
        return text
    values = {f"{{{index}}}": str(value) for index, value in enumerate(arguments)}
    return re.sub(r"\{\d+\}", lambda slot: values.get(slot[0], slot[0]), text)


def _located(case: Case, entry: Table, run: Table) -> Case:
    physical = _get(entry, "locations", 0, "physicalLocation")
    artifact = _get(physical, "artifactLocation")
    if not _text(artifact, "uri") and isinstance(index := _get(artifact, "index"), int):
        artifact = _get(run, "artifacts", index, "location")
    uri = _text(artifact, "uri")
    for _ in range(limits.NESTING):  # A base may rest on another base, or in a damaged file on itself.
        artifact = _get(run, "originalUriBaseIds", _text(artifact, "uriBaseId"))
        if not artifact or not uri:
            break
        try:
            uri = urljoin(_text(artifact, "uri"), uri)
        except ValueError:
            break
    path = unquote(re.sub(_FILE_SCHEME, "", uri))
    return case._replace(file=path, line=line_number(_get(physical, "region", "startLine")))


def _get(value: Any, *path: str | int) -> Any:
    """Follow `path` through optional properties. The result is None if it leads nowhere."""
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and 0 <= step < len(value) else None
    return value


def _text(value: object, *path: str) -> str:
    found = _get(value, *path)
    return found if isinstance(found, str) else ""


def _tables(value: object, key: str) -> list[Table]:
    """Read an optional array of objects. Any other value is refused, because it could hide a failure."""
    found = _get(value, key)
    if found is None:
        return []
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise Unreadable(f"has a value for `{key}` that is not an array of objects")
    return found
