"""Summing a sweep up: which of its files are blind, why, and what would accept them."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.outcome import Outcome, Part, Topic
from verdict_gate.core.spec import UPDATE, Sweep
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.core.verdict import Attempt
from verdict_gate.faults.accepting import entries_to_accept
from verdict_gate.faults.swept_files import SweptFiles, sweep_changes, sweep_warnings, what_is_excepted, why_unplanted
from verdict_gate.gate.facts import Facts, SweepFacts
from verdict_gate.gate.plant import PlantedRun


class Found(NamedTuple):
    """What the runs of a sweep showed."""

    passed: Collection[str]  # The files with whose fault the check passed.
    remark: str  # What else is known of that.
    idle: Collection[str]  # The test files that ran none of their own tests.


def with_blind_files(runs: PlantedRun, files: SweptFiles, part: Part, attempt: Attempt, found: Found) -> Facts:
    """The sweep came to its end, and so knows of each file whether it is seen."""
    control, left_out = runs.control, runs.control.reading.left_out
    unstarted = files.targets.keys() & left_out.files if left_out else set()
    blind = sorted({*found.passed, *found.idle, *unstarted, *files.unplanted})
    seen = sorted(files.targets.keys() - blind)
    name = control.checker.built_in or (quote(control.checker_name) if control.checker_name else "The checker")
    said = [f"{name} {_what_it_sees(len(seen), len(files.accepted), len(blind))}."]
    if left_out and unstarted:
        part = part._replace(place=left_out.place)
        said.append(left_out.reason)
    part = part._replace(
        outcome=Outcome.MISSED if blind else part.outcome,
        reason=sentences(*said, *_why_blind(runs, files, found), *why_unplanted(files)),
        remarks=(
            (Topic.MEND, _mend(runs, files, found)),
            (Topic.OTHER_FAULTS, "" if seen else other_faults(files.sweep)),
            (Topic.EXCEPTED_FILES, "" if blind else what_is_excepted(files)),
        ),
        init_flags=UPDATE if blind and (seen or files.sweep.other_faults) else (),
    )
    facts = facts_of(runs, files, part, attempt, sorted({*found.passed, *unstarted}))
    # An `except` for every file would leave nothing to prove.
    in_use = (glob for glob, paths in files.excepted.items() if paths)
    entries = (*in_use, *entries_to_accept(blind, seen)) if blind and seen else ()
    return facts._replace(sweep=facts.sweep._replace(seen=tuple(seen), blind=tuple(blind), to_accept=entries))


def facts_of(runs: PlantedRun, files: SweptFiles, part: Part, attempt: Attempt, paths: Iterable[str]) -> Facts:
    """A failure shows the fault in the first of the paths."""
    first = next(iter(paths), None) if part.outcome.is_a_failure else None
    return Facts(
        runs.control,
        part,
        attempt,
        warnings=tuple(sweep_warnings(files)),
        diff=sweep_changes(files.sweep, {first: files.targets[first]}, runs.snapshot).diff() if first else "",
        sweep=SweepFacts(len(files.targets) + len(files.unplanted), tuple(files.unmatched_globs)),
    )


def other_faults(sweep: Sweep) -> str:
    choices = " or ".join(quote(f'sweep.fault = "{name}"') for name in sweep.other_faults)
    return choices and f"If the fault {quote(sweep.fault)} does not suit this project, try {choices}."


def _what_it_sees(seen: int, accepted: int, blind: int) -> str:
    counts = {"accepted": accepted, "blind": blind}
    others = ", and ".join(f"{n:,} {'is' if n == 1 else 'are'} {word}" for word, n in counts.items() if n)
    return f"sees {seen:,} of {plural(seen + accepted + blind, 'file')}{others and '; '}{others}"


def _why_blind(runs: PlantedRun, files: SweptFiles, found: Found) -> Iterator[str]:
    def named(paths: Iterable[str]) -> str:
        return first_few(map(quote, sorted(paths)), limits.NAMED_FILES)

    if found.passed:
        yield f"It passed with the fault in {named(found.passed)}. {found.remark}".strip()
        yield runs.what_ran_first
        if strays := files.strays.intersection(found.passed):
            yield f"There are tests in {named(strays)}, but the runner does not collect such a name."
    if found.idle:
        yield (
            f"In {named(found.idle)} only the planted test ran, as the others were skipped or not selected. "
            "Make them run. If they need an ignored file, `workspace.copy` adds it."
        )


def _mend(runs: PlantedRun, files: SweptFiles, found: Found) -> str:
    if not found.passed:
        return ""
    if len(found.passed) < len(files.targets):
        return "Make the check cover each blind file."
    return runs.control.reading.what_hides_a_failure or (
        "Check that the command covers these files, and that its configuration leaves this rule or test on."
    )
