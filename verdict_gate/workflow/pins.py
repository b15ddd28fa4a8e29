"""Choosing a leg that will last, and the fewest values that name it. Nothing here depends on this machine."""

import re

from verdict_gate.workflow.expressions import INPUTS, Contexts, names_read_by
from verdict_gate.workflow.matrix import Leg, Pin
from verdict_gate.workflow.model import Located, Step
from verdict_gate.workflow.script import system_named_by

_NO_RELEASE = (
    r"nightly|canary|beta|alpha|dev\b|latest-|pypy|graalpy|\d-?(?:rc|a|b)\.?\d|\d\.\d+t\b|-ea\b|^(?:got|t)ip$|^head$"
)
# These follow the releases, so they are never dropped.
_ALWAYS_NEW = r"stable|latest|current|lts/\*|node|\*"
_VERSION = r"\d+(?:\.\d+)*"


def system_of_leg(located: Located, leg: Leg) -> str:
    """If an unknown value decides `runs-on`, the leg's own values say which system is meant. It may be empty."""
    labels = Contexts(leg.values).value_of(located.job.runs_on)
    by_the_leg = system_named_by(list(leg.texts.values())) if "matrix" in located.job.runs_on else ""
    return system_named_by(labels) or by_the_leg


def is_a_release(leg: Leg) -> bool:
    return not any(re.search(_NO_RELEASE, text.lower()) for text in leg.texts.values())


def age(leg: Leg) -> tuple[bool, list[tuple[float, ...]]]:
    """Rank the newest release first, since the oldest is the next to be dropped."""
    texts = [text.lower() for text in leg.texts.values() if not system_named_by(text)]
    versions = [_negated(found[0], text) for text in texts if (found := re.search(_VERSION, text))]
    return not any(re.fullmatch(_ALWAYS_NEW, text) for text in texts), [*versions, (1,)]


def is_a_version(text: str) -> bool:
    """A digit alone does not make one, as `e2e` is a task."""
    return bool(re.search(r"\d\.[\dx]", text) or re.fullmatch(rf"(?:v|py|pypy)?\d+t?|{_ALWAYS_NEW}", text))


def values_used_by(step: Step) -> set[str]:
    """Name the values of the matrix on which it depends what the step runs."""
    texts = (step.run, step.shell, step.working_directory, *step.env.values())
    names = (name for text in texts for name in names_read_by(text) if name[0] in ("matrix", INPUTS))
    return {".".join(name).lower().removeprefix("matrix.") for name in names}


def task_in(pin: Pin, step: Step) -> Pin:
    """Keep the values that tell the step what to check, and not with which version."""
    return {name: text for name, text in pin.items() if name in values_used_by(step) and not is_a_version(text)}


def values_to_pin(located: Located, leg: Leg) -> Pin:
    """Keep the values that tell the leg from the others, and those that tell the step what to do.

    A version is kept only if nothing else will do, as it goes stale first.
    """
    legs, used = located.job.legs, values_used_by(located.step)

    def count(pin: Pin) -> int:
        return len(located.job.legs_with(pin))

    names = (name for one in (leg, *legs) for name in one.texts if leg.knows(name))
    pinned = {name: leg.texts.get(name, "") for name in names}
    versions = {name for name, text in pinned.items() if is_a_version(text)}
    spare = [name for name in reversed(pinned) if name in versions or name not in used or not pinned[name]]
    alike = count(pinned)
    for name in sorted(spare, key=lambda one: (bool(pinned[one]), one not in versions, one in used)):
        fewer = {other: text for other, text in pinned.items() if other != name}
        pinned = fewer if count(fewer) == alike else pinned
    return pinned


def _negated(version: str, text: str) -> tuple[float, ...]:
    """`1.x` is newer than any `1.N`, and in tox's `py313` the first digit is a number of its own."""
    numbers = [version[0], version[1:] or "0"] if re.match(r"py\d+\b", text) else version.split(".")
    return *(-float(number) for number in numbers), -float("inf") if f"{version}.x" in text else 0
