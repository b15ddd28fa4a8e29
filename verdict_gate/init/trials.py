"""Trying the drafts in rounds, and revising each by its result. A round runs the very text that would be written.

A `skip` goes into the manifest, which is committed. So it never quotes what a tool printed, and only the log does.
"""

import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import Protocol

from verdict_gate.core.outcome import OUTCOMES, Outcome, Topic
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import quote, sentences
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.run import run_controls
from verdict_gate.gate.select import Selection, select
from verdict_gate.init.draft import Choice, Draft, Trial
from verdict_gate.init.manifest import OldManifest, load_drafts
from verdict_gate.process.context import Context
from verdict_gate.workflow.repository import Repository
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


class RoundProgress(Protocol):
    def round_begins(self, number: int, controls: int) -> None: ...

    def finished(self, facts: Facts) -> None: ...

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None: ...


def select_drafts(chosen: Sequence[Draft], manifest: Manifest, repository: Repository, context: Context) -> Selection:
    assert chosen, "With no glob, the user's own controls would run too."
    return select(manifest, repository, context, [draft.id for draft in chosen])


def try_drafts(
    drafts: list[Draft], old: OldManifest, repository: Repository, context: Context, progress: RoundProgress
) -> list[Draft]:
    """Revise the drafts until, in one round, all that are open hold."""
    failures, proved = Counter[str](), {control.checker.built_in for control in old.controls if not control.skip}
    chosen, number = [draft for draft in drafts if draft.is_open], 0
    while chosen:
        progress.round_begins(number := number + 1, len(chosen))
        by_id = _run(chosen, load_drafts(drafts, old), repository, context, progress)
        proved |= {one.tool for one in chosen if is_proof(by_id[one.id])}
        failed = {name for name, facts in by_id.items() if facts.outcome.is_a_failure or facts.sweep.unmatched_globs}
        failures.update(failed)
        has_run_all = len(chosen) == sum(draft.is_open for draft in drafts)
        drafts = [
            revised(draft, by_id[draft.id], proved, may_copy=not old.has_workspace) if draft.id in by_id else draft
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
        chosen = [one for one in still_open if one.id in failed and not is_proof(by_id[one.id])] or still_open
    return drafts


def _run(
    chosen: Sequence[Draft],
    written: tuple[bytes, Manifest],
    repository: Repository,
    context: Context,
    progress: RoundProgress,
) -> dict[str, Facts]:
    (content, manifest), by_id = written, dict[str, Facts]()

    def finished(facts: Facts) -> None:
        by_id[facts.control.id] = facts
        progress.finished(facts)

    with scratch_folder(context.env) as scratch:  # Each round has its own, so that only one copy takes up room.
        unwritten = {os.path.realpath(manifest.path): content}
        context = context._replace(scratch=scratch, manifest_path=manifest.path, unwritten=unwritten)
        run = run_controls(select_drafts(chosen, manifest, repository, context), context, finished, progress.waiting)
    no_copy = [Problem(facts.part.reason) for facts in by_id.values() if facts.has_no_copy]
    if run.problems or no_copy:
        raise Interrupted(*run.problems or no_copy[:1])
    return by_id


def revised(draft: Draft, facts: Facts, proved_tools: Container[str], *, may_copy: bool) -> Draft:
    """`proved_tools` are those that some control has seen fail. `may_copy` says whether `[workspace]` can be added."""
    draft = draft._replace(facts=facts)
    if is_proof(facts) and facts.sweep.unmatched_globs:
        choice, *others = draft.choices
        files = tuple(glob for glob in choice.files if glob not in facts.sweep.unmatched_globs)
        draft = draft._replace(choices=(choice._replace(files=files), *others))
    if facts.outcome is Outcome.OK:
        return draft
    if facts.sweep.to_accept:
        if left_out := facts.control.reading.left_out:
            draft = draft._replace(known_gaps=(*draft.known_gaps, left_out.reason))
        return draft._replace(excepted=facts.sweep.to_accept, blind=(*draft.blind, *(facts.sweep.blind or ())))
    # The script's text makes a check red only if no run proves it, and after a miss another fault may still do so.
    if draft.why_it_cannot_fail and facts.exit == 0 and facts.outcome is not Outcome.MISSED:
        return _red(draft, facts)
    if facts.outcome is Outcome.BASELINE_FAILED:
        if may_copy and (lacking := [path for path in facts.missing.to_copy if path not in draft.to_copy]):
            return draft._replace(to_copy=(*draft.to_copy, *lacking))
        return skipped(draft, _why_the_baseline_failed(facts))
    is_left_out = draft.is_in_a_branch and draft.tool in proved_tools and not draft.why_it_cannot_fail
    if facts.outcome is Outcome.MISSED and is_left_out:
        reason = f"The script runs {draft.tool} only under a condition, which is false here. Another control proves it."
        return draft._replace(skip=f"{reason} If that is as you mean it, keep this `skip`.")
    has_timed_out = facts.attempt is not None and facts.exit is None
    return _with_next_choice(draft, facts, is_last=has_timed_out)


def is_proof(facts: Facts) -> bool:
    """Whether the check was seen to fail on the fault, in all files or in some."""
    return facts.outcome is Outcome.OK or bool(facts.sweep.to_accept)


def skipped(draft: Draft, reason: str) -> Draft:
    """What a trial found is dropped, since nothing has verified it."""
    return draft._replace(skip=reason, excepted=(), blind=(), to_copy=())


def _with_next_choice(draft: Draft, facts: Facts, *, is_last: bool) -> Draft:
    given_up = (*draft.given_up, Trial(draft.choices[0] if draft.choices else Choice(), facts))
    draft = draft._replace(given_up=given_up, excepted=(), blind=())
    if draft.choices[1:] and not is_last:
        return draft._replace(choices=draft.choices[1:])
    # Other files were only a guess, so the check is judged by the first that it was run on.
    ran = [trial for trial in given_up if trial.facts.attempt] or given_up
    own = [trial for trial in ran if trial.choice.files == ran[0].choice.files]
    passed = [trial for trial in own if trial.facts.outcome in (Outcome.MISSED, Outcome.BYPASSED)]
    choice, facts = (passed or own)[0]
    draft = draft._replace(choices=draft.choices and (choice,), facts=facts)
    if passed or (draft.why_it_cannot_fail and facts.outcome is Outcome.WRONG_REASON):
        return _red(draft, facts)
    outcome = f"With the first it is {quote(facts.outcome)}: {OUTCOMES[facts.outcome].description}."
    advice = "To see why, or once the control has a fault that suits it, remove `skip`."
    return skipped(draft, f"No stock fault proves it. {outcome} {advice}")


def _red(draft: Draft, facts: Facts) -> Draft:
    if facts.outcome is Outcome.BYPASSED:
        return draft._replace(why_red=facts.part.explanation(), red_cause=facts.control.reading.what_hides_a_failure)
    if cause := draft.why_it_cannot_fail:
        return draft._replace(why_red=f"CI would stay green. {cause}", red_cause=cause)
    advice = "If it is meant to look for other things, give the sweep `files` or a fault of your own."
    said = facts.part.explanation(Topic.OTHER_FAULTS)  # Those have been tried.
    return draft._replace(why_red=sentences("The check did not fail on any stock fault.", said, advice))


def _why_the_baseline_failed(facts: Facts) -> str:
    if facts.missing.advice:
        return f"The baseline fails here, with no fault planted. {facts.missing.advice} {_TRY_AGAIN}"
    if facts.exit == _NOT_FOUND or (facts.attempt and re.search(_NOT_INSTALLED, facts.attempt.observation.output)):
        return f"Something that the check needs is not installed here. Install it. {_TRY_AGAIN}"
    ending = "can't start, or runs out of time" if facts.exit is None else f"exits {facts.exit}"
    return f"The baseline fails here, with no fault planted: it {ending}. Make the check pass. {_TRY_AGAIN}"
