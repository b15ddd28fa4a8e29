"""`classify`: one command and its verdict, for the shell template."""

import json
import os
import sys
from argparse import Namespace
from threading import Event
from typing import Any

from verdict_gate.cli.environment import job_environment
from verdict_gate.core.gate_run import GateExit
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Checker
from verdict_gate.core.verdict import Verdict
from verdict_gate.gate.attempt import attempt_with_source
from verdict_gate.gate.hazards import hazard_warnings
from verdict_gate.gate.site import user_tree
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.manifest.values import Invalid
from verdict_gate.output.console import write
from verdict_gate.output.echo import Echo
from verdict_gate.output.escape import log_line
from verdict_gate.process.context import Context
from verdict_gate.reports.kept_file import kept_file
from verdict_gate.reports.sources import STREAM_REPORTS, choose_source, report_path
from verdict_gate.workspace.scratch import scratch_folder

_EXIT_CODES = {
    Verdict.PASS: GateExit.PASS,
    Verdict.DETECTED: GateExit.VIOLATION,
    Verdict.USAGE: GateExit.USAGE,
    Verdict.CRASHED: GateExit.ERROR,
    Verdict.INCONSISTENT: GateExit.ERROR,
}


def execute(arguments: Namespace, stop: Event) -> GateExit:
    checker, echo = _checker(arguments), Echo(sys.stderr)
    warnings: list[str] = []
    with scratch_folder() as scratch:
        context = Context(os.getcwd(), job_environment(), scratch, stop)
        names_a_file = arguments.report and arguments.report not in STREAM_REPORTS
        with report_path(checker, context.workdir, context) as path:
            source = choose_source(checker, path, context)
            if names_a_file:
                source = kept_file(arguments.report, checker, context, warnings.append)
            attempt = attempt_with_source(checker, source, user_tree(context), context, echo.add)
    echo.finish()
    warnings += hazard_warnings(checker, context.workdir)

    redactor = Redactor(context.env.items())
    remarks = [f"{attempt.verdict}: {attempt.reason}"]
    remarks += [f"warning: {warning}" for warning in (attempt.warning, *warnings) if warning]
    write(sys.stderr, "".join(f"{log_line(redactor.mask_message(remark))}\n" for remark in remarks))
    write(sys.stdout, json.dumps({"exit": attempt.observation.ending.code, "verdict": attempt.verdict}) + "\n")
    return _EXIT_CODES[attempt.verdict]


def _checker(arguments: Namespace) -> Checker:
    """Build the checker from the flags, which override a built-in's keys as those of a control would."""
    if not arguments.checker and not (arguments.report and arguments.command):
        advice = "Give `--report F` and a command after `--`, or `--checker BUILTIN`."
        raise UsageError(Problem(f"`classify` does not know what to run or to read. {advice}"))
    try:
        built_in = layers_of(arguments.checker, {}) if arguments.checker else []
    except Invalid as invalid:
        raise UsageError(*(Problem(f"`--checker` {problem.message}") for problem in invalid.problems)) from None
    flags: dict[str, Any] = {"timeout": arguments.timeout}
    if arguments.command:
        flags |= {"run": arguments.command, "args": ()}
    if arguments.report in STREAM_REPORTS:
        flags["report"] = arguments.report
    return to_checker(merge([*built_in, Layer(flags)]))
