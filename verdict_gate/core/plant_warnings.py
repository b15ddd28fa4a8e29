"""Telling from its text that a command does not mean in the copy what it means in CI."""

import re
from collections.abc import Iterator

from verdict_gate.core.command import filled
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote

# These put the project where the rest of the job finds it, unless the command has an environment of its own.
_INSTALLS_INTO_PYTHON = (
    r"\b(?:(?<!uv )pip[\d.]*|uv pip(?=.* --system)) install\b[^;&|\n]* ['\"]?(?:\.|\{root\}|dist/)"
    r"|\bsetup\.py (?:install|develop)\b|\bflit install\b"
)
_INSTALLS_ELSEWHERE = (
    r"\b(?:cargo|go) install\b[^;&|\n]* \.|\bnpm (?:link\b|(?:install|i)\b[^;&|\n]* (?:-g|--global)\b)|\bmake install\b"
)
_INSTALLS_IN_THE_COPY = r"\b(?:venv|virtualenv)[ /]|--(?:target|prefix|root)\b|\b(?:DESTDIR|PREFIX|GOBIN)="
# These see a plant that is only staged as a change, whatever the check before them did.
_COMPARES_WITH_HEAD = r"\bgit (?:status\b|diff(?:-index)?\b[^;&|\n]*? HEAD(?![\w~^.@]))"
# These do not see such a plant at all.
_READS_ONLY_COMMITS = (
    r"\bgit (?:(?:log|show|rev-list|diff-tree|archive)\b|diff\b(?=[^;&|\n]*(?:\w\.\.| [^-\s]\S* HEAD\b)))"
)
_EARLIER_COMMIT = r"\bHEAD[~^](?![{0])\d*"


def plant_warnings(control: Control, *, has_active_environment: bool) -> Iterator[str]:
    text = _text_of(control)
    yield from control.step_facts.doubts if control.step_facts else ()
    installs = _INSTALLS_ELSEWHERE if has_active_environment else f"{_INSTALLS_INTO_PYTHON}|{_INSTALLS_ELSEWHERE}"
    if (install := re.search(installs, text)) and not re.search(_INSTALLS_IN_THE_COPY, text):
        yield (
            f"The command installs the project ({quote(install[0].strip())}), so the planted fault stays installed "
            "after the gate. Install it into an environment that the command makes in the copy."
        )
    if control.commit is None and (comparison := re.search(_COMPARES_WITH_HEAD, text)):
        yield (
            f"The plant is only staged, so {quote(comparison[0])} takes the plant itself for a change. "
            "In CI a fault is committed. Set `commit = true`, or `commit = false` if staging is what you mean."
        )


def earlier_commit_named(control: Control, baseline_output: str) -> str:
    """Find a name such as `HEAD~1` in the command, or in git's complaint from a script behind it. It may be empty."""
    behind = control.step_facts.commands if control.step_facts else ""
    complaints = re.findall(r"\bfatal: .*", baseline_output)
    named = re.search(_EARLIER_COMMIT, "\n".join([_text_of(control), behind, *complaints]))
    return named[0] if named else ""


def why_history_hid_the_plant(control: Control, absent_commit: str) -> str:
    """Say why a check that asks git may have passed with the plant. The result is empty if no cause is known."""
    if absent_commit:
        return (
            f"The checkout has only its last commit, so {quote(absent_commit)} names nothing in CI. "
            "Give `actions/checkout` a `fetch-depth` of 2 or more."
        )
    if control.commit is None and (reader := re.search(_READS_ONLY_COMMITS, _text_of(control))):
        return f"The plant is only staged, so {quote(reader[0])} does not find it in a commit. Set `commit = true`."
    return ""


def _text_of(control: Control) -> str:
    words = filled(control.checker.command, {})
    return words if isinstance(words, str) else " ".join(words)
