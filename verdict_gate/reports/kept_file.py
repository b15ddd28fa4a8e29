"""The report file of `classify`. Unlike a control's report, it stays in place for later steps to read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from verdict_gate.core.globs import has_wildcard
from verdict_gate.core.observation import Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context
from verdict_gate.reports.fixed_path import reserved
from verdict_gate.reports.parsing import decode_json, parse
from verdict_gate.reports.sources import STREAM_REPORTS, ReportFile, ReportFiles, ReportSource, advice_to_write, streams
from verdict_gate.workspace.files import read_regular_file


@contextmanager
def kept_file(path: str, checker: Checker, context: Context, warn: Callable[[str], None]) -> Iterator[ReportSource]:
    """Take the report from `path`. An old file there is removed only if that loses nothing but a report."""

    def on_replaced(new: str, old: str) -> None:
        data = read_regular_file(old)
        if _is_a_report(data, checker) or data == read_regular_file(new):
            os.remove(old)
        else:
            warn(
                f"{quote(path)} already existed and was not a whole report, so the old file is kept as "
                f"{quote(os.path.basename(old))}. Remove it, or choose another path."
            )

    file = ReportFile(os.path.abspath(os.path.join(context.workdir, path)), checker, advice_to_write(quote(path)))
    with reserved(context.workdir, path, context, on_replaced):
        if has_wildcard(path):
            yield ReportFiles(context.new_path("report"), context.workdir, checker._replace(report=path))
        elif checker.report in STREAM_REPORTS:
            with streams(checker, context, file, may_be_redirected=True) as printed:
                yield printed
        else:
            yield file


def _is_a_report(data: bytes, checker: Checker) -> bool:
    start = "".join(decode_json(data[:100]).split())
    if not start or start.startswith('{"final"'):  # An empty file, or a native report that may be unfinished.
        return True
    # Without an end marker any text can be read, so only one that holds a finding is known to be a report.
    report = parse(data, checker)
    return isinstance(report, Report) and (checker.format.has_end_marker or bool(report.cases))
