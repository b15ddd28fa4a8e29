"""Where a report comes from. The source is chosen once, from the checker's keys, before the command starts."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Protocol

from verdict_gate.core import limits
from verdict_gate.core.globs import is_path_glob
from verdict_gate.core.observation import NoReport, Report
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context, Stream
from verdict_gate.process.run import OverLimit
from verdict_gate.reports.fixed_path import files_at, reserved
from verdict_gate.reports.parsing import parse
from verdict_gate.workspace.files import read_regular_file

# The values of the key `report` that name streams. Any other is a path.
STREAM_REPORTS: dict[str, tuple[Stream, ...]] = {
    "stdout": ("stdout",),
    "stderr": ("stderr",),
    "output": ("stdout", "stderr"),
}
_TOO_LARGE = NoReport("its report is too large to fit in memory", "Give the checker less to report.")


class ReportSource(Protocol):
    path: str  # The command gets this as `{report}` and as VERDICT_REPORT.

    def add(self, stream: Stream, data: bytes) -> None:
        """Receive the command's output as it arrives."""

    def read(self) -> Report | NoReport:
        """Return the report, once the command has ended."""


def fixed_path_of(checker: Checker) -> str:
    """Return the path in `report`. The result is empty if that names a stream, or nothing."""
    return "" if checker.report in STREAM_REPORTS else checker.report


@contextmanager
def report_path(checker: Checker, workdir: str, context: Context) -> Iterator[str]:
    """Provide the path that the command gets as `{report}`, with nothing there. The report is removed afterwards."""
    fixed, folder = fixed_path_of(checker), os.path.join(workdir, checker.command.cwd)
    with reserved(folder, fixed, context) if fixed else nullcontext():
        if fixed and not is_path_glob(fixed):
            yield os.path.abspath(os.path.join(folder, fixed))
        else:
            with fresh_path(context, checker.format.suffix) as path:
                yield path


def choose_source(checker: Checker, path: str, workdir: str, context: Context) -> AbstractContextManager[ReportSource]:
    """Provide the source that the checker's `report` names. `path` is the one from `report_path`."""
    if is_path_glob(checker.report):
        return nullcontext(ReportFiles(path, os.path.join(workdir, checker.command.cwd), checker))
    if fixed_path_of(checker):
        return nullcontext(ReportFile(path, checker, advice_to_write("the path in `report`")))
    advice = advice_to_write("`{report}`")
    if checker.format.is_native:  # This is the default, so the user may not know that there are other formats.
        advice += ' A tool that only prints needs `format = "console"`.'
    file = ReportFile(path, checker, advice)
    if checker.report in STREAM_REPORTS:
        return streams(checker, context, file)
    return nullcontext(file)


class ReportFile:
    def __init__(self, path: str, checker: Checker, advice_if_missing: str) -> None:
        self.path = path
        self._checker = checker
        self._advice_if_missing = advice_if_missing

    def add(self, stream: Stream, data: bytes) -> None:
        """Ignore the output, as it is not part of the report."""

    def read(self) -> Report | NoReport:
        try:
            return parse(read_regular_file(self.path), self._checker)
        except FileNotFoundError:
            return NoReport("it wrote no report", self._advice_if_missing)
        except OSError as error:
            return NoReport(f"its report can't be read ({error.strerror})", "Correct what it writes there.")
        except MemoryError:
            return _TOO_LARGE


class ReportFiles:
    """The files that match the glob in `report`, read as one report. The old ones have been moved aside."""

    def __init__(self, path: str, folder: str, checker: Checker) -> None:
        self.path = path
        self._folder = folder
        self._checker = checker

    def add(self, stream: Stream, data: bytes) -> None:
        """Ignore the output, as it is not part of the report."""

    def read(self) -> Report | NoReport:
        reports = []
        for file in files_at(self._folder, self._checker.report):
            report = ReportFile(file, self._checker, "").read()
            if isinstance(report, NoReport):
                return report._replace(why=f"in {quote(os.path.basename(file))} {report.why}")
            reports.append(report)
        if not reports:
            glob = quote(self._checker.report)
            return NoReport(f"it wrote no report that matches {glob}", advice_to_write("such a file"))
        counts = [report.examined for report in reports if report.examined is not None]
        return Report(
            tuple(case for report in reports for case in report.cases),
            sum(counts) if any(counts) or len(counts) == len(reports) else None,
            all(report.is_final for report in reports),
        )


def advice_to_write(destination: str) -> str:
    return f"If the output shows an error, fix it. Otherwise make the checker write its report to {destination}."


@contextmanager
def fresh_path(context: Context, suffix: str) -> Iterator[str]:
    """Provide a path that no earlier run has used, and remove the file there afterwards."""
    path = context.new_path("report", suffix)
    try:
        yield path
    finally:
        with suppress(OSError):
            os.remove(path)


@contextmanager
def streams(checker: Checker, context: Context, file: ReportFile) -> Iterator["Streams"]:
    """Take the report from the streams that `report` names. `file` is the one at `{report}`."""
    with fresh_path(context, ".stdout") as stdout, fresh_path(context, ".stderr") as stderr:
        spools: dict[Stream, str] = {"stdout": stdout, "stderr": stderr}
        yield Streams(checker, {stream: spools[stream] for stream in STREAM_REPORTS[checker.report]}, file)


class Streams:
    """A report that the checker prints. Each stream is kept in a file of its own, so that no line is torn."""

    def __init__(self, checker: Checker, spools: dict[Stream, str], file: ReportFile) -> None:
        self.path = file.path
        self._checker = checker
        self._spools = spools
        self._file = file
        self._size = 0

    def add(self, stream: Stream, data: bytes) -> None:
        if stream not in self._spools:
            return
        self._size += len(data)
        if self._size > limits.REPORT_BYTES:
            raise OverLimit(
                f"The checker was stopped when its report passed the limit of {limits.REPORT_BYTES // limits.MIB} MiB. "
                "Give it less to report."
            )
        with open(self._spools[stream], "ab") as spool:
            spool.write(data)

    def read(self) -> Report | NoReport:
        """Read the streams. The file never takes their place, but findings in it must not turn into a pass."""
        printed = self.read_printed()
        if isinstance(printed, NoReport):
            is_elsewhere = isinstance(self._file.read(), Report)
        else:  # Text with no end marker reads as clean even when the real report went somewhere else.
            is_in_doubt = not self._checker.format.has_end_marker and not printed.findings
            is_elsewhere = is_in_doubt and has_findings(self._file.read())
        if is_elsewhere:
            return NoReport(
                f"it wrote a report to the file at `VERDICT_REPORT`, although `report` is `{self._checker.report}`",
                'If that file is the report, set `report = ""`.',
            )
        return printed

    def read_printed(self) -> Report | NoReport:
        try:
            written = filter(os.path.exists, self._spools.values())
            return parse(b"\n".join(map(read_regular_file, written)), self._checker)
        except MemoryError:
            return _TOO_LARGE


def has_findings(report: Report | NoReport) -> bool:
    return isinstance(report, Report) and bool(report.findings)
