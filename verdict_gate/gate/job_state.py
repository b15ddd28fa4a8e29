"""Working out the state in which the job hands the tree to a step, so that the copy can be put into the same."""

from collections.abc import Callable

from verdict_gate.core.command import Command
from verdict_gate.core.spec import Fixer, JobState, StepName
from verdict_gate.core.text import quote
from verdict_gate.workflow.order import (
    a_repair_fails_the_job,
    depth_before_a_fetch,
    earlier_fixers,
    is_started_by,
    made_before_and_after,
)
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import Runnable, Unprovable
from verdict_gate.workflow.stops import adding, entries_of, entry

# These are the audit's rules for the same two things, so that one entry of `allow` settles both commands.
_FIXED_BEFORE, _FIXES_ITSELF = entry("rule", "fixed-before"), entry("rule", "fixes-itself")
UNLESS_IT_IS_HARMLESS = f"If it can't repair this fault, accept it by {adding(_FIXED_BEFORE)}."


def fixers_before(
    step: Runnable, name: StepName, tool: str, repository: Repository, *, has_a_stock_fault: bool
) -> list[Runnable | Unprovable]:
    """List the earlier steps that are run again before this one."""
    if _FIXED_BEFORE in entries_of(name.allow):
        return []
    earlier = earlier_fixers(step.located, step.legs, tool, repository, has_a_stock_fault=has_a_stock_fault)
    return list(map(step.beside_it, earlier))


def why_a_fixer_stops_it(label: str, why: str) -> str:
    """Return the rest of a sentence about the check. `why` is the rest of one about the fixer."""
    return (
        f"comes after {quote(label)}, which rewrites files that it reads. So that must run again first, but "
        f"it {why} {UNLESS_IT_IS_HARMLESS}"
    )


def job_state(
    step: Runnable,
    fixers: list[Runnable],
    command_of: Callable[[Runnable], Command],
    repository: Repository,
    event: str,
) -> JobState:
    located = step.located
    follows_a_step = any(not earlier.is_a_checkout for earlier in located.job.steps[: located.position])
    has_leftovers = step.is_own_job and follows_a_step
    return JobState(
        tuple(Fixer(one.located.step.label, command_of(one), one.located.step.may_fail) for one in fixers),
        has_leftovers,
        *(made_before_and_after(located, repository) if has_leftovers else (frozenset(), frozenset())),
        moves_the_remote=bool(event) and is_started_by(event, located, step.legs, repository),
        depth=depth_before_a_fetch(located, repository),
    )


def unnoticed_repair(step: Runnable, fixers: list[Runnable], name: StepName, tool: str, repository: Repository) -> str:
    """Say that the tool repairs files, in the step or before it. It is empty if that is accepted, or fails the job."""
    repairs = next(
        (call.repairs for one in (step, *fixers) for call in one.followed.calls_of(tool) if call.repairs), ""
    )
    if not repairs or _FIXES_ITSELF in entries_of(name.allow):
        return ""
    return "" if a_repair_fails_the_job(step.located, step.located, step.legs, repository) else repairs
