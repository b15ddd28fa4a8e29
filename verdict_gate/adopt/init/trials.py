"""Trying the drafts in rounds. Each round loads and runs the very text that would be written."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from verdict_gate.adopt.init.draft import Draft
from verdict_gate.adopt.init.manifest_file import OldManifest
from verdict_gate.adopt.init.manifest_text import load_drafts
from verdict_gate.adopt.init.revision import is_proof, revised, skipped
from verdict_gate.core.problem import Problem
from verdict_gate.core.result import Result
from verdict_gate.core.spec import Manifest
from verdict_gate.gate.run import run_gate
from verdict_gate.gate.schedule import Progress
from verdict_gate.gate.selection import Selection, select
from verdict_gate.process.context import Context
from verdict_gate.workspace.scratch import scratch_folder

_MOST_FAILED_TRIALS = 8
_UNSETTLED = "Its results differ from run to run. Find out why, delete this control, and run `init` again."


class Interrupted(Exception):
    """The trials were cancelled, or the machine failed, so they say nothing about the checks."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = problems


class RoundProgress(Progress, Protocol):
    def round_begins(self, number: int, controls: int) -> None: ...


def select_drafts(chosen: Sequence[Draft], manifest: Manifest, context: Context) -> Selection:
    assert chosen, "With no glob, the user's own controls would run too."
    return select(manifest, context, [draft.id for draft in chosen])


def try_drafts(drafts: list[Draft], old: OldManifest, context: Context, progress: RoundProgress) -> list[Draft]:
    """Revise the drafts until, in one round, all that are open hold."""
    failures, proved = Counter[str](), {control.checker.built_in for control in old.controls if not control.skip}
    chosen, number = [draft for draft in drafts if draft.is_open], 0
    while chosen:
        progress.round_begins(number := number + 1, len(chosen))
        results = _run(chosen, drafts, old, context, progress)
        proved |= {one.tool for one in chosen if is_proof(results[one.id])}
        failed = {name for name, result in results.items() if result.failed or result.unmatched_globs}
        failures.update(failed)
        has_run_all = len(chosen) == sum(draft.is_open for draft in drafts)
        drafts = [
            revised(draft, results[draft.id], proved, may_copy=not old.has_workspace) if draft.id in results else draft
            for draft in drafts
        ]
        drafts = [
            skipped(draft, _UNSETTLED) if draft.is_open and failures[draft.id] >= _MOST_FAILED_TRIALS else draft
            for draft in drafts
        ]
        if has_run_all and not failed:
            break
        # New globs will almost surely hold, so they wait for the last round, which runs all.
        still_open = [draft for draft in drafts if draft.is_open]
        chosen = [one for one in still_open if one.id in failed and not is_proof(results[one.id])] or still_open
    return drafts


def _run(
    chosen: Sequence[Draft], drafts: Sequence[Draft], old: OldManifest, context: Context, progress: Progress
) -> dict[str, Result]:
    content, manifest = load_drafts(drafts, old)
    with scratch_folder(context.env) as scratch:  # Each round has its own, so that only one copy takes up room.
        unwritten = {os.path.realpath(old.path): content}
        context = context._replace(scratch=scratch, manifest_path=old.path, unwritten=unwritten)
        run = run_gate(select_drafts(chosen, manifest, context), context, progress=progress)
    no_copy = [Problem(result.reason) for result in run.results if result.has_no_copy]
    if run.problems or no_copy:
        raise Interrupted(*run.problems or no_copy[:1])
    return {result.id: result for result in run.results}
