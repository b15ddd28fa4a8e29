"""The table of commands, with their flags and their help."""

import argparse
import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from verdict_gate import __version__
from verdict_gate.core.outcome import RULE
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest.inheritance import DEFAULTS
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.manifest.value_types import SECONDS
from verdict_gate.manifest.values import Invalid

_GATE_EXITS = (
    "It exits 0 if a control held and none failed, 3 if a check does not do its job, 1 if the gate could not tell, "
    "and 2 on a usage error."
)
_NO_SANDBOX = (
    "Probes run with no terminal, empty input, and a temporary working directory and HOME. That is no sandbox: "
    "a program that ignores its arguments will do its ordinary work."
)


class AlreadyAnswered(Exception):
    """--help or --version has printed its answer, so there is nothing to run."""


class _Parser(argparse.ArgumentParser):
    """A parser that raises where argparse would exit."""

    def __init__(self, **options: Any) -> None:
        # An abbreviated flag that works today would break when another flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(Problem(f"The command line is wrong: {message.removesuffix('.')}. See `{self.prog} --help`."))

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise AlreadyAnswered


def _run_flags(parser: _Parser) -> None:
    parser.add_argument("manifest", nargs="?", default=DEFAULT_PATH, metavar="MANIFEST", help="default: %(default)s")
    parser.add_argument("--only", action="append", default=[], metavar="GLOB", help="run the controls whose id matches")
    # These two stay text here. A wrong value must be found after the old results have been removed.
    parser.add_argument("--jobs", default="1", metavar="N|auto", help="run this many controls at once (default: 1)")
    parser.add_argument("--shard", default="1/1", metavar="K/N", help="run the Kth of N shards, counting from 1")
    parser.add_argument(
        "--if-changed", action="store_true", help="on a pull request, skip the sweeps if nothing in it bears on them"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="check the manifest, plants, sweeps and steps; list the commands"
    )
    _output_flags(parser)


def _audit_flags(parser: _Parser) -> None:
    parser.add_argument("manifest", nargs="?", metavar="MANIFEST", help=f"default: {DEFAULT_PATH}, if it exists")
    parser.add_argument("--strict", action="store_true", help="also fail if a check is uncovered, or none is covered")
    _output_flags(parser, has_junit=False)


def _compare_flags(parser: _Parser) -> None:
    parser.add_argument("base", nargs="?", metavar="BASE", help="a branch or a commit (default: the default branch)")
    parser.add_argument("--head", metavar="REV", help="compare this commit (default: the working tree)")
    parser.add_argument("--accept", metavar="REASON", help="write a file that accepts what is weaker now")
    _output_flags(parser, has_junit=False)


def _init_flags(parser: _Parser) -> None:
    parser.add_argument("manifest", nargs="?", metavar="MANIFEST", help=f"default: {DEFAULT_PATH}")
    parser.add_argument(
        "--run", action="append", default=[], metavar="CMD", help="prove this command, in place of the workflows' steps"
    )
    parser.add_argument("--only", action="append", default=[], metavar="GLOB", help="try the controls whose id matches")
    parser.add_argument("--update", action="store_true", help="also bring the old controls up to date, and verify them")
    parser.add_argument(
        "--wire", metavar="OWNER/REPO@REF", help="put the steps that use this action into the workflows"
    )
    parser.add_argument("--this-job", action="store_true", help="try only the running job's steps, and change no file")
    parser.add_argument("--results", metavar="F", help="write as JSON what was tried of each check, and why not")
    parser.add_argument("--yes", action="store_true", help="run the checks without asking first")
    parser.add_argument("--dry-run", action="store_true", help="list the commands, and run and write nothing")


def _merge_flags(parser: _Parser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a results file, or a folder to search for them")
    _output_flags(parser)


def _probe_flags(parser: _Parser) -> None:
    parser.add_argument("--probe", choices=["errors"], help="agree to run the probes; without this, nothing runs")
    parser.add_argument("--dry-run", action="store_true", help="list the probes, and start nothing")
    parser.add_argument("--disable", choices=[RULE], help="list an exit 0 as skipped; a crash still fails")
    parser.add_argument("command", nargs="*", metavar="-- CMD", help="the program, with any fixed arguments")
    _output_flags(parser)


def _classify_flags(parser: _Parser) -> None:
    parser.add_argument("--report", metavar="F", help="the file to which the command writes its report")
    parser.add_argument("--checker", metavar="BUILTIN", help="judge by the rules of a built-in checker, such as pytest")
    parser.add_argument("--format", choices=["console"], help="judge what the command prints, as it is, with no report")
    parser.add_argument(
        "--finding",
        action="append",
        default=[],
        metavar="MATCHER",
        help="the id that a detection must have; for a console with no --checker, text that it must print",
    )
    parser.add_argument(
        "--timeout", type=_seconds, default=DEFAULTS["timeout"], metavar="S", help="in seconds (default: %(default)s)"
    )
    parser.add_argument("command", nargs="*", metavar="-- CMD", help="the command (default: the built-in's own)")


def _output_flags(parser: _Parser, *, has_junit: bool = True) -> None:
    parser.add_argument("--results", metavar="F", help="write the results as JSON")
    if has_junit:
        parser.add_argument("--junit", metavar="F", help="write the results as JUnit XML")
    parser.add_argument("--summary", metavar="F", help="write the summary as Markdown")


def _seconds(text: str) -> object:
    try:
        return SECONDS.parse(float(text) if re.fullmatch(r"\d*\.?\d+", text) else text)
    except Invalid as invalid:
        raise argparse.ArgumentTypeError(invalid.problems[0].message) from None


class _Command(NamedTuple):
    module: str  # It has a function `execute(arguments, stop, redactor)` that returns the exit code.
    add_flags: Callable[[_Parser], None]
    summary: str
    epilog: str
    takes_a_command: bool = False  # Whether the words after `--` belong to another program.


_COMMANDS = {
    "init": _Command(
        "verdict_gate.cli.init",
        _init_flags,
        "try a control for each check in the workflows, and write or update the manifest",
        "It lists the commands and asks first. They run in a copy of the tree, which is no sandbox. It exits 3 if a "
        "check can't fail, 1 if nothing could be proved, 2 on a usage error or without a yes, and otherwise 0.",
    ),
    "run": _Command(
        "verdict_gate.cli.run",
        _run_flags,
        "run the controls of a manifest",
        f"{_GATE_EXITS} {_NO_SANDBOX}",
    ),
    "audit": _Command(
        "verdict_gate.cli.audit",
        _audit_flags,
        "list the workflows' checks, and say which of them a control proves",
        "It runs nothing. It exits 3 if a step is bypassed or --strict is not met, 1 if a workflow can't be read, "
        "2 if there is none, and otherwise 0.",
    ),
    "compare": _Command(
        "verdict_gate.cli.compare",
        _compare_flags,
        "say what a change does to the checks, and fail if it weakens one",
        "It runs nothing. It exits 3 if something weaker is not accepted, 1 if a changed workflow or the manifest "
        "can't be read, 2 on a usage error or if the base is missing, and otherwise 0.",
    ),
    "merge": _Command(
        "verdict_gate.cli.merge",
        _merge_flags,
        "join the results of several shards",
        _GATE_EXITS,
    ),
    "probe-cli": _Command(
        "verdict_gate.cli.probe_cli",
        _probe_flags,
        f"probe a command line for errors that exit 0 (rule {RULE})",
        f"{_GATE_EXITS} {_NO_SANDBOX}",
        takes_a_command=True,
    ),
    "classify": _Command(
        "verdict_gate.cli.classify",
        _classify_flags,
        "run one checker and print its verdict",
        "It exits 0 for pass, 3 for detected, 1 for crashed or inconsistent, and 2 for usage. "
        "The word classify may be left out.",
        takes_a_command=True,
    ),
}
_SELFTEST_MODULE = "verdict_gate.cli.selftest"


def parse(words: list[str]) -> tuple[str, argparse.Namespace]:
    """Return the name of the module that executes this command line, and the parsed arguments."""
    if words and words[0].partition("=")[0] in ("--report", "--checker", "--format", "--finding", "--timeout"):
        words = ["classify", *words]
    name = words[0] if words and not words[0].startswith("-") else None
    if name is not None and name not in _COMMANDS:
        raise UsageError(Problem(f"There is no command {quote(name)}. {suggestion_or_list(name, _COMMANDS)}"))
    # The other program's words are kept from argparse, which would drop a second `--` from them.
    other_words: list[str] = []
    if name and _COMMANDS[name].takes_a_command and "--" in words:
        words, other_words = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = _build_parser()
    arguments = parser.parse_args(words)
    if arguments.selftest == bool(arguments.name):
        parser.error(f"give either --selftest or one of the commands {', '.join(_COMMANDS)}")
    if arguments.selftest:
        return _SELFTEST_MODULE, arguments
    if _COMMANDS[arguments.name].takes_a_command:
        arguments.command = (*arguments.command, *other_words)
    return _COMMANDS[arguments.name].module, arguments


def _build_parser() -> _Parser:
    description = "Prove that your CI checks still work. A run counts only when its exit code and its report agree."
    parser = _Parser(prog="verdict-gate", description=description, epilog=_NO_SANDBOX)
    parser.add_argument("--version", action="version", version=f"verdict-gate {__version__}")
    parser.add_argument("--selftest", action="store_true", help="run small real programs through the classifier")
    subparsers = parser.add_subparsers(dest="name", title="commands", metavar="COMMAND")
    for name, command in _COMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=command.summary, description=command.summary, epilog=command.epilog
        )
        command.add_flags(subparser)
    return parser
