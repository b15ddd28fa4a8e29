"""What the summaries of a run and of an audit share: GitHub's size limit, and their lists of problems."""

from collections.abc import Iterable, Mapping

from verdict_gate.core.problem import Problem
from verdict_gate.core.text import plural
from verdict_gate.output.escape import markdown_message
from verdict_gate.output.wording import with_place

RESERVE_BYTES = 2_000  # This room is kept for the table's head, and for saying what was left out.


class Budget:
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


def bullet(icon: str, problem: Problem) -> str:
    return f"- {icon} {markdown_message(with_place(problem))}\n"


def what_was_left_out(counts: Mapping[str, int]) -> str:
    omitted = ", ".join(plural(number, noun) for noun, number in counts.items() if number)
    return omitted and f"Left out to fit GitHub's size limit: {omitted}. The log and the results file have them.\n"
