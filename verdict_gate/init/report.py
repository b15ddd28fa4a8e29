"""What `init` did, for the results file, the annotations and the job summary. All of its text is masked here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Manifest
from verdict_gate.core.text import quote
from verdict_gate.init.checks import TriedCheck
from verdict_gate.init.draft import Draft
from verdict_gate.init.ending import InitEnding
from verdict_gate.init.manifest import OldManifest
from verdict_gate.init.next_steps import NextSteps
from verdict_gate.manifest.edit import text_of
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import markdown_block, markdown_code, markdown_message
from verdict_gate.output.page import Page, Row
from verdict_gate.results.record import GateExit, GateRun


class Block(NamedTuple):
    label: str
    text: str
    language: str = "toml"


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
    def __init__(self, ending: InitEnding, to_copy: Sequence[Block], redactor: Redactor) -> None:
        self._ending, self._to_copy, self._redactor = ending, to_copy, redactor
        self._rows = list(filter(self._has_a_row, ending.checks))
        self._code, problems = ending.verdict
        forced = GateExit.ERROR if ending.failures else None
        self.run = GateRun(problems=tuple(problems), forced_exit=forced).masked(redactor)

    def exit_code(self) -> GateExit:
        return self._code

    def headline(self) -> str:
        return self._redactor.mask_message(self._ending.headline)

    def counts(self) -> tuple[int, int]:
        return len(self._rows), sum(map(self._is_red, self._rows))

    def annotations(self) -> list[Annotation]:
        red = filter(self._is_red, self._rows)
        return [Annotation(f"{self._id(row)}: RED", self._reason(row), row.step and row.step.place) for row in red]

    def cases(self) -> list[dict[str, Any]]:
        uses = Counter(map(self._id, self._rows))
        return [
            {
                "id": name if uses[name] == 1 else f"{name}:{number}",
                "ok": not self._is_red(row),
                "violation": self._reason(row) if self._is_red(row) else None,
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
        return Page(heading, problems=self.run.problems, columns=columns, rows=rows, details=blocks).text(room)

    def _row(self, row: TriedCheck) -> Row:
        name, is_red = self._id(row), self._is_red(row)
        text = f"**{row.worst.state}**: {markdown_message(self._reason(row))}"
        return Row("❌&nbsp;" * is_red + markdown_code(name), text, is_red, len(name))

    def _has_a_row(self, check: TriedCheck) -> bool:
        """A control whose step is not listed has one only if it is red, since that is why `init` fails."""
        return bool(check.step) or check.is_a_command or self._is_red(check)

    def _is_red(self, row: TriedCheck) -> bool:
        """In a dry run, that includes one which would be tried, but is red as it stands."""
        return any(one.subject in self._ending.red for one in row.standings)

    def _id(self, row: TriedCheck) -> str:
        if not (row.step or row.is_a_command):
            return row.worst.subject
        return "/".join(filter(None, (row.step and row.step.id, row.tool))) or "command"

    def _reason(self, row: TriedCheck) -> str:
        return self._redactor.mask_message(self._ending.red.get(row.worst.subject, row.worst.reason))
