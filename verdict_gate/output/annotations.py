"""GitHub annotations, within the runner's allowance."""

from typing import NamedTuple

from verdict_gate.core.result import ExitCode, Run
from verdict_gate.core.text import one_line, shorten
from verdict_gate.output.escape import command_message, command_property
from verdict_gate.output.wording import headline

# A step may have ten of each level, and the runner adds an error of its own when the step fails.
_MOST = 9


class _Annotation(NamedTuple):
    title: str
    message: str
    file: str = ""
    line: int | None = None


def render(run: Run) -> str:
    errors = [_Annotation("verdict-gate", *problem) for problem in run.problems]
    errors += [
        _Annotation(f"{r.id}: {r.outcome}", f"{r.id}: {r.outcome}: {r.reason}", r.file, r.line) for r in run.failures
    ]
    if not errors and run.exit_code is not ExitCode.PASS:
        errors.append(_Annotation("verdict-gate", headline(run)))
    warnings = [_Annotation(r.id, f"{r.id}: {r.warning}", r.file, r.line) for r in run.results if r.warning]
    warnings += [_Annotation("verdict-gate", warning) for warning in run.warnings]
    return _commands("error", errors) + _commands("warning", warnings)


def _commands(level: str, annotations: list[_Annotation]) -> str:
    if len(annotations) > _MOST:
        rest = f"{len(annotations) - _MOST + 1:,} more {level}s are in the job summary and the log"
        annotations = [*annotations[: _MOST - 1], _Annotation("verdict-gate", rest)]
    lines = []
    for title, message, file, line in annotations:
        properties = {"file": file, "line": str(line or ""), "title": shorten(one_line(title), 200)}
        listed = ",".join(f"{name}={command_property(value)}" for name, value in properties.items() if value)
        lines.append(f"::{level} {listed}::{command_message(message)}\n")
    return "".join(lines)
