"""What `init` prints: its plan, its progress, and what it found."""

from collections import defaultdict
from collections.abc import Sequence

from verdict_gate.audit.survey import AuditedStep, State
from verdict_gate.core.command import for_pasting
from verdict_gate.core.outcome import Category, Outcome
from verdict_gate.core.text import plural, quote, sentences, split_lines
from verdict_gate.gate.select import Selection
from verdict_gate.init.draft import Draft
from verdict_gate.output.log import Log
from verdict_gate.output.wording import by_folder, duration
from verdict_gate.results.record import Result
from verdict_gate.workflow.matrix import describe

_HEARTBEAT_SECONDS = 30
_LAST_LINES = 8


class InitLog:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._heartbeats = 0

    def plan(self, drafts: Sequence[Draft], selection: Selection | None, workdir: str) -> None:
        for draft in drafts:
            if not draft.is_open:
                self._log.line("not run", f"{draft.id}: {draft.skip or draft.why_red}")
        if not selection:
            return
        by_command = defaultdict(list)
        for control in selection.controls:
            command = control.checker.command
            own = command.step_env and tuple(variable for variable in command.step_env if variable[0] != "RUNNER_OS")
            by_command[for_pasting(command._replace(step_env=own), workdir, selection.redactor.mask)].append(control.id)
        self._log.say("\nThese commands are to run, several times each, in a copy of the tree. It is no sandbox.\n\n")
        for text, ids in by_command.items():
            self._log.would_run(", ".join(ids), text)

    def round_begins(self, number: int, controls: int) -> None:
        self._heartbeats = 0
        self._log.say(f"\nRound {number}: trying {plural(controls, 'control')}.\n")

    def finished(self, result: Result) -> None:
        outcome = f"{plural(len(result.blind), 'file')} blind" if result.blind else result.outcome
        self._log.line("tried", f"{result.id}: {outcome} ({duration(result.seconds)})")
        if result.has_changed_the_tree:
            self._log.line("warning", f"{result.id}: {result.warning}", Category.SKIPPED)

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None:
        self._log.waiting(done, total, running, seconds)
        if running and not self._log.is_terminal and seconds // _HEARTBEAT_SECONDS > self._heartbeats:
            self._heartbeats += 1
            self._log.line("trying", f"{running[0]} ({done:,} of {total:,} done, {seconds:.0f} s)")

    def findings(self, drafts: Sequence[Draft], steps: Sequence[AuditedStep]) -> None:
        """`steps` are the audit's, with the new manifest. The red controls come last, where they are seen."""
        self._log.say("\n")
        for draft in drafts:
            if draft.is_open and draft.result:
                self._proved(draft, draft.result)
        for draft in drafts:
            if draft.skip:
                self._log.line("skipped", f"{draft.id}: {draft.skip}", Category.SKIPPED, _evidence(draft.result))
        self._omitted(steps)
        reasons = " ".join(draft.why_red for draft in drafts)
        for hazard in dict.fromkeys(hazard for step in steps for hazard in step.hazards):
            if hazard.message not in reasons:
                self._log.line("warning", f"{hazard.place}: {hazard.message}", Category.SKIPPED)
        for name, reason in red_controls(drafts, steps).items():
            self._log.line("RED", f"{name}: {reason}", Category.VIOLATION)

    def _omitted(self, steps: Sequence[AuditedStep]) -> None:
        for step in steps:
            if not step.controls:
                self._log.line("omitted", f"{step.place}: {quote(step.step or step.job)}: {step.reason}")

    def _proved(self, draft: Draft, result: Result) -> None:
        heading = f"Have a look at what it is blind to ({plural(len(draft.blind), 'file')}, now in `except`):"
        blind = [heading, by_folder(draft.blind, "The manifest has them all.")] if draft.blind else []
        reason = result.reason.partition(" `except` leaves out")[0]
        leg = describe(dict(draft.step.matrix)) if draft.step else ""
        reason = sentences(reason, leg and f"That is on the leg {quote(leg)}, and no other was tried.")
        self._log.line("proved", f"{draft.id}: {reason}", Category.HELD, blind)
        if draft.step and draft.step.allow:
            conditions = ", ".join(map(quote, draft.step.allow))
            accepted = f"`allow` accepts {conditions} as it is. Make sure that it lets the check run, and fail CI."
            self._log.line("warning", f"{draft.id}: {accepted}", Category.SKIPPED)
        if draft.sweeps_other_files:
            first = draft.given_up[0].result.reason
            self._log.line("warning", f"{draft.id}: Its usual files are not proved. {first}", Category.SKIPPED)
        if result.warning and not result.has_changed_the_tree:
            self._log.line("warning", f"{draft.id}: {result.warning}", Category.SKIPPED)


def red_controls(drafts: Sequence[Draft], steps: Sequence[AuditedStep]) -> dict[str, str]:
    """Say by id why each control is red, be it new or old."""
    bypassed = {name: step.reason for step in steps if step.state is State.BYPASSED for name in step.controls}
    return bypassed | {draft.id: draft.why_red for draft in drafts if draft.why_red}


def _evidence(result: Result | None) -> list[str]:
    """Show what the `skip` leaves out: the gate's own reason, and the end of the output."""
    if not result or result.outcome is Outcome.MISSED:
        return []
    return [result.reason, *(split_lines(result.output.rstrip())[-_LAST_LINES:] if result.output.strip() else ())]
