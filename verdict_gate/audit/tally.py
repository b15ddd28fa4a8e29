"""The surveyed steps as checks that can be counted: one for each tool of each step that is meant to check a change."""

from collections import Counter
from collections.abc import Iterator

from verdict_gate.audit.proofs import controls_of, gaps_of, proving
from verdict_gate.audit.survey import AuditedStep, State, Survey
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote
from verdict_gate.results.checks import Check


def checks_of(found: Survey) -> list[Check]:
    """A check is placed by its workflow's line too, where its name and its job do not tell it from another."""
    own = [(step, check) for step in found.steps if step.is_counted for check in _checks_of_a_step(step, found)]
    uses = Counter((check.name, check.where) for _, check in own)
    checks = [
        check._replace(where=f"{check.where} at {quote(step.where)}") if uses[check.name, check.where] > 1 else check
        for step, check in own
    ]
    unread = dict.fromkeys(problem.place.file for problem in found.repository.unreadable if problem.place)
    return [*checks, *(Check(file, "with all of its steps", why_not="the file can't be read") for file in unread)]


def _checks_of_a_step(step: AuditedStep, found: Survey) -> Iterator[Check]:
    controls = proving(control for control in found.controls if control.id in step.controls)
    # A control may prove a tool that the survey does not see, such as one behind a script.
    named = (control.checker.built_in for control in controls if control.checker.built_in and not control.skip)
    tools = list(dict.fromkeys([*step.tools, *named]))
    for tool in tools or [""]:
        own = controls_of(tool, tools, controls)
        active = [] if tool in step.unproved else [control for control in own if not control.skip]
        name = tool or step.step or found.repository.job(step.workflow, step.job)[1].uses
        why_not = _why_not(step, tool, active, found, has_a_skip=any(control.skip for control in own))
        yield Check(name, f"in job {quote(step.job)}", tuple(control.id for control in active), why_not)


def _why_not(step: AuditedStep, tool: str, active: list[Control], found: Survey, *, has_a_skip: bool) -> str:
    if any(control.id in found.bypassed for control in active):
        return "CI would stay green"
    if step.state is State.UNCOVERED and step.cause:
        return "a rule of the audit applies"
    if step.state is State.UNPROVABLE:
        return "no control can run the step"
    if not active:
        return "the control has a `skip`" if has_a_skip else "there is no control"
    gaps = gaps_of(step.surveyed, active, found.repository) if step.surveyed else []
    return "a leg has no control" if any(name == tool and folders for name, folders in gaps) else ""
