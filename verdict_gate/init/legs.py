"""Choosing the matrix leg that a control pins, and the fewest values that name it."""

import re
import shutil
import sys

from verdict_gate.follow.tool_calls import Followed
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.expressions import THIS_SYSTEM, Contexts, names_read_by
from verdict_gate.workflow.matrix import Leg, Pin
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.script import system_named_by

_UNSTABLE = r"nightly|beta|alpha|dev\b|pypy|latest-"


def system_of_leg(located: Located, leg: Leg) -> str:
    """If an unknown value decides `runs-on`, the leg's own values say which system is meant."""
    labels = Contexts(leg.values).value_of(located.job.runs_on)
    by_the_leg = system_named_by(list(leg.texts.values())) if "matrix" in located.job.runs_on else ""
    return system_named_by(labels) or by_the_leg or THIS_SYSTEM


def can_run_here(located: Located, leg: Leg) -> bool:
    """A job for Linux is usually portable, while one for another system was put there for a reason."""
    return system_of_leg(located, leg) in (THIS_SYSTEM, "Linux")


def preference(
    located: Located, search_path: str | None, leg: Leg, wiring: Wiring, followed: Followed
) -> tuple[int, ...]:
    """Rank a leg, the best first: CI must fail with it, and this machine should be like it."""
    values, python = leg.texts.values(), f"{sys.version_info.major}.{sys.version_info.minor}"
    programs = {found.path for found in followed.commands if found.path in values}
    return (
        wiring.answer is Answer.NO,
        not can_run_here(located, leg),
        len(wiring.obstacles),
        not leg.is_sure,
        system_of_leg(located, leg) != THIS_SYSTEM,
        sum(not shutil.which(program, path=search_path) for program in programs),
        bool(re.search(_UNSTABLE, " ".join(values).lower())),
        not {python, f"py{python}", f"py{python.replace('.', '')}", "stable"} & set(values),
    )


def values_to_pin(located: Located, leg: Leg) -> Pin:
    """Keep the values that the step uses, and those that tell the leg from the others. Each more could go stale."""
    step, legs = located.step, located.job.legs
    texts = (step.run, step.shell, step.working_directory, *step.env.values())
    used = {".".join(name[1:]).lower() for text in texts for name in names_read_by(text) if name[0] == "matrix"}

    def count(pin: Pin) -> int:
        return len(located.job.legs_with(pin))

    names = (name for one in (leg, *legs) for name in one.texts if not f"{name}.".startswith(leg.unknown))
    pinned = {name: leg.texts.get(name, "") for name in names}
    alike = count(pinned)
    for name in reversed([name for name in pinned if name not in used]):
        fewer = {other: text for other, text in pinned.items() if other != name}
        pinned = fewer if count(fewer) == alike else pinned
    return pinned
