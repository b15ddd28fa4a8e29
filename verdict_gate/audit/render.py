"""An audit for the log, the summary and the results file, and the lines that it adds to a run's "Not checked"."""

from collections import Counter
from typing import Any, NamedTuple

from verdict_gate.audit.survey import STATE_MEANINGS, Audit, AuditedStep, State, survey
from verdict_gate.core import limits
from verdict_gate.core.problem import Place, with_place
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import first_few, plural, quote, shorten
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import log_line, markdown_code, markdown_message, markdown_row
from verdict_gate.output.summary import RESERVE_BYTES, Budget, bullet, what_was_left_out
from verdict_gate.results.record import GateExit, GateRun
from verdict_gate.workflow.repository import Repository

_ICONS = {State.BYPASSED: "❌", State.UNPROVABLE: "➖", State.COVERED: "✅", State.SKIPPED: "⏭️", State.UNCOVERED: "⚪"}  # noqa: RUF001
_COLUMN_CHARS = 44

_MOST_LINES = 20
_WHY = {
    State.UNCOVERED: "has no control",
    State.SKIPPED: "has a control that is skipped",
    State.UNPROVABLE: "can't be proved by a control",
}


class PublishedAudit(NamedTuple):
    audit: Audit

    @property
    def run(self) -> GateRun:
        return GateRun(problems=self.audit.unreadable, warnings=self.audit.warnings)

    def exit_code(self) -> GateExit:
        return GateExit.VIOLATION if self.audit.is_red else GateExit.ERROR if self.audit.unreadable else GateExit.PASS

    def headline(self) -> str:
        return self.audit.headline

    def cases(self) -> list[dict[str, Any]]:
        return _cases(self.audit)

    def annotations(self) -> list[Annotation]:
        failures = self.audit.failures
        return [Annotation(f"{step.id}: {step.state}", f"{step.state}: {step.reason}", step.place) for step in failures]

    def summary(self, room: int) -> str:
        return _summary(self.audit, self.run, room)

    def counts(self) -> tuple[int, int]:
        return len(self.audit.steps), len(self.audit.failures)


def table(audit: Audit) -> str:
    """Write the table for the log, and then what to do about each step that fails the audit."""
    rows = [("State", "Where", "Job", "Step", "Tools")]
    for step in audit.steps:
        where = str(Place(step.workflow, step.line))
        job, label = (shorten(text, _COLUMN_CHARS) for text in (step.job, step.step or "(a reusable workflow)"))
        rows.append((step.state, log_line(where), log_line(job), log_line(label), ", ".join(step.tools) or "?"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if audit.steps else []
    reasons = [log_line(f"{step.state} {step.place}: {step.reason}") for step in audit.failures]
    if audit.is_red and not reasons:
        reasons = ["`--strict` needs at least one covered step. Add a control with a `step`."]
    return "".join(f"{line}\n" for line in (*lines, *(["", *reasons] if reasons else [])))


def _summary(audit: Audit, run: GateRun, room: int) -> str:
    """Write at most `room` bytes. The icon is a green tick only if every step that could be covered is."""
    is_complete = {step.state for step in audit.steps} - {State.UNPROVABLE} == {State.COVERED} and not run.warnings
    icon = "❌" if audit.is_red or run.problems else "✅" if is_complete else "🔎"
    head, legend = f"## {icon} {audit.headline}\n\n", _legend() if room > 4 * RESERVE_BYTES else ""
    budget = Budget(room - len(head.encode()) - len(legend.encode()) - RESERVE_BYTES)
    steps = sorted(audit.steps, key=lambda step: not audit.fails_on(step))
    problems = budget.take((bullet("❌", problem) for problem in run.problems), share=0.3)
    warnings = budget.take((bullet("⚠️", warning) for warning in run.warnings), share=0.4)
    rows = budget.take((_row(step, audit) for step in steps), share=1)
    left_out = {
        "problem": len(run.problems) - len(problems),
        "warning": len(run.warnings) - len(warnings),
        "row": len(steps) - len(rows),
    }
    table_head = markdown_row("State", "Workflow", "Job", "Step", "Tools", "Reason") + "|:--|:--|:--|:--|:--|:--|\n"
    blocks = [
        "".join(problems),
        "".join(warnings),
        table_head + "".join(rows) if rows else "",
        what_was_left_out(left_out),
        legend,
    ]
    return head + "".join(f"{block}\n" for block in blocks if block)


def _cases(audit: Audit) -> list[dict[str, Any]]:
    uses = Counter(step.id for step in audit.steps)
    return [
        {
            "id": step.id if uses[step.id] == 1 else f"{step.id}:{step.line}",
            "ok": not audit.fails_on(step),
            "violation": f"{step.state}: {step.reason}" if audit.fails_on(step) else None,
            "error": None,
            "file": step.place.file,
            "line": step.line,
            "workflow": step.workflow,
            "job": step.job,
            "step": step.step or None,
            "tools": step.tools,
            "controls": step.controls,
            "state": step.state,
            "reason": step.reason,
            "hazards": list(map(with_place, step.hazards)),
        }
        for step in audit.steps
    ]


def _row(step: AuditedStep, audit: Audit) -> str:
    names = (str(Place(step.workflow, step.line)), step.job, step.step)
    return markdown_row(
        f"{'❌' if audit.fails_on(step) else _ICONS[step.state]}&nbsp;{step.state}",
        *(markdown_code(shorten(name, limits.QUOTE_CHARS)) if name else "-" for name in names),
        ", ".join(map(markdown_code, step.tools)) or "?",
        markdown_message(step.reason),
    )


def _legend() -> str:
    states = "".join(f"- {_ICONS[state]} **{state}**: {meaning}\n" for state, meaning in STATE_MEANINGS.items())
    return (
        "<details><summary>How to read this</summary>\n\n"
        "The audit reads the workflows and runs nothing. Only `verdict-gate run` shows that a control holds. "
        f"A `?` stands for tools that can't be seen.\n\n{states}\n</details>\n"
    )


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
