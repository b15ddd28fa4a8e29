"""The answer to the wiring's question, and its words. wiring.py finds it."""

from enum import IntEnum
from typing import NamedTuple

from verdict_gate.core.problem import Problem
from verdict_gate.core.text import first_few
from verdict_gate.workflow.model import TARGET
from verdict_gate.workflow.stops import ALWAYS_SOFT, Cause, Stop, adding
from verdict_gate.workflow.triggers import PathFilter

# For each cause: what it surely does, what it may do, and the mend.
_WORDS = {
    Cause.TRIGGER: ("no change starts it", "a change may not start it", "Correct the trigger"),
    Cause.CONDITION: ("it never runs", "it is skipped when that is false", "Correct or remove that line"),
    Cause.CONTINUE_ON_ERROR: ("its failure fails nothing", "its failure may fail nothing", "Remove that line"),
    Cause.CHECKOUT: (
        "the step does not test the change",
        "the step may not test the change",
        "Check the change out before the step",
    ),
}


class Answer(IntEnum):
    NO = 0
    UNKNOWN = 1  # Also if it is yes on only some of the events.
    YES = 2


class Obstacle(NamedTuple):
    stop: Stop
    events: tuple[str, ...] = ()  # If it is certain on only some events, these words name them.

    @property
    def effect(self) -> str:
        stop, events = self
        effect = _WORDS[stop.cause][not stop.is_certain]
        if stop.cause is Cause.TRIGGER and events:
            effect = "a change is checked only after it is merged"
        elif events:
            effect = f"on {first_few(events)} {effect}"
        elif stop.cause is Cause.CONDITION and stop.is_certain:
            effect += " for a change"
        return f"{stop.subject} {stop.fact}, so {effect}."


class Wiring(NamedTuple):
    answer: Answer  # What `allow` accepts is out of the way here.
    events: frozenset[str]  # Those that start the workflow.
    obstacles: tuple[Obstacle, ...] = ()
    filters: tuple[PathFilter, ...] = ()  # A changed file must pass one of these, unless there are none.
    otherwise: tuple[str, ...] = ()  # If the step runs on another occasion, these entries of `allow` accept that.
    # Where only pushes check a change before its merge, these stand in the way on every branch but the default one.
    on_other_branches: tuple[Obstacle, ...] = ()

    @property
    def problem(self) -> Problem | None:
        return self.explain(self.obstacles[0]) if self.obstacles else None

    @property
    def acceptable(self) -> list[Obstacle]:
        """Those that `init` accepts: today's conditions, but none that may as well show a dead check."""

        def is_plain(stop: Stop) -> bool:
            is_a_condition = stop.cause in (Cause.CONDITION, Cause.CONTINUE_ON_ERROR)
            return bool(stop.entry) and stop.entry != ALWAYS_SOFT and (is_a_condition or not stop.is_certain)

        obstacles = () if self.answer is Answer.NO else (*self.obstacles, *self.on_other_branches)
        return [obstacle for obstacle in obstacles if is_plain(obstacle.stop)]

    def explain(self, obstacle: Obstacle) -> Problem:
        """Say what it does, how to mend it, and how to accept it."""
        stop, mend = obstacle.stop, _WORDS[obstacle.stop.cause][-1]
        if stop.is_certain and "matrix." in stop.entry:
            mend += ", or let `step.matrix` name another leg"
        # No entry accepts a condition that is certain on every event.
        is_offered = self.answer is not Answer.NO or stop.cause in (Cause.TRIGGER, Cause.CHECKOUT)
        if stop.cause is Cause.CHECKOUT and TARGET in self.events:
            mend = "Move the check to another workflow, since here the change would run with your secrets"
            is_offered = False
        entries = (stop.entry,) if stop.entry and is_offered else self.otherwise
        accept = f"accept it by {adding(*entries)}" if entries else 'give the control a `skip = "WHY"`'
        return Problem(f"{obstacle.effect} {mend}. If it is meant so, {accept}.", stop.place)
