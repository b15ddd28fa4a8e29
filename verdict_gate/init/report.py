"""What `init` did, for the results file, the annotations and the job summary. All of its text is masked here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from verdict_gate.audit.proofs import tool_of
from verdict_gate.audit.survey import AuditedStep, State
from verdict_gate.core.outcome import Topic
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import first_few, quote
from verdict_gate.init.draft import Draft
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import markdown_block, markdown_code, markdown_message, markdown_row
from verdict_gate.output.summary import RESERVE_BYTES, Budget, bullet, what_was_left_out
from verdict_gate.results.record import GateExit, GateRun
from verdict_gate.workflow.model import Located


class Row(NamedTuple):
    """One tool of one check step, or of one command."""

    step: AuditedStep | None
    tool: str
    is_tried: bool
    reason: str
    is_red: bool = False


def state_of(draft: Draft) -> str:
    """Give a draft the word by which the log and the totals go."""
    if draft.is_open:
        return "proved"
    is_left = draft.is_in_use or draft.is_for_another_leg
    return "removed" if draft.why_removed else "RED" if draft.why_red else "not run" if is_left else "skipped"


def reason_of(draft: Draft) -> str:
    if draft.is_open:
        return draft.facts.part.explanation(Topic.EXCEPTED_FILES) if draft.facts else "It would be tried."
    return draft.why_removed or draft.why_red or draft.skip


def red_controls(drafts: Sequence[Draft], steps: Sequence[AuditedStep], bypassed: Mapping[str, str]) -> dict[str, str]:
    """Say by id why each control is red, be it new or old. The steps and `bypassed` are those of the new manifest."""
    reasons = {
        control: bypassed.get(control, "" if step.state is State.BYPASSED else step.reason)
        for step in steps
        if step.cause or step.state is State.BYPASSED
        for control in step.controls
    }
    return {name: why for name, why in reasons.items() if why} | {one.id: one.why_red for one in drafts if one.why_red}


def rows_of(drafts: Sequence[Draft], steps: Sequence[AuditedStep], red: Mapping[str, str]) -> Iterator[Row]:
    def of_drafts(step: AuditedStep | None, tool: str, own: Sequence[Draft]) -> Row:
        """Where each leg has a control of its own, the one that fared worst speaks for all."""
        worst = min(own, key=lambda draft: (draft.id not in red, draft.is_open))
        is_tried = any(draft.is_open or draft.facts for draft in own)
        return Row(step, tool, is_tried, red.get(worst.id) or reason_of(worst), worst.id in red)

    for step in (one for one in steps if one.line is not None):
        controls = step.surveyed.controls if step.surveyed else ()
        here = [one for one in drafts if one.located and _is_at(one.located, step)]
        for tool in step.tools or [""]:
            names = [control.id for control in controls if tool_of(control, step.tools) in (tool, "")]
            if own := [draft for draft in here if draft.tool == tool or draft.id in names]:
                yield of_drafts(step, tool, own)
            elif why := next((red[name] for name in names if name in red), ""):
                yield Row(step, tool, False, why, is_red=True)
            else:
                has_one = names and f"The manifest has a control for it already: {first_few(map(quote, names))}."
                yield Row(step, tool, False, has_one or step.reason)
    yield from (of_drafts(None, draft.tool, [draft]) for draft in drafts if not draft.step)


def _is_at(located: Located, step: AuditedStep) -> bool:
    """Its workflow may have been read again since."""
    place = (located.workflow.file, located.job.id, located.position)
    return bool(step.surveyed and place == (step.workflow, step.job, step.surveyed.located.position))


class InitReport(NamedTuple):
    run: GateRun  # Its problems.
    code: GateExit
    title: str
    rows: Sequence[Row]
    to_copy: Sequence[tuple[str, str, str]]  # Each block has a label, a text and a language.
    redactor: Redactor

    def exit_code(self) -> GateExit:
        return self.code

    def headline(self) -> str:
        return self.title

    def counts(self) -> tuple[int, int]:
        return len(self.rows), sum(row.is_red for row in self.rows)

    def annotations(self) -> list[Annotation]:
        red = (row for row in self.rows if row.is_red)
        return [Annotation(f"{self._id(row)}: RED", self._reason(row), row.step and row.step.place) for row in red]

    def cases(self) -> list[dict[str, Any]]:
        uses = Counter(map(self._id, self.rows))
        return [
            {
                "id": name if uses[name] == 1 else f"{name}:{number}",
                "ok": not row.is_red,
                "violation": self._reason(row) if row.is_red else None,
                "error": None,
                "file": step and step.place.file,
                "workflow": step and step.workflow,
                "job": step and step.job,
                "step": (step and step.step) or None,
                "line": step and step.line,
                "tool": row.tool or None,
                "tried": row.is_tried,
                "reason": self._reason(row),
            }
            for number, row in enumerate(self.rows, 1)
            for step, name in [(row.step, self._id(row))]
        ]

    def summary(self, room: int) -> str:
        """What is to be copied comes first, and is never cut short."""
        head = f"## {'✅' if self.code is GateExit.PASS else '❌'} {markdown_message(self.title)}\n\n"
        budget = Budget(room - len(head.encode()) - RESERVE_BYTES)
        problems = budget.take((bullet("❌", problem) for problem in self.run.problems), share=0.2)
        blocks = (
            f"{markdown_message(label)}\n\n{markdown_block(self.redactor.mask(text).rstrip(), language)}"
            for label, text, language in self.to_copy
        )
        shown, rows = budget.take(blocks, share=0.8), budget.take(map(self._row, self.rows), share=1)
        table = markdown_row("Job", "Step", "Tool", "Tried", "Result") + "|:--|:--|:--|:--|:--|\n" + "".join(rows)
        left_out = what_was_left_out({"block": len(self.to_copy) - len(shown), "row": len(self.rows) - len(rows)})
        return head + "".join(f"{one}\n" for one in ("".join(problems), *shown, table * bool(rows), left_out) if one)

    def _row(self, row: Row) -> str:
        names = (row.step.job, row.step.step) if row.step else ("", "")
        cells = (markdown_code(name) if name else "-" for name in (*names, row.tool))
        return markdown_row(
            *cells, "yes" if row.is_tried else "no", "❌ " * row.is_red + markdown_message(self._reason(row))
        )

    def _id(self, row: Row) -> str:
        return "/".join(filter(None, (row.step and row.step.id, row.tool))) or "command"

    def _reason(self, row: Row) -> str:
        return self.redactor.mask_message(row.reason)
