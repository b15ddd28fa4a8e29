"""What an audit says of the workflows' check steps."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.text import plural


class State(StrEnum):
    BYPASSED = "bypassed"
    UNPROVABLE = "unprovable"
    COVERED = "covered"
    SKIPPED = "skipped"
    UNCOVERED = "uncovered"


STATE_MEANINGS = {
    State.BYPASSED: "a control names the step, but CI would stay green if it failed",
    State.UNPROVABLE: "no control could name the step, as it is an action or needs a secret",
    State.COVERED: "each of its tools has a `step` control that expects a detection",
    State.SKIPPED: "each has such a control, but one of them is skipped",
    State.UNCOVERED: "nothing proves the step, or one of its tools",
}


class AuditedStep(NamedTuple):
    workflow: str
    job: str
    step: str  # What a control calls it. It is empty for a job that calls a reusable workflow.
    line: int | None  # It is None for a step that is gone.
    place: Place  # Where an annotation points.
    tools: tuple[str, ...]
    controls: tuple[str, ...]
    state: State
    reason: str
    hazards: tuple[Problem, ...] = ()

    @property
    def id(self) -> str:
        return "/".join(filter(None, (self.workflow, self.job, self.step)))


class Audit(NamedTuple):
    steps: tuple[AuditedStep, ...]
    is_strict: bool
    unreadable: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def fails_on(self, step: AuditedStep) -> bool:
        return step.state is State.BYPASSED or (self.is_strict and step.state is State.UNCOVERED)

    @property
    def failures(self) -> list[AuditedStep]:
        return list(filter(self.fails_on, self.steps))

    @property
    def is_red(self) -> bool:
        covers_nothing = not any(step.state is State.COVERED for step in self.steps)
        return bool(self.failures) or (self.is_strict and covers_nothing)

    @property
    def headline(self) -> str:
        counts, unreadable = Counter(step.state for step in self.steps), len(self.unreadable)
        others = (f"{counts[state]:,} {state}" for state in State if counts[state] and state is not State.COVERED)
        covered = f"{counts[State.COVERED]:,} of {plural(len(self.steps), 'check step')} covered"
        parts = [covered if self.steps else "No check step was found", *others]
        return ", ".join([*parts, f"{plural(unreadable, 'workflow')} unreadable"] if unreadable else parts)
