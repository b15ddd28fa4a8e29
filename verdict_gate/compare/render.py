"""The differences for the log, the summary, the annotations and the results file."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from verdict_gate.compare.difference import GONE, NOT_SET, Difference
from verdict_gate.core import limits
from verdict_gate.core.problem import Problem
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import plural, quote, sentences, shorten
from verdict_gate.output.annotations import Annotation
from verdict_gate.output.escape import log_line, markdown_block, markdown_code, markdown_message
from verdict_gate.output.page import Page, Row, lines_of_a_cell
from verdict_gate.results.record import GateExit, GateRun

_ADVICE = (
    "Undo what is weaker. If all of it is meant, run this on the branch with your reason, and commit the new file:"
)
_ICONS = {"accepted": "☑️", "weaker": "❌", "noted": "🔎"}
_MEANINGS = {
    "accepted": "What is **accepted** is weaker, and the change says why.",
    "weaker": "A check that is **weaker** would now pass code that it failed before.",
    "noted": "What is **noted** is worth a look, and fails nothing.",
}


class _Row(NamedTuple):
    """A difference with its text masked."""

    difference: Difference
    id: str
    reason: str  # Why it is accepted, if it is.

    @property
    def state(self) -> str:
        return "accepted" if self.reason else self.difference.level

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (self.state, self.difference.tool)))

    @property
    def message(self) -> str:
        one = self.difference
        values = (
            f"It was {quote(_short(one.before))}, and is now {quote(_short(one.after))}."
            if one.before and one.after
            else ""
        )
        return sentences(one.why, values, self.reason and f"It is accepted: {quote(self.reason)}")


class Compared:
    """`base` is the commit that the change was held against, and `words` repeat this comparison on a command line."""

    def __init__(
        self,
        differences: Sequence[Difference],
        accepted: Mapping[str, str],
        problems: Sequence[Problem],
        warnings: Sequence[Problem],
        base: str,
        words: Sequence[str],
        redactor: Redactor,
    ) -> None:
        def masked(one: Difference) -> _Row:
            tool, subject, before, after = map(redactor.mask, (one.tool, one.subject, one.before, one.after))
            shown = one._replace(
                tool=tool, subject=subject, before=before, after=after, why=redactor.mask_message(one.why)
            )
            reason = accepted.get(one.id, "") if one.is_weaker else ""
            return _Row(shown, redactor.mask(one.id), redactor.mask(reason))

        self._rows = sorted(map(masked, differences), key=lambda row: list(_ICONS).index(row.state))
        self._failures = [row for row in self._rows if row.state == "weaker"]
        self._base = base[:12]
        self._command = shlex.join(["verdict-gate", "compare", *words, "--accept", "WHY THIS IS MEANT"])
        self.run = GateRun(problems=tuple(problems), warnings=tuple(warnings)).masked(redactor)

    def exit_code(self) -> GateExit:
        return GateExit.VIOLATION if self._failures else GateExit.ERROR if self.run.problems else GateExit.PASS

    def counts(self) -> tuple[int, int]:
        return len(self._rows), len(self._failures)

    def headline(self) -> str:
        counts = {state: sum(row.state == state for row in self._rows) for state in _ICONS}
        unreadable = len({problem.place and problem.place.file for problem in self.run.problems})
        if self._failures:
            first = f"This change weakens the checks in {plural(len(self._failures), 'place')}"
        elif unreadable:
            first = "The checks can't be compared"
        else:
            first = "No check is weaker, but for what is accepted" if counts["accepted"] else "No check is weaker"
        others = [f"{counts[state]:,} {state}" for state in ("accepted", "noted") if counts[state]]
        others += [f"{plural(unreadable, 'file')} unreadable"] if unreadable else []
        return f"{first} ({', '.join(others)})" if others else first

    def annotations(self) -> list[Annotation]:
        levels = {"weaker": "error", "accepted": "warning", "noted": "notice"}
        advice = {"weaker": "If that is meant, the job summary has the command that accepts it."}
        return [
            Annotation(
                row.title,
                sentences(f"{row.title}: {row.message}", advice.get(row.state, "")),
                row.difference.place,
                levels[row.state],
            )
            for row in self._rows
        ]

    def table(self) -> str:
        """Write each difference for the log, and then what to do."""
        lines = []
        for row in self._rows:
            one = row.difference
            where = one.subject if one.subject != one.place.file else ""
            lines.append(f"{row.state:<8} {one.place}: {' in '.join(filter(None, (one.tool, where))) or one.kind}")
            lines += [f"    | {_short(one.before)} -> {_short(one.after)}"] if one.before and one.after else []
            lines.append(f"    | {sentences(one.why, row.reason and f'It is accepted: {quote(row.reason)}')}")
        if self._failures:
            lines += ["", _ADVICE, f"    | {self._command}"]
        return "".join(f"{log_line(line)}\n" for line in lines)

    def summary(self, room: int) -> str:
        run = self.run
        icon = "❌" if self.exit_code() is not GateExit.PASS else _ICONS[self._rows[0].state] if self._rows else "✅"
        mend = f"{_ADVICE}\n\n{markdown_block(self._command, 'sh')}".removesuffix("\n") if self._failures else ""
        occurred = {row.state for row in self._rows}
        meanings = (meaning for state, meaning in _MEANINGS.items() if state in occurred)
        legend = sentences(
            f"verdict-gate compared this change with {markdown_code(self._base)}, and ran nothing.", *meanings
        )
        page = Page(
            f"{icon} {self.headline()}",
            problems=run.problems,
            columns=("Check", "What changed"),
            rows=list(map(_table_row, self._rows)),
            note=f"{legend}\n" if self._rows or run.problems or run.warnings else "",
            warnings=run.warnings,
            foot=mend,
        )
        return page.text(room)

    def cases(self) -> list[dict[str, Any]]:
        return [
            {
                "id": row.id,
                "ok": row.state != "weaker",
                "violation": f"weaker: {row.message}" if row.state == "weaker" else None,
                "error": None,
                "level": one.level,
                "kind": one.kind,
                "tool": one.tool or None,
                "file": one.place.file,
                "line": one.place.line,
                "before": one.before or None,
                "after": one.after or None,
                "accepted": row.reason or None,
                "reason": one.why,
            }
            for row in self._rows
            for one in [row.difference]
        ]


def _table_row(row: _Row) -> Row:
    """The edit comes first, and then what follows from it."""
    one = row.difference
    before, after = (
        text if text in ("", NOT_SET, GONE) else markdown_code(_short(text)) for text in (one.before, one.after)
    )
    step = one.subject if one.subject != one.place.file else ""
    edit = " → ".join(filter(None, (before, after)))
    reason = row.reason and f"**Reason:** {markdown_code(shorten(row.reason, 5 * limits.QUOTE_CHARS))}"
    name = one.tool or one.kind
    return Row(
        lines_of_a_cell(
            f"{_ICONS[row.state]}&nbsp;{markdown_code(_short(name))}", step and markdown_code(_short(step))
        ),
        lines_of_a_cell(
            f"**{row.state}** at {markdown_code(_short(str(one.place)))}{edit and ': '}{edit}",
            markdown_message(one.why),
            reason,
        ),
        row.state == "weaker",
        max(len(name), len(step)),
    )


def _short(text: str) -> str:
    return shorten(text, limits.QUOTE_CHARS)
