"""The form that every job summary has, cut to the size that GitHub allows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verdict_gate.core.problem import Problem, with_place
from verdict_gate.core.text import plural
from verdict_gate.output.escape import markdown_message, markdown_row

_RESERVE_BYTES = 2_000  # This room is kept for the table's head, and for saying what was left out.
_WIDEST_NAME = 24
_ICON_SPACES = 10


class Row(NamedTuple):
    """Both cells are Markdown. The second gets all the width that the first does not need."""

    subject: str
    text: str
    is_failure: bool = False
    longest_name: int = 0  # The characters that the first cell needs, so that no name in it is wrapped.


class Page(NamedTuple):
    """Its parts are in the order in which they are shown. All of its text is Markdown."""

    heading: str
    lead: str = ""
    problems: Sequence[Problem] = ()
    columns: tuple[str, str] = ("", "")
    rows: Sequence[Row] = ()
    note: str = ""  # What the reader needs right after the table.
    warnings: Sequence[Problem] = ()
    details: Sequence[str] = ()
    foot: str = ""

    def text(self, room: int) -> str:
        """Write at most `room` bytes. The heading always fits. Failures come next, then details, then other rows."""
        heading = f"## {self.heading}\n"
        budget = _Budget(room - len(heading.encode()) - _RESERVE_BYTES)
        lead, note, foot = ("".join(budget.take([part], share=0.2)) for part in (self.lead, self.note, self.foot))
        problems = budget.take((_bullet("❌", problem) for problem in self.problems), share=0.3)
        lines = [markdown_row(row.subject, row.text) for row in self.rows]
        failed, others = ([n for n, row in enumerate(self.rows) if row.is_failure is one] for one in (True, False))
        failed_rows = dict(zip(failed, budget.take((lines[n] for n in failed), share=0.7), strict=False))
        warnings = budget.take((_bullet("⚠️", warning) for warning in self.warnings), share=0.2)
        details = budget.take(self.details, share=0.8)
        other_rows = dict(zip(others, budget.take((lines[n] for n in others), share=1), strict=False))

        rows = "".join(line for _, line in sorted((failed_rows | other_rows).items()))
        left_out = {
            "problem": len(self.problems) - len(problems),
            "failed row": len(failed) - len(failed_rows),
            "warning": len(self.warnings) - len(warnings),
            "details block": len(self.details) - len(details),
            "other row": len(others) - len(other_rows),
        }
        omitted = ", ".join(plural(number, noun) for noun, number in left_out.items() if number)
        blocks = [
            heading,
            lead,
            "".join(problems),
            rows and self._table_head() + rows,
            omitted and f"Left out to fit GitHub's size limit: {omitted}. The log and the results file have them.\n",
            note,
            "".join(warnings),
            *details,
            foot,
        ]
        return "\n".join(filter(None, blocks))

    def _table_head(self) -> str:
        """GitHub allows no column width, so spaces keep a long text from wrapping the names beside it."""
        subject, text = self.columns
        width = min(_WIDEST_NAME, max(row.longest_name for row in self.rows))
        return markdown_row(subject + "&nbsp;" * (2 * (width - len(subject)) + _ICON_SPACES), text) + "|:--|:--|\n"


def as_a_list(messages: Iterable[str]) -> str:
    return "".join(f"- {markdown_message(message)}\n" for message in messages)


def lines_of_a_cell(*lines: str) -> str:
    return "<br>".join(filter(None, lines))


def folded(title: str, body: str, *, is_open: bool = False) -> str:
    """The title is HTML, and the body Markdown."""
    return f"<details{' open' if is_open else ''}><summary>{title}</summary>\n\n{body}</details>\n"


class _Budget:
    def __init__(self, room: int) -> None:
        self._room = room

    def take(self, texts: Iterable[str], share: float) -> list[str]:
        """Take as many of `texts` as fit in this share of the room that is left."""
        taken, floor = [], self._room * (1 - share)
        for text in texts:
            size = len(text.encode()) + 1
            if self._room - size < max(floor, 0):
                break
            self._room -= size
            taken.append(text)
        return taken


def _bullet(icon: str, problem: Problem) -> str:
    return f"- {icon} {markdown_message(with_place(problem))}\n"
