"""`probe-cli`: the probes of one command line, without a manifest."""

from argparse import Namespace
from threading import Event

from verdict_gate.cli.dry_run import show_dry_run
from verdict_gate.cli.session import output_paths, run_and_publish
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.gate.run import run_gate
from verdict_gate.gate.select import select_probes
from verdict_gate.output.log import Log
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit, GateRun


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    words = arguments.command

    def work(context: Context, log: Log) -> GateRun | None:
        if not words or not words[0]:
            raise UsageError(Problem("`probe-cli` was given no command to probe. Write it after `--`."))
        selection = select_probes(words, context, consent=bool(arguments.probe), waived=bool(arguments.disable))
        if arguments.dry_run:
            show_dry_run(selection, context, log)
            return None
        return run_gate(selection, context, progress=log)

    return run_and_publish(work, output_paths(arguments, dry_run=arguments.dry_run), words, stop, redactor)
