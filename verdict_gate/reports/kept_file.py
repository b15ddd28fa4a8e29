"""The report file of `classify`. Unlike a control's report, it stays in place for later steps to read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from verdict_gate.core.globs import is_path_glob
from verdict_gate.core.observation import NoReport, Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context, Stream
from verdict_gate.reports.fixed_path import reserved
from verdict_gate.reports.parsing import decode_json, parse
from verdict_gate.reports.sources import (
    STREAM_REPORTS,
    ReportFile,
    ReportFiles,
    ReportSource,
    Streams,
    advice_to_write,
    has_findings,
    streams,
)
from verdict_gate.workspace.files import read_regular_file


class _FileOrStreams:
    """The built-in reports on a stream, and `--report` names a file. The command may use either."""

    def __init__(self, file: ReportFile, printed: Streams) -> None:
        self.path = file.path
        self._file = file
        self._printed = printed

    def add(self, stream: Stream, data: bytes) -> None:
        self._printed.add(stream, data)

    def read(self) -> Report | NoReport:
        """Read the file if it was written, unless that would hide findings that were printed."""
        printed = self._printed.read_printed()
        if not os.path.lexists(self.path):
            return printed
        written = self._file.read()
        return printed if has_findings(printed) and not has_findings(written) else written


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
        if is_path_glob(path):
            yield ReportFiles(context.new_path("report"), context.workdir, checker._replace(report=path))
        elif checker.report in STREAM_REPORTS:
            with streams(checker, context, file) as printed:
                yield _FileOrStreams(file, printed)
        else:
            yield file


def _is_a_report(data: bytes, checker: Checker) -> bool:
    start = "".join(decode_json(data[:100]).split())
    if not start or start.startswith('{"final"'):  # An empty file, or a native report that may be unfinished.
        return True
    # Without an end marker any text can be read, so only one that holds a finding is known to be a report.
    report = parse(data, checker)
    return isinstance(report, Report) and (checker.format.has_end_marker or bool(report.cases))
