"""From a control's facts to the result that outputs may show. Secrets are masked first, and only then is text cut."""

import json
from functools import cached_property

from verdict_gate.core import limits
from verdict_gate.core.command import for_pasting
from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Control, Expect
from verdict_gate.core.text import one_line, sentences, shorten
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.select import Selection
from verdict_gate.manifest.commands import Commands, command_line, commands_for, only
from verdict_gate.manifest.edit import line_with
from verdict_gate.manifest.key_locator import KeyLocator, is_json
from verdict_gate.process.context import Context
from verdict_gate.results.record import Result
from verdict_gate.workspace.paths import from_repo_root


class Recorder:
    def __init__(self, selection: Selection, context: Context) -> None:
        self._manifest, self._spared = selection.manifest, selection.spared
        self._redactor = context.redactor
        self._context = context

    def record(self, facts: Facts) -> Result:
        control, attempt, sweep = facts.control, facts.attempt, facts.sweep
        mask, mask_message = self._redactor.mask, self._redactor.mask_message
        is_out_of_date = control.trace.written and facts.outcome is not Outcome.SKIPPED
        moved = [self._commands.about_its_check(control)] if is_out_of_date else []
        warning = sentences(*map(mask_message, [*facts.all_warnings, facts.tree_changes, *moved]))
        is_spared = control.id in self._spared
        is_skipped_by_its_step = facts.outcome is Outcome.SKIPPED and not (control.skip or is_spared)
        result = Result(
            control.id,
            control.expect,
            facts.outcome,
            mask_message(facts.part.explanation()),
            repeats=tuple(Part(run.label, run.outcome, mask_message(run.explanation())) for run in facts.repeats),
            verdict=attempt.verdict if attempt else None,
            exit=facts.exit,
            seconds=facts.seconds,
            description=self._excerpt(control.description),
            warning=warning,
            place=self._place(facts) if facts.outcome.is_a_failure or warning else None,
            step=control.checker.step,
            is_for_another_leg=bool(control.checker.step) and is_skipped_by_its_step,
            is_spared=is_spared,
            swept=sweep.swept,
            blind=sweep.blind and tuple(map(mask, sweep.blind)),
            to_accept=tuple(map(mask, sweep.to_accept)),
            log=self._redactor.mask_output(attempt.observation) if attempt else "",
        )
        return self._with_evidence(result, facts) if result.failed else result

    def _with_evidence(self, result: Result, facts: Facts) -> Result:
        control, output = facts.control, result.log.strip("\r\n")
        command = for_pasting(control.checker.command, self._context.workdir, self._redactor.mask)
        return result._replace(
            findings=self._findings(facts.attempt.report)
            if facts.attempt and control.expect is not Expect.REFUSED
            else (),
            output=output if len(output) <= limits.EVIDENCE_CHARS else "…" + output[-limits.EVIDENCE_CHARS :],
            diff=self._excerpt(facts.diff),
            command=shorten(command, limits.EVIDENCE_CHARS) if control.checker.command.run else "",
            reproduce=self._how_to_reproduce(control),
            paste=self._line_to_paste(facts),
            settle=self._commands.settling(control.id, facts.part.init_flags),
        )

    def _place(self, facts: Facts) -> Place | None:
        """Choose where the annotation points: at the cause, or else at the control's line."""
        if facts.part.place or self._manifest is None or self._locator is None:
            return facts.part.place
        line = self._locator.line_of((*facts.control.origin, "id"))
        return from_repo_root(Place(self._manifest.path, line), self._context)

    def _excerpt(self, text: str) -> str:
        return shorten(self._redactor.mask(text), limits.EVIDENCE_CHARS)

    @cached_property
    def _locator(self) -> KeyLocator | None:
        return self._manifest and KeyLocator(self._manifest.text, self._manifest.path)

    def _findings(self, report: Report) -> tuple[str, ...]:
        """List the first of the report's errors, findings and notes, one line for each."""
        cases = [*report.errors, *report.findings, *report.of_kind(CaseKind.NOTE)]
        lines = [self._case_line(case) for case in cases[: limits.EVIDENCE_FINDINGS]]
        return (*lines, f"and {len(cases) - len(lines):,} more") if len(cases) > len(lines) else tuple(lines)

    def _case_line(self, case: Case) -> str:
        name = case.kind if case.id == case.kind else f"{case.kind} {case.id}"
        where = f" at {Place(case.file, case.line)}" if case.file else ""
        line = one_line(self._redactor.mask(f"{name}{where}: {case.message}"))
        return shorten(line, 2 * limits.QUOTE_CHARS)

    def _how_to_reproduce(self, control: Control) -> str:
        if self._manifest:
            return self._commands.line("run", *only(control.id))
        words = map(self._redactor.mask, control.checker.command.run)
        return command_line(self._commands.folder, ["probe-cli", "--probe", "errors", "--", *words])

    def _line_to_paste(self, facts: Facts) -> str:
        """Write the manifest's line that accepts the blind files. One with a masked secret would be wrong."""
        entries, manifest = list(facts.sweep.to_accept), self._manifest
        if not manifest or not entries:
            return ""
        if len(entries) > limits.EXCEPT_ENTRIES:  # Half of the line would not accept them.
            return f"# `except` would need {len(entries):,} entries. The results file has them all."
        line = f'"except": {json.dumps(entries)}'
        if not is_json(manifest.path):
            line = line_with(manifest.text, (*facts.control.origin, "sweep", "except"), entries)
        return line if self._redactor.mask(line) == line else ""

    @cached_property
    def _commands(self) -> Commands:
        return commands_for(self._manifest, self._context)
