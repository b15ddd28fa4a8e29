"""`classify`: one command, one verdict, for the shell template."""

import json
import os
import sys
from argparse import Namespace
from threading import Event

from verdict_gate.core.observation import Report
from verdict_gate.core.result import ExitCode, Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import STREAM_REPORTS, Checker, Control, Expect, Format
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Verdict, classify
from verdict_gate.execution.files import read_regular, scratch_folder
from verdict_gate.gate.observe import Observer, Site
from verdict_gate.manifest import checkers
from verdict_gate.manifest.values import Invalid
from verdict_gate.output.console import write
from verdict_gate.output.echo import Echo
from verdict_gate.output.escape import log_line
from verdict_gate.reports.read import parse
from verdict_gate.reports.source import decode

_EXIT_CODES = {
    Verdict.PASS: ExitCode.PASS,
    Verdict.DETECTED: ExitCode.VIOLATION,
    Verdict.USAGE: ExitCode.USAGE,
    Verdict.CRASHED: ExitCode.ERROR,
    Verdict.INCONSISTENT: ExitCode.ERROR,
}


def classify_command(arguments: Namespace, stop: Event) -> ExitCode:
    checker = _checker(arguments)
    control, site = Control("classify", Expect.DETECTED, checker), Site(os.getcwd(), dict(os.environ))
    echo = Echo(sys.stderr)
    warnings: list[str] = []

    def replaces(old: str) -> bool:
        if not (is_report := _is_report(old, checker)):
            warnings.append(f"{quote(arguments.report)} was no report, so it was kept and the new report was not")
        return is_report

    with scratch_folder() as scratch:
        observer = Observer(scratch, stop, echo.add)
        if arguments.report and arguments.report not in STREAM_REPORTS:
            seen = observer.observe_at(control, site, arguments.report, replaces)
        else:
            seen = observer.observe(control, site)
    echo.finish()
    verdict, reason, doubt = classify(seen, checker.exit)
    redact = Redactor(os.environ.items())
    for remark in (f"{verdict}: {reason}", *(f"warning: {text}" for text in (doubt, *warnings) if text)):
        write(sys.stderr, log_line(redact.sentence(remark)) + "\n")
    write(sys.stdout, json.dumps({"exit": seen.ending.code, "verdict": verdict}) + "\n")
    return _EXIT_CODES[verdict]


def _checker(arguments: Namespace) -> Checker:
    if not arguments.checker and not (arguments.report and arguments.command):
        raise UsageError(Problem("`classify` needs `--report F` and a command after `--`, or `--checker BUILTIN`"))
    try:
        checker = checkers.to_checker(checkers.resolve(arguments.checker, {})) if arguments.checker else Checker(())
    except Invalid as invalid:
        raise UsageError(*(Problem(f"`--checker` {message}") for _, message in invalid.complaints)) from None
    if arguments.command:
        checker = checker._replace(run=arguments.command, args=())
    if arguments.report in STREAM_REPORTS:
        checker = checker._replace(report=arguments.report)
    return checker._replace(timeout=arguments.timeout)


def _is_report(path: str, checker: Checker) -> bool:
    """Only an earlier report, finished or not, may be replaced: any other file was named by mistake."""
    try:
        data = read_regular(path)
    except OSError:
        return False
    report, start = parse(data, checker), "".join(decode(data[:100]).split())
    readable = isinstance(report, Report) and (checker.format is not Format.LINES or bool(report.cases))
    return readable or not start or start.startswith('{"final"')
