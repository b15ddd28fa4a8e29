"""GitHub's annotations, as many as the runner allows."""

from posixpath import join, normpath
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.text import one_line, quote, sentences, shorten
from verdict_gate.output.escape import command_message, command_property
from verdict_gate.output.wording import last_advice
from verdict_gate.results.record import GateRun, Result

# A step may have ten of each level, and the runner adds an error of its own when the step fails.
_MOST_OF_A_LEVEL = 9
_LEVELS = ("error", "warning", "notice")
_TITLE_CHARS = 200
_OWN_TITLE = "verdict-gate"


class Annotation(NamedTuple):
    title: str
    message: str
    place: Place | None = None
    level: str = "error"


def render(run: GateRun, of_rows: list[Annotation], why_red: str) -> str:
    """`why_red` is the only error of a red run that has no other. It is empty for a green one."""
    failures, warnings, notices = ([one for one in of_rows if one.level == level] for level in _LEVELS)
    errors = [*(Annotation(_OWN_TITLE, problem.message, problem.place) for problem in run.problems), *failures]
    if not errors and why_red:
        errors.append(Annotation(_OWN_TITLE, why_red))
    warned = [result for result in run.results if result.warning]
    warnings += [Annotation(result.id, f"{result.id}: {result.warning}", result.place) for result in warned]
    warnings += [Annotation(_OWN_TITLE, warning.message, warning.place) for warning in run.shown_warnings]
    return "".join(map(_commands, _LEVELS, (errors, warnings, notices)))


def of_failed_controls(run: GateRun) -> list[Annotation]:
    titled = ((f"{result.id}: {result.outcome}", result) for result in run.failures)
    failed = [
        Annotation(title, sentences(f"{title}: {result.reason}", last_advice(result)), result.place)
        for title, result in titled
    ]
    return failed + [_blind_file(result, path, run) for result in run.failures for path in result.blind or ()]


def _blind_file(result: Result, path: str, run: GateRun) -> Annotation:
    blind = f"{result.id}: A fault in {quote(path)} would not fail the check."
    message = sentences(blind, "Make it cover this file.", last_advice(result))
    return Annotation(f"{result.id}: blind file", message, Place(normpath(join(run.provenance.directory, path)), 1))


def _commands(level: str, annotations: list[Annotation]) -> str:
    """Write the workflow commands for one level. If there are too many, the last one counts the rest."""
    if len(annotations) > _MOST_OF_A_LEVEL:
        shown = annotations[: _MOST_OF_A_LEVEL - 1]
        rest = f"{len(annotations) - len(shown):,} more {level}s are in the job summary and the log."
        annotations = [*shown, Annotation(_OWN_TITLE, rest)]
    lines = []
    for title, message, place, _ in annotations:
        file, line = place or Place("")
        properties = {"file": file, "line": str(line or ""), "title": shorten(one_line(title), _TITLE_CHARS)}
        listed = ",".join(f"{name}={command_property(value)}" for name, value in properties.items() if value)
        lines.append(f"::{level} {listed}::{command_message(message)}\n")
    return "".join(lines)
