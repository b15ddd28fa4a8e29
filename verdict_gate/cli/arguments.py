"""The flags, and their help."""

import argparse
import os
import re
from functools import partial
from typing import NoReturn

from verdict_gate import __version__
from verdict_gate.core import limits
from verdict_gate.core.outcome import RULE
from verdict_gate.core.result import Problem, Shard, UsageError
from verdict_gate.core.text import quote, suggestion
from verdict_gate.manifest.load import DEFAULT_PATH

_GATE_CODES = "Exits 0 if a control held and none failed, 3 on a violation, 1 if nothing was proven, 2 on bad usage."
_NO_SANDBOX = (
    "Probes run with no terminal, empty input, and a temporary working directory and HOME. This is no sandbox: "
    "a program that ignores its arguments will do its ordinary work."
)
_COMMANDS = {
    "run": ("run the controls of a manifest", f"{_GATE_CODES} {_NO_SANDBOX}"),
    "merge": ("join the results of shards into one verdict", _GATE_CODES),
    "probe-cli": (f"probe a command line for errors that exit 0 (rule {RULE})", f"{_GATE_CODES} {_NO_SANDBOX}"),
    "classify": (
        "run one checker and print its verdict; the word may be left out",
        "Exits 0 on pass, 3 on detected, 1 on crashed or inconsistent, 2 on usage.",
    ),
}


class Printed(Exception):
    """--help or --version has been answered."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(Problem(f"{message}; see `{self.prog} --help`"))

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise Printed


def parse(words: list[str]) -> argparse.Namespace:
    """Values that can be wrong stay text here: they are checked once the old results are out of the way."""
    if words and words[0].partition("=")[0] in ("--report", "--checker", "--timeout"):
        words = ["classify", *words]
    if words and not words[0].startswith("-") and words[0] not in _COMMANDS:
        hint = suggestion(words[0], _COMMANDS) or "; see `verdict-gate --help`"
        raise UsageError(Problem(f"unknown command {quote(words[0])}{hint}"))
    # What follows `--` is another program's, and argparse would drop a second `--` from it.
    command: list[str] = []
    if words[:1] in (["classify"], ["probe-cli"]) and "--" in words:
        words, command = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = _parser(words[0] if words else "")
    arguments = parser.parse_args(words)
    if arguments.selftest == bool(arguments.name):
        parser.error(f"give either --selftest or a command: {', '.join(_COMMANDS)}")
    arguments.command = (*getattr(arguments, "command", ()), *command)
    return arguments


def jobs(text: str) -> int:
    if text.strip().lower() == "auto":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, limits.JOBS)
    if not re.fullmatch(r"\s*\d{1,9}\s*", text) or not 1 <= int(text) <= limits.JOBS:
        raise UsageError(Problem(f"`--jobs` must be `auto` or a number from 1 to {limits.JOBS}, not {quote(text)}"))
    return int(text)


def shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= limits.CONTROLS:
        raise UsageError(Problem(f"`--shard` must be K/N with K from 1 to N, such as `1/3`, not {quote(text)}"))
    return Shard(int(match[1]), int(match[2]))


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= limits.TIMEOUT_SECONDS:
        raise argparse.ArgumentTypeError(f"must be a number of seconds above 0 and up to {limits.TIMEOUT_SECONDS:,}")
    return float(text)


def _parser(command: str) -> _Parser:
    """With that command's flags alone, if it is one."""
    # An abbreviation that works today would break when a flag is added.
    formatter = partial(argparse.HelpFormatter, width=100)
    parser = _Parser(
        prog="verdict-gate",
        description="Prove that your CI checks still work. A run counts only when its exit code and report agree.",
        epilog=_NO_SANDBOX,
        formatter_class=formatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"verdict-gate {__version__}")
    parser.add_argument("--selftest", action="store_true", help="run small real programs through the classifier")
    commands = parser.add_subparsers(dest="name", title="commands", metavar="COMMAND")
    for name in [command] if command in _COMMANDS else _COMMANDS:
        what, more = _COMMANDS[name]
        one = commands.add_parser(
            name, help=what, description=what, epilog=more, formatter_class=formatter, allow_abbrev=False
        )
        _FLAGS[name](one)
    return parser


def _run_flags(run: _Parser) -> None:
    run.add_argument("manifest", nargs="?", default=DEFAULT_PATH, metavar="MANIFEST", help="default: %(default)s")
    run.add_argument("--only", action="append", default=[], metavar="GLOB", help="run the controls whose id matches")
    run.add_argument("--jobs", default="1", metavar="N|auto", help="controls to run at once; default 1")
    run.add_argument("--shard", default="1/1", metavar="K/N", help="run the Kth of N shares; K counts from 1")
    run.add_argument("--dry-run", action="store_true", help="check the manifest and plants, and list the commands")
    _output_flags(run)


def _merge_flags(merge: _Parser) -> None:
    merge.add_argument("paths", nargs="+", metavar="PATH", help="a results file, or a folder to search for .json files")
    _output_flags(merge)


def _probe_flags(probe: _Parser) -> None:
    probe.add_argument("--probe", choices=["errors"], help="consent to run the probes; without it nothing runs")
    probe.add_argument("--dry-run", action="store_true", help="list the probes, and start nothing")
    probe.add_argument("--disable", choices=[RULE], help="list an exit 0 as skipped; a crash still fails")
    probe.add_argument("command", nargs="*", metavar="-- CMD", help="the program, with any fixed arguments")
    _output_flags(probe)


def _output_flags(gate: _Parser) -> None:
    gate.add_argument("--results", metavar="F", help="write the results as JSON")
    gate.add_argument("--junit", metavar="F", help="write the results as JUnit XML")
    gate.add_argument("--summary", metavar="F", help="write the summary as Markdown")


def _classify_flags(classify: _Parser) -> None:
    classify.add_argument("--report", metavar="F", help="where the command writes its report")
    classify.add_argument("--checker", metavar="BUILTIN", help="judge by a built-in checker's rules, such as pytest")
    classify.add_argument("--timeout", type=_seconds, default=600, metavar="S", help="in seconds; default 600")
    classify.add_argument("command", nargs="*", metavar="-- CMD", help="the checker; default: the built-in's command")


_FLAGS = {"run": _run_flags, "merge": _merge_flags, "probe-cli": _probe_flags, "classify": _classify_flags}
