"""Joining shards into one gate run, and proving that none of them is missing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import first_few, quote
from verdict_gate.process.context import Context
from verdict_gate.results.file import ShardFile, read_shard_files
from verdict_gate.results.record import UNSHARDED, GateRun, Provenance, Result, Shard
from verdict_gate.workspace.git import find_git

_NEVER_ARRIVED = "The shard with this control never arrived. Run that shard again."


def merge_shards(paths: Sequence[str], context: Context) -> GateRun:
    """Join the results in these files and folders."""
    files, problems = read_shard_files(paths)
    if not files:
        nothing = Problem("The merge found no results files. Check that every shard ran and uploaded its file.")
        return GateRun(problems=(*problems, nothing))
    first = files[0]
    provenance = first.run.provenance
    commit = _commit_here(provenance, context)
    if commit and provenance.commit not in ("", commit):
        origin = f"{quote(first.path)} is from another commit, {quote(provenance.commit)}."
        problems.append(Problem(f"{origin} Run the shards for this one."))

    by_number: dict[int, list[ShardFile]] = defaultdict(list)
    for file in files:
        if difference := _difference(provenance, file.run.provenance):
            mismatch = f"The files of {_name(file)} and {_name(first)} are from {difference}."
            problems.append(Problem(f"{mismatch} Run every shard again, in one workflow run."))
        else:
            by_number[file.run.provenance.shard.number].append(file)

    total = provenance.shard.of
    if missing := [f"shard {Shard(number, total)}" for number in range(1, total + 1) if number not in by_number]:
        absent = f"Some results are missing: {first_few(missing, most=10)}."
        problems.append(Problem(f"{absent} Check that each job ran to its end and uploaded its file."))
    arrived: dict[str, Result] = {}
    for number in sorted(by_number):
        newest = _newest(by_number[number])
        problems += _problems_of_shard(newest)
        arrived |= {result.id: result for result in newest[0].run.results}

    results = tuple(
        arrived.get(name) or Result(name, expect, Outcome.NOT_RUN, _NEVER_ARRIVED)
        for name, expect in provenance.planned
    )
    attempt = max(file.run.provenance.workflow_attempt for file in files)
    whole = provenance._replace(shard=UNSHARDED, workflow_attempt=attempt)
    return GateRun(results, whole, tuple(problems), first.run.warnings, first.run.not_checked, first.run.checks)


def _commit_here(provenance: Provenance, context: Context) -> str:
    """Find the commit that the shards must be from. A file too old to record its folder still merges anywhere."""
    if commit := context.env.get("GITHUB_SHA"):
        return commit
    git = find_git(context) if provenance.commit and provenance.directory else None
    return git.head() if git else ""


def _name(file: ShardFile) -> str:
    return f"shard {file.run.provenance.shard} ({quote(file.path)})"


def _difference(first: Provenance, other: Provenance) -> str:
    """Say why two shards do not belong together. The result is empty if they do."""
    if first.manifest_checksum != other.manifest_checksum:
        return "different manifests"
    if first.commit != other.commit:
        return f"different commits, {quote(other.commit)} and {quote(first.commit)}"
    if first.directory and other.directory and first.directory != other.directory:
        return f"different working directories, {quote(other.directory)} and {quote(first.directory)}"
    if first.shard.of != other.shard.of:
        return "different splits"
    return "different selections (`--only`)" if first.planned != other.planned else ""


def _newest(files: list[ShardFile]) -> list[ShardFile]:
    """Keep the files of a shard's highest attempt, since a re-run replaces the earlier ones."""
    highest = max(file.run.provenance.workflow_attempt for file in files)
    return [file for file in files if file.run.provenance.workflow_attempt == highest]


def _problems_of_shard(files: list[ShardFile]) -> Iterator[Problem]:
    file = files[0]
    shard, planned = file.run.provenance.shard, file.run.provenance.planned
    if len(files) > 1:
        paths = ", ".join(quote(each.path) for each in files[:5])
        advice = "Give each job a different shard number, and pass each file once."
        yield Problem(f"Shard {shard} appears in more than one file ({paths}). {advice}")
    finished = [result.id for result in file.run.results if not result.is_unfinished]
    if finished != [name for name, _ in planned[shard.share]]:
        yield Problem(f"The run of {_name(file)} is unfinished. Run that shard again.")
    for problem in file.run.problems:
        yield Problem(f"The run of {_name(file)} failed: {problem.message}")
