"""Making the Result that outputs may show. Secrets are masked first, and only then is the text cut to size."""

import shlex
from collections.abc import Iterable
from functools import cached_property

from verdict_gate.core import limits
from verdict_gate.core.command import for_pasting
from verdict_gate.core.observation import Case, CaseKind, Observation, Report
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Place
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import one_line, sentences, shorten
from verdict_gate.core.verdict import Attempt
from verdict_gate.manifest.key_locator import KeyLocator
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.process.context import Context
from verdict_gate.results.record import Result
from verdict_gate.workspace.paths import from_repo_root


class Recorder:
    def __init__(self, manifest: Manifest | None, redactor: Redactor, context: Context) -> None:
        self._manifest = manifest
        self._redactor = redactor
        self._context = context

    def result(self, control: Control, part: Part, attempt: Attempt | None = None) -> Result:
        """Make a result with one part. `attempt` is the run behind that part, if a command ran."""
        part = part._replace(reason=self._redactor.mask_message(part.reason))
        description = self.excerpt(control.description)
        result = Result(control.id, control.expect, part.outcome, part.reason, (part,), description=description)
        result = result._replace(step=control.checker.step)
        if attempt:
            result = result._replace(
                verdict=attempt.verdict,
                exit=attempt.observation.ending.code,
                warning=self._redactor.mask_message(attempt.warning) if part.outcome is Outcome.OK else "",
                log=self._masked_output(attempt.observation),
            )
        if not result.failed:
            return result
        output = result.log.strip("\r\n")
        command = for_pasting(control.checker.command, self._context.workdir, self._redactor.mask)
        return result._replace(
            findings=self._findings(attempt.report) if attempt else (),
            output=output if len(output) <= limits.EVIDENCE_CHARS else "…" + output[-limits.EVIDENCE_CHARS :],
            command=shorten(command, limits.EVIDENCE_CHARS) if control.checker.command.run else "",
            reproduce=self._how_to_reproduce(control),
        )

    def with_warnings(self, result: Result, warnings: Iterable[str]) -> Result:
        """Add warnings to a control that held. One that failed has its reason, and `warnings` is not even read."""
        return self.warned(result, warnings) if result.outcome is Outcome.OK else result

    def warned(self, result: Result, warnings: Iterable[str]) -> Result:
        return result._replace(warning=sentences(result.warning, *map(self._redactor.mask_message, warnings)))

    def place(self, control: Control, result: Result) -> Place | None:
        """Choose where the annotation points: at the part that gave the outcome, or else at the control's line."""
        if not result.failed and not result.warning:
            return None
        for part in result.parts:
            if part.place and part.outcome is result.outcome:
                return part.place
        if self._manifest is None or self._locator is None:
            return None
        line = self._locator.line_of((*control.origin, "id"))
        return from_repo_root(Place(self._manifest.path, line), self._context)

    def excerpt(self, text: str) -> str:
        """Mask `text`, and keep as much of its beginning as a result may hold."""
        return shorten(self._redactor.mask(text), limits.EVIDENCE_CHARS)

    def paths(self, paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self._redactor.mask, paths))

    @cached_property
    def _locator(self) -> KeyLocator | None:
        return self._manifest and KeyLocator(self._manifest.text, self._manifest.path)

    def _masked_output(self, observation: Observation) -> str:
        if observation.output_was_cut:
            return "…" + self._redactor.mask_tail(observation.output)
        return self._redactor.mask(observation.output)

    def _findings(self, report: Report) -> tuple[str, ...]:
        """List the first of the report's errors, findings and notes, one line for each."""
        cases = [*report.errors, *report.findings, *report.of_kind(CaseKind.NOTE)]
        lines = [self._case_line(case) for case in cases[: limits.EVIDENCE_FINDINGS]]
        return (*lines, f"and {len(cases) - len(lines):,} more") if len(cases) > len(lines) else tuple(lines)

    def _case_line(self, case: Case) -> str:
        where = f" at {Place(case.file, case.line)}" if case.file else ""
        line = one_line(self._redactor.mask(f"{case.kind} {case.id}{where}: {case.message}"))
        return shorten(line, 2 * limits.QUOTE_CHARS)

    def _how_to_reproduce(self, control: Control) -> str:
        if self._manifest:
            path = [] if self._manifest.path == DEFAULT_PATH else [self._manifest.path]
            only = [f"--only={control.id}"] if control.id.startswith("-") else ["--only", control.id]
            words = ["run", *path, *only]
        else:
            words = ["probe-cli", "--probe", "errors", "--", *map(self._redactor.mask, control.checker.command.run)]
        command = shlex.join(["verdict-gate", *words])
        folder = from_repo_root(Place("."), self._context).file
        return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"
