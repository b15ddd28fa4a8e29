"""An audit for the log, the summary, the annotations and the results file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from verdict_gate.audit.rules import NO_GATE_STEP, RuleWarning
from verdict_gate.audit.survey import AuditedStep, State, Survey
from verdict_gate.audit.tally import checks_of
from verdict_gate.core import limits
from verdict_gate.core.problem import with_place
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import first_few, plural, sentences, shorten
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import log_line, markdown_code, markdown_message
from verdict_gate.output.page import Page, Row, as_a_list, lines_of_a_cell
from verdict_gate.output.wording import about_the_other_checks, count_of_checks, what_a_control_is
from verdict_gate.results.checks import tally_of
from verdict_gate.results.record import GateExit, GateRun

_NOT_PROVED, _NOT_COUNTED = "not proved", "not counted"
# The words by which a person is told a step's state, in the order of the summary's rows.
_WORDS = {
    "bypassed": ("❌", "A control names the step, but CI would stay green if the step failed."),
    _NOT_PROVED: ("⚪️", "Nothing shows that the step would fail on a fault."),
    "covered": ("✅", "Each tool of the step has a control, and `verdict-gate run` tries those."),
    _NOT_COUNTED: ("⏭️", "The step is not meant to check a change, or only stands for steps that are listed too."),
}
_COLUMN_CHARS = 44


class Audit:
    """A survey with its warnings, in the form for each destination. All of its text is masked here."""

    def __init__(self, survey: Survey, redactor: Redactor, *, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._manifest = redactor.mask(survey.commands.path)
        self._is_red = survey.is_red(is_strict=is_strict)

        def masked(warnings: Iterable[RuleWarning]) -> list[RuleWarning]:
            return [one._replace(problem=redactor.mask_problem(one.problem)) for one in warnings]

        self._steps = [step._replace(reason=redactor.mask_message(step.reason)) for step in survey.steps]
        self._step_warnings = [masked(step.warnings) for step in survey.steps]
        self._failures = list(filter(self._fails, self._steps))
        checks = [check.masked(redactor) for check in checks_of(survey)]
        self._tally = tally_of(checks, held={control.id for control in survey.controls}, failed=())
        self._why_strict_is_red = ""
        if self._is_red and not self._failures:
            self._why_strict_is_red = sentences("`--strict` needs at least one covered step.", survey.commands.to_add())
        # A warning that is the very reason of a failed step has been said already.
        said = {step.cause for step in survey.steps if self._fails(step)}
        warnings = masked(survey.warnings)
        self._unsaid = [
            shown.with_its_rule for one, shown in zip(survey.warnings, warnings, strict=True) if one.problem not in said
        ]
        problems = tuple(map(redactor.mask_problem, survey.unreadable))
        self.run = GateRun(problems=problems, warnings=tuple(one.with_its_rule for one in warnings))

    def exit_code(self) -> GateExit:
        return GateExit.VIOLATION if self._is_red else GateExit.ERROR if self.run.problems else GateExit.PASS

    def counts(self) -> tuple[int, int]:
        return len(self._steps), len(self._failures)

    def headline(self) -> str:
        tally, failed, unreadable = self._tally, len(self._failures), len(self.run.problems)
        left = tally.total - len(tally.proved)
        counts = count_of_checks(tally, "covered") + (f", {left:,} {_NOT_PROVED}" if left else "")
        parts = [
            f"The audit fails on {plural(failed, 'step')}" if failed else "",
            counts if tally.total else "No check was found",
            f"{plural(unreadable, 'workflow')} unreadable" if unreadable else "",
        ]
        return "; ".join(filter(None, parts))

    def annotations(self) -> list[Annotation]:
        titled = ((_word_for(step), step) for step in self._failures)
        return [Annotation(f"{step.id}: {word}", f"{word}: {step.reason}", step.place) for word, step in titled]

    def table(self) -> str:
        """Write the table for the log, and then what to do about each step that fails the audit."""
        rows = [("State", "Where", "Job", "Step", "Tools")]
        for step in self._steps:
            names = (
                log_line(shorten(text, _COLUMN_CHARS)) for text in (step.job, step.step or "(a reusable workflow)")
            )
            job, label = names
            rows.append((_word_for(step), log_line(step.where), job, label, ", ".join(step.tools) or "?"))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if self._steps else []
        reasons = [
            f"{_word_for(steps[0])} {first_few(str(step.place) for step in steps)}: {steps[0].reason}"
            for steps in self._with_one_reason(self._failures)
        ]
        said = list(map(log_line, filter(None, [*reasons, self._why_strict_is_red])))
        return "".join(f"{line}\n" for line in (*lines, *(["", *said] if said else [])))

    def summary(self, room: int) -> str:
        """The icon is a green tick only if every step that can be covered is."""
        states = {step.state for step in self._steps if step.is_counted}
        is_complete = states - {State.UNPROVABLE} == {State.COVERED} and not self.run.warnings
        icon = "❌" if self.exit_code() is not GateExit.PASS else "✅" if is_complete else "🔎"
        steps = sorted(self._steps, key=lambda step: (not self._fails(step), list(_WORDS).index(_word_for(step))))
        page = Page(
            f"{icon} {self.headline()}",
            as_a_list(filter(None, [self._why_strict_is_red, *about_the_other_checks(self._tally)])),
            self.run.problems,
            ("Step", "State"),
            list(map(self._row, self._with_one_reason(steps))),
            warnings=self._unsaid,
            foot=self._legend() if steps else "",
        )
        return page.text(room)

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

    def _with_one_reason(self, steps: Iterable[AuditedStep]) -> list[list[AuditedStep]]:
        """Group the steps of which the same is said, so that it is said once."""
        groups = defaultdict(list)
        for step in steps:
            groups[step.state, step.reason].append(step)
        return list(groups.values())

    def _row(self, steps: Sequence[AuditedStep]) -> Row:
        first, word = steps[0], _word_for(steps[0])
        is_doubted = first.state is State.COVERED and first.warnings
        icon = "❌" if self._fails(first) else "⚠️" if is_doubted else _WORDS[word][0]
        names = [shorten(step.step or step.job, limits.QUOTE_CHARS) for step in steps]
        subjects = (
            f"{icon}&nbsp;{markdown_code(name)}<br>{markdown_code(step.where)}"
            for name, step in zip(names, steps, strict=True)
        )
        text = f"**{word}**: {markdown_message(first.reason)}{' But see the warning below.' if is_doubted else ''}"
        return Row(lines_of_a_cell(*subjects), text, self._fails(first), max(map(len, names)))

    def _legend(self) -> str:
        occurred = set(map(_word_for, self._steps))
        meanings = (f"**{word}**: {meaning}" for word, (_, meaning) in _WORDS.items() if word in occurred)
        is_for_strict = any(step.state is State.UNCOVERED for step in self._failures)
        about = sentences(
            what_a_control_is(self._manifest),
            "The audit only reads the workflows.",
            "It is strict here, so each step that can have a control needs one." * is_for_strict,
            "Only ❌ fails this job." * bool(self._failures),
        )
        return lines_of_a_cell(about, *meanings) + "\n"

    def _fails(self, step: AuditedStep) -> bool:
        return step.fails(is_strict=self._is_strict)


def _word_for(step: AuditedStep) -> str:
    if step.state in (State.COVERED, State.BYPASSED):
        return step.state.value
    return _NOT_PROVED if step.is_counted else _NOT_COUNTED
