"""Warnings about a command that does not mean in the copy what it means in CI."""

import re
from collections.abc import Iterator

from verdict_gate.core.command import filled
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote

# These put the project where the rest of the job finds it, unless the command has an environment of its own.
_INSTALLS_THE_PROJECT = (
    r"\bpip[\d.]* install\b[^;&|\n]* ['\"]?(?:\.|\{root\}|dist/)"
    r"|\bsetup\.py (?:install|develop)\b|\bflit install\b|\b(?:cargo|go) install\b[^;&|\n]* \."
    r"|\bnpm (?:link\b|(?:install|i)\b[^;&|\n]* (?:-g|--global)\b)|\bmake install\b"
)
_INSTALLS_IN_THE_COPY = r"\b(?:venv|virtualenv) |--(?:target|prefix|root)\b|\b(?:DESTDIR|PREFIX|GOBIN)="
# These see a plant that is only staged as a change, whatever the check before them did.
_COMPARES_WITH_HEAD = r"\bgit (?:status\b|diff(?:-index)?\b[^;&|\n]*? HEAD(?![\w~^.@]))"


def plant_warnings(control: Control) -> Iterator[str]:
    words = filled(control.checker.command, {})
    text = words if isinstance(words, str) else " ".join(words)
    if (install := re.search(_INSTALLS_THE_PROJECT, text)) and not re.search(_INSTALLS_IN_THE_COPY, text):
        yield (
            f"The command installs the project ({quote(install[0].strip())}), so the planted fault stays installed "
            "after the gate. Install it into an environment that the command makes in the copy."
        )
    if control.commit is None and (comparison := re.search(_COMPARES_WITH_HEAD, text)):
        yield (
            f"The plant is only staged, so {quote(comparison[0])} takes the plant itself for a change. "
            "In CI a fault is committed. Set `commit = true`, or `commit = false` if staging is what you mean."
        )
