"""`classify`: one command and its verdict, for the shell template."""

import json
import os
import sys
from argparse import Namespace
from threading import Event
from typing import Any

from verdict_gate.cli.classify_advice import advice_on_use
from verdict_gate.cli.environment import job_environment
from verdict_gate.core.gate_run import GateExit
from verdict_gate.core.judge import missing_finding
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Checker, Matcher
from verdict_gate.core.text import sentences
from verdict_gate.core.verdict import Verdict
from verdict_gate.gate.attempt import Reader, attempt_together, attempt_with_source
from verdict_gate.gate.hazards import hazard_warnings
from verdict_gate.gate.site import user_tree
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.manifest.values import Invalid
from verdict_gate.output.console import write
from verdict_gate.output.echo import Echo
from verdict_gate.output.escape import log_line
from verdict_gate.process.context import Context
from verdict_gate.reports.formats import FORMATS
from verdict_gate.reports.kept_file import kept_file
from verdict_gate.reports.sources import STREAM_REPORTS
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
    reader = Reader(checker, expected=_expected(arguments, checker))
    warnings: list[str] = []
    with scratch_folder(os.environ) as scratch:
        context = Context(os.getcwd(), job_environment(), scratch, stop)
        if arguments.report and arguments.report not in STREAM_REPORTS:
            source = kept_file(arguments.report, checker, context, warnings.append)
            attempt = attempt_with_source(reader, source, user_tree(context), context, echo.add)
        else:
            (attempt,) = attempt_together(checker.command, [reader], user_tree(context), context, [echo.add])
    echo.finish()
    warnings += hazard_warnings(checker, context.workdir)
    if mismatch := missing_finding(reader.expected, attempt):
        attempt = attempt._replace(verdict=Verdict.INCONSISTENT, reason=mismatch)

    redactor = Redactor(context.env.items())
    remarks = [f"{attempt.verdict}: {sentences(attempt.reason, advice_on_use(arguments, checker, attempt))}"]
    remarks += [f"warning: {warning}" for warning in (attempt.warning, *warnings) if warning]
    write(sys.stderr, "".join(f"{log_line(redactor.mask_message(remark))}\n" for remark in remarks))
    write(sys.stdout, json.dumps({"exit": attempt.observation.ending.code, "verdict": attempt.verdict}) + "\n")
    return _EXIT_CODES[attempt.verdict]


def _checker(arguments: Namespace) -> Checker:
    """Build the checker from the flags, which override a built-in's keys as those of a control would."""
    if not arguments.checker and not ((arguments.report or arguments.format) and arguments.command):
        advice = "Give `--checker BUILTIN`, or a command after `--` with `--report F` or `--format console`."
        raise UsageError(Problem(f"`classify` does not know what to run or to read. {advice}"))
    if arguments.format and arguments.report:
        raise UsageError(Problem("`--format console` reads all that the command prints. Remove `--report`."))
    try:
        built_in = layers_of(arguments.checker, {}) if arguments.checker else []
    except Invalid as invalid:
        raise UsageError(*(Problem(f"`--checker` {problem.message}") for problem in invalid.problems)) from None
    flags: dict[str, Any] = {"timeout": arguments.timeout}
    if arguments.command:
        flags |= {"run": arguments.command, "args": ()}
    if arguments.format:
        flags["format"] = FORMATS[arguments.format]
    if arguments.report in STREAM_REPORTS:
        flags["report"] = arguments.report
    return to_checker(merge([*built_in, Layer(flags)]))


def _expected(arguments: Namespace, checker: Checker) -> tuple[Matcher, ...]:
    if not all(text.strip() for text in arguments.finding):
        raise UsageError(Problem("`--finding` is empty, so it would match anything. Give an id or a message."))
    if not checker.seeks_messages:
        return tuple(Matcher(id=text) for text in arguments.finding)
    if not arguments.finding:
        advice = "Give `--checker BUILTIN`, or `--finding TEXT` with a text that the command prints on the fault."
        raise UsageError(Problem(f"`--format console` does not know what a finding looks like. {advice}"))
    return tuple(Matcher(message=text) for text in arguments.finding)
