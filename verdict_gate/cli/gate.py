"""`run`, `probe-cli` and `merge`: the commands that end in a published run."""

import os
import sys
import zlib
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from threading import Event
from typing import NamedTuple

from verdict_gate.cli import arguments as flags
from verdict_gate.cli.clash import find_clash
from verdict_gate.cli.failure import CANCELLED, own_failure
from verdict_gate.core.outcome import RULE, Outcome
from verdict_gate.core.result import ExitCode, Problem, Provenance, Run, Shard, UsageError
from verdict_gate.core.spec import Control, Manifest, ProbeKind, ProbeTarget, Workspace
from verdict_gate.execution.files import scratch_folder
from verdict_gate.execution.launch import Cancelled
from verdict_gate.gate import plan
from verdict_gate.gate.record import Recorder, from_repository_top
from verdict_gate.gate.runner import Runner
from verdict_gate.gate.schedule import Completed, not_run, run_all
from verdict_gate.manifest.load import load
from verdict_gate.output.console import Console
from verdict_gate.output.publish import Files, Publisher


class _Plan(NamedTuple):
    manifest: Manifest
    controls: Sequence[Control]  # this shard's
    run: Run  # all of it but the results
    jobs: int = 1


def gate_command(arguments: Namespace, stop: Event) -> ExitCode:
    dry = getattr(arguments, "dry_run", False)
    files = Files() if dry else Files(arguments.results, arguments.junit, arguments.summary)
    clash = find_clash(files, arguments)
    console = Console(sys.stdout)
    publisher = Publisher(Files() if clash else files, console)
    # The scratch folder goes last: after a cancellation, the results matter more than tidiness.
    with ExitStack() as cleanup:
        try:
            publisher.clear()
            if clash:
                raise UsageError(clash)
            if arguments.name == "merge":
                run = _merge(arguments.paths, console)
            else:
                planned = _plan_run(arguments) if arguments.name == "run" else _plan_probes(arguments)
                scratch = cleanup.enter_context(scratch_folder())
                if dry:
                    return _dry_run(planned, console, scratch, stop)
                run = _execute(planned, console, scratch, stop)
            if stop.is_set() and run.forced is None:
                run = run.aborted(CANCELLED)
        except UsageError as error:
            placed = (
                problem._replace(file=problem.file and from_repository_top(problem.file)) for problem in error.problems
            )
            run = Run(problems=tuple(placed), forced=ExitCode.USAGE)
        except Exception as error:
            run = Run().aborted(own_failure(error))
        return publisher.publish(run)


def _plan_run(arguments: Namespace) -> _Plan:
    jobs, shard = flags.jobs(arguments.jobs), flags.shard(arguments.shard)
    manifest = plan.expanded(load(arguments.manifest))
    selected = plan.select(manifest.controls, arguments.only)
    coverage = () if arguments.only else tuple(plan.coverage(selected))
    run = Run(
        provenance=_provenance(manifest, selected, shard), coverage=coverage, not_checked=plan.not_checked(selected)
    )
    return _Plan(manifest, selected[shard.share], run, jobs)


def _plan_probes(arguments: Namespace) -> _Plan:
    command: tuple[str, ...] = arguments.command
    if not command or not command[0]:
        raise UsageError(Problem("`probe-cli` needs the command to probe, after `--`"))
    script = next((word for word in command[1:] if os.path.isfile(word)), command[0])
    skip = {} if arguments.probe else dict.fromkeys(map(str, ProbeKind), "probing was not asked for")
    target = ProbeTarget(os.path.basename(script), command, skip=skip)
    waived = bool(arguments.disable)
    manifest = plan.expanded(Manifest("", "", (), (target,), Workspace()), waived=waived)
    unasked = Problem(f"rule {RULE} was not checked: pass `--probe errors` to run the probes")
    run = Run(
        provenance=_provenance(manifest, manifest.controls, Shard()),
        problems=() if arguments.probe else (unasked,),
        not_checked=(f"{RULE} (errors that exit 0): waived with `--disable`",)
        if waived
        else plan.not_checked(manifest.controls),
        waived=waived,
    )
    return _Plan(manifest, manifest.controls, run)


def _provenance(manifest: Manifest, selected: Sequence[Control], shard: Shard) -> Provenance:
    commit, attempt = os.environ.get("GITHUB_SHA", ""), os.environ.get("GITHUB_RUN_ATTEMPT", "")
    if not commit and shard.of > 1:
        from verdict_gate.execution import git

        commit = git.head(os.getcwd())
    planned = tuple((control.id, control.expect) for control in selected)
    digest = f"crc32:{zlib.crc32(manifest.text.encode()):08x}"  # against a mix-up, not against forgery
    return Provenance(shard, planned, digest, commit, int(attempt) if attempt.isdecimal() else 1)


def _execute(planned: _Plan, console: Console, scratch: str, stop: Event) -> Run:
    manifest, controls, run, jobs = planned
    try:
        runner = Runner(controls, manifest.workspace, scratch, stop)
    except Cancelled:
        completed = Completed(tuple(map(not_run, controls)))
    else:
        completed = run_all(controls, runner.run, Recorder(manifest), jobs, console, stop)
    run = run._replace(results=completed.results)
    return run.aborted(own_failure(completed.error)) if completed.error else run


def _dry_run(planned: _Plan, console: Console, scratch: str, stop: Event) -> ExitCode:
    from verdict_gate.gate import dry_run

    for heading, detail in dry_run.listing(planned.manifest, planned.controls):
        console.planned(heading, detail)
    if stale := list(dry_run.stale_plants(planned.manifest, planned.controls, scratch, stop)):
        raise UsageError(*stale)
    console.dry_run_ended(planned.run, len(planned.controls))
    return ExitCode.PASS


def _merge(paths: Sequence[str], console: Console) -> Run:
    from verdict_gate.gate.merge import merge
    from verdict_gate.output.stored import load_all

    run = merge(*load_all(paths), os.environ.get("GITHUB_SHA", ""))
    for result in run.results:
        if result.outcome is not Outcome.NOT_RUN:  # those are listed when the log closes
            console.finished(result, result.output)
    return run
