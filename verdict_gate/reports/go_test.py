"""The event stream of `go test -json`."""

import re
from collections import defaultdict

from verdict_gate.core.observation import Case, Kind, Report, counted
from verdict_gate.core.spec import Checker
from verdict_gate.reports.source import Unreadable, json_documents

_ENDINGS = {"pass": Kind.CLEAN, "bench": Kind.CLEAN, "fail": Kind.VIOLATION, "skip": Kind.SKIPPED}
_FRAMING = re.compile(r"(?m)^\s*(?:=== [A-Z]+|--- [A-Z]+:) .*\n?")
_PANIC = re.compile(r"(?m)^(?:panic|fatal error): .*")

Key = tuple[str, str]  # package and test; the test is empty for the package itself


def read(data: bytes, _checker: Checker) -> Report:
    endings: dict[Key, Kind | None] = {}
    chunks: dict[Key, list[str]] = defaultdict(list)
    for number, event in enumerate(json_documents(data), 1):
        if not isinstance(event, dict) or not isinstance(action := event.get("Action"), str):
            raise Unreadable(f"event {number} has no `Action`")
        key = str(event.get("Package") or event.get("ImportPath", "")), str(event.get("Test", ""))
        chunks[key].append(str(event.get("Output", "")))
        if action == "build-fail":
            endings[key] = Kind.VIOLATION
        # With -count=N a test runs again, and one failure must outlast later passes.
        elif action in ("start", "run", *_ENDINGS) and endings.get(key) is not Kind.VIOLATION:
            endings[key] = _ENDINGS.get(action)
            endings.setdefault((key[0], ""), None)

    outputs = {key: _FRAMING.sub("", "".join(chunks[key])).strip() for key in endings}
    # A subtest's panic may be printed under its parent, and fails both.
    panics = {_family(key): found[0] for key, output in outputs.items() if (found := _PANIC.search(output))}
    explained = {package for (package, test), ending in endings.items() if test and ending is Kind.VIOLATION}
    cases = []
    for key, ending in sorted(endings.items(), key=lambda item: not item[0][1]):  # tests say more than their package
        (package, test), panic = key, panics.get(_family(key))
        if ending is None:
            cases.append(Case(Kind.ERROR, test or package, panic or "it started and never ended", suite=package))
        elif ending is Kind.VIOLATION and (panic or not (test or package in explained)):
            cases.append(Case(Kind.ERROR, test or package, panic or outputs[key], suite=package))
        elif test:
            cases.append(Case(ending, test, outputs[key], body=outputs[key], suite=package))
    return counted(tuple(cases))


def _family(key: Key) -> Key:
    return key[0], key[1].partition("/")[0]
