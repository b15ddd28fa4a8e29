"""Writing a run to all its destinations, so that none is left green when another fails."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.result import ExitCode, Run
from verdict_gate.core.text import one_line, quote
from verdict_gate.output import results, summary
from verdict_gate.output.console import Console, in_actions, problem_lines, write


class Files(NamedTuple):
    results: str | None = None
    junit: str | None = None
    summary: str | None = None


class Publisher:
    def __init__(self, files: Files, console: Console) -> None:
        self._files, self._console = files, console
        self._step_summary = os.environ.get("GITHUB_STEP_SUMMARY", "") if in_actions() else ""
        self._step_outputs = os.environ.get("GITHUB_OUTPUT", "") if in_actions() else ""
        # What earlier commands of this step wrote there is theirs.
        self._earlier_bytes = os.path.getsize(self._step_summary) if os.path.isfile(self._step_summary) else 0

    def clear(self) -> None:
        """An old file must not outlive a run that fails or is killed."""
        for path in filter(None, self._files):
            if os.path.isfile(path) and not self._is_shared(path):
                os.remove(os.path.realpath(path))

    def publish(self, run: Run) -> ExitCode:
        """The outputs come last, so `passed=true` means that everything else was written."""
        steps: dict[str, Callable[[Run], None]] = {
            "the results file": self._results,
            "the JUnit file": self._junit,
            "the summary file": self._summary,
            "the job summary": self._job_summary,
            "the log": self._log,
            "the step's outputs": self._outputs,
        }
        for name, step in steps.items():
            try:
                step(run)
            except Exception as error:
                cause = quote(str(error) or type(error).__name__)
                return self._retract(
                    run.aborted(f"{name} could not be written ({cause}): mend that and run again"), steps
                )
        return run.exit_code

    def _retract(self, run: Run, steps: dict[str, Callable[[Run], None]]) -> ExitCode:
        with suppress(OSError):
            self.clear()
        for step in steps.values():
            with suppress(Exception):
                step(run)
        return run.exit_code

    def _results(self, run: Run) -> None:
        if self._files.results and run.forced is not ExitCode.USAGE:
            self._write(self._files.results, results.render(run))

    def _junit(self, run: Run) -> None:
        if self._files.junit:
            from verdict_gate.output import junit

            self._write(self._files.junit, junit.render(run))

    def _summary(self, run: Run) -> None:
        if self._files.summary and self._files.summary != self._step_summary:
            self._write(self._files.summary, summary.render(run))

    def _job_summary(self, run: Run) -> None:
        if self._step_summary:
            if os.path.isfile(self._step_summary):
                os.truncate(self._step_summary, self._earlier_bytes)
            gap = "\n" if self._earlier_bytes else ""
            _append(self._step_summary, gap + summary.render(run, limits.SUMMARY_BYTES - self._earlier_bytes))

    def _log(self, run: Run) -> None:
        write(sys.stderr, problem_lines(run.problems))
        if in_actions():
            from verdict_gate.output import annotations

            self._console.say(annotations.render(run))
        if run.forced is not ExitCode.USAGE:
            self._console.close(run)

    def _outputs(self, run: Run) -> None:
        if self._step_outputs:
            path = self._files.results
            outputs = {
                "passed": "true" if run.exit_code is ExitCode.PASS else "false",
                "exit-code": f"{run.exit_code:d}",
                "total": len(run.results),
                "failed": len(run.failures),
                "results": one_line(os.path.abspath(path)) if path and os.path.isfile(path) else "",
            }
            _append(self._step_outputs, "".join(f"{name}={value}\n" for name, value in outputs.items()))

    def _is_shared(self, path: str) -> bool:
        """Others write there too, so it is added to and never replaced."""
        special = os.path.exists(path) and not os.path.isfile(path)
        return special or path.startswith(("/dev/std", "/dev/fd/")) or path == os.environ.get("GITHUB_STEP_SUMMARY")

    def _write(self, path: str, text: str) -> None:
        if self._is_shared(path):
            _append(path, text)
            return
        path = os.path.realpath(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        unfinished = f"{path}.{os.urandom(4).hex()}.tmp"
        try:
            _append(unfinished, text)
            os.replace(unfinished, path)
        finally:
            with suppress(OSError):
                os.remove(unfinished)


def _append(path: str, text: str) -> None:
    with open(path, "ab") as file:
        file.write(text.encode(errors="replace"))
