"""Choosing the matrix leg that a control pins. It should last, and this machine should be able to try it."""

import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.follow.tool_calls import Followed
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.expressions import THIS_SYSTEM
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.pins import age, is_a_release, system_of_leg
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.wiring import ask

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class ReadLeg(NamedTuple):
    leg: Leg
    wiring: Wiring
    followed: Followed


def legs_to_try(
    located: Located, legs: Sequence[Leg], tool: str, search_path: str | None, repository: Repository
) -> list[ReadLeg]:
    """Return the newest of the best legs, and then one that has this machine's Python, if that is another."""
    read = [ReadLeg(leg, ask(located, [leg], repository), follow_step(located, [leg], repository)) for leg in legs]

    def rank(one: ReadLeg) -> tuple[int, ...]:
        leg, wiring, followed = one
        programs = {found.path for found in followed.commands if found.path in leg.texts.values()}
        return (
            bool(tool) and not followed.calls_of(tool),
            wiring.answer is Answer.NO,
            not can_run_here(located, leg),
            len(wiring.obstacles),
            not leg.is_sure,
            system_of_leg(located, leg) not in ("", THIS_SYSTEM),
            sum(not shutil.which(program, path=search_path) for program in programs),
            not is_a_release(leg),
        )

    best = min(map(rank, read))
    newest, *others = sorted((one for one in read if rank(one) == best), key=lambda one: age(one.leg))
    return [newest, *[one for one in others if _has_this_python(one.leg) and not _has_this_python(newest.leg)][:1]]


def can_run_here(located: Located, leg: Leg) -> bool:
    """A job for Linux is usually portable, while one for another system was put there for a reason."""
    return system_of_leg(located, leg) in ("", THIS_SYSTEM, "Linux")


def _has_this_python(leg: Leg) -> bool:
    return bool({_PYTHON, f"py{_PYTHON}", f"py{_PYTHON.replace('.', '')}"} & set(leg.texts.values()))
