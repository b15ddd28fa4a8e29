"""How GitHub's runner starts a script, for each value of `shell`. The facts are from its ScriptHandler."""

import re
import shlex

from verdict_gate.core.command import Shell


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
