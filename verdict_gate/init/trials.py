"""Trying the drafts in rounds, and revising each by its result. A round runs the very text that would be written.

A `skip` goes into the manifest, which is committed. So it never quotes what a tool printed, and only the log does.
"""

import os
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple, Protocol

from verdict_gate.core.outcome import OUTCOMES, Category, Outcome, Topic
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import quote, sentences
from verdict_gate.faults.accepting import renewed_entries
from verdict_gate.faults.swept_files import matching
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.run import run_controls
from verdict_gate.gate.select import Selection, select
from verdict_gate.init.draft import Choice, Draft, Trial
from verdict_gate.init.manifest import OldManifest, load_drafts
from verdict_gate.init.obstacles import IN_ITS_JOB, THEN_UPDATE, WRITE_A_PLANT
from verdict_gate.process.context import Context
from verdict_gate.tools.catalog import built_in_tool
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.files import scratch_folder

_MOST_FAILED_TRIALS = 12
_UNSETTLED = f"Its results differ from run to run. Find out why. {THEN_UPDATE}"
_FIND_THE_TESTS = "Make it find the tests. If an earlier step builds them, build them here too."
_KEEP_THE_SKIP = "If that is as you mean it, keep this `skip`."
_NO_COUNT = f"The step does not print how many tests ran. {WRITE_A_PLANT}"
_NOT_INSTALLED = r"(?i): not found|command not found|No module named|no such command|is not recognized"
_NOT_FOUND = 127


class Trials(NamedTuple):
    drafts: list[Draft]
    # If the trials were cancelled or the machine failed, these say so. Only the drafts that were proved are left then.
    problems: tuple[Problem, ...] = ()


class RoundProgress(Protocol):
    def round_begins(self, number: int, controls: int) -> None: ...

    def finished(self, facts: Facts) -> None: ...

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None: ...


def select_drafts(chosen: Sequence[Draft], manifest: Manifest, repository: Repository, context: Context) -> Selection:
    assert chosen, "With no glob, the user's own controls would run too."
    return select(manifest, repository, context, [draft.id for draft in chosen])


def try_drafts(
    drafts: list[Draft],
    old: OldManifest,
    repository: Repository,
    context: Context,
    progress: RoundProgress,
    *,
    may_copy: bool,
) -> Trials:
    """Revise the drafts until, in one round, all that are open hold. With `may_copy`, `workspace.copy` may grow."""
    failures, proved = Counter[str](), {control.checker.built_in for control in old.controls if not control.skip}
    chosen, number = [draft for draft in drafts if draft.is_open], 0
    while chosen:
        progress.round_begins(number := number + 1, len(chosen))
        by_id, problems = _run(chosen, load_drafts(drafts, old), repository, context, progress)
        proved |= {draft.tool for draft in chosen if _is_proof(by_id.get(draft.id))}
        failed = {name for name, facts in by_id.items() if facts.outcome.is_a_failure or facts.sweep.unmatched_globs}
        failures.update(failed)
        has_run_all = len(chosen) == sum(draft.is_open for draft in drafts)
        drafts = [_revised(one, by_id[one.id], proved, may_copy=may_copy) if one.id in by_id else one for one in drafts]
        if problems:
            return Trials([draft for draft in drafts if draft.is_open and _is_proof(draft.facts)], problems)
        drafts = [
            _skipped(draft, _UNSETTLED) if draft.is_open and failures[draft.id] >= _MOST_FAILED_TRIALS else draft
            for draft in map(_or_its_fallback, drafts)
        ]
        still_open = [draft for draft in drafts if draft.is_open]
        if has_run_all and not failed and all(draft.facts for draft in still_open):
            break
        # New globs will almost surely hold, so they wait for the last round, which runs all.
        chosen = [draft for draft in still_open if not _is_proof(draft.facts)] or still_open
    return Trials(drafts)


def _run(
    chosen: Sequence[Draft],
    written: tuple[bytes, Manifest],
    repository: Repository,
    context: Context,
    progress: RoundProgress,
) -> tuple[dict[str, Facts], tuple[Problem, ...]]:
    (content, manifest), by_id = written, dict[str, Facts]()

    def finished(facts: Facts) -> None:
        by_id[facts.control.id] = facts
        progress.finished(facts)

    with scratch_folder(context.env) as scratch:  # Each round has its own, so that only one copy takes up room.
        unwritten = {os.path.realpath(manifest.path): content}
        context = context._replace(scratch=scratch, manifest_path=manifest.path, unwritten=unwritten)
        run = run_controls(select_drafts(chosen, manifest, repository, context), context, finished, progress.waiting)
    no_copy = [Problem(facts.part.reason) for facts in by_id.values() if facts.has_no_copy]
    return by_id, run.problems or tuple(no_copy[:1])


def _revised(draft: Draft, facts: Facts, proved_tools: Container[str], *, may_copy: bool) -> Draft:
    """`proved_tools` are those that some control has seen fail."""
    if narrowed := _narrowed_to_its_folder(draft, facts):
        return narrowed
    draft = draft._replace(facts=facts)
    if _is_proof(facts) and not (draft.saw and set(draft.saw) <= set(facts.sweep.blind or ())):
        return _with_what_it_is_blind_to(draft, facts)
    if may_copy and (lacking := [path for path in facts.missing.to_copy if path not in draft.to_copy]):
        return draft._replace(to_copy=(*draft.to_copy, *lacking))
    has_timed_out = facts.attempt is not None and facts.exit is None
    if _found_no_test(draft, facts):
        if draft.is_built_in_its_job and not draft.to_copy:
            return _skipped(draft, f"It ran no test, but the copy lacks what an earlier step builds. {IN_ITS_JOB}")
        return draft._replace(
            why_red=f"CI would stay green. {draft.checker} ran no test, and passed. {_FIND_THE_TESTS}"
        )
    if draft.is_in_use:
        return _failed_in_use(draft, facts, is_last=has_timed_out)
    if draft.only_counts_tests:
        return _skipped(draft, _NO_COUNT if facts.exit == 0 else _why_the_baseline_failed(facts))
    # The script's text makes a check red only if no run proves it, and after a miss another fault may still do so.
    if draft.why_it_cannot_fail and facts.exit == 0 and facts.outcome is not Outcome.MISSED:
        return _red(draft, facts)
    if facts.outcome is Outcome.BASELINE_FAILED:
        return _skipped(draft, _why_the_baseline_failed(facts))
    is_left_out = draft.is_in_a_branch and draft.tool in proved_tools and not draft.why_it_cannot_fail
    if facts.outcome is Outcome.MISSED and is_left_out:
        reason = f"The script runs {draft.tool} only under a condition, which is false here. Another control proves it."
        return draft._replace(skip=f"{reason} {_KEEP_THE_SKIP}")
    return _with_next_choice(draft, facts, is_last=has_timed_out)


def _is_proof(facts: Facts | None) -> bool:
    """Whether the check was seen to fail on the fault, in all files or in some."""
    return facts is not None and (facts.outcome is Outcome.OK or bool(facts.sweep.to_accept))


def _found_no_test(draft: Draft, facts: Facts) -> bool:
    has_no_fault = draft.only_counts_tests or facts.outcome is Outcome.BASELINE_FAILED
    tool = built_in_tool(draft.checker) if draft.checker else None
    return bool(has_no_fault and tool and tool.passes_without_tests and facts.exit == 0 and facts.examined == 0)


def _narrowed_to_its_folder(draft: Draft, facts: Facts) -> Draft | None:
    """Then a new file elsewhere is no red. It is also the next try if a fault elsewhere may have broken the run."""
    if not draft.choices or not (globs := draft.choices[0].in_its_folder):
        return None
    sweep = facts.sweep
    if _is_proof(facts):
        globs = tuple(glob for glob in globs if matching(glob, (*sweep.seen, *(sweep.blind or ()))))
        if set(sweep.seen).difference(*(matching(glob, sweep.seen) for glob in globs)):
            return None
    elif facts.outcome not in (Outcome.BROKEN, Outcome.WRONG_REASON):
        return None
    return draft._replace(choices=(Choice(globs, draft.choices[0].fault), *draft.choices[1:]), facts=None)


def _with_what_it_is_blind_to(draft: Draft, facts: Facts) -> Draft:
    sweep = facts.sweep
    if sweep.unmatched_globs:
        choice, *others = draft.choices
        files = tuple(glob for glob in choice.files if glob not in sweep.unmatched_globs)
        draft = draft._replace(choices=(choice._replace(files=files), *others))
    blind = set(sweep.blind or ())
    newly_blind = blind.difference(*(matching(glob, blind) for glob in draft.set_aside))
    if (left_out := facts.control.reading.left_out) and newly_blind.intersection(left_out.files):
        draft = draft._replace(known_gaps=(*draft.known_gaps, left_out.reason))
    excepted = sweep.to_accept or draft.excepted
    if draft.set_aside:
        excepted = renewed_entries(draft.set_aside, sweep.to_accept, blind)
    return draft._replace(excepted=excepted, set_aside=(), blind=(*draft.blind, *sorted(newly_blind)))


def _failed_in_use(draft: Draft, facts: Facts, *, is_last: bool) -> Draft:
    """Another stock fault may suit it now. If none does, it stays as it is, and its first trial says why."""
    given_up = _with_this_trial(draft, facts)
    may_be_the_fault = facts.outcome in (Outcome.MISSED, Outcome.WRONG_REASON, Outcome.BROKEN)
    if draft.choices[1:] and may_be_the_fault and not is_last:
        return draft._replace(choices=draft.choices[1:], given_up=given_up)
    first = given_up[0].facts
    draft, reason = draft._replace(facts=first, blind=(), to_copy=()), first.part.explanation(Topic.OTHER_FAULTS)
    if OUTCOMES[first.outcome].category is not Category.VIOLATION:
        return draft._replace(skip=f"It is {quote(first.outcome)} here. {reason}")
    if draft.old and draft.old.trace.is_lost and first.outcome is not Outcome.BYPASSED:
        is_as_it_was = (draft.step, draft.checker) == (draft.old.checker.step, draft.old.checker.built_in)
        reason = draft.old.trace.remark if is_as_it_was or draft.old.trace.may_be_removed else reason
    return draft._replace(why_red=reason, red_cause=first.control.reading.what_hides_a_failure)


def _with_this_trial(draft: Draft, facts: Facts) -> tuple[Trial, ...]:
    return *draft.given_up, Trial(draft.choices[0] if draft.choices else Choice(), facts)


def _or_its_fallback(draft: Draft) -> Draft:
    """No fallback helps if the step hides a failure, and none for the same step does if that can't pass here."""
    outcome = draft.facts.outcome if draft.facts else None
    if draft.is_open or outcome is Outcome.BYPASSED:
        return draft
    has_run = outcome is not Outcome.BASELINE_FAILED
    left = [one for one in draft.fallbacks if has_run or (one.step != draft.step and not one.why_removed)]
    return left[0]._replace(fallbacks=tuple(left[1:])) if left else draft


def _skipped(draft: Draft, reason: str) -> Draft:
    """What a trial found is dropped, since nothing has verified it."""
    return draft._replace(skip=reason, excepted=(), blind=(), to_copy=())


def _with_next_choice(draft: Draft, facts: Facts, *, is_last: bool) -> Draft:
    given_up = _with_this_trial(draft, facts)
    draft = draft._replace(given_up=given_up, excepted=(), blind=())
    if draft.choices[1:] and not is_last:
        return draft._replace(choices=draft.choices[1:])
    # Other files were only a guess, so the check is judged by the first that it was run on.
    ran = [trial for trial in given_up if trial.facts.attempt] or given_up
    own = [trial for trial in ran if trial.choice.files == ran[0].choice.files]
    passed = [trial for trial in own if trial.facts.outcome in (Outcome.MISSED, Outcome.BYPASSED)]
    choice, facts = (passed or own)[0]
    draft = draft._replace(choices=draft.choices and (choice,), facts=facts)
    may_pass = "" if draft.why_it_cannot_fail else facts.control.reading.why_it_may_pass
    if facts.outcome is Outcome.MISSED and may_pass:
        return _skipped(draft, f"The step passes with each stock fault. {may_pass} {_KEEP_THE_SKIP}")
    if passed or (draft.why_it_cannot_fail and facts.outcome is Outcome.WRONG_REASON):
        return _red(draft, facts)
    outcome = f"With the first it is {quote(facts.outcome)}: {OUTCOMES[facts.outcome].description}."
    if facts.exit and facts.attempt and not facts.attempt.observation.output.strip():
        outcome = "The step fails, but it prints no cause. Inside `$(...)`, add `| tee /dev/stderr`."
    advice = "Mend that and run `init --update`, or write a `plant` in place of this `skip`."
    return _skipped(draft, f"No stock fault proves it. {outcome} {advice}")


def _red(draft: Draft, facts: Facts) -> Draft:
    if facts.outcome is Outcome.BYPASSED:
        return draft._replace(why_red=facts.part.explanation(), red_cause=facts.control.reading.what_hides_a_failure)
    if cause := draft.why_it_cannot_fail:
        return draft._replace(why_red=f"CI would stay green. {cause}", red_cause=cause)
    said = facts.part.explanation(Topic.OTHER_FAULTS)  # Those have been tried.
    if facts.control.sweep and facts.control.sweep.is_for_a_threshold:
        return draft._replace(why_red=f"CI would stay green. {said}")
    advice = "If it is meant to look for other things, give the sweep `files` or a fault of your own."
    return draft._replace(why_red=sentences("The check did not fail on any stock fault.", said, advice))


def _why_the_baseline_failed(facts: Facts) -> str:
    if facts.missing.advice:
        return f"The baseline fails here, with no fault planted. {facts.missing.advice} {THEN_UPDATE}"
    if facts.exit == _NOT_FOUND or (facts.attempt and re.search(_NOT_INSTALLED, facts.attempt.observation.output)):
        return f"Something that the check needs is not installed here. Install it. {THEN_UPDATE}"
    ending = "can't start, or runs out of time" if facts.exit is None else f"exits {facts.exit}"
    advice = "Make the check pass. If it does in your own tree, see the manual's page on the copy for what that lacks."
    return f"The baseline fails here, with no fault planted: it {ending}. {advice} {THEN_UPDATE}"
