"""Trying the drafts in rounds, and revising each by its result. A round runs the very text that would be written.

A `skip` goes into the manifest, which is committed. So it never quotes what a tool printed, and only the log does.
"""

import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import Protocol

from verdict_gate.core.outcome import OUTCOMES, Outcome
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import quote, sentences
from verdict_gate.gate.run import run_gate
from verdict_gate.gate.select import Selection, select
from verdict_gate.gate.workers import Progress
from verdict_gate.init.draft import Choice, Draft, Trial
from verdict_gate.init.manifest import OldManifest, load_drafts
from verdict_gate.process.context import Context
from verdict_gate.results.record import Result
from verdict_gate.workspace.files import scratch_folder

_MOST_FAILED_TRIALS = 8
_UNSETTLED = "Its results differ from run to run. Find out why, delete this control, and run `init` again."

_TRY_AGAIN = "Then delete this control, and run `init` again."
_NOT_INSTALLED = r"(?i): not found|command not found|No module named|no such command|is not recognized"
_NOT_FOUND = 127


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


def revised(draft: Draft, result: Result, proved_tools: Container[str], *, may_copy: bool) -> Draft:
    """`proved_tools` are those that some control has seen fail. `may_copy` says whether `[workspace]` can be added."""
    draft = draft._replace(result=result)
    if is_proof(result) and result.unmatched_globs:
        choice, *others = draft.choices
        files = tuple(glob for glob in choice.files if glob not in result.unmatched_globs)
        draft = draft._replace(choices=(choice._replace(files=files), *others))
    if result.outcome is Outcome.OK:
        return draft
    if result.to_accept:
        return draft._replace(excepted=result.to_accept, blind=(*draft.blind, *(result.blind or ())))
    if draft.why_it_cannot_fail and (result.exit == 0 or result.outcome is Outcome.WRONG_REASON):
        as_read = f"CI would stay green. {draft.why_it_cannot_fail}"
        return draft._replace(why_red=result.reason if result.outcome is Outcome.BYPASSED else as_read)
    if result.outcome is Outcome.BASELINE_FAILED:
        if may_copy and (lacking := [path for path in result.lack.to_copy if path not in draft.to_copy]):
            return draft._replace(to_copy=(*draft.to_copy, *lacking))
        return skipped(draft, _why_the_baseline_failed(result))
    if result.outcome is Outcome.MISSED and draft.is_in_a_branch and draft.tool in proved_tools:
        reason = f"The script runs {draft.tool} only under a condition, which is false here. Another control proves it."
        return draft._replace(skip=f"{reason} If that is as you mean it, keep this `skip`.")
    has_timed_out = result.verdict is not None and result.exit is None
    return _with_next_choice(draft, result, is_last=has_timed_out)


def is_proof(result: Result) -> bool:
    """Whether the check was seen to fail on the fault, in all files or in some."""
    return result.outcome is Outcome.OK or bool(result.to_accept)


def skipped(draft: Draft, reason: str) -> Draft:
    """What a trial found is dropped, since nothing has verified it."""
    return draft._replace(skip=reason, excepted=(), blind=(), to_copy=())


def _with_next_choice(draft: Draft, result: Result, *, is_last: bool) -> Draft:
    given_up = (*draft.given_up, Trial(draft.choices[0] if draft.choices else Choice(), result))
    draft = draft._replace(given_up=given_up, excepted=(), blind=())
    if draft.choices[1:] and not is_last:
        return draft._replace(choices=draft.choices[1:])
    # Other files were only a guess, so the check is judged by the first that it was run on.
    ran = [trial for trial in given_up if trial.result.verdict] or given_up
    own = [trial for trial in ran if trial.choice.files == ran[0].choice.files]
    passed = [trial for trial in own if trial.result.outcome in (Outcome.MISSED, Outcome.BYPASSED)]
    choice, result = (passed or own)[0]
    draft = draft._replace(choices=draft.choices and (choice,), result=result)
    if passed:
        return draft._replace(why_red=_why_red(result))
    outcome = f"With the first it is {quote(result.outcome)}: {OUTCOMES[result.outcome].description}."
    advice = "To see why, or once the control has a fault that suits it, remove `skip`."
    return skipped(draft, f"No stock fault proves it. {outcome} {advice}")


def _why_red(result: Result) -> str:
    if result.outcome is Outcome.BYPASSED:
        return result.reason
    advice = "If it is meant to look for other things, give the sweep `files` or a fault of your own."
    return sentences("The check did not fail on any stock fault.", _without_other_faults(result), advice)


def _without_other_faults(result: Result) -> str:
    """Leave out the advice to try the other stock faults, as that has been done."""
    return re.sub(r" If the fault `[\w-]+` does not suit this project, try .*", "", result.reason)


def _why_the_baseline_failed(result: Result) -> str:
    if result.lack.advice:
        return f"The baseline fails here, with no fault planted. {result.lack.advice} {_TRY_AGAIN}"
    if result.exit == _NOT_FOUND or re.search(_NOT_INSTALLED, result.output):
        return f"Something that the check needs is not installed here. Install it. {_TRY_AGAIN}"
    ending = "can't start, or runs out of time" if result.exit is None else f"exits {result.exit}"
    return f"The baseline fails here, with no fault planted: it {ending}. Make the check pass. {_TRY_AGAIN}"
