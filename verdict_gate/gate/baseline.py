"""The baseline: a run in the copy without the plant. Controls with the same command share one, however they read it."""

import os
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import NamedTuple

from verdict_gate.core.command import Command, filled
from verdict_gate.core.observation import CrashCounts, Report
from verdict_gate.core.spec import Control, Expect, WorkspaceSettings
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.toml_text import toml_pair
from verdict_gate.core.verdict import Attempt, Verdict, how_output_ends, name_cases
from verdict_gate.gate.attempt import Reader
from verdict_gate.gate.facts import MissingPaths
from verdict_gate.gate.own_tests import listing_reader
from verdict_gate.gate.replay import attempt_unplanted
from verdict_gate.gate.workers import SharedWork
from verdict_gate.process.context import Context
from verdict_gate.reports.sources import STREAM_REPORTS, fixed_path_of
from verdict_gate.workspace.copy import Absent, Copy, Kept
from verdict_gate.workspace.missing import missing_paths
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.snapshot import Snapshot

# The controls that share a baseline.
_Group = tuple[Control, ...]

_MOST_PATHS = 5
_MOST_CASES = 50


class Baseline(NamedTuple):
    failures: dict[str, Attempt]  # By the id of each control for which the run was no pass.
    python_path: tuple[str, ...]  # The planted runs must have the same,
    absent: Absent  # and must not find these either.
    kept: Kept | None
    crashes: CrashCounts  # The signatures in all that it printed, if a console control read that.
    reports: dict[Reader, Report]  # The run as each control reads it, and as its step's other tools do.

    def report_for(self, control: Control) -> Report:
        return self.reports[_reader(control)]


class Baselines:
    """Runs each baseline when it is first needed. Several workers may use it at once."""

    def __init__(self, controls: Sequence[Control], pool: CopyPool, context: Context) -> None:
        self._pool = pool
        self._context = context
        self._groups = {control.id: group for group in _groups(controls) for control in group}
        self._done = SharedWork[Baseline]()

    def get(self, control: Control, copy: Copy) -> Baseline:
        group = self._groups[control.id]
        # A build holds the paths of its own copy, so with `keep` each worker needs a baseline of its own.
        key = group[0].id, copy.root if control.checker.keep else ""
        return self._done.get(key, lambda: self._run(group, copy))

    def _run(self, group: _Group, copy: Copy) -> Baseline:
        """Run the baseline. If it fails, the project may not be installed here, and `python-path` can stand in."""
        command = group[0].checker.command._replace(timeout=max(control.checker.command.timeout for control in group))
        baseline = self._run_command(command, group, copy)
        usual = tuple(dict.fromkeys(folder for control in group for folder in control.checker.usual_python_path))
        has_ended = all(attempt.observation.ending.code is not None for attempt in baseline.failures.values())
        if not baseline.failures or not usual or not has_ended:
            return baseline
        again = self._run_command(command._replace(python_path=usual), group, copy)
        return again if again.failures.keys() <= baseline.failures.keys() else baseline

    def _run_command(self, command: Command, group: _Group, copy: Copy) -> Baseline:
        readers = list(dict.fromkeys(chain(map(_reader, group), *map(further_readers, group))))
        in_order, folders, absent = attempt_unplanted(command, readers, group[0].job, copy, self._pool, self._context)
        attempts = dict(zip(readers, in_order, strict=True))
        by_control = {control.id: attempts[_reader(control)] for control in group}
        failures = {name: attempt for name, attempt in by_control.items() if attempt.verdict is not Verdict.PASS}
        kept = self._pool.keep(copy, folders, absent) if folders and len(failures) < len(group) else None
        crashes = max((attempt.observation.crashes for attempt in by_control.values()), key=len)
        reports = {reader: attempt.report for reader, attempt in attempts.items()}
        return Baseline(failures, command.python_path, absent, kept, crashes, reports)


def further_readers(control: Control) -> list[Reader]:
    """List those of the step's other tools, and that of its runner's tests."""
    return [*map(Reader, control.reading.other_tools), *filter(None, [listing_reader(control)])]


def _reader(control: Control) -> Reader:
    # These three keys only judge a planted run.
    checker = control.checker._replace(min_cases=0, strict=False, repeat=1)
    return Reader(checker, control.expect is Expect.REFUSED, control.finding if checker.seeks_messages else ())


def _groups(controls: Sequence[Control]) -> list[_Group]:
    """Group the controls that start the same command with the same variables. VERDICT_REPORT is one of those."""
    by_command: dict[Hashable, dict[str, list[Control]]] = defaultdict(lambda: defaultdict(list))
    for control in controls:
        by_command[_what_is_started(control)][_report_destination(control)].append(control)
    groups: list[_Group] = []
    for by_destination in by_command.values():
        content_with_any = by_destination.pop("", [])
        first, *others = by_destination.values() or [[]]
        groups += [(*first, *content_with_any), *map(tuple, others)]
    return groups


def _what_is_started(control: Control) -> Hashable:
    checker, command = control.checker, control.checker.command
    return (
        filled(command, {}),
        frozenset(command.env),
        command.shell,
        command.step_env,
        os.path.normpath(command.cwd),
        command.python_path,
        frozenset(checker.keep),
        control.job,
    )


def _report_destination(control: Control) -> str:
    """Say what the control needs `{report}` to be: a fixed path, or a name's ending. If it reads no file, nothing."""
    checker = control.checker
    reads_output = checker.format.is_console or checker.report in STREAM_REPORTS
    if control.expect is Expect.REFUSED or reads_output:
        return ""
    return fixed_path_of(checker) or f"*{checker.format.suffix}"


def baseline_reason(control: Control, baseline: Attempt, missing: MissingPaths) -> str:
    printed = baseline.report.findings if control.checker.seeks_messages else []
    if printed and baseline.observation.ending.code == 0:
        return (
            f"The baseline, which runs in a copy without the plant, prints {name_cases(printed)} too, so that text "
            "proves nothing. In `finding`, give a message that only the fault causes."
        )
    said = ["The baseline, which runs in a copy without the plant, did not pass.", baseline.reason]
    if baseline.verdict is Verdict.REFUSED:
        said.append(how_output_ends(baseline.observation))
    if missing.advice:
        return sentences(*said, missing.advice)
    if baseline.verdict in (Verdict.DETECTED, Verdict.REFUSED):  # Any other verdict's reason has its own advice.
        said.append("Make the command pass without the plant.")
    if baseline.observation.ending.code != 0:
        said.append("If it passes in your own tree, see the manual's page on the copy for what that lacks.")
    return sentences(*said)


def _all_that_was_said(attempt: Attempt) -> str:
    observation, report = attempt.observation, attempt.report
    cases = (*report.errors, *report.findings)[:_MOST_CASES]
    texts = (text for case in cases for text in (case.message, case.body))
    return "\n".join([observation.ending.failure, observation.output, *texts])


def what_the_copy_lacks(
    baseline: Attempt, settings: WorkspaceSettings, snapshot: Snapshot, context: Context
) -> MissingPaths:
    if not (paths := missing_paths(_all_that_was_said(baseline), snapshot, context, snapshot.leftovers)[:_MOST_PATHS]):
        return MissingPaths()
    cause = f"It names {first_few(map(quote, paths))}, which git ignores, so the copy lacks that."
    line = toml_pair(["copy"], [*settings.copy, *paths])
    return MissingPaths(f"{cause} Write {quote(line)} under `[workspace]`.", tuple(paths))
