"""Saying why a baseline failed, and what the copy would need for it to pass."""

from verdict_gate.core.reasons import how_output_ends, name_cases
from verdict_gate.core.result import MissingPaths
from verdict_gate.core.spec import Control, WorkspaceSettings
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.toml_text import toml_array
from verdict_gate.core.verdict import Attempt, Verdict
from verdict_gate.process.context import Context
from verdict_gate.workspace.missing import missing_paths
from verdict_gate.workspace.snapshot import Snapshot

_MOST_PATHS = 5
_MOST_CASES = 50


def baseline_reason(control: Control, baseline: Attempt, lack: MissingPaths) -> str:
    printed = baseline.report.findings if control.checker.seeks_messages else []
    if printed and baseline.observation.ending.code == 0:
        return (
            f"The baseline, which runs in a copy without the plant, prints {name_cases(printed)} too, so that text "
            "proves nothing. In `finding`, give a message that only the fault causes."
        )
    said = ["The baseline, which runs in a copy without the plant, did not pass.", baseline.reason]
    if baseline.verdict is Verdict.REFUSED:
        said.append(how_output_ends(baseline.observation))
    if lack.advice:
        return sentences(*said, lack.advice)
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
    if not (paths := missing_paths(_all_that_was_said(baseline), snapshot, context)[:_MOST_PATHS]):
        return MissingPaths()
    cause = f"It names {first_few(map(quote, paths))}, which git ignores, so the copy lacks that."
    line = f"copy = {toml_array([*settings.copy, *paths])}"
    return MissingPaths(f"{cause} Write {quote(line)} under `[workspace]`.", tuple(paths))
