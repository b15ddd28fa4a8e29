"""Choosing the matrix leg that a control pins, and the fewest values that name it."""

import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress

from verdict_gate.follow.tool_calls import Followed
from verdict_gate.workflow.bypass import conditions_that_may_bypass, truth_on
from verdict_gate.workflow.expressions import THIS_SYSTEM, Contexts
from verdict_gate.workflow.matrix import Leg, may_be
from verdict_gate.workflow.model import Located, WorkflowKey
from verdict_gate.workflow.script import NoScript, StepScript, step_script, system_of

_UNSTABLE = r"nightly|beta|alpha|dev\b|pypy|latest-"


def system_of_leg(located: Located, leg: Leg) -> str:
    """An operator in `runs-on` is not evaluated, so then the leg's own values say which system is meant."""
    job, contexts = located.job, Contexts(leg, is_whole_leg=True)
    has_an_operator = re.search(r"\|\||&&|\(", job.runs_on)
    return system_of(job._replace(runs_on=" ".join(leg.values())) if has_an_operator else job, contexts)


def can_run_here(located: Located, leg: Leg) -> bool:
    """A job for Linux is usually portable, while one for another system was put there for a reason."""
    return system_of_leg(located, leg) in (THIS_SYSTEM, "Linux")


def is_skipped_on(leg: Leg, condition: WorkflowKey, located: Located) -> bool:
    """Whether it is an `if` of the step that is surely false on the leg."""
    is_the_steps_if = condition.key == "if" and condition in located.step.conditions
    return is_the_steps_if and truth_on(leg, condition.text, system_of_leg(located, leg)) is False


def preference(located: Located, leg: Leg, followed: Followed, search_path: str | None) -> tuple[int, ...]:
    """Rank a leg, the best first: CI must fail with it, and this machine should be like it."""
    conditions = [condition for _, condition in conditions_that_may_bypass(located)]
    values, python = " ".join(leg.values()).lower(), f"{sys.version_info.major}.{sys.version_info.minor}"
    programs = {found.path for found in followed.commands if found.path in leg.values()}
    is_soft = [truth_on(leg, one.text, system_of_leg(located, leg)) for one in conditions if one.key != "if"]
    return (
        any(is_skipped_on(leg, condition, located) for condition in conditions),
        True in is_soft,
        None in is_soft,
        not can_run_here(located, leg),
        system_of_leg(located, leg) != THIS_SYSTEM,
        sum(not shutil.which(program, path=search_path) for program in programs),
        bool(re.search(_UNSTABLE, values)),
        not {python, f"py{python}", f"py{python.replace('.', '')}", "stable"} & set(leg.values()),
    )


def values_to_pin(located: Located, leg: Leg, legs: Sequence[Leg]) -> dict[str, str]:
    """Keep the values that the step uses, and those that tell the leg from the others. Each more could go stale."""

    def script(values: Leg) -> StepScript | None:
        with suppress(NoScript):
            return step_script(located, Contexts(values, is_whole_leg=False), {})
        return None

    def meaning(values: Leg) -> tuple[StepScript | None, int]:
        return script(values), sum(may_be(other, values) for other in legs)

    pinned = {name: leg.get(name, "") for one in (leg, *legs) for name in one if "${{" not in leg.get(name, "")}
    whole = meaning(pinned)
    for name in reversed(list(pinned)):
        fewer = {other: text for other, text in pinned.items() if other != name}
        pinned = fewer if meaning(fewer) == whole else pinned
    return pinned
