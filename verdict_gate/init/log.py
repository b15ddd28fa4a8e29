"""What `init` prints: its plan, its progress, and what it found."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import unified_diff

from verdict_gate.audit.rules import TOOL_IS_GONE
from verdict_gate.core import limits
from verdict_gate.core.command import for_pasting
from verdict_gate.core.outcome import Category, Outcome
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Control
from verdict_gate.core.text import plural, quote, sentences, split_lines
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.select import is_chosen
from verdict_gate.init.draft import Draft
from verdict_gate.init.ending import Ending, reason_of, state_of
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

    def plan(self, controls: Sequence[Control], workdir: str) -> None:
        by_command = defaultdict(list)
        for control, command in ((one, command) for one in controls for command in one.commands):
            own = command.step_env and tuple(variable for variable in command.step_env if variable[0] != "RUNNER_OS")
            by_command[for_pasting(command._replace(step_env=own), workdir, self._redactor.mask)].append(control.id)
        self._log.say("\nThese commands are to run, several times each, in a copy of the tree. It is no sandbox.\n\n")
        for text, ids in by_command.items():
            self._log.would_run(", ".join(dict.fromkeys(ids)), text)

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

    def findings(self, ending: Ending) -> None:
        """The red controls come last, to be seen."""
        drafts, request, red = ending.drafts, ending.request, ending.red
        for draft in drafts:
            if draft.is_open and draft.facts:
                self._proved(draft, draft.facts)
        for draft in (one for one in drafts if not one.is_open):
            if request.is_dry_run:
                self._line("remove" if draft.why_removed else "not run", f"{draft.id}: {reason_of(draft)}")
            elif not draft.why_red:
                self._line(state_of(draft), f"{draft.id}: {reason_of(draft)}", Category.SKIPPED, self._evidence(draft))
        for step in ending.steps:
            if not step.controls and not any(one.is_for(step.located) for one in drafts):
                word = "skipped" if step.needs_no_control else "omitted"
                self._line(word, f"{step.place}: {quote(step.step or step.job)}: {step.reason}")
        if ending.steps and not (request.is_dry_run or request.is_this_job):
            self._warnings_of_the_audit(ending)
        for glob, place in ending.found.gate_steps.globs().items():
            if not any(is_chosen(glob, one.id, is_probe=bool(one.probe)) for one in ending.found.controls):
                self._warn(
                    str(place), f"This gate step fails, as {quote(glob)} matches no control. Remove that, or the step."
                )
        listed = {draft.id for draft in drafts if request.is_dry_run}
        for name in (one for one in red if one not in listed):
            self._line("RED", f"{name}: {red[name]}", Category.VIOLATION)

    def _warnings_of_the_audit(self, ending: Ending) -> None:
        """Leave out each that a red control's reason repeats."""
        said = {
            *(draft.red_cause for draft in ending.drafts),
            *(one.cause.message for one in ending.steps if one.cause),
        }
        for warning in ending.found.warnings:
            if warning.problem.message not in said and not (warning.rule == TOOL_IS_GONE and ending.red):
                self._warn(str(warning.problem.place), warning.with_its_rule.message)

    def difference(self, path: str, before: str, after: str, *, is_to_copy: bool = False) -> None:
        """Text that is only to be appended by hand is shown as it is."""
        old, new = (split_lines(text.rstrip()) if text else [] for text in (before, after))
        word, lines = "change", list(unified_diff(old, new, lineterm="", n=2))[2:]
        if is_to_copy and new[: len(old)] == old:
            word, lines = "append", new[len(old) :]
        if lines:
            self._log.say("\n")
            self._log.line(word, self._redactor.mask(path), details=map(self._redactor.mask, lines))

    def left_alone(self, path: str, reason: str) -> None:
        self._warn(path, f"{reason} It is left alone.")

    def _proved(self, draft: Draft, facts: Facts) -> None:
        heading = f"Have a look at what it is blind to ({plural(len(draft.blind), 'file')}, now in `except`):"
        paths = map(self._redactor.mask, draft.blind)
        blind = [heading, by_folder(paths, "The manifest has them all.")] if draft.blind else []
        leg = describe(dict(draft.step.matrix)) if draft.step else ""
        on_the_leg = leg and f"That is on the leg {quote(leg)}, and no other was tried."
        reason = sentences(reason_of(draft), on_the_leg)
        self._line("proved", f"{draft.id}: {reason}", Category.HELD, blind)
        if conditions := ", ".join(map(quote, draft.new_entries_of_allow)):
            self._warn(
                draft.id, f"`allow` accepts {conditions} as it is. Make sure that it lets the check run, and fail CI."
            )
        self._warn(draft.id, sentences(*draft.known_gaps))
        if draft.sweeps_other_files:
            self._warn(draft.id, f"Its usual files are not proved. {draft.given_up[0].facts.part.explanation()}")
        self._warn(draft.id, sentences(*facts.all_warnings))

    def _evidence(self, draft: Draft) -> list[str]:
        """Show what the `skip` leaves out: the gate's own reason, and the end of the output."""
        if not (facts := draft.facts) or facts.outcome is Outcome.MISSED:
            return []
        output = self._redactor.mask_output(facts.attempt.observation).rstrip() if facts.attempt else ""
        last_lines = split_lines(output[-limits.EVIDENCE_CHARS :])[-_LAST_LINES:] if output else []
        return last_lines if draft.is_in_use else [self._redactor.mask_message(facts.part.explanation()), *last_lines]

    def _warn(self, subject: str, warning: str) -> None:
        if warning:
            self._line("warning", f"{subject}: {warning}", Category.SKIPPED)

    def _line(self, word: str, message: str, category: Category | None = None, details: Sequence[str] = ()) -> None:
        self._log.line(word, self._redactor.mask_message(message), category, details)
