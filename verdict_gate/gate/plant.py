"""A run with a fault in the copy, and a control with a `plant`, which is one such run. A sweep is several."""

from collections.abc import Mapping
from typing import NamedTuple

from verdict_gate.core.judge import judge
from verdict_gate.core.matcher import matches_any, messages_within
from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Control
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.verdict import Attempt, classify, name_cases
from verdict_gate.gate.attempt import Reader, reader_for
from verdict_gate.gate.baseline import Baseline, further_readers
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.own_tests import listing_reader
from verdict_gate.gate.replay import attempt_as_in_the_job
from verdict_gate.process.context import Context
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.copy import Copy
from verdict_gate.workspace.missing import missing_paths
from verdict_gate.workspace.paths import from_repo_root
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.push import Pushed


class Planted(NamedTuple):
    """What one run with a fault showed."""

    attempt: Attempt
    other_tool: str  # A clause about the first other tool of the step that the fault tripped, if there is one.
    listings: tuple[Report, Report] | None  # What this run and its baseline say of each test, if both ran the same.


class PlantedRun:
    """Runs one control's command with a fault, in a copy in which its baseline has passed."""

    def __init__(self, control: Control, baseline: Baseline, copy: Copy, pool: CopyPool, context: Context) -> None:
        self.control = control
        self.snapshot = pool.snapshot
        self.context = context
        self.copy = copy
        self._baseline = baseline
        self._pool = pool
        self._pushed = Pushed()

    def attempt(self, changes: Changes, timeout: float, python_path: tuple[str, ...] = ()) -> Planted:
        control, baseline, copy = self.control, self._baseline, self.copy
        self._pushed = self._pool.prepare_plant(
            copy, baseline.kept, baseline.absent, changes, control.job, commits=bool(control.commit)
        )
        command = control.checker.command._replace(python_path=baseline.python_path or python_path, timeout=timeout)
        further = further_readers(control)
        readers = [reader_for(control, baseline.crashes), *further]
        # A fixer may well fail on the fault. What the check then does with it is still the question.
        (own, *others), _ = attempt_as_in_the_job(command, readers, control.job, self._pushed, copy, self.context)
        own, clean = _with_warnings_that_failed_it(own, control), baseline.report_for(control)
        pairs = {reader: (one.report, baseline.reports[reader]) for reader, one in zip(further, others, strict=True)}
        listings = pairs[listing] if (listing := listing_reader(control)) else (own.report, clean)
        ran_more_tests = (own.report.examined or 0) - len(own.report.findings) > (clean.examined or 0)
        other_tool = _what_another_tool_reported(control, own.report, pairs)
        other_tool = other_tool or _what_another_run_reported(control, own.report)
        return Planted(own, other_tool, None if ran_more_tests else listings)

    def lacks_a_file_named_in(self, text: str) -> bool:
        return bool(missing_paths(text, self.snapshot, self.context, self._baseline.absent.in_tree))

    @property
    def what_ran_first(self) -> str:
        """Say what the job's earlier steps did that may be why the check passed."""
        job = self.control.job
        fixers = first_few(quote(fixer.label) for fixer in job.fixers)
        left = first_few(
            map(quote, sorted((job.made_before & self.snapshot.leftovers) - self._baseline.absent.in_tree))
        )
        return sentences(
            fixers and f"As in the job, {fixers} ran first, and may have repaired the fault.",
            left and f"As in the job, it found {left}, which an earlier step makes.",
        )

    @property
    def how_it_was_pushed(self) -> str:
        """Say what a check that asks git was told in the last run, where that may be why it passed."""
        if not self.control.reading.tool_runs.asks_what_changed:
            return ""
        said, (_, refs, depth) = [], self._pushed
        if depth == 1:
            said.append("The checkout has no earlier commit to compare with, unless `fetch-depth` is 2 or more.")
        if refs:
            moved = first_few(quote(name.removeprefix("refs/remotes/")) for name in refs)
            said.append(f"The fault was pushed, so {moved} has it too.")
        return sentences(*said)


def _with_warnings_that_failed_it(attempt: Attempt, control: Control) -> Attempt:
    """The baseline passed. So if the expected warnings are all that explains a failure, they do fail this command."""
    report, observation = attempt.report, attempt.observation
    if not observation.ending.code or report.findings or report.errors or control.reading.has_unheard_tools:
        return attempt

    def did_fail_it(case: Case) -> bool:
        is_a_warning = case.kind is CaseKind.NOTE and not matches_any(control.checker.notes, case)
        return is_a_warning and matches_any(control.finding, case)

    if not any(map(did_fail_it, report.cases)):
        return attempt
    cases = tuple(case._replace(kind=CaseKind.FINDING) if did_fail_it(case) else case for case in report.cases)
    return classify(observation._replace(report=report._replace(cases=cases)), control.checker)


def run_plant(run: PlantedRun, changes: Changes, label: str) -> Facts:
    attempt, other_tool, _ = run.attempt(changes, run.control.checker.command.timeout)
    part = judge(run.control, attempt, label, other_tool=other_tool)
    if part.outcome is Outcome.MISSED and (first := changes.first_line()):
        path, line = first
        part = part._replace(place=from_repo_root(Place(run.snapshot.contents.user.full(path), line), run.context))
    if part.outcome in (Outcome.MISSED, Outcome.FALSE_SUCCESS):
        part = part._replace(reason=sentences(part.reason, run.what_ran_first, run.how_it_was_pushed))
    return Facts(run.control, part, attempt, diff=changes.diff() if part.outcome.is_a_failure else "")


def _what_another_tool_reported(control: Control, own: Report, pairs: Mapping[Reader, tuple[Report, Report]]) -> str:
    """Each pair is what another tool reported with the fault, and without."""
    for checker in control.reading.other_tools:
        planted, clean = pairs[Reader(checker)]
        known = set(map(_without_line, _failures(clean)))
        caused = [case for case in _failures(planted) if _without_line(case) not in known]
        if caused and not _are_the_controls_own(caused, _failures(own), control):
            return f"{quote(checker.built_in)} reported {name_cases(caused)}"
    return ""


def _what_another_run_reported(control: Control, own: Report) -> str:
    """Beside a run of the tool that can't fail, one that lacks the expected finding may be what failed the command."""
    with_the_finding = {case.run for case in own.findings if matches_any(control.finding, case)}
    others = [case for case in own.findings if case.run not in with_the_finding]
    is_in_doubt = control.reading.has_a_powerless_run and with_the_finding and others
    return f"another run of {quote(control.checker.built_in)} reported {name_cases(others)}" if is_in_doubt else ""


def _failures(report: Report) -> list[Case]:
    return [*report.findings, *report.errors]


def _without_line(case: Case) -> tuple[str, str, str]:
    return case.id, case.file, case.message


def _are_the_controls_own(cases: list[Case], own: list[Case], control: Control) -> bool:
    """Whether the other reader only saw the same lines again, as it does when two tools print alike."""
    if control.checker.seeks_messages:
        return any(messages_within(wanted, case.body) for wanted in control.finding for case in cases)
    lines = {line.strip() for case in own for line in case.body.split("\n")} - {""}
    return all(lines.intersection(map(str.strip, case.body.split("\n"))) for case in cases)
