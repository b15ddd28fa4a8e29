"""Joining shards into one run, and proving that the set is whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.core.outcome import Outcome
from verdict_gate.core.result import Problem, Result, Run, Shard
from verdict_gate.core.text import quote, some

Found = tuple[str, Run]  # a results file's path, and what it holds


def merge(found: Sequence[Found], unreadable: Sequence[Problem], commit: str) -> Run:
    """`commit` is the one that this job was started for, if that is known."""
    if not found:
        nothing = Problem("no results files were found: check that every shard ran, and uploaded its file")
        return Run(problems=(*unreadable, nothing))
    first_path, first = found[0]
    problems = [*unreadable]
    if commit and first.provenance.commit not in ("", commit):
        theirs = quote(first.provenance.commit)
        problems.append(Problem(f"{quote(first_path)} is from another commit, {theirs}: run the shards for this one"))

    by_number: dict[int, list[Found]] = defaultdict(list)
    for path, run in found:
        if difference := _difference(first, run):
            files = (
                f"shard {run.provenance.shard} ({quote(path)}) and shard {first.provenance.shard} ({quote(first_path)})"
            )
            problems.append(Problem(f"{files} are from {difference}: run every shard again, in one workflow run"))
        else:
            by_number[run.provenance.shard.number].append((path, run))

    total, planned = first.provenance.shard.of, first.provenance.planned
    results: dict[str, Result] = {}
    missing = [number for number in range(1, total + 1) if number not in by_number]
    if missing:
        names = some((f"shard {Shard(number, total)}" for number in missing), most=10)
        problems.append(Problem(f"missing: {names}; check that each job ran to its end, and uploaded its results"))
    for number in sorted(by_number):
        newest = _newest(by_number[number])
        problems += _faults(newest)
        results |= {result.id: result for result in newest[0][1].results}

    absent = "its shard never arrived: run that shard again"
    whole = tuple(results.get(name) or Result(name, expect, Outcome.NOT_RUN, absent) for name, expect in planned)
    attempt = max(run.provenance.attempt for _, run in found)
    provenance = first.provenance._replace(shard=Shard(), attempt=attempt)
    return Run(whole, provenance, tuple(problems), first.coverage, first.not_checked)


def _difference(one: Run, other: Run) -> str:
    ours, theirs = one.provenance, other.provenance
    if ours.manifest != theirs.manifest:
        return "different manifests"
    if ours.commit != theirs.commit:
        return f"different commits, {quote(theirs.commit)} and {quote(ours.commit)}"
    if ours.shard.of != theirs.shard.of:
        return "different splits"
    return "different selections (`--only`)" if ours.planned != theirs.planned else ""


def _newest(candidates: list[Found]) -> list[Found]:
    """After a re-run, a shard's highest attempt wins."""
    highest = max(run.provenance.attempt for _, run in candidates)
    return [(path, run) for path, run in candidates if run.provenance.attempt == highest]


def _faults(newest: list[Found]) -> Iterator[Problem]:
    path, run = newest[0]
    shard = run.provenance.shard
    if len(newest) > 1:
        paths = ", ".join(quote(path) for path, _ in newest[:5])
        yield Problem(f"shard {shard} is doubled ({paths}): give each job its own number, and each file once")
    its_share = [name for name, _ in run.provenance.planned[shard.share]]
    if [result.id for result in run.results if result.outcome is not Outcome.NOT_RUN] != its_share:
        yield Problem(f"shard {shard} ({quote(path)}) is unfinished: run it again")
    for problem in run.problems:
        yield Problem(f"shard {shard} ({quote(path)}) failed: {problem.message}")
