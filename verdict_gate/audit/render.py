"""An audit for the log, the summary and the results file, and the lines that it adds to a run's "Not checked"."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from verdict_gate.audit.rules import NO_GATE_STEP, RuleWarning
from verdict_gate.audit.survey import STATE_MEANINGS, AuditedStep, State, Survey
from verdict_gate.core import limits
from verdict_gate.core.problem import Place, with_place
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import first_few, plural, quote, sentences, shorten
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import log_line, markdown_code, markdown_message, markdown_row
from verdict_gate.output.summary import RESERVE_BYTES, Budget, bullet, what_was_left_out
from verdict_gate.results.record import GateExit, GateRun

_ICONS = {State.BYPASSED: "❌", State.UNPROVABLE: "➖", State.COVERED: "✅", State.SKIPPED: "⏭️", State.UNCOVERED: "⚪"}  # noqa: RUF001
_COLUMN_CHARS = 44

_MOST_LINES = 20
_WHY = {
    State.UNCOVERED: "has no control",
    State.SKIPPED: "has a control that is skipped",
    State.UNPROVABLE: "can't be proved by a control",
}


class Audit:
    """A survey with its warnings, in the form for each destination. All of its text is masked here."""

    def __init__(self, survey: Survey, redactor: Redactor, *, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._to_add = survey.commands.to_add()
        self._is_red = survey.is_red(is_strict=is_strict)

        def masked(warnings: Iterable[RuleWarning]) -> list[RuleWarning]:
            return [one._replace(problem=redactor.mask_problem(one.problem)) for one in warnings]

        self._steps = [step._replace(reason=redactor.mask_message(step.reason)) for step in survey.steps]
        self._step_warnings = [masked(step.warnings) for step in survey.steps]
        self._failures = list(filter(self._fails, self._steps))
        warnings = tuple(one.with_its_rule for one in masked(survey.warnings))
        self.run = GateRun(problems=tuple(map(redactor.mask_problem, survey.unreadable)), warnings=warnings)

    def exit_code(self) -> GateExit:
        return GateExit.VIOLATION if self._is_red else GateExit.ERROR if self.run.problems else GateExit.PASS

    def counts(self) -> tuple[int, int]:
        return len(self._steps), len(self._failures)

    def headline(self) -> str:
        counts, unreadable = Counter(step.state for step in self._steps), len(self.run.problems)
        others = (f"{counts[state]:,} {state}" for state in State if counts[state] and state is not State.COVERED)
        covered = f"{counts[State.COVERED]:,} of {plural(len(self._steps), 'check step')} covered"
        parts = [covered if self._steps else "No check step was found", *others]
        return ", ".join([*parts, f"{plural(unreadable, 'workflow')} unreadable"] if unreadable else parts)

    def annotations(self) -> list[Annotation]:
        return [Annotation(f"{one.id}: {one.state}", f"{one.state}: {one.reason}", one.place) for one in self._failures]

    def table(self) -> str:
        """Write the table for the log, and then what to do about each step that fails the audit."""
        rows = [("State", "Where", "Job", "Step", "Tools")]
        for step in self._steps:
            where = str(Place(step.workflow, step.line))
            job, label = (shorten(text, _COLUMN_CHARS) for text in (step.job, step.step or "(a reusable workflow)"))
            rows.append((step.state, log_line(where), log_line(job), log_line(label), ", ".join(step.tools) or "?"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if self._steps else []
        reasons = [log_line(f"{step.state} {step.place}: {step.reason}") for step in self._failures]
        if self._is_red and not reasons:
            reasons = [log_line(sentences("`--strict` needs at least one covered step.", self._to_add))]
        return "".join(f"{line}\n" for line in (*lines, *(["", *reasons] if reasons else [])))

    def summary(self, room: int) -> str:
        """Write at most `room` bytes. The icon is a green tick only if every step that ought to be covered is."""
        run = self.run
        states = {step.state for step in self._steps if not step.needs_no_control}
        is_complete = states - {State.UNPROVABLE} == {State.COVERED} and not run.warnings
        icon = "❌" if self._is_red or run.problems else "✅" if is_complete else "🔎"
        head, legend = f"## {icon} {self.headline()}\n\n", _legend() if room > 4 * RESERVE_BYTES else ""
        budget = Budget(room - len(head.encode()) - len(legend.encode()) - RESERVE_BYTES)
        steps = sorted(self._steps, key=lambda step: not self._fails(step))
        problems = budget.take((bullet("❌", problem) for problem in run.problems), share=0.3)
        warnings = budget.take((bullet("⚠️", warning) for warning in run.warnings), share=0.4)
        rows = budget.take(map(self._row, steps), share=1)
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

    def cases(self) -> list[dict[str, Any]]:
        uses = Counter(step.id for step in self._steps)
        return [
            {
                "id": step.id if uses[step.id] == 1 else f"{step.id}:{step.line}",
                "ok": not self._fails(step),
                "violation": f"{step.state}: {step.reason}" if self._fails(step) else None,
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
                "hazards": [with_place(one.problem) for one in warnings if one.rule != NO_GATE_STEP],
                "rules": list(dict.fromkeys(one.rule for one in warnings)),
            }
            for step, warnings in zip(self._steps, self._step_warnings, strict=True)
        ]

    def _row(self, step: AuditedStep) -> str:
        names = (str(Place(step.workflow, step.line)), step.job, step.step)
        return markdown_row(
            f"{'❌' if self._fails(step) else _ICONS[step.state]}&nbsp;{step.state}",
            *(markdown_code(shorten(name, limits.QUOTE_CHARS)) if name else "-" for name in names),
            ", ".join(map(markdown_code, step.tools)) or "?",
            markdown_message(step.reason),
        )

    def _fails(self, step: AuditedStep) -> bool:
        return step.fails(is_strict=self._is_strict)


def _legend() -> str:
    states = "".join(f"- {_ICONS[state]} **{state}**: {meaning}\n" for state, meaning in STATE_MEANINGS.items())
    return (
        "<details><summary>How to read this</summary>\n\n"
        "The audit reads the workflows and runs nothing. Only `verdict-gate run` shows that a control holds. "
        f"A `?` stands for tools that can't be seen.\n\n{states}\n</details>\n"
    )


def unproved_steps(found: Survey) -> list[str]:
    steps = [step for step in found.steps if step.state in _WHY and step.step]
    steps.sort(key=lambda step: list(_WHY).index(step.state))
    lines = [*map(with_place, found.repository.unreadable), *map(_line, steps)]
    more = [f"{plural(len(lines) - _MOST_LINES, 'more line')} like these. `verdict-gate audit` lists them all."]
    return lines[:_MOST_LINES] + more if len(lines) > _MOST_LINES else lines


def _line(step: AuditedStep) -> str:
    unproved = step.tools if step.cause else step.unproved or step.tools
    subject = f"step {quote(step.step)} of job {quote(step.job)} in {quote(step.workflow)}"
    if unproved != step.tools:
        return f"{first_few(map(quote, unproved))} in the {subject}. Its other tools have controls."
    tools = f", which runs {first_few(map(quote, step.tools))}" if step.tools else ""
    why = _WHY[step.state]
    if step.state is State.UNCOVERED and (step.cause or step.controls):
        why = (
            "blocks nothing, as `verdict-gate audit` explains" if step.cause else "lacks a control for one of its legs"
        )
    elif step.needs_no_control:
        why = "is not meant to check a change"
    return f"The {subject}{tools}. It {why}."
