"""When `classify` finds no report, the usual cause is its own command line. This names the right one."""

import os
import shlex
from argparse import Namespace
from itertools import takewhile

from verdict_gate.core.observation import NoReport
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Attempt, Verdict
from verdict_gate.manifest.built_in import built_in_names
from verdict_gate.manifest.inheritance import Layer, layers_of, merge
from verdict_gate.reports.formats import FORMATS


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
    if checker.format.is_native and "Traceback" not in observation.output:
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
    """Find the built-in whose program and subcommand the command has."""
    words = " ".join(os.path.basename(word) for word in command)
    for name in built_in_names():
        plain = _plain_command(name)
        # In `python3 -m unittest` and `node --test`, the flag is what names the tool.
        is_an_interpreter = plain[0] in ("python3", "node")
        start = plain if is_an_interpreter else takewhile(lambda word: not word.startswith("-"), plain)
        if f" {' '.join(start)} " in f" {words} ":
            return name
    return ""
