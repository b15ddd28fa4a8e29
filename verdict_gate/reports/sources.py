"""Where a report comes from. The source is chosen once, before the command starts."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol

from verdict_gate.core import limits
from verdict_gate.core.observation import NoReport
from verdict_gate.core.spec import Checker
from verdict_gate.process.context import Context
from verdict_gate.process.invocation import Stream
from verdict_gate.process.run import OverLimit
from verdict_gate.reports.fixed_path import reserved
from verdict_gate.workspace.reading import read_regular_file

# The values of the key `report` that name streams. Any other is a path.
STREAM_REPORTS: dict[str, tuple[Stream, ...]] = {
    "stdout": ("stdout",),
    "stderr": ("stderr",),
    "output": ("stdout", "stderr"),
}


class ReportSource(Protocol):
    path: str  # The command gets this as `{report}` and as VERDICT_REPORT.

    def add(self, stream: Stream, data: bytes) -> None:
        """Receive the command's output as it arrives."""

    def read(self) -> bytes | NoReport:
        """Return the report, once the command has ended."""


def choose_source(checker: Checker, workdir: str, context: Context) -> AbstractContextManager[ReportSource]:
    """Choose the source that the checker's `report` names. Leaving the context removes the new report."""
    if checker.report in STREAM_REPORTS:
        return streams(checker, context)
    if checker.report:
        return _fixed_file(checker, workdir, context)
    return _fresh_file(checker, context)


class ReportFile:
    def __init__(self, path: str, advice_if_missing: str) -> None:
        self.path = path
        self._advice_if_missing = advice_if_missing

    def add(self, stream: Stream, data: bytes) -> None:
        """Ignore the output, as it is not part of the report."""

    def read(self) -> bytes | NoReport:
        try:
            return read_regular_file(self.path)
        except FileNotFoundError:
            return NoReport("it wrote no report", self._advice_if_missing)
        except OSError as error:
            return NoReport(f"its report can't be read ({error.strerror})", "Correct what it writes there.")
        except MemoryError:
            return NoReport("its report is too large to fit in memory", "Give the checker less to report.")


class _ReportStreams:
    """Keeps each stream whole in a file of its own, so that no line is torn by the other stream."""

    def __init__(self, path: str, files: dict[Stream, str]) -> None:
        self.path = path
        self._files = files
        self._size = 0

    def add(self, stream: Stream, data: bytes) -> None:
        if stream not in self._files:
            return
        self._size += len(data)
        if self._size > limits.REPORT_BYTES:
            raise OverLimit(
                f"The checker was stopped when its report passed the limit of {limits.REPORT_BYTES // limits.MIB} MiB. "
                "Give it less to report."
            )
        with open(self._files[stream], "ab") as file:
            file.write(data)

    def read(self) -> bytes | NoReport:
        try:
            return b"\n".join(read_regular_file(path) for path in self._files.values() if os.path.exists(path))
        except MemoryError:
            return NoReport("its report is too large to fit in memory", "Give the checker less to report.")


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
def streams(checker: Checker, context: Context) -> Iterator[ReportSource]:
    """Take the report from the streams that `report` names. A file written to `{report}` is never read instead."""
    with (
        fresh_path(context, checker.format.suffix) as unread,
        fresh_path(context, ".stdout") as stdout,
        fresh_path(context, ".stderr") as stderr,
    ):
        files: dict[Stream, str] = {"stdout": stdout, "stderr": stderr}
        yield _ReportStreams(unread, {stream: files[stream] for stream in STREAM_REPORTS[checker.report]})


def advice_to_write(destination: str) -> str:
    return f"If the output shows an error, fix it. Otherwise make the checker write its report to {destination}."


@contextmanager
def _fresh_file(checker: Checker, context: Context) -> Iterator[ReportSource]:
    advice = advice_to_write("`{report}`")
    if checker.format.is_native:  # This is the default, so the user may not know that there are other formats.
        advice += ' A tool that only prints needs `format = "lines"`, or `expect = "refused"` and its message.'
    with fresh_path(context, checker.format.suffix) as path:
        yield ReportFile(path, advice)


@contextmanager
def _fixed_file(checker: Checker, workdir: str, context: Context) -> Iterator[ReportSource]:
    path = os.path.join(workdir, checker.command.cwd, checker.report)
    with reserved(path, context):
        yield ReportFile(os.path.abspath(path), advice_to_write("the path in `report`"))
