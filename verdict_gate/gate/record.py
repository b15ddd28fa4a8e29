"""From what a control did to the Result that outputs may show: secrets out first, and only then cut to size."""

import os
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.observation import Case, Kind, Report
from verdict_gate.core.outcome import Outcome, Trial
from verdict_gate.core.result import Result
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Control, KeyPath, Manifest
from verdict_gate.core.text import one_line, shell_words, shorten
from verdict_gate.execution.files import is_within, repository_top
from verdict_gate.gate.command import shown
from verdict_gate.manifest.load import DEFAULT_PATH, locator


class Finished(NamedTuple):
    control: Control
    outcome: Outcome
    reason: str
    trial: Trial | None = None
    diff: str = ""
    planted_at: tuple[str, int] | None = None


def from_repository_top(path: str) -> str:
    """GitHub resolves an annotation's file against the repository, not against the working directory."""
    cwd, workspace = os.getcwd(), os.environ.get("GITHUB_WORKSPACE")
    tops = [repository_top(cwd), workspace and os.path.realpath(workspace)]
    top = max((top for top in tops if top and is_within(cwd, top)), key=len, default=cwd)
    full = os.path.realpath(path)
    return (os.path.relpath(full, top) if is_within(full, top) else full).replace(os.sep, "/")


class Recorder:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        own = {item for control in manifest.controls for item in control.checker.env.items()}
        self.redact = Redactor(chain(os.environ.items(), own))

    def result(self, finished: Finished, seconds: float) -> Result:
        control, trial, redact = finished.control, finished.trial, self.redact
        result = Result(
            control.id,
            control.expect,
            finished.outcome,
            redact.sentence(finished.reason),
            verdict=trial.judgement.verdict if trial else None,
            exit=trial.seen.ending.code if trial else None,
            seconds=round(seconds, 3),
            description=shorten(redact.text(control.description), limits.EVIDENCE_CHARS),
            warning=redact.sentence(trial.judgement.doubt) if trial and finished.outcome is Outcome.OK else "",
        )
        if finished.outcome is Outcome.NOT_RUN or not (result.failed or result.warning):
            return result
        file, line = finished.planted_at or self._place(control)
        result = result._replace(file=file and from_repository_top(file), line=line)
        if not result.failed:
            return result
        output = self.output(finished).strip("\r\n")
        return result._replace(
            findings=self._findings(trial),
            output=output if len(output) <= limits.EVIDENCE_CHARS else "…" + output[-limits.EVIDENCE_CHARS :],
            diff=shorten(redact.text(finished.diff), limits.EVIDENCE_CHARS),
            command=shorten(shown(control.checker, os.getcwd(), redact.text), limits.EVIDENCE_CHARS),
            reproduce=self._reproduce(control),
        )

    def output(self, finished: Finished) -> str:
        if finished.trial is None:
            return ""
        seen = finished.trial.seen
        return "…" + self.redact.tail(seen.output) if seen.output_cut else self.redact.text(seen.output)

    @cached_property
    def _line_of(self) -> Callable[[KeyPath], int]:
        return locator(self._manifest.path, self._manifest.text)

    def _place(self, control: Control) -> tuple[str, int | None]:
        return (self._manifest.path, self._line_of((*control.origin, "id"))) if self._manifest.path else ("", None)

    def _findings(self, trial: Trial | None) -> tuple[str, ...]:
        if trial is None or not isinstance(report := trial.seen.report, Report):
            return ()
        cases = [*report.of(Kind.ERROR, Kind.MALFORMED), *report.of(Kind.VIOLATION), *report.of(Kind.NOTE)]
        lines = [self._finding(case) for case in cases[: limits.EVIDENCE_FINDINGS]]
        return (*lines, f"and {len(cases) - len(lines):,} more") if len(cases) > len(lines) else tuple(lines)

    def _finding(self, case: Case) -> str:
        place = f" at {case.file}:{case.line}" if case.file and case.line else f" in {case.file}" if case.file else ""
        return shorten(
            one_line(self.redact.text(f"{case.kind} {case.id}{place}: {case.message}")), 2 * limits.QUOTE_CHARS
        )

    def _reproduce(self, control: Control) -> str:
        path = self._manifest.path
        if path:
            only = [f"--only={control.id}"] if control.id.startswith("-") else ["--only", control.id]
            words = ["run", *([] if path == DEFAULT_PATH else [path]), *only]
        else:
            words = ["probe-cli", "--probe", "errors", "--", *map(self.redact.text, control.checker.run)]
        folder = from_repository_top(".")
        return ("" if folder == "." else f"cd {shell_words(folder)} && ") + shell_words("verdict-gate", *words)
