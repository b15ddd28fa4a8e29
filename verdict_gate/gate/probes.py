"""Error probes: controls whose command is completed from the program's own help."""

import os
from itertools import count, pairwise
from typing import NamedTuple

from verdict_gate.core.crash import crash_code
from verdict_gate.core.help_text import lists_subcommands, looks_like_help, value_flag
from verdict_gate.core.observation import Observation
from verdict_gate.core.outcome import RULE, Outcome, Trial, judge
from verdict_gate.core.spec import Control, Probe, ProbeKind
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Judgement, Verdict
from verdict_gate.execution.files import remove
from verdict_gate.execution.git import detached
from verdict_gate.gate.command import fill
from verdict_gate.gate.observe import Observer, Site
from verdict_gate.gate.once import Once

UNKNOWN_SUBCOMMAND = "axcheck-unknown-subcommand"
UNKNOWN_FLAG = "--axcheck-unknown-flag"

# Colour splits flags and tracebacks, and a narrow terminal wraps them.
_PLAIN_TERMINAL = {"TERM": "dumb", "NO_COLOR": "1", "COLUMNS": "200"}
_DROPPED = ("FORCE_COLOR", "CLICOLOR_FORCE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
# Launchers that look for the installed program under HOME, and the variable that tells each where it really is.
_INSTALLED_UNDER_HOME = {
    "RUSTUP_HOME": ".rustup",
    "PYTHONUSERBASE": ".local",
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
}


class Unprobed(NamedTuple):
    """Why a probe did not run."""

    outcome: Outcome
    reason: str
    help: Trial | None = None


def condition(probe: Probe) -> tuple[str, str]:
    """For a dry run: the probe's argument, and when it would run."""
    if probe.kind is ProbeKind.UNKNOWN_SUBCOMMAND:
        return UNKNOWN_SUBCOMMAND, "if the help lists subcommands"
    if probe.kind is ProbeKind.MISSING_VALUE and not probe.flag:
        return "FLAG", "if the help shows a FLAG that needs a value"
    return probe.flag or UNKNOWN_FLAG, "if the help can be read"


def with_arguments(control: Control, *arguments: str) -> Control:
    return control._replace(checker=control.checker._replace(args=arguments))


class Prober:
    def __init__(self, home: Site, observer: Observer, scratch: str) -> None:
        self._home, self._observer, self._scratch = home, observer, scratch
        self._helps = Once[Trial]()
        self._numbers = count(1)

    def argument(self, control: Control, probe: Probe) -> str | Unprobed:
        asking = with_arguments(control, *probe.help)
        helped = self._helps.get(asking.checker.identity(), lambda: self._run(asking))
        if trouble := _help_trouble(helped.seen):
            reason = f"no probe ran, as {quote(' '.join(probe.help))} gave no help ({trouble}): correct `run` or `help`"
            crashed = helped._replace(judgement=Judgement(Verdict.CRASHED, reason))
            return Unprobed(Outcome.BROKEN, reason, crashed)
        if probe.kind is ProbeKind.UNKNOWN_FLAG:
            return UNKNOWN_FLAG
        if probe.kind is ProbeKind.UNKNOWN_SUBCOMMAND:
            applies = lists_subcommands(helped.seen.output)
            return UNKNOWN_SUBCOMMAND if applies else Unprobed(Outcome.SKIPPED, "the help lists no subcommands")
        flag = probe.flag or value_flag(helped.seen.output)
        return flag or Unprobed(Outcome.SKIPPED, "the help shows no flag that needs a value; `flags` can name one")

    def trial(self, control: Control, probe: Probe) -> Trial:
        trial, argument = self._run(control), control.checker.args[-1]
        if trial.outcome is Outcome.FALSE_SUCCESS and probe.waived:
            return trial._replace(
                outcome=Outcome.SKIPPED, reason=f"exit 0 on {quote(argument)}, but {RULE} is disabled"
            )
        reason = f"given {quote(argument)}, {trial.reason}"
        if trial.outcome is Outcome.OK and argument.lstrip("-") not in trial.seen.output:
            reason += ", though its message does not name that argument"
        return trial._replace(reason=reason)

    def _run(self, control: Control) -> Trial:
        folder = os.path.join(self._scratch, f"probe-{next(self._numbers)}")
        cwd, home = os.path.join(folder, "work"), os.path.join(folder, "home")
        os.makedirs(cwd)
        os.mkdir(home)
        run = _absolute(tuple(control.checker.run), self._home.root)
        # `python -m package` finds the package in the working directory, which is now another.
        python_path = (self._home.root,) if "-m" in run else ()
        moved = control._replace(checker=control.checker._replace(run=run, cwd=cwd, python_path=python_path))
        site = self._home._replace(env=self._environment(home), is_away=True)
        try:
            return judge(moved, self._observer.observe(moved, site))
        finally:
            remove(folder)

    def _environment(self, home: str) -> dict[str, str]:
        real = {name: os.path.join(os.path.expanduser("~"), path) for name, path in _INSTALLED_UNDER_HOME.items()}
        installed = {name: path for name, path in real.items() if os.path.isdir(path)}
        inherited = {name: value for name, value in self._home.env.items() if name not in _DROPPED}
        return installed | detached(inherited) | _PLAIN_TERMINAL | {"HOME": home, "USERPROFILE": home}


def _absolute(run: tuple[str, ...], root: str) -> tuple[str, ...]:
    """Paths must outlive the move to an empty folder, but a subcommand that shares a folder's name is no path."""

    def word_in_place(before: str | None, word: str) -> str:
        path = os.path.join(root, fill(word, {"root": root}))
        if before is None:
            is_path = bool(os.path.dirname(word))
        elif os.path.dirname(word) or before.startswith("-") or word == ".":
            is_path = bool(word) and before != "-m" and os.path.exists(path)
        else:
            is_path = os.path.isfile(path)
        return path if is_path else word

    return (word_in_place(None, run[0]), *(word_in_place(before, word) for before, word in pairwise(run)))


def _help_trouble(seen: Observation) -> str:
    """A program that can't even show its help refuses everything, and would pass every probe."""
    code = seen.ending.code
    if code is None or code < 0:
        return seen.ending.trouble or f"killed by signal {-(code or 0)}"
    if seen.crash:
        return f"it crashed with {quote(seen.crash)}"
    if not seen.output.strip():
        return f"exit {code} and no output"
    if code != 0 and (crash_code(code) or not looks_like_help(seen.output)):
        return f"exit {code} after {quote(seen.last_words)}"
    return ""
