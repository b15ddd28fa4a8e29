"""A step may run several tools, and has one exit code. If two of them report, that code may be the other one's."""

from collections.abc import Sequence

from verdict_gate.core.matcher import messages_within
from verdict_gate.core.observation import Case
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.reasons import name_cases
from verdict_gate.core.result import Part
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Attempt, Verdict


def judge_among_neighbours(
    part: Part, control: Control, attempt: Attempt, other_tools: Sequence[Attempt], in_baseline: Sequence[Attempt]
) -> Part:
    """Take back a detection if the plant made another tool report too. The sequences have an attempt for each tool."""
    if part.outcome is not Outcome.OK or attempt.verdict is not Verdict.DETECTED or not control.step_facts:
        return part
    if control.step_facts.only_others_can_fail:
        reason = f"The step failed, but another of its tools did that. {control.step_facts.what_hides_a_failure}"
        return part._replace(outcome=Outcome.WRONG_REASON, reason=reason, place=control.step_facts.place)
    if neighbour := what_a_neighbour_reported(control, attempt, other_tools, in_baseline):
        reason = (
            f"The step failed, but {neighbour} too, so the exit code may be that tool's. "
            "Choose a fault that trips only the control's own tool."
        )
        return part._replace(outcome=Outcome.WRONG_REASON, reason=reason)
    return part


def what_a_neighbour_reported(
    control: Control, attempt: Attempt, other_tools: Sequence[Attempt], in_baseline: Sequence[Attempt]
) -> str:
    """Write a clause about the first other tool that the plant tripped. The result is empty if there is none."""
    neighbours = control.step_facts.neighbours if control.step_facts else ()
    for checker, planted, clean in zip(neighbours, other_tools, in_baseline, strict=True):
        known = set(map(_without_line, _failures(clean)))
        caused = [case for case in _failures(planted) if _without_line(case) not in known]
        if caused and not _are_the_controls_own(caused, _failures(attempt), control):
            return f"{quote(checker.built_in)} reported {name_cases(caused)}"
    return ""


def _failures(attempt: Attempt) -> list[Case]:
    return [*attempt.report.findings, *attempt.report.errors]


def _without_line(case: Case) -> tuple[str, str, str]:
    return case.id, case.file, case.message


def _are_the_controls_own(cases: list[Case], own: list[Case], control: Control) -> bool:
    """Whether the other reader only saw the same lines again, as it does when two tools print alike."""
    if control.checker.seeks_messages:
        return any(messages_within(wanted, case.body) for wanted in control.finding for case in cases)
    lines = {line.strip() for case in own for line in case.body.split("\n")} - {""}
    return all(lines.intersection(map(str.strip, case.body.split("\n"))) for case in cases)
