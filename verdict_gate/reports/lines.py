"""Plain output, in which each line that matches the checker's `pattern` is a finding."""

from verdict_gate.core.observation import Case, Kind, Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import split_lines, strip_ansi
from verdict_gate.reports.source import decode, line_number


def read(data: bytes, checker: Checker) -> Report:
    assert checker.pattern is not None, "the manifest requires a pattern for this format"
    cases = []
    for line in split_lines(strip_ansi(decode(data))):
        if line.strip() and (match := checker.pattern.search(line)):
            found = match.groupdict("")
            message, number = found.get("message", line), line_number(found.get("line"))
            level = found.get("level", "")
            cases.append(Case(Kind.VIOLATION, found["id"], message, found.get("file", ""), number, level, body=line))
    return Report(tuple(cases), None)
