"""What `run`, `merge`, `audit` and `probe-cli` share: however their work ends, every destination says so."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from threading import Event

from verdict_gate.cli.environment import job_environment, running_job
from verdict_gate.cli.overwrite import refuse_to_overwrite
from verdict_gate.core.gate_run import GateExit, GateRun
from verdict_gate.core.problem import UsageError
from verdict_gate.gate.failure import CANCELLED, own_failure
from verdict_gate.gate.places import problems_from_repo_root
from verdict_gate.output.console import Log
from verdict_gate.output.publish import OutputPaths, Publishable, PublishedRun, Publisher
from verdict_gate.process.context import Context
from verdict_gate.workspace.scratch import scratch_folder

# A command's own work. It returns None if it ran no control, as in a dry run, and so has nothing to publish.
Work = Callable[[Context, Log], GateRun | Publishable | None]


def output_paths(arguments: Namespace, *, dry_run: bool = False) -> OutputPaths:
    """Read the output flags. A dry run neither writes nor removes those files."""
    return OutputPaths() if dry_run else OutputPaths(arguments.results, arguments.junit, arguments.summary)


def run_and_publish(work: Work, paths: OutputPaths, inputs: Sequence[str], stop: Event) -> GateExit:
    """Do the work and publish its run, or the error that ended it. No output may overwrite one of the `inputs`."""
    log = Log(sys.stdout)
    try:
        refuse_to_overwrite(paths, inputs)
    except UsageError as error:
        return Publisher(OutputPaths(), log).publish(
            PublishedRun(GateRun(problems=error.problems, forced_exit=GateExit.USAGE))
        )
    publisher = Publisher(paths, log)
    # The scratch folder is removed last. After a cancellation, the results matter more than tidiness.
    with ExitStack() as cleanup:
        try:
            publisher.remove_old_files()
            scratch = cleanup.enter_context(scratch_folder(os.environ))
            context = Context(os.getcwd(), job_environment(), scratch, stop, running=running_job())
            found = _run_or_usage_error(work, context, log)
        except Exception as error:
            found = GateRun().aborted(own_failure(error, os.environ))
        if found is None:
            return GateExit.PASS
        found = PublishedRun(found) if isinstance(found, GateRun) else found
        if stop.is_set() and found.run.forced_exit is None:
            found = PublishedRun(found.run.aborted(CANCELLED))
        return publisher.publish(found)


def _run_or_usage_error(work: Work, context: Context, log: Log) -> GateRun | Publishable | None:
    try:
        return work(context, log)
    except UsageError as error:
        return GateRun(problems=problems_from_repo_root(error.problems, context), forced_exit=GateExit.USAGE)
