"""The report file of `classify`. Unlike a control's report, it stays in place for later steps to read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from verdict_gate.core.observation import Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context
from verdict_gate.reports.fixed_path import reserved
from verdict_gate.reports.parsing import decode_json
from verdict_gate.reports.read import parse
from verdict_gate.reports.sources import STREAM_REPORTS, ReportFile, ReportSource, advice_to_write, streams
from verdict_gate.workspace.reading import read_regular_file


@contextmanager
def kept_file(path: str, checker: Checker, context: Context, warn: Callable[[str], None]) -> Iterator[ReportSource]:
    """Take the report from `path`. An old file there is replaced only if it was a report too."""

    def may_replace(old: str) -> bool:
        if _looks_like_a_report(old, checker):
            return True
        warn(
            f"{quote(path)} already existed and did not look like a report. It was restored, and the new report was "
            "discarded. Remove that file, or choose another path."
        )
        return False

    full_path = os.path.join(context.workdir, path)
    file = ReportFile(os.path.abspath(full_path), checker, advice_to_write(quote(path)))
    with reserved(full_path, context, may_replace):
        if checker.report in STREAM_REPORTS:
            with streams(checker, context, file, may_be_redirected=True) as printed:
                yield printed
        else:
            yield file


def _looks_like_a_report(path: str, checker: Checker) -> bool:
    """Whether the file is empty, a report in the checker's format, or an unfinished native one."""
    try:
        data = read_regular_file(path)
    except OSError:
        return False
    start = "".join(decode_json(data[:100]).split())
    if not start or start.startswith('{"final"'):
        return True
    # Without an end marker any text can be read, so only one that holds a finding is known to be a report.
    report = parse(data, checker)
    return isinstance(report, Report) and (checker.format.has_end_marker or bool(report.cases))
