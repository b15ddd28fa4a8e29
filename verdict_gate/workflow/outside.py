"""Seeing that a step reaches outside the copy, where a planted fault could outlast the gate."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.workflow.contents import follow_script
from verdict_gate.workflow.files import Files
from verdict_gate.workflow.following import FoundCommand
from verdict_gate.workflow.install_target import Machine
from verdict_gate.workflow.knowledge import catalog

_INSTALLS_INTO_PYTHON = "installs into Python"
_LEAVES_THE_MACHINE = "uploads, publishes or comments"
_ALLOWS = "runs:"


class Reach(NamedTuple):
    found: FoundCommand
    effect: str

    @property
    def leaves_the_machine(self) -> bool:
        return self.effect == _LEAVES_THE_MACHINE

    @property
    def cause(self) -> str:
        return f"reaches outside the copy, since {quote(self.found.text)} {self.effect}."

    @property
    def entry(self) -> str:
        """The entry of `allow` that accepts it."""
        return f"{_ALLOWS} {shlex.join(self.found.call.words)}"


def reaches_outside(commands: Sequence[FoundCommand], machine: Machine) -> Iterator[Reach]:
    def is_at_home(install: FoundCommand, activation: FoundCommand | None, has_made_an_environment: bool) -> bool:
        if {"--user", "--system"} & set(install.call.words):
            return False
        if install.task.has_own_environment:
            return True
        if activation and not _is_relative(activation.call.words[-1]):  # Where that environment lies is not known.
            return False
        if has_made_an_environment and (activation or _is_relative(install.path)):
            return True
        return not _changes_python(commands) and machine.installs_into_a_stand_in(install, activation)

    has_made_an_environment, activation = False, None
    for found in commands:
        words = found.call.words
        has_made_an_environment |= bool({"venv", "virtualenv"} & set(words[:2]))
        if words[0] in ("source", ".") and words[-1].endswith("/activate"):
            activation = found
        elif activation and (words[0] == "deactivate" or not _inherits_from(found, activation)):
            activation = None
        for effect in _effects(found):
            if effect != _INSTALLS_INTO_PYTHON or not is_at_home(found, activation, has_made_an_environment):
                yield Reach(found, effect)
        if activation and found.call.ends_a_subshell and found.depth == activation.depth:
            activation = None


def not_allowed(reaches: Iterable[Reach], allow: Sequence[str], files: Files) -> Iterator[Reach]:
    """Leave out each whose command begins with one that `allow` names, which is read as a script would be."""
    scripts = [entry.strip().removeprefix(_ALLOWS) for entry in allow if entry.strip().startswith(_ALLOWS)]
    allowed = {found.call.words for script in scripts for found in follow_script(script, ".", files).commands}
    allowed |= {tuple(script.split()) for script in scripts if script.strip()}
    return (one for one in reaches if not any(one.found.call.words[: len(words)] == words for words in allowed))


def _changes_python(commands: Sequence[FoundCommand]) -> bool:
    """Whether the step may leave the environment that it starts in, in a way that is not followed."""
    scripts = "\n".join({found.task.script for found in commands})
    return bool(re.search(r"\b(?:deactivate|conda|mamba|pyenv)\b|\b(?:PATH|VIRTUAL_ENV|UV_\w+|POETRY_\w+)=", scripts))


def _effects(found: FoundCommand) -> Iterator[str]:
    known, words = catalog(), found.call.words
    yield from known.outside.names_for(words)
    # A program that is not known may start its arguments, as `retry pip install .` does.
    if words[0] not in known.everyday_programs and not found.inner and not known.checks.names_for(words):
        for start in range(1, len(words)):
            yield from (effect for effect in known.outside.names_for(words[start:]) if effect.startswith("installs"))


def _inherits_from(found: FoundCommand, earlier: FoundCommand) -> bool:
    """Whether a command runs in the shell of an earlier one, or below it."""
    return found.depth > earlier.depth or (found.depth == earlier.depth and found.task.script == earlier.task.script)


def _is_relative(path: str) -> bool:
    return "/" in path and not path.startswith(("/", "~", "$"))
