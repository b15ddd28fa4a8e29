"""A probe: a control whose command is completed from the program's own help, and which expects a refusal."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise

from verdict_gate.core.command import Command, fill
from verdict_gate.core.judge import judge
from verdict_gate.core.observation import Observation
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.spec import Checker, Control, Probe, ProbeKind
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, crash_code_meaning, how_output_ends, why_no_exit
from verdict_gate.gate.attempt import Reader, attempt_together
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.help_text import lists_subcommands, looks_like_help, value_flag
from verdict_gate.gate.site import Site
from verdict_gate.gate.workers import SharedWork
from verdict_gate.process.context import Context
from verdict_gate.workspace.files import remove
from verdict_gate.workspace.git import without_repository_variables

_UNKNOWN_SUBCOMMAND = "axcheck-unknown-subcommand"
_UNKNOWN_FLAG = "--axcheck-unknown-flag"
_WHY_SKIPPED = {
    ProbeKind.UNKNOWN_SUBCOMMAND: "The help lists no subcommands.",
    ProbeKind.MISSING_VALUE: "The help shows no flag that needs a value. To probe one, name it in `flags`.",
}

# Colour would split flags and tracebacks, and a narrow terminal would wrap them.
_PLAIN_TERMINAL = {"TERM": "dumb", "NO_COLOR": "1", "COLUMNS": "200"}
_DROPPED = ("FORCE_COLOR", "CLICOLOR_FORCE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
# Some launchers look for the installed program under HOME. Each of these variables tells one where it really is.
_INSTALLED_UNDER_HOME = {
    "RUSTUP_HOME": ".rustup",
    "PYTHONUSERBASE": ".local",
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
}


def preview(probe: Probe) -> tuple[str, str]:
    """For a dry run, return the probe's argument and the condition under which it would run."""
    if probe.kind is ProbeKind.UNKNOWN_SUBCOMMAND:
        return _UNKNOWN_SUBCOMMAND, "if the help lists subcommands"
    if probe.kind is ProbeKind.MISSING_VALUE and not probe.flag:
        return "FLAG", "if the help shows a FLAG that needs a value"
    return probe.flag or _UNKNOWN_FLAG, "if the help can be read"


class ProbeControls:
    """Runs the probes of one gate run, and reads each program's help once. Several workers may use it at once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._helps = SharedWork[Attempt]()

    def run(self, control: Control, probe: Probe) -> Facts:
        asking = control.with_arguments(*probe.help)
        answer = self._helps.get(asking.checker.command, lambda: self._attempt(asking.checker))
        if failure := _why_no_help(answer.observation):
            reason = f"No probe ran, because {quote(' '.join(probe.help))} gave no help. {failure}"
            crashed = answer._replace(verdict=Verdict.CRASHED)
            return Facts(asking, Part("help", Outcome.BROKEN, reason), crashed)
        argument = _choose_argument(probe, answer.observation.output)
        if not argument:
            return Facts(asking, Part("help", Outcome.SKIPPED, _WHY_SKIPPED[probe.kind]))
        probing = control.with_arguments(argument)
        attempt = self._attempt(probing.checker)
        return Facts(probing, _judge_probe(probing, argument, attempt), attempt)

    def _attempt(self, checker: Checker) -> Attempt:
        with isolated(checker.command, self._context) as (moved_command, site):
            return attempt_together(moved_command, [Reader(checker, is_refusal=True)], site, self._context)[0]


def _choose_argument(probe: Probe, help_text: str) -> str:
    """Choose the wrong argument to give. The result is empty if the probe does not apply to this program."""
    if probe.kind is ProbeKind.UNKNOWN_FLAG:
        return _UNKNOWN_FLAG
    if probe.kind is ProbeKind.UNKNOWN_SUBCOMMAND:
        return _UNKNOWN_SUBCOMMAND if lists_subcommands(help_text) else ""
    return probe.flag or value_flag(help_text)


def _judge_probe(control: Control, argument: str, attempt: Attempt) -> Part:
    part = judge(control, attempt, "probe")
    given = f"The probe added {quote(argument)}."
    if part.outcome is Outcome.OK and argument.lstrip("-") not in attempt.observation.output:
        return part._replace(reason=sentences(given, part.reason, "Its message does not name that argument."))
    return part._replace(reason=sentences(given, part.reason))


def _why_no_help(observation: Observation) -> str:
    """Say why the output is no help text, if so. A program that can't show its help would refuse every probe too."""
    code, advice = observation.ending.code, "Correct the command, or the arguments that ask for help."
    if code is None or code < 0:
        return why_no_exit(observation)
    if observation.crash:
        return f"The command crashed with {quote(observation.crash)}. Fix that failure first."
    if not observation.output.strip():
        return f"The command exited {code} and printed nothing. {advice}"
    if code != 0 and (crash_code_meaning(code) or not looks_like_help(observation.output)):
        return sentences(f"The command exited {code}.", how_output_ends(observation), advice)
    return ""


@contextmanager
def isolated(command: Command, context: Context) -> Iterator[tuple[Command, Site]]:
    """Make the empty folders for one run. Yield the site, and the command changed so that it works from there."""
    folder = context.new_path("probe")
    cwd, home = os.path.join(folder, "work"), os.path.join(folder, "home")
    os.makedirs(cwd)
    os.mkdir(home)
    words = _with_absolute_paths(tuple(command.run), context.workdir)
    # `python -m package` would look for the package in the empty folder.
    python_path = (context.workdir,) if "-m" in words else ()
    site = Site(context.workdir, _environment(context.env, home), applies_python_path=True)
    try:
        yield command._replace(run=words, cwd=cwd, python_path=python_path), site
    finally:
        remove(folder)


def _environment(user_env: Mapping[str, str], home: str) -> dict[str, str]:
    folders = {name: os.path.join(os.path.expanduser("~"), path) for name, path in _INSTALLED_UNDER_HOME.items()}
    installed = {name: path for name, path in folders.items() if os.path.isdir(path)}
    inherited = {name: value for name, value in user_env.items() if name not in _DROPPED}
    return installed | without_repository_variables(inherited) | _PLAIN_TERMINAL | {"HOME": home, "USERPROFILE": home}


def _with_absolute_paths(words: tuple[str, ...], workdir: str) -> tuple[str, ...]:
    def absolute(word: str) -> str:
        return os.path.join(workdir, fill(word, {"root": workdir}))

    program = absolute(words[0]) if os.path.dirname(words[0]) else words[0]
    arguments = (absolute(word) if _is_path(word, before, absolute(word)) else word for before, word in pairwise(words))
    return (program, *arguments)


def _is_path(word: str, word_before: str, path: str) -> bool:
    """Whether an argument names `path`. A bare word that names a folder is taken for a subcommand."""
    if os.path.dirname(word) or word_before.startswith("-") or word == ".":
        return bool(word) and word_before != "-m" and os.path.exists(path)
    return os.path.isfile(path)
