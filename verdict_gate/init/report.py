"""What `init` did, for the results file, the annotations and the job summary. All of its text is masked here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from verdict_gate.audit.survey import AuditedStep
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import first_few, quote
from verdict_gate.gate.reading import tool_of
from verdict_gate.init.draft import Draft
from verdict_gate.init.ending import Ending, reason_of
from verdict_gate.init.manifest import OldManifest
from verdict_gate.init.next_steps import NextSteps
from verdict_gate.manifest.edit import text_of
from verdict_gate.output import page
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import markdown_block, markdown_code, markdown_message
from verdict_gate.results.record import GateExit, GateRun


class Row(NamedTuple):
    """One tool of one check step, or of one command."""

    step: AuditedStep | None
    tool: str
    is_tried: bool
    reason: str
    is_red: bool = False


class Block(NamedTuple):
    label: str
    text: str
    language: str = "toml"


def _rows_of(drafts: Sequence[Draft], steps: Sequence[AuditedStep], red: Mapping[str, str]) -> Iterator[Row]:
    def of_drafts(step: AuditedStep | None, tool: str, own: Sequence[Draft]) -> Row:
        """Where each leg has a control of its own, the one that fared worst speaks for all."""
        worst = min(own, key=lambda draft: (draft.id not in red, draft.is_open))
        is_tried = any(draft.is_open or draft.facts for draft in own)
        return Row(step, tool, is_tried, red.get(worst.id) or reason_of(worst), worst.id in red)

    for step in (one for one in steps if one.line is not None):
        controls = step.surveyed.controls if step.surveyed else ()
        here = [one for one in drafts if one.is_for(step.located)]
        for tool in dict.fromkeys([*step.tools, *(draft.tool for draft in here if draft.checker)]) or [""]:
            names = [control.id for control in controls if tool_of(control, step.tools) in (tool, "")]
            if own := [draft for draft in here if draft.tool == tool or draft.id in names]:
                yield of_drafts(step, tool, own)
            elif why := next((red[name] for name in names if name in red), ""):
                yield Row(step, tool, False, why, is_red=True)
            else:
                has_one = names and f"The manifest has a control for it already: {first_few(map(quote, names))}."
                yield Row(step, tool, False, has_one or step.reason)
    yield from (of_drafts(None, draft.tool, [draft]) for draft in drafts if not draft.step)


def blocks_to_copy(drafts: Sequence[Draft], old: OldManifest, new: Manifest, left: NextSteps) -> Iterator[Block]:
    """List what the user must copy from the summary, where `init` may change no file."""
    old_text = old.manifest.text if old.manifest else ""
    origins = {control.id: control.origin for control in new.controls}
    texts = [
        (one, text_of(new.text, origins[one.id])) for one in drafts if one.id in origins and not one.is_for_another_leg
    ]
    if added := [text for draft, text in texts if not draft.old]:
        yield Block(f"Add these controls to {quote(old.path)}:", "\n\n".join(added))
    for draft, text in texts:
        if draft.old and text != text_of(old_text, draft.old.origin):
            yield Block(f"Put this in place of the control {quote(draft.old.id)}:", text)
    for path in (*(("checker", name) for name in old.checkers), ("workspace",)):
        if (text := text_of(new.text, path)) != text_of(old_text, path):
            yield Block("The manifest needs this table, in place of any with its name:", text)
    for step in left.steps:
        label = f"Then put this step in place of the one that ran `init`, in {step.job}:"
        yield Block(label, "\n".join(step.lines), "yaml")


class InitReport:
    def __init__(self, ending: Ending, to_copy: Sequence[Block], redactor: Redactor) -> None:
        self._ending, self._to_copy, self._redactor = ending, to_copy, redactor
        self._rows = list(_rows_of(ending.drafts, ending.steps, ending.red))
        self._code, problems = ending.verdict
        forced = GateExit.ERROR if ending.failures else None
        self.run = GateRun(problems=tuple(problems), forced_exit=forced).masked(redactor)

    def exit_code(self) -> GateExit:
        return self._code

    def headline(self) -> str:
        return self._redactor.mask_message(self._ending.headline)

    def counts(self) -> tuple[int, int]:
        return len(self._rows), sum(row.is_red for row in self._rows)

    def annotations(self) -> list[Annotation]:
        red = (row for row in self._rows if row.is_red)
        return [Annotation(f"{self._id(row)}: RED", self._reason(row), row.step and row.step.place) for row in red]

    def cases(self) -> list[dict[str, Any]]:
        uses = Counter(map(self._id, self._rows))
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
            for number, row in enumerate(self._rows, 1)
            for step, name in [(row.step, self._id(row))]
        ]

    def summary(self, room: int) -> str:
        heading = f"{'✅' if self._code is GateExit.PASS else '❌'} {markdown_message(self.headline())}"
        blocks = [
            f"{markdown_message(label)}\n\n{markdown_block(self._redactor.mask(text).rstrip(), language)}"
            for label, text, language in self._to_copy
        ]
        rows = list(map(self._row, self._rows))
        columns = ("Check", "Result")
        return page.Page(heading, problems=self.run.problems, columns=columns, rows=rows, details=blocks).text(room)

    def _row(self, row: Row) -> page.Row:
        name = self._id(row)
        return page.Row(
            markdown_code(name), "❌ " * row.is_red + markdown_message(self._reason(row)), row.is_red, len(name)
        )

    def _id(self, row: Row) -> str:
        return "/".join(filter(None, (row.step and row.step.id, row.tool))) or "command"

    def _reason(self, row: Row) -> str:
        return self._redactor.mask_message(row.reason)
