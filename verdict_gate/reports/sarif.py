"""The reader for SARIF 2.1.0."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin

from verdict_gate.core import limits
from verdict_gate.core.observation import DEFAULT_ID, Case, CaseKind, Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.reports.parsing import UnreadableFile, json_documents, line_number, unique_keys

Table = dict[str, Any]

# This is "file://" or "file://localhost", and the slash before a Windows drive letter. Any other host stays.
_FILE_SCHEME = r"^file:(?://(?:localhost)?(?=/|[A-Za-z]:))?(?:/(?=[A-Za-z](?::|%3[Aa])))?"


def read(data: bytes, checker: Checker) -> Report:
    # A compiler given several files writes one document for each.
    runs = [run for document in json_documents(data, _without_fixes) for run in _runs(document)]
    cases = tuple(case for run in runs for case in _cases(run))
    nothing_examined = bool(checker.examined) and not any(_examined_something(run, checker.examined) for run in runs)
    return Report(cases, 0 if nothing_examined else None)


def _without_fixes(pairs: list[tuple[str, Any]]) -> Table:
    """Drop a result's fixes as it is read. They are most of a large report, and the gate needs none."""
    table = unique_keys(pairs)
    if "message" in table:
        table.pop("fixes", None)
    return table


def _runs(document: object) -> list[Table]:
    runs = _tables(document, "runs")
    if not runs:
        raise UnreadableFile("has no `runs`")
    return runs


def _examined_something(run: Table, path: str) -> bool:
    amount = _get(run, *path.split("."))
    if not isinstance(amount, int | float):
        raise UnreadableFile(f"has no number at {quote(path)}, which `examined` names")
    return amount > 0


def _cases(run: Table) -> Iterator[Case]:
    if not isinstance(run.get("results"), list):
        raise UnreadableFile("has a run with no `results` array, which means that the tool did not finish")
    rules, descriptors = _Descriptors(run, "rule"), _Descriptors(run, "notification")
    for result in _tables(run, "results"):
        yield _result(result, rules, run)
    for invocation in _tables(run, "invocations"):
        notices = [
            _notification(notice, key, descriptors, run)
            for key in ("toolExecutionNotifications", "toolConfigurationNotifications")
            for notice in _tables(invocation, key)
        ]
        yield from notices
        if invocation.get("executionSuccessful", True) is not True:
            cause = next((f": {notice.message}" for notice in notices if notice.message), "")
            yield Case(CaseKind.ERROR, "executionSuccessful", f"the tool says that it failed{cause}")


def _notification(notice: Table, key: str, descriptors: "_Descriptors", run: Table) -> Case:
    case = descriptors.case(notice, _get(notice, "descriptor"))
    kind = CaseKind.ERROR if case.level == "error" else CaseKind.NOTE
    return _located(case._replace(kind=kind, id=case.id or key), notice, run)


def _result(result: Table, rules: "_Descriptors", run: Table) -> Case:
    reference = {
        "id": _text(result, "ruleId") or _text(result, "rule", "id"),
        "index": result.get("ruleIndex", _get(result, "rule", "index")),
        "toolComponent": _get(result, "rule", "toolComponent"),
    }
    case = _located(rules.case(result, reference), result, run)
    if not case.id:
        case = case._replace(id=DEFAULT_ID)
    if any(found.get("status", "accepted") == "accepted" for found in _tables(result, "suppressions")):
        return case._replace(kind=CaseKind.NOTE, level="suppressed")
    if result.get("baselineState") == "absent":
        return case._replace(kind=CaseKind.NOTE, level="absent")
    # With `open` and `review` the tool could not decide.
    if result.get("kind") in ("pass", "notApplicable", "informational", "open", "review"):
        return case._replace(kind=CaseKind.NOTE, level=result["kind"])
    return case


class _Descriptors:
    """A run's rules or notification types, which supply the id, level or message that an entry leaves out."""

    def __init__(self, run: Table, kind: str) -> None:
        self._key = f"{kind}s"
        self._driver, self._extensions = _get(run, "tool", "driver"), _tables(run.get("tool"), "extensions")
        self._by_id = {
            _text(descriptor, "id"): (descriptor, component)
            for component in (*self._extensions, self._driver)
            for descriptor in _tables(component, self._key)
        }
        self._overridden_levels = {
            self._find(override.get("descriptor"))[0]: _text(override, "configuration", "level")
            for invocation in _tables(run, "invocations")
            for override in _tables(invocation, f"{kind}ConfigurationOverrides")
        }

    def case(self, entry: Table, reference: object) -> Case:
        name, descriptor, component = self._find(reference)
        configured = self._overridden_levels.get(name) or _text(descriptor, "defaultConfiguration", "level")
        level = _text(entry, "level") or configured or "warning"
        return Case(CaseKind.FINDING, name, _message(entry, descriptor, component), level=level)

    def _find(self, reference: object) -> tuple[str, object, object]:
        """Return the id that a reference means, its descriptor, and the part of the tool that has it."""
        name, index = _text(reference, "id"), _get(reference, "index")
        extension = self._extension(_get(reference, "toolComponent"))
        component = extension or self._driver
        by_index = _get(component, self._key, index) if isinstance(index, int) else None
        if name and name in self._by_id and not (extension and by_index):
            return name, *self._by_id[name]
        return name or _text(by_index, "id"), by_index, component

    def _extension(self, reference: object) -> object:
        if isinstance(index := _get(reference, "index"), int):
            return _get(self._extensions, index)
        wanted = [(key, value) for key in ("guid", "name") if (value := _text(reference, key))]
        return next((one for one in self._extensions for key, value in wanted if one.get(key) == value), None)


def _message(entry: Table, descriptor: object, component: object) -> str:
    text = _text(entry, "message", "text")
    if not text:
        name = _text(entry, "message", "id")
        text = _text(descriptor, "messageStrings", name, "text") or _text(
            component, "globalMessageStrings", name, "text"
        )
    arguments = _get(entry, "message", "arguments")
    if not isinstance(arguments, list):  # Tools double a brace only in a message that has arguments.
        return text
    values = {"{{": "{", "}}": "}"} | {f"{{{index}}}": str(value) for index, value in enumerate(arguments)}
    return re.sub(r"\{\{|\}\}|\{\d+\}", lambda slot: values.get(slot[0], slot[0]), text)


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
        raise UnreadableFile(f"has a value for `{key}` that is not an array of objects")
    return found
