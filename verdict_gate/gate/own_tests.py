"""Finding the test files of which a run shows that none of their own tests ran. Only the planted one did."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.spec import Control
from verdict_gate.gate.attempt import Reader
from verdict_gate.gate.tracing import FileTracer

# These are the ids of a listing's cases. manifest/stock.py explains them.
_RAN, _SKIPPED, _LISTED = "ran", "skipped", "listed"
_IN_A_REPORT = {CaseKind.CLEAN: _RAN, CaseKind.SKIPPED: _SKIPPED}
# A selection must let the planted tests through, so it names them or it leaves others out.
_SELECTS_TESTS = r"(?i)vg|(?:^|\s)-(?:[kmt]|run|skip|short)|deselect|grep|pattern"
# Another leg of the matrix may well run a test that is skipped for one of these.
_FOR_ANOTHER_PLATFORM = (
    r"(?m)\b(?:sys|os|process)\.platform\b|\bos\.name\b|\bplatform\.\w+\(|\bGOOS\b|\bversion_info\b|OSTYPE|\buname\b"
    r"|(?i:^(?=.*(?:skip|\bif\b|runIf|^\s*@|\?)).*(?:win(?:dows|32)|(?<![a-z])(?:is)?(?:win|mac(?:os)?|osx|unix)(?![a-z])"
    r"|darwin|linux|posix|pypy))"
)
# In a title, a reason or a comment, such a word decides nothing. A shell has its conditions between quotes.
_PROSE = r"""(?<!\\)(["'`])(?!\$).*?(?<!\\)\1|(?:#|//) .*"""


def listing_reader(control: Control) -> Reader | None:
    """Make a reader for what a test runner's console says of each file's tests. A report of its own needs none."""
    if not (control.sweep and control.sweep.listing and control.checker.format.is_console):
        return None
    plain = control.checker._replace(built_in="", levels=(), assertions=(), errors=(), notes=())
    # Two files may have a test of the same name, and only a new run keeps a repeated case.
    return Reader(plain._replace(pattern=control.sweep.listing), tells_runs_apart=True)


def idle_files(
    control: Control, planted: Report, clean: Report, tracer: FileTracer, text_of: Callable[[str], str]
) -> set[str]:
    """The reports list the tests of a planted run and of its baseline. In doubt, a file's tests did run."""
    sweep, command = control.sweep, control.checker.command
    is_selected = any(re.search(_SELECTS_TESTS, value) for _, value in command.env)
    if not (sweep and sweep.holds_tests) or is_selected or planted.was_cut or clean.was_cut:
        return set()
    is_in_order = control.checker.format.is_console and not control.reading.may_shuffle
    modules, said = defaultdict[str, list[str]](list), defaultdict[str, set[str]](set)
    for case in planted.findings:
        for path in tracer.with_numbers_in(case) if case.suite else ():
            modules[case.suite or ""].append(path)
    for report in (planted, clean):
        for path, what in _by_file(report, tracer, modules, is_in_order=is_in_order):
            said[path].add(what)
    if not any(_RAN in own for own in said.values()):  # This run does not list the tests that pass.
        return set()
    texts = ((path, text_of(path)) for path, own in said.items() if _RAN not in own)
    return {
        path
        for path, text in texts
        if (_SKIPPED in said[path] or sweep.holds_tests.picks(path, text))
        and not re.search(_FOR_ANOTHER_PLATFORM, re.sub(_PROSE, "", text))
    }


def _by_file(
    report: Report, tracer: FileTracer, modules: dict[str, list[str]], *, is_in_order: bool
) -> Iterator[tuple[str, str]]:
    """A case that names no file has its planted test's module, or else comes before that test."""
    waiting: list[str] = []
    for case in report.cases:
        what = _IN_A_REPORT.get(case.kind, case.id)
        if what not in (_RAN, _SKIPPED, _LISTED):
            yield from ((path, one) for path in tracer.with_numbers_in(case) for one in waiting if is_in_order)
            waiting = []
        elif case.file or case.suite:
            yield from ((path, what) for path in _files_of(case, what, tracer, modules))
        else:
            waiting.append(what)


def _files_of(case: Case, what: str, tracer: FileTracer, modules: dict[str, list[str]]) -> list[str]:
    if case.file:
        paths = tracer.files_called(case.file)
        return paths if what == _RAN or len(paths) == 1 else []
    suite = case.suite or ""
    while suite and suite not in modules:
        suite = suite.rpartition(".")[0]
    return modules.get(suite, [])
