"""The reader for the event stream of `go test -json`."""

import re
from collections import defaultdict
from typing import NamedTuple

from verdict_gate.core.observation import Case, CaseKind, Report, counted
from verdict_gate.core.spec import Checker
from verdict_gate.reports.parsing import UnreadableFile, json_documents

_KIND_BY_ACTION = {"pass": CaseKind.CLEAN, "bench": CaseKind.CLEAN, "fail": CaseKind.FINDING, "skip": CaseKind.SKIPPED}
# Go prints lines such as "=== RUN" and "--- FAIL:" around a test's own output.
_FRAMING = r"(?m)^\s*(?:=== [A-Z]+|--- [A-Z]+:) .*\n?"
# The last form is that of a panic which a test library has recovered.
_PANIC = r"(?m)(?:^panic|^fatal error|(?<=: )test panicked): .*"
# This panic ended the whole package. With parallel tests, it is printed under whichever one was named last.
_CRASH = r"(?m)^(?:panic|fatal error): .*(?=\n(?:.*\n){0,20}?goroutine \d+ )"


class _Test(NamedTuple):
    package: str
    name: str  # It is empty for the package itself.

    @property
    def top_level(self) -> "_Test":
        return _Test(self.package, self.name.partition("/")[0])


def read(data: bytes, _checker: Checker) -> Report:
    kinds, outputs, crashes = _follow_events(data)
    # A subtest's panic may be printed under its parent, and it fails both.
    panics = {test.top_level: found[0] for test, output in outputs.items() if (found := re.search(_PANIC, output))}
    packages_with_a_failed_test = {
        test.package for test, kind in kinds.items() if test.name and kind is CaseKind.FINDING
    }
    _let_parents_follow_subtests(kinds, outputs)
    cases = []
    # The tests come before the packages, since a reason quotes the first error and a test's says more.
    for test in sorted(kinds, key=lambda test: not test.name):
        kind, output, panic = kinds[test], outputs[test], panics.get(test.top_level) or crashes[test.package]
        is_explained_by_a_test = test.name or test.package in packages_with_a_failed_test
        # A benchmark has no event for its end.
        if kind is None and test.name.startswith("Benchmark") and kinds[_Test(test.package, "")] is CaseKind.CLEAN:
            kind = CaseKind.CLEAN
        if kind is None:
            cases.append(_error(test, panic or "it started and never ended"))
        elif kind is CaseKind.FINDING and (panic or not is_explained_by_a_test):
            cases.append(_error(test, panic or output))
        elif test.name:
            cases.append(Case(kind, test.name, output, body=output, suite=test.package))
    return counted(tuple(cases))


def _let_parents_follow_subtests(kinds: dict[_Test, CaseKind | None], outputs: dict[_Test, str]) -> None:
    """Give a parent the output of its failed subtests. One whose subtests were all skipped has tested nothing."""
    subtests: dict[_Test, list[_Test]] = defaultdict(list)
    for test in kinds:
        if "/" in test.name:
            parent = _Test(test.package, test.name.rpartition("/")[0])
            subtests[parent if parent in kinds else test.top_level].append(test)
    for parent in sorted(subtests.keys() & kinds.keys(), key=lambda test: -len(test.name)):
        failed = [outputs[test] for test in subtests[parent] if kinds[test] is CaseKind.FINDING]
        outputs[parent] = "\n".join([outputs[parent], *failed]).strip()
        if kinds[parent] is CaseKind.CLEAN and all(kinds[test] is CaseKind.SKIPPED for test in subtests[parent]):
            kinds[parent] = CaseKind.SKIPPED


def _follow_events(data: bytes) -> tuple[dict[_Test, CaseKind | None], dict[_Test, str], dict[str, str]]:
    """Return how each test and package ended, or None if it never did, what each printed, and each package's crash."""
    kinds: dict[_Test, CaseKind | None] = {}
    printed: dict[_Test, list[str]] = defaultdict(list)
    by_package: dict[str, list[str]] = defaultdict(list)
    for number, event in enumerate(json_documents(data), 1):
        if not isinstance(event, dict) or not isinstance(action := event.get("Action"), str):
            raise UnreadableFile(f"has no `Action` in event {number}")
        test = _Test(str(event.get("Package") or event.get("ImportPath", "")), str(event.get("Test", "")))
        printed[test].append(str(event.get("Output", "")))
        by_package[test.package].append(printed[test][-1])
        if action == "build-fail":
            kinds[test] = CaseKind.FINDING
        # With -count=N a test runs again, and a later pass must not erase a failure.
        elif action in ("start", "run", *_KIND_BY_ACTION) and kinds.get(test) is not CaseKind.FINDING:
            kinds[test] = _KIND_BY_ACTION.get(action)
            kinds.setdefault(_Test(test.package, ""), None)
    outputs = {test: re.sub(_FRAMING, "", "".join(printed[test])).strip() for test in kinds}
    crashes = {package: next(iter(re.findall(_CRASH, "".join(lines))), "") for package, lines in by_package.items()}
    return kinds, outputs, crashes


def _error(test: _Test, message: str) -> Case:
    return Case(CaseKind.ERROR, test.name or test.package, message, suite=test.package)
