"""What `init` prints: its plan, its progress, and what it found."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import unified_diff

from verdict_gate.core.command import for_pasting
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Control
from verdict_gate.core.text import plural, split_lines
from verdict_gate.gate.facts import Facts
from verdict_gate.init.ending import InitEnding
from verdict_gate.init.findings import WORDS, findings
from verdict_gate.output.log import Log

_HEARTBEAT_SECONDS = 30
_FIRST_COLUMN = max(map(len, WORDS))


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
            self._line("plan", ", ".join(dict.fromkeys(ids)), filter(None, [text]))

    def round_begins(self, number: int, controls: int) -> None:
        self._heartbeats = 0
        if number == 1:
            self._log.say("\n")
        self._log.say(f"Round {number}: trying {plural(controls, 'control')}.\n")

    def finished(self, facts: Facts) -> None:
        """What came of the trial waits for the end, since a later round may change it."""
        if facts.tree_changes:
            self._line("warning", f"{facts.control.id}: {facts.tree_changes}")

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None:
        self._log.waiting(done, total, running, seconds)
        if running and not self._log.is_terminal and seconds // _HEARTBEAT_SECONDS > self._heartbeats:
            self._heartbeats += 1
            self._line("trying", f"{running[0]} ({done:,} of {total:,} done, {seconds:.0f} s)")

    def findings(self, ending: InitEnding) -> None:
        if found := findings(ending, self._redactor):
            self._log.say("\n")
        for word, subject, reason, details in found:
            self._line(word, f"{subject}: {reason}" if subject else reason, details)

    def difference(self, path: str, before: str, after: str, *, is_to_copy: bool = False) -> None:
        """Text that is only to be appended by hand is shown as it is."""
        old, new = (split_lines(text.rstrip()) if text else [] for text in (before, after))
        word, lines = "change", list(unified_diff(old, new, lineterm="", n=2))[2:]
        if is_to_copy and new[: len(old)] == old:
            word, lines = "append", new[len(old) :]
        if lines:
            self._log.say("\n")
            self._line(word, self._redactor.mask(path), map(self._redactor.mask, lines))

    def left_alone(self, path: str, reason: str) -> None:
        self._line("warning", f"{path}: {reason} It is left alone.")

    def _line(self, word: str, message: str, details: Iterable[str] = ()) -> None:
        self._log.line(word.ljust(_FIRST_COLUMN), self._redactor.mask_message(message), WORDS.get(word), details)
