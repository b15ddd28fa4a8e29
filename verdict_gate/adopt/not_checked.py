"""The lines under "Not checked" in a run's summary that are about the workflows' check steps."""

from verdict_gate.adopt.audit import survey
from verdict_gate.core.audit import AuditedStep, State
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.output.wording import with_place
from verdict_gate.workflow.repository import Repository

_MOST_LINES = 20
_WHY = {
    State.UNCOVERED: "has no control",
    State.SKIPPED: "has a control that is skipped",
    State.UNPROVABLE: "can't be proved by a control",
}


def unproved_steps(manifest: Manifest, root: str) -> list[str]:
    repository = Repository(root)
    steps = [step for step in survey(manifest.controls, repository).steps if step.state in _WHY and step.step]
    steps.sort(key=lambda step: list(_WHY).index(step.state))
    lines = [*map(with_place, repository.unreadable), *map(_line, steps)]
    more = [f"{plural(len(lines) - _MOST_LINES, 'more line')} like these. `verdict-gate audit` lists them all."]
    return lines[:_MOST_LINES] + more if len(lines) > _MOST_LINES else lines


def _line(step: AuditedStep) -> str:
    tools = f", which runs {first_few(map(quote, step.tools))}" if step.tools else ""
    why = (
        "lacks a control for one of its tools" if step.controls and step.state is State.UNCOVERED else _WHY[step.state]
    )
    return f"The step {quote(step.step)} of job {quote(step.job)} in {quote(step.workflow)}{tools}. It {why}."
