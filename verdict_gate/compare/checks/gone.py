"""What is said of a check that no run of the same tool takes over."""

import posixpath
from collections.abc import Iterator
from functools import partial

from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.reach import WiringComparison
from verdict_gate.compare.checks.runs import GATE_RUN, Basis, Run
from verdict_gate.compare.difference import GONE, Difference, Kind, Level
from verdict_gate.compare.settings.knowledge import Direction, knowledge_of
from verdict_gate.compare.settings.loosened import checked_a_file
from verdict_gate.compare.settings.loosening import CallSite
from verdict_gate.compare.settings.patterns import lies_below
from verdict_gate.compare.settings.setting import folder_of
from verdict_gate.compare.settings.setup import InForce, Setup
from verdict_gate.compare.settings.strictness import loosenings
from verdict_gate.core.globs import path_matches
from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import catalog


def without_a_successor(run: Run, pairs: Pairs) -> Iterator[Difference]:
    # Of the gate's own `run`, what matters is which controls are no longer run.
    if run.tool == GATE_RUN or _only_started_others(run, pairs):
        return
    if run.basis is not Basis.GATE and _its_files_went_too(run, pairs):
        yield gone(run, pairs, Level.NOTED, "The files that it checked are gone too.")
    elif run.basis is not Basis.GATE and (taking_over := next(_taking_over(run, pairs), None)):
        other, why = taking_over
        place = other.hook or other.place
        place = pairs.change.place_of([other.text.partition(" ")[0]], [place.file, *pairs.scripts_of(other)], place)
        yield gone(run, pairs, Level.NOTED, why)._replace(after=other.text, place=place)
        yield from (one for one in WiringComparison(run, other, pairs).differences() if one.is_weaker)
        yield from _lower_thresholds(run, other, pairs) if other.basis is Basis.TOOL else ()
    else:
        yield gone(
            run, pairs, Level.WEAKER, f"{_what_is_gone(run, pairs)}, and nothing that this change adds takes over."
        )


def gone(run: Run, pairs: Pairs, level: Level, why: str) -> Difference:
    """If the step's own text is the same, it is a script or a recipe that has lost the command."""
    place = pairs.change.place_now(run.step.place if run.step else run.place)
    if run.step and _is_still_there(run, pairs):
        words = [run.text, run.tool, run.text.partition(" ")[0]]
        place = pairs.change.place_of(words, [*pairs.scripts_of(run), place.file], place)
    return Difference(level, Kind.CHECK, run.tool, run.subject, run.text, GONE, why, place)


def _is_still_there(run: Run, pairs: Pairs) -> bool:
    assert run.step
    return any(one.located.step.label == run.step.located.step.label for one in pairs.head.by_job.get(run.step.job, ()))


def _what_is_gone(run: Run, pairs: Pairs) -> str:
    if not run.step:
        return "The hook is gone from the usual stage"
    file, job = run.step.job
    if file not in pairs.head.repository.workflow_files:
        return f"The workflow {quote(file)} is gone"
    if run.step.job not in pairs.head.by_job:
        return f"The job {quote(job)} is gone"
    if not _is_still_there(run, pairs):
        return "The step is gone" if run.step.located.step.name else "The step is gone, or no longer runs this"
    return f"The step no longer runs {quote(run.tool)}{' with a threshold' if knowledge_of(run.tool).needs else ''}"


def _only_started_others(run: Run, pairs: Pairs) -> bool:
    """Whether it is a runner such as turbo, and a tool that it started now runs without it."""
    known = catalog().tools.get(run.tool)
    if not known or known.commands or knowledge_of(run.tool).needs:
        return False
    inner = [one for one in pairs.base.runs if one.step is run.step and one != run]
    return any(one in pairs.unchanged or pairs.fresh_like(one) for one in inner)


def _its_files_went_too(run: Run, pairs: Pairs) -> bool:
    change, setup = pairs.change, pairs.base.setup(run)
    named = (
        posixpath.normpath(posixpath.join(run.usage.folder, word.rpartition("=")[2])) for word in run.usage.arguments
    )
    folders = [run.usage.folder, *(folder_of(path) for path in named if path in change.old.entries)]
    if any(change.has_deleted(folder) for folder in folders):
        return True
    kinds = setup.knowledge.files_for()
    deleted = (path for path in change.changed if path in change.old.entries and not change.now(path))
    had_some = any(any(path_matches(glob, path) for glob in kinds) and setup.checks(path) for path in deleted)
    return had_some and not checked_a_file(setup, change)


def _taking_over(run: Run, pairs: Pairs) -> Iterator[tuple[Run, str]]:
    """Yield the other tools that may do the run's work now, each with the sentence that says why."""

    def may_count(one: Run) -> bool:
        return bool(one.step or not run.step) and one.basis is not Basis.GATE and one.counts

    stand_ins = (
        one for tool in _stand_ins_for(run.tool) for one in pairs.head.by_tool[tool] if _shares_a_folder(run, one)
    )
    for other in sorted(filter(may_count, stand_ins), key=partial(pairs.distance, run)):
        if _does_more_now(other, pairs):
            yield other, f"{quote(other.tool)} takes over, and can do the same work. Its rules may differ."
    for other in (one for one in pairs.fresh if _is_new(one, pairs) and may_count(one)):
        if other.step and other.step.is_a_call:
            yield other, "The call of another repository's workflow may take over. The gate can't see its steps."
        elif {run.basis, other.basis} != {Basis.TOOL} and _is_in_its_place(run, other, pairs):
            yield other, f"{quote(other.tool)} stands in its place. The gate can't tell whether that does the same."


def _lower_thresholds(run: Run, other: Run, pairs: Pairs) -> Iterator[Difference]:
    old, new = pairs.base.setup(run), pairs.head.setup(other)
    if after := _thresholds(new):
        for one in loosenings(_thresholds(old), after, old.knowledge, became_a_program=False):
            yield one.as_difference(old, new, pairs.change, CallSite(run.subject, other.place))


def _thresholds(setup: Setup) -> InForce:
    """Two tools that measure coverage differ in their tables, but not in the last part of a threshold's name."""
    floors = (own for (_, direction), own in setup.in_force().items() if direction is Direction.FLOOR)
    return {(own[-1].name.rpartition(".")[2], Direction.FLOOR): own for own in floors if own[-1].origin.file}


def _shares_a_folder(run: Run, other: Run) -> bool:
    one, two = run.usage.folder, other.usage.folder
    return lies_below(f"{one}/", two) or lies_below(f"{two}/", one)


def _stand_ins_for(tool: str) -> list[str]:
    known = catalog()
    replacing = [one.name for one in known.tools.values() if tool in one.replaces]
    return [*(known.stand_ins_for(tool) if tool in known.tools else ()), *replacing]


def _does_more_now(run: Run, pairs: Pairs) -> bool:
    """Whether the tool is new, or has gained rules. One that ran as it does now takes nothing over."""
    earlier = [
        one
        for one in pairs.base.by_tool[run.tool]
        if bool(one.step) == bool(run.step) and _shares_a_folder(run, one) and one.counts
    ]
    known = {fact for one in earlier for fact in pairs.base.setup(one).facts}
    gained = (one for one in pairs.head.setup(run).settings if one.fact not in known)
    return not earlier or any(one.direction in (Direction.SELECTS, Direction.ENABLES) for one in gained)


def _is_new(run: Run, pairs: Pairs) -> bool:
    job = run.step and run.step.job
    return not any(one.text == run.text or (one.step and one.step.job) == job for one in pairs.base.by_tool[run.tool])


def _is_in_its_place(run: Run, other: Run, pairs: Pairs) -> bool:
    """It must be a new command in which a tool could hide. A script that has only lost the tool is none."""
    if not run.step:
        return run.tool in other.tool or other.tool in run.tool  # The hook has a longer or a shorter id.
    assert other.step
    known = {found.text for found in run.step.surveyed.followed.commands}
    followed = other.step.surveyed.followed
    if other.basis is Basis.WHOLE_STEP and not other.step.located.step.uses:
        is_new = any(not found.is_everyday and found.text not in known for found in followed.commands)
        return is_new and not followed.is_wholly_read and pairs.distance(run, other).is_close
    return other.text not in known and "--if-present" not in other.text and pairs.distance(run, other).is_close
