"""The checks of the workflows, and which of them are proved."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import shorten

_CONTROL_FAILED = "the control failed"


class Check(NamedTuple):
    """One tool of one check step. A step with no known tool is one check."""

    name: str  # The tool's, or else the step's.
    where: str  # The words that follow its name in a sentence, such as "in job `lint`".
    controls: tuple[str, ...] = ()  # The ids of those that are meant to prove it.
    why_not: str = ""  # A clause that says why it is not proved even if those hold.

    def masked(self, redactor: Redactor) -> "Check":
        name = shorten(redactor.mask(self.name), limits.QUOTE_CHARS)
        return self._replace(name=name, where=redactor.mask_message(self.where))


class Tally(NamedTuple):
    proved: Sequence[Check] = ()
    not_proved: Mapping[str, Sequence[Check]] = {}  # By the clause that says why.
    left: Sequence[Check] = ()  # Their controls did not run here, as they are for another job, leg or shard.

    @property
    def is_tried(self) -> bool:
        """Whether a control came to a result for any check."""
        return bool(self.proved) or _CONTROL_FAILED in self.not_proved

    @property
    def total(self) -> int:
        return len(self.proved) + sum(map(len, self.not_proved.values()))


def tally_of(checks: Iterable[Check], held: Container[str], failed: Container[str]) -> Tally:
    """`held` and `failed` hold the ids of controls."""
    proved, left = [], []
    not_proved = defaultdict[str, list[Check]](list, {_CONTROL_FAILED: []})
    for check in checks:
        if any(control in failed for control in check.controls):
            not_proved[_CONTROL_FAILED].append(check)
        elif check.why_not:
            not_proved[check.why_not].append(check)
        elif any(control in held for control in check.controls):
            proved.append(check)
        else:
            left.append(check)
    return Tally(proved, {why: own for why, own in not_proved.items() if own}, left)
