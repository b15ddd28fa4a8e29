"""`classify`: one command and its verdict, for the shell template."""

import json
import os
import shlex
import sys
from argparse import Namespace
from threading import Event
from typing import Any

from verdict_gate.cli.session import job_context
from verdict_gate.core.judge import missing_finding
from verdict_gate.core.observation import NoReport
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Checker, Matcher
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict
from verdict_gate.follow.files import Files
from verdict_gate.follow.tool_calls import follow_script
from verdict_gate.gate.attempt import Reader, attempt_together, attempt_with_source
from verdict_gate.gate.site import user_tree
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.manifest.values import Invalid
from verdict_gate.output.escape import log_line
from verdict_gate.output.log import Echo, write
from verdict_gate.process.context import Context
from verdict_gate.reports.formats import FORMATS
from verdict_gate.reports.kept_file import kept_file
from verdict_gate.reports.sources import STREAM_REPORTS
from verdict_gate.results.record import GateExit
from verdict_gate.tools.catalog import built_in_names
from verdict_gate.tools.hazards import built_in_warnings

_EXIT_CODES = {
    Verdict.PASS: GateExit.PASS,
    Verdict.DETECTED: GateExit.VIOLATION,
    Verdict.USAGE: GateExit.USAGE,
    Verdict.CRASHED: GateExit.ERROR,
    Verdict.INCONSISTENT: GateExit.ERROR,
}


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    checker, echo = _checker(arguments), Echo(sys.stderr)
    reader = Reader(checker, expected=_expected(arguments, checker))
    warnings: list[str] = []
    with job_context(stop, redactor) as context:
        if path := _report_file(arguments, checker, context):
            source = kept_file(path, checker, context, warnings.append)
            attempt = attempt_with_source(reader, source, user_tree(context), context, echo.add)
        else:
            (attempt,) = attempt_together(checker.command, [reader], user_tree(context), context, [echo.add])
    echo.finish()
    warnings += built_in_warnings(checker, context.workdir)
    if mismatch := missing_finding(reader.expected, attempt):
        attempt = attempt._replace(verdict=Verdict.INCONSISTENT, reason=mismatch)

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


def _report_file(arguments: Namespace, checker: Checker, context: Context) -> str:
    """Return the file that the command line names, by `--report` or as `{report}` in place of a built-in's stream."""
    if arguments.report:
        return "" if arguments.report in STREAM_REPORTS else arguments.report
    names_a_file = checker.report in STREAM_REPORTS and any("{report}" in word for word in arguments.command)
    return context.new_path("report", checker.format.suffix) if names_a_file else ""


def _expected(arguments: Namespace, checker: Checker) -> tuple[Matcher, ...]:
    if not all(text.strip() for text in arguments.finding):
        raise UsageError(Problem("`--finding` is empty, so it would match anything. Give an id or a message."))
    if not checker.seeks_messages:
        return tuple(Matcher(id=text) for text in arguments.finding)
    if not arguments.finding:
        advice = "Give `--checker BUILTIN`, or `--finding TEXT` with a text that the command prints on the fault."
        raise UsageError(Problem(f"`--format console` does not know what a finding looks like. {advice}"))
    return tuple(Matcher(message=text) for text in arguments.finding)


def advice_on_use(arguments: Namespace, checker: Checker, attempt: Attempt) -> str:
    """The result is empty if the command line is not the likely cause."""
    command, observation = tuple(arguments.command), attempt.observation
    if attempt.verdict is not Verdict.CRASHED or not command:
        return ""
    if arguments.checker and observation.ending.code is None and _is_an_argument(command[0]):
        whole = (*_plain_command(arguments.checker), *command)
        return (
            "The words after the flags are the whole command, and not arguments for the built-in. "
            f"Write {_console_line(['--checker', arguments.checker], whole, arguments)}."
        )
    has_no_report = observation.ending.code is not None and isinstance(observation.report, NoReport)
    if not has_no_report or observation.crash or any("{report}" in word for word in command):
        return ""
    if name := arguments.checker or _built_in_for(command):
        return f"To judge what the tool prints anyway, write {_console_line(['--checker', name], command, arguments)}."
    if checker.format.is_native:
        line = _console_line([] if arguments.finding else ["--finding", "TEXT"], command, arguments)
        return f"If the command writes no native report, but fails and prints a known text, write {line}."
    return ""


def _is_an_argument(word: str) -> bool:
    return word.startswith("-") or os.path.isdir(word) or (os.path.isfile(word) and not os.access(word, os.X_OK))


def _console_line(flags: list[str], command: tuple[str, ...], arguments: Namespace) -> str:
    findings = [word for finding in arguments.finding for word in ("--finding", finding)]
    return quote(shlex.join(["classify", "--format", "console", *flags, *findings, "--", *command]))


def _plain_command(name: str) -> tuple[str, ...]:
    return tuple(merge([*layers_of(name, {}), Layer({"format": FORMATS["console"]})])["run"])


def _built_in_for(command: tuple[str, ...]) -> str:
    tools = follow_script(shlex.join(command), ".", Files(os.getcwd())).tools
    return next((name for name in tools if name in built_in_names()), "")
