"""From a report's bytes to the Report that the classifier judges, with the checker's own rules applied."""

import posixpath

from verdict_gate.core.globs import has_wildcard
from verdict_gate.core.matcher import matches, matches_any
from verdict_gate.core.observation import Case, CaseKind, NoReport, Report, count_examined
from verdict_gate.core.spec import Checker, Matcher
from verdict_gate.reports.parsing import UnreadableFile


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
