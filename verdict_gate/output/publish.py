"""Writing a gate run to all its destinations. If one of them fails, none is left green."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from verdict_gate.core import limits
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import one_line
from verdict_gate.gate.run import own_failure
from verdict_gate.output import annotations, junit, summary
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.log import Log, error_lines, in_actions, write
from verdict_gate.output.wording import headline
from verdict_gate.results.file import as_case, results_text
from verdict_gate.results.record import GateExit, GateRun
from verdict_gate.workspace.files import write_whole_file


class OutputPaths(NamedTuple):
    results: str | None = None
    junit: str | None = None
    summary: str | None = None


class Publishable(Protocol):
    """What a command found. A gate run has its results for rows, and an audit has its steps."""

    @property
    def run(self) -> GateRun:
        """Its problems and warnings, and any results."""

    def exit_code(self) -> GateExit: ...

    def headline(self) -> str: ...

    def cases(self) -> list[dict[str, Any]]:
        """Its rows, as the results file has them."""

    def annotations(self) -> list[Annotation]:
        """Those that its rows give."""

    def summary(self, room: int) -> str: ...

    def counts(self) -> tuple[int, int]:
        """How many rows it has, and how many of them failed."""


class PublishedRun(NamedTuple):
    run: GateRun

    def exit_code(self) -> GateExit:
        return self.run.exit_code

    def headline(self) -> str:
        return headline(self.run)

    def cases(self) -> list[dict[str, Any]]:
        return list(map(as_case, self.run.results))

    def annotations(self) -> list[Annotation]:
        return annotations.of_failed_controls(self.run)

    def summary(self, room: int) -> str:
        return summary.render(self.run, room)

    def counts(self) -> tuple[int, int]:
        return len(self.run.results), len(self.run.failures)


def is_stream_path(path: str) -> bool:
    """Whether `path` stands for an open stream, as /dev/stdout does. It may lead to a file, but is never replaced."""
    return path.startswith(("/dev/std", "/dev/fd/", "/dev/null"))


class Publisher:
    def __init__(self, paths: OutputPaths, log: Log, redactor: Redactor) -> None:
        self._redactor = redactor
        self._paths = paths
        self._log = log
        self._job_summary = os.environ.get("GITHUB_STEP_SUMMARY", "") if in_actions() else ""
        self._step_outputs = os.environ.get("GITHUB_OUTPUT", "") if in_actions() else ""
        # What earlier commands of this step wrote to the job summary is kept.
        self._earlier_bytes = os.path.getsize(self._job_summary) if os.path.isfile(self._job_summary) else 0
        # The step's outputs come last, so `passed=true` means that everything else was written.
        self._writers: dict[str, Callable[[Publishable], None]] = {
            "The results file": self._write_results,
            "The JUnit file": self._write_junit,
            "The summary file": self._write_summary,
            "The job summary": self._write_job_summary,
            "The log": self._write_log,
            "The step's outputs": self._write_step_outputs,
        }

    def remove_old_files(self) -> None:
        """Remove the files of an earlier run, so that they can't outlive a run that fails or is killed."""
        for path in self._paths:
            if path and os.path.isfile(path) and not _is_shared(path):
                os.remove(os.path.realpath(path))

    def publish(self, found: Publishable) -> GateExit:
        """Write every destination, and return the exit code."""
        for destination, writer in self._writers.items():
            try:
                writer(found)
            except Exception as error:
                problem = self._redactor.mask_problem(own_failure(error, f"{destination} could not be written"))
                return self._publish_as_red(PublishedRun(found.run.aborted(problem)))
        return found.exit_code()

    def _publish_as_red(self, found: Publishable) -> GateExit:
        """Start again with a run that has failed, and write every destination that still works."""
        with suppress(OSError):
            self.remove_old_files()
        for writer in self._writers.values():
            with suppress(Exception):
                writer(found)
        return found.exit_code()

    def _write_results(self, found: Publishable) -> None:
        if self._paths.results and found.run.forced_exit is not GateExit.USAGE:
            _write_file(self._paths.results, results_text(found.run, found.exit_code(), found.cases()))

    def _write_junit(self, found: Publishable) -> None:
        if self._paths.junit:
            _write_file(self._paths.junit, junit.render(found.run))

    def _write_summary(self, found: Publishable) -> None:
        if self._paths.summary and self._paths.summary != self._job_summary:
            _write_file(self._paths.summary, found.summary(limits.SUMMARY_BYTES))

    def _write_job_summary(self, found: Publishable) -> None:
        if self._job_summary:
            if os.path.isfile(self._job_summary):
                os.truncate(self._job_summary, self._earlier_bytes)
            gap = "\n" if self._earlier_bytes else ""
            _append(self._job_summary, gap + found.summary(limits.SUMMARY_BYTES - self._earlier_bytes))

    def _write_log(self, found: Publishable) -> None:
        write(sys.stderr, error_lines(found.run.problems))
        if in_actions():
            why_red = "" if found.exit_code() is GateExit.PASS else found.headline()
            self._log.say(annotations.render(found.run, found.annotations(), why_red))
        if found.run.forced_exit is not GateExit.USAGE:
            self._log.close(found.run, found.headline(), found.exit_code())

    def _write_step_outputs(self, found: Publishable) -> None:
        if self._step_outputs:
            path, (total, failed) = self._paths.results, found.counts()
            outputs = {
                "passed": "true" if found.exit_code() is GateExit.PASS else "false",
                "exit-code": f"{found.exit_code():d}",
                "total": total,
                "failed": failed,
                "results": one_line(os.path.abspath(path)) if path and os.path.isfile(path) else "",
            }
            _append(self._step_outputs, "".join(f"{name}={value}\n" for name, value in outputs.items()))


def _is_shared(path: str) -> bool:
    """Whether others write to `path` too, so that the gate must add to it and not replace it."""
    is_special_file = os.path.exists(path) and not os.path.isfile(path)
    return is_special_file or is_stream_path(path) or path == os.environ.get("GITHUB_STEP_SUMMARY")


def _write_file(path: str, text: str) -> None:
    if _is_shared(path):
        _append(path, text)
    else:
        write_whole_file(path, text.encode(errors="replace"))


def _append(path: str, text: str) -> None:
    with open(path, "ab") as file:
        file.write(text.encode(errors="replace"))
