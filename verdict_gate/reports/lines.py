"""The reader for plain text, in which each line that matches the checker's `pattern` is a finding."""

import re

from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import split_lines, strip_ansi
from verdict_gate.reports.parsing import decode_text, line_number


def read(data: bytes, checker: Checker) -> Report:
    assert checker.pattern is not None, "The manifest requires a pattern for this format."
    lines = (line for line in split_lines(strip_ansi(decode_text(data))) if line.strip())
    matches = (checker.pattern.search(line) for line in lines)
    return Report(tuple(_finding(match) for match in matches if match), examined=None)


def _finding(match: re.Match[str]) -> Case:
    groups = match.groupdict("")
    return Case(
        CaseKind.FINDING,
        groups["id"],
        message=groups.get("message", match.string),
        file=groups.get("file", ""),
        line=line_number(groups.get("line")),
        level=groups.get("level", ""),
        body=match.string,
    )
