"""From a report's bytes to the Report that the classifier judges, with the checker's own rules applied."""

import posixpath
from collections.abc import Callable
from functools import cache
from importlib import import_module

from verdict_gate.core.matcher import is_literal, matches, matches_any
from verdict_gate.core.observation import Case, Kind, NoReport, Report, counted
from verdict_gate.core.spec import Checker, Format, Matcher
from verdict_gate.reports.source import Unreadable


@cache
def _reader(kind: Format) -> Callable[[bytes, Checker], Report]:
    """Imported on demand: most runs need one reader, and XML is slow to load."""
    reader: Callable[[bytes, Checker], Report] = import_module(f"verdict_gate.reports.{kind.name.lower()}").read
    return reader


def parse(data: bytes, checker: Checker) -> Report | NoReport:
    """The report as its format defines it."""
    try:
        if checker.format is not Format.LINES and not data.strip():
            raise Unreadable("it is empty")
        report = _reader(checker.format)(data, checker)
    except Unreadable as error:
        why = str(error)
    except (MemoryError, RecursionError):
        why = "it is too large or too deep for the memory at hand"
    else:
        return report
    return NoReport(f"the {checker.format} report is no evidence, since {why}; make the checker finish it")


def interpret(report: Report, checker: Checker, finding: tuple[Matcher, ...], root: str) -> Report:
    """Make paths relative to `root`, then sort findings into violations, notes and errors."""
    root = root.replace("\\", "/")
    cases = tuple(_sorted(_rooted(case, root, checker.cwd), checker, finding) for case in report.cases)
    return counted(cases) if report.examined else report._replace(cases=cases)


def _rooted(case: Case, root: str, cwd: str) -> Case:
    if not case.file:
        return case
    path = case.file.replace("\\", "/")
    on_a_drive = path[1:3] == ":/"
    path = posixpath.normpath(path if on_a_drive else posixpath.join(root, cwd, path))
    prefix = root.rstrip("/") + "/"
    inside = path.lower().startswith(prefix.lower()) if on_a_drive else path.startswith(prefix)
    return case._replace(file=path[len(prefix) :] if inside else path)


def _sorted(case: Case, checker: Checker, finding: tuple[Matcher, ...]) -> Case:
    if case.kind in (Kind.CLEAN, Kind.SKIPPED, Kind.MALFORMED):
        return case
    if any(matches(error, case) and not _planted_on_purpose(error, case, finding) for error in checker.errors):
        return case._replace(kind=Kind.ERROR)
    below_the_bar = (
        case.kind is Kind.VIOLATION and case.level and checker.levels and case.level.lower() not in checker.levels
    )
    return case._replace(kind=Kind.NOTE) if below_the_bar or matches_any(checker.notes, case) else case


def _planted_on_purpose(error: Matcher, case: Case, finding: tuple[Matcher, ...]) -> bool:
    """Whether `finding` names this very error.

    An id is not enough where the error is told by its text: real findings share that id, as a test's name is shared by
    its assertion and its broken set-up.
    """
    by_text = error.message or error.body
    return bool(error.id) and any(
        wanted.id and is_literal(wanted.id) and matches(wanted, case) and (wanted.message or wanted.body or not by_text)
        for wanted in finding
    )
