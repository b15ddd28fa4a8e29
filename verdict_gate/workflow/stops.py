"""What may stop a change on its way to a check, or the check's failure on its way to the run, and what accepts that."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.text import quote
from verdict_gate.core.toml_text import toml_string
from verdict_gate.workflow.expression_syntax import bare

ALWAYS_SOFT = "continue-on-error: true"  # This entry accepts nothing, unless a later step may fail on the outcome.


class Cause(Enum):
    TRIGGER = auto()
    CONDITION = auto()
    CONTINUE_ON_ERROR = auto()
    CHECKOUT = auto()


class Stop(NamedTuple):
    cause: Cause
    is_certain: bool
    subject: str  # With `fact` after it, this begins a sentence.
    fact: str
    place: Place
    entry: str = ""  # The entry of `allow` that accepts it, if there is one.
    job: str = ""  # The job whose own condition it is.
    is_plainly_meant: bool = False  # Whether no edit is likely to have left it so by mistake.


def entry(key: str, text: str) -> str:
    """Spell an entry of `allow`. That of an `if` has no key."""
    text = " ".join(bare(text).split())
    return text if key == "if" else f"{key}: {text}"


def entries_of(allow: Iterable[str]) -> list[str]:
    """Spell the user's entries as `entry` does, so that braces and line breaks make no difference."""
    keyed = ((re.fullmatch(r"(?s)\s*([a-z-]+):(.*)", text), text) for text in allow if bare(text))
    return [entry(found[1], found[2]) if found else entry("if", text) for found, text in keyed]


def adding(*entries: str) -> str:
    """Word the change to a control that accepts something."""
    return f"adding {quote(', '.join(map(toml_string, entries)))} to `step.allow`"
