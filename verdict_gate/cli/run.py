"""`run`: the controls of a manifest."""

import os
import re
import sys
from argparse import Namespace
from functools import partial
from threading import Event

from verdict_gate.cli.session import output_paths, run_and_publish
from verdict_gate.core import limits
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import quote
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.nesting import is_started_by_own_control
from verdict_gate.gate.run import run_gate
from verdict_gate.gate.select import select
from verdict_gate.manifest.load import load
from verdict_gate.output.log import Log, write
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit, GateRun, Shard
from verdict_gate.workflow.repository import Repository

_NESTED = "verdict-gate was started by a control of this same manifest, so it runs nothing here.\n"


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    def work(context: Context, log: Log) -> GateRun | None:
        workers, shard = _parse_jobs(arguments.jobs), _parse_shard(arguments.shard)
        manifest = load(arguments.manifest)
        repository = Repository(context)
        checks = []
        if repository.workflow_files or any(control.checker.step for control in manifest.controls):
            from verdict_gate.audit.survey import survey
            from verdict_gate.audit.tally import checks_of

            found = survey(manifest, repository, context.workdir)
            manifest, checks = manifest._replace(controls=found.controls), checks_of(found)
        selection = select(manifest, repository, context, arguments.only, shard)
        if arguments.if_changed:
            from verdict_gate.compare.if_changed import without_needless_sweeps

            selection, notes = without_needless_sweeps(selection, context)
            for note in notes:
                log.line("note", context.redactor.mask_message(note))
        if arguments.dry_run:
            from verdict_gate.cli.dry_run import show_dry_run

            show_dry_run(selection, context, log)
            return None
        if is_started_by_own_control(manifest, context):
            write(sys.stdout, _NESTED)
            return None
        explain = partial(_with_its_causes, repository, context.workdir)
        run = run_gate(selection, context._replace(manifest_path=manifest.path), workers, log, explain)
        return run._replace(checks=tuple(checks))

    return run_and_publish(
        work, output_paths(arguments, dry_run=arguments.dry_run), [arguments.manifest], stop, redactor
    )


def _with_its_causes(repository: Repository, workdir: str, facts: Facts) -> Facts:
    from verdict_gate.compare.causes import with_its_causes

    return with_its_causes(facts, repository, workdir)


def _parse_jobs(text: str) -> int:
    if text.strip().lower() == "auto":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, limits.WORKERS)
    if not re.fullmatch(r"\s*\d{1,9}\s*", text) or not 1 <= int(text) <= limits.WORKERS:
        raise UsageError(Problem(f"`--jobs` must be `auto` or a number from 1 to {limits.WORKERS}, not {quote(text)}."))
    return int(text)


def _parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= limits.CONTROLS:
        raise UsageError(Problem(f"`--shard` must be K/N with K from 1 to N, such as `1/3`, not {quote(text)}."))
    return Shard(int(match[1]), int(match[2]))
