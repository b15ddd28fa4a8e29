"""A run with a fault in the copy, and a control with a `plant`, which is one such run. A sweep is several."""

import re
from collections.abc import Sequence

from verdict_gate.core.judge import judge
from verdict_gate.core.matcher import messages_within
from verdict_gate.core.observation import Case
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.verdict import Attempt, name_cases
from verdict_gate.gate.attempt import Reader, attempt_together, reader_for
from verdict_gate.gate.baseline import Baseline
from verdict_gate.gate.copy_site import in_copy
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.reading import earlier_commit_in
from verdict_gate.process.context import Context
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.copy import Copy
from verdict_gate.workspace.paths import from_repo_root
from verdict_gate.workspace.pool import CopyPool


class PlantedRun:
    """Runs one control's command with a fault, in a copy in which its baseline has passed."""

    def __init__(self, control: Control, baseline: Baseline, copy: Copy, pool: CopyPool, context: Context) -> None:
        self.control = control
        self.snapshot = pool.snapshot
        self.context = context
        self._baseline = baseline
        self._copy = copy
        self._pool = pool
        command = control.checker.command._replace(python_path=baseline.python_path)
        self._command, self._site = in_copy(command, copy, context)
        # The commits that the gate adds must not give a check the parent that it never has in CI.
        complaints = "\n".join(re.findall(r"\bfatal: .*", baseline.output))
        named = control.reading.earlier_commit or earlier_commit_in(complaints)
        self._absent_commit = named if pool.checkout_has_depth_one else ""

    def attempt(self, changes: Changes, timeout: float) -> tuple[Attempt, str]:
        """Also return a clause about the first other tool of the step that the fault tripped, if there is one."""
        control, baseline = self.control, self._baseline
        commits, cuts_history = bool(control.commit), bool(self._absent_commit)
        self._pool.prepare_plant(
            self._copy, baseline.kept, baseline.left_over, changes, commits=commits, cuts_history=cuts_history
        )
        readers = [reader_for(control.with_command(self._command), baseline.crashes)]
        readers += map(Reader, control.reading.other_tools)
        own, *others = attempt_together(self._command._replace(timeout=timeout), readers, self._site, self.context)
        return own, _what_another_tool_reported(control, own, others, baseline.other_tools[control.id])

    @property
    def why_history_hides_it(self) -> str:
        """Say why a check that asks git may have passed with the fault. The result is empty if no cause is known."""
        if not self._absent_commit:
            return self.control.reading.why_staging_hides_it
        return (
            f"The checkout has only its last commit, so {quote(self._absent_commit)} names nothing in CI. "
            "Give `actions/checkout` a `fetch-depth` of 2 or more."
        )


def run_plant(run: PlantedRun, changes: Changes, label: str) -> Facts:
    attempt, other_tool = run.attempt(changes, run.control.checker.command.timeout)
    part = judge(run.control, attempt, label, other_tool=other_tool)
    if part.outcome is Outcome.MISSED and (first := changes.first_line()):
        path, line = first
        part = part._replace(place=from_repo_root(Place(run.snapshot.contents.user.full(path), line), run.context))
    if part.outcome in (Outcome.MISSED, Outcome.FALSE_SUCCESS):
        part = part._replace(reason=sentences(part.reason, run.why_history_hides_it))
    return Facts(run.control, part, attempt, diff=changes.diff() if part.outcome.is_a_failure else "")


def _what_another_tool_reported(
    control: Control, own: Attempt, others: Sequence[Attempt], in_baseline: Sequence[Attempt]
) -> str:
    """The sequences have an attempt for each other tool."""
    for checker, planted, clean in zip(control.reading.other_tools, others, in_baseline, strict=True):
        known = set(map(_without_line, _failures(clean)))
        caused = [case for case in _failures(planted) if _without_line(case) not in known]
        if caused and not _are_the_controls_own(caused, _failures(own), control):
            return f"{quote(checker.built_in)} reported {name_cases(caused)}"
    return ""


def _failures(attempt: Attempt) -> list[Case]:
    return [*attempt.report.findings, *attempt.report.errors]


def _without_line(case: Case) -> tuple[str, str, str]:
    return case.id, case.file, case.message


def _are_the_controls_own(cases: list[Case], own: list[Case], control: Control) -> bool:
    """Whether the other reader only saw the same lines again, as it does when two tools print alike."""
    if control.checker.seeks_messages:
        return any(messages_within(wanted, case.body) for wanted in control.finding for case in cases)
    lines = {line.strip() for case in own for line in case.body.split("\n")} - {""}
    return all(lines.intersection(map(str.strip, case.body.split("\n"))) for case in cases)
