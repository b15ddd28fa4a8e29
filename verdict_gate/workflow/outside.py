"""Seeing that a step reaches outside the copy, where a planted fault could outlast the gate."""

from collections.abc import Iterator, Sequence

from verdict_gate.workflow.following import Found
from verdict_gate.workflow.knowledge import knowledge

_INSTALLS_INTO_PYTHON = "installs into Python"


def reach_outside(commands: Sequence[Found]) -> tuple[str, str] | None:
    """Return the first command that does, and what it does."""
    has_made_an_environment, activation = False, None
    for found in commands:
        words = found.call.words
        has_made_an_environment |= bool({"venv", "virtualenv"} & set(words[:2]))
        if words[0] in ("source", ".") and words[-1].endswith("/activate") and _is_relative(words[-1]):
            activation = found
        elif activation and (words[0] == "deactivate" or not _inherits_from(found, activation)):
            activation = None
        uses_its_own = has_made_an_environment and (activation or _is_relative(found.path))
        is_at_home = (found.task.has_own_environment or uses_its_own) and not {"--user", "--system"} & set(words)
        for effect in _effects(found):
            if effect != _INSTALLS_INTO_PYTHON or not is_at_home:
                return found.text, effect
        if activation and found.call.ends_a_subshell and found.depth == activation.depth:
            activation = None
    return None


def _effects(found: Found) -> Iterator[str]:
    known, words = knowledge(), found.call.words
    yield from known.outside.names_for(words)
    # A program that is not known may start its arguments, as `retry pip install .` does.
    if words[0] not in known.everyday_programs and not found.inner and not known.checks.names_for(words):
        for start in range(1, len(words)):
            yield from (effect for effect in known.outside.names_for(words[start:]) if effect.startswith("installs"))


def _inherits_from(found: Found, earlier: Found) -> bool:
    """Whether a command runs in the shell of an earlier one, or below it."""
    return found.depth > earlier.depth or (found.depth == earlier.depth and found.task.script == earlier.task.script)


def _is_relative(path: str) -> bool:
    return "/" in path and not path.startswith(("/", "~", "$"))
