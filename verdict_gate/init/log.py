"""What `init` prints: its plan, its progress, and what it found."""

from collections import defaultdict
from collections.abc import Sequence

from verdict_gate.audit.rules import RuleWarning
from verdict_gate.audit.survey import AuditedStep, State
from verdict_gate.core import limits
from verdict_gate.core.command import for_pasting
from verdict_gate.core.outcome import Category, Outcome, Topic
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import plural, quote, sentences, split_lines
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.select import Selection
from verdict_gate.init.draft import Draft
from verdict_gate.output.log import Log
from verdict_gate.output.wording import by_folder, duration
from verdict_gate.workflow.matrix import describe

_HEARTBEAT_SECONDS = 30
_LAST_LINES = 8


class InitLog:
    def __init__(self, log: Log, redactor: Redactor) -> None:
        """The drafts and their facts are not masked, so all that is said of them is masked here."""
        self._redactor = redactor
        self._log = log
        self._heartbeats = 0

    def plan(self, drafts: Sequence[Draft], selection: Selection | None, workdir: str) -> None:
        for draft in drafts:
            if not draft.is_open:
                self._line("not run", f"{draft.id}: {draft.skip or draft.why_red}")
        if not selection:
            return
        by_command = defaultdict(list)
        for control in selection.controls:
            command = control.checker.command
            own = command.step_env and tuple(variable for variable in command.step_env if variable[0] != "RUNNER_OS")
            by_command[for_pasting(command._replace(step_env=own), workdir, self._redactor.mask)].append(control.id)
        self._log.say("\nThese commands are to run, several times each, in a copy of the tree. It is no sandbox.\n\n")
        for text, ids in by_command.items():
            self._log.would_run(", ".join(ids), text)

    def round_begins(self, number: int, controls: int) -> None:
        self._heartbeats = 0
        self._log.say(f"\nRound {number}: trying {plural(controls, 'control')}.\n")

    def finished(self, facts: Facts) -> None:
        name, blind = facts.control.id, facts.sweep.blind
        outcome = f"{plural(len(blind), 'file')} blind" if blind else facts.outcome
        self._line("tried", f"{name}: {outcome} ({duration(facts.seconds)})")
        self._warn(name, facts.tree_changes)

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None:
        self._log.waiting(done, total, running, seconds)
        if running and not self._log.is_terminal and seconds // _HEARTBEAT_SECONDS > self._heartbeats:
            self._heartbeats += 1
            self._log.line("trying", f"{running[0]} ({done:,} of {total:,} done, {seconds:.0f} s)")

    def findings(self, drafts: Sequence[Draft], steps: Sequence[AuditedStep], warnings: Sequence[RuleWarning]) -> None:
        """The steps and warnings are the audit's, with the new manifest. The red controls come last, to be seen."""
        self._log.say("\n")
        for draft in drafts:
            if draft.is_open and draft.facts:
                self._proved(draft, draft.facts)
        for draft in drafts:
            if draft.skip:
                self._line("skipped", f"{draft.id}: {draft.skip}", Category.SKIPPED, self._evidence(draft.facts))
        for step in steps:
            if not step.controls:
                word = "skipped" if step.needs_no_control else "omitted"
                self._line(word, f"{step.place}: {quote(step.step or step.job)}: {step.reason}")
        said = {*(draft.red_cause for draft in drafts), *(step.cause.message for step in steps if step.cause)}
        for warning in warnings:
            if warning.problem.message not in said:
                self._warn(str(warning.problem.place), warning.with_its_rule.message)
        for name, reason in red_controls(drafts, steps).items():
            self._line("RED", f"{name}: {reason}", Category.VIOLATION)

    def _proved(self, draft: Draft, facts: Facts) -> None:
        heading = f"Have a look at what it is blind to ({plural(len(draft.blind), 'file')}, now in `except`):"
        paths = map(self._redactor.mask, draft.blind)
        blind = [heading, by_folder(paths, "The manifest has them all.")] if draft.blind else []
        leg = describe(dict(draft.step.matrix)) if draft.step else ""
        on_the_leg = leg and f"That is on the leg {quote(leg)}, and no other was tried."
        reason = sentences(facts.part.explanation(Topic.EXCEPTED_FILES), on_the_leg)
        self._line("proved", f"{draft.id}: {reason}", Category.HELD, blind)
        if draft.step and draft.step.allow:
            conditions = ", ".join(map(quote, draft.step.allow))
            self._warn(
                draft.id, f"`allow` accepts {conditions} as it is. Make sure that it lets the check run, and fail CI."
            )
        self._warn(draft.id, sentences(*draft.known_gaps))
        if draft.sweeps_other_files:
            self._warn(draft.id, f"Its usual files are not proved. {draft.given_up[0].facts.part.explanation()}")
        self._warn(draft.id, sentences(*facts.all_warnings))

    def _evidence(self, facts: Facts | None) -> list[str]:
        """Show what the `skip` leaves out: the gate's own reason, and the end of the output."""
        if not facts or facts.outcome is Outcome.MISSED:
            return []
        output = self._redactor.mask_output(facts.attempt.observation).rstrip() if facts.attempt else ""
        last_lines = split_lines(output[-limits.EVIDENCE_CHARS :])[-_LAST_LINES:] if output else []
        return [self._redactor.mask_message(facts.part.explanation()), *last_lines]

    def _warn(self, subject: str, warning: str) -> None:
        if warning:
            self._line("warning", f"{subject}: {warning}", Category.SKIPPED)

    def _line(self, word: str, message: str, category: Category | None = None, details: Sequence[str] = ()) -> None:
        self._log.line(word, self._redactor.mask_message(message), category, details)


def red_controls(drafts: Sequence[Draft], steps: Sequence[AuditedStep]) -> dict[str, str]:
    """Say by id why each control is red, be it new or old."""
    dead = {name: step.reason for step in steps if step.cause or step.state is State.BYPASSED for name in step.controls}
    return dead | {draft.id: draft.why_red for draft in drafts if draft.why_red}
