"""From a step to what the runner would start: the script, its shell, its folder and its variables."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.command import RUNNER_TEMP, Shell
from verdict_gate.core.text import quote, shorten
from verdict_gate.workflow.actions import why_no_command_stands_for
from verdict_gate.workflow.evaluator import Value, truth
from verdict_gate.workflow.expression_syntax import ExpressionError, parse_text
from verdict_gate.workflow.expressions import (
    THIS_SYSTEM,
    Contexts,
    NotLookedUp,
    for_reading,
    holds_a_secret,
    substitute,
    with_folders_as_expressions,
)
from verdict_gate.workflow.model import WHOLE_ENV, Job, Located

_WRITE_RUN = "write a control with the command as its `run`"
_SYSTEMS = {"windows": "Windows", "macos": "macOS", "ubuntu": "Linux", "linux": "Linux"}


class Remedy(Enum):
    """What would let the gate run a step."""

    LEG = auto()  # The control names the leg, or the gate runs in it.
    VARIABLE = auto()  # The control's `env` gives a value that is no secret.


class NoScript(Exception):
    """The message is the rest of a sentence about the step, and what to write instead."""

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy


class StepScript(NamedTuple):
    script: str
    shell: Shell
    folder: str
    env: Mapping[str, str]


def step_script(located: Located, contexts: Contexts, kept_from_job: Mapping[str, str]) -> StepScript:
    """Look up the step's expressions, or raise NoScript.

    `contexts.env` holds the control's own variables, which outrank all others. `kept_from_job` is what the job's
    earlier steps may have written to GITHUB_ENV, which outranks the workflow's and the job's variables.
    """
    _, job, step = located
    if why := (why_no_command_stands_for(located) if step.uses else "" if step.run.strip() else "has no `run`."):
        raise NoScript(f"{why} To prove it, make it a `run:` step, or {_WRITE_RUN}.")
    own, env = contexts.env, dict[str, str]()
    for name, text in located.job_env.items():
        with suppress(NotLookedUp):  # It then keeps the value that the gate inherited.
            env[name] = substitute(text, contexts._replace(env={}))
    env |= {
        name: with_folders_as_expressions(kept_from_job[name], contexts.inherited)
        for name in env
        if name in kept_from_job
    }
    before_step = contexts._replace(env={**env, **own})
    env |= {name: _variable(name, text, before_step) for name, text in step.env.items() if name not in own}
    contexts = contexts._replace(env={**env, **own})
    script = StepScript(
        _looked_up(step.run, "its script", contexts),
        _shell(_looked_up(step.shell, "its `shell`", contexts), job, contexts),
        _looked_up(step.working_directory, "its `working-directory`", contexts),
        env,
    )
    if RUNNER_TEMP in script.folder:
        raise NoScript(f"runs in the runner's temporary folder, which is outside the copy. Move it, or {_WRITE_RUN}.")
    if "\0" in "".join((script.folder, *script.shell.arguments, *script.shell.programs, *env, *env.values())):
        raise NoScript("holds a NUL character, which no command can be given. Remove it.")
    return script._replace(env={name: text for name, text in env.items() if name and "=" not in name})


def system_named_by(labels: Value) -> str:
    """Go by the value of a job's `runs-on`. The result is empty if that does not say."""
    text = " ".join(map(for_reading, labels if isinstance(labels, list) else [labels])).lower()
    return next((system for label, system in _SYSTEMS.items() if label in text), "")


def usual_shell(job: Job, contexts: Contexts) -> Shell:
    """If `runs-on` does not say, the step is taken to be meant for this machine."""
    system = system_named_by(contexts.value_of(job.runs_on)) or THIS_SYSTEM
    return default_shell(
        on_windows=system == "Windows", in_container=truth(contexts.value_of(job.container)) is not False
    )


def _shell(text: str, job: Job, contexts: Contexts) -> Shell:
    if not text.strip():
        return usual_shell(job, contexts)
    if shell := named_shell(text):
        return shell
    advice = f"Use {', '.join(map(quote, SHELL_NAMES))}, or a command with `{{0}}`."
    raise NoScript(f"has the shell {quote(text)}, which the runner refuses. {advice}")


def _variable(name: str, text: str, contexts: Contexts) -> str:
    if name == WHOLE_ENV:
        raise NoScript(f"takes its whole `env` from {quote(text)}. List the variables one by one, or {_WRITE_RUN}.")
    try:
        return substitute(text, contexts)
    except NotLookedUp as error:
        if error.missing_value:
            raise _lacks_matrix_value(error) from None
        entry = f'env = {{ {name} = "..." }}'
        advice = f"Give the control a value for it, as in {quote(entry)}."
        message = f"sets {quote(name)} from {_why_not(error)}. {advice}"
        raise NoScript(message, None if holds_a_secret(text) else Remedy.VARIABLE) from None


def _looked_up(text: str, where: str, contexts: Contexts) -> str:
    try:
        return substitute(text, contexts)
    except NotLookedUp as error:
        if error.missing_value:
            raise _lacks_matrix_value(error) from None
        advice = "Move it into a variable of the step's `env`, and give that variable a value in the control's `env`."
        raise NoScript(f"has in {where} {_why_not(error)}. {advice}") from None


def _why_not(error: NotLookedUp) -> str:
    try:
        parse_text(error.expression)
    except ExpressionError as refusal:
        return (
            f"{quote(shorten(error.expression, limits.QUOTE_CHARS))}, which GitHub refuses. {str(refusal).rstrip('.')}"
        )
    if holds_a_secret(error.expression):
        return f"{quote(error.expression)}, but the gate never resolves a secret"
    return (
        f"{quote(error.expression)}, but the gate only looks up "
        "`matrix`, `env`, `runner`, a caller's `inputs` and plain `github` fields"
    )


def _lacks_matrix_value(error: NotLookedUp) -> NoScript:
    entry = quote(f'matrix = {{ {error.missing_value} = "..." }}')
    return NoScript(
        f"uses {quote(error.expression)}. Choose the leg with {entry} in `step`, or run the action in that job.",
        Remedy.LEG,
    )


def _for_powershell(text: str) -> str:
    """PowerShell ends a string at a curly quote too."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def _for_cmd(text: str) -> str:
    return '"' + text.replace("%", "%%").replace('"', '""') + '"'


_POWERSHELL = Shell(
    ("pwsh",),
    ("-command", ". '{0}'"),
    ".ps1",
    _for_powershell,
    before="$ErrorActionPreference = 'stop'\n",
    after="\nif ((Test-Path -LiteralPath variable:\\LASTEXITCODE)) { exit $LASTEXITCODE }",
)
_SH = Shell(("sh",), ("-e", "{0}"), ".sh", shlex.quote)
_NAMED = {
    "bash": Shell(("bash",), ("--noprofile", "--norc", "-e", "-o", "pipefail", "{0}"), ".sh", shlex.quote),
    "sh": _SH,
    "python": Shell(("python",), ("{0}",), ".py", repr, separator=", "),
    "pwsh": _POWERSHELL,
    "powershell": _POWERSHELL._replace(programs=("powershell",)),
    "cmd": Shell(("cmd",), ("/D", "/E:ON", "/V:OFF", "/S", "/C", "CALL", "{0}"), ".cmd", _for_cmd, "@echo off\n"),
}
SHELL_NAMES = tuple(_NAMED)


def default_shell(*, on_windows: bool, in_container: bool = False) -> Shell:
    """Return the shell of a step that names none. It has no `pipefail`."""
    if on_windows:
        return _POWERSHELL._replace(programs=("pwsh", "powershell"))
    return _SH if in_container else _SH._replace(programs=("bash", "sh"))


def named_shell(text: str) -> Shell | None:
    """Understand a value of `shell`. The result is None if the runner would refuse it."""
    program, _, template = text.strip().partition(" ")
    known = _NAMED.get(program.lower())
    if not template.strip():
        return known
    if "{0}" not in template:
        return None
    # The runner's command lines know double quotes only.
    words = re.findall(r'(?:\\"|"(?:\\"|[^"])*"|[^\s"])+', template)
    arguments = tuple(re.sub(r'\\(")|"', r"\1", word) for word in words)
    unknown = Shell((), (), "", repr if "python" in program else shlex.quote)
    return (known or unknown)._replace(programs=(program,), arguments=arguments)
