"""All that the gate learnt of one control. Nothing here is masked or cut, so `init` can build on it.

recorder.py makes of it the result that outputs may show.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.spec import Control
from verdict_gate.core.verdict import Attempt


class MissingPaths(NamedTuple):
    """What a failed baseline's output shows that the copy lacks."""

    advice: str = ""
    to_copy: tuple[str, ...] = ()  # The entries of `workspace.copy` that would supply it.


class SweepFacts(NamedTuple):
    swept: int | None = None  # How many files it has, leaving aside those of `except`.
    unmatched_globs: tuple[str, ...] = ()  # The entries of its `files` that match nothing.
    # A sweep that came to its end has these paths, which are relative to the working directory.
    seen: tuple[str, ...] = ()
    blind: tuple[str, ...] | None = None
    to_accept: tuple[str, ...] = ()  # The value of `except` that would accept them.


class Facts(NamedTuple):
    control: Control
    part: Part  # The one that gives the control its outcome.
    attempt: Attempt | None = None  # The run behind that part, if a command ran.
    repeats: tuple[Part, ...] = ()  # If the control ran more than once, a part for each run.
    warnings: tuple[str, ...] = ()
    tree_changes: str = ""  # If a file of the user's changed while it ran, this says so.
    diff: str = ""  # The fault, if the control failed.
    sweep: SweepFacts = SweepFacts()
    missing: MissingPaths = MissingPaths()
    has_no_copy: bool = False  # It was not planted because the tree could not be copied.
    seconds: float = 0.0

    @property
    def outcome(self) -> Outcome:
        return self.part.outcome

    @property
    def examined(self) -> int | None:
        return self.attempt.report.examined if self.attempt else None

    @property
    def exit(self) -> int | None:
        return self.attempt.observation.ending.code if self.attempt else None

    @property
    def all_warnings(self) -> list[str]:
        own = self.attempt.warning if self.attempt and self.outcome is Outcome.OK else ""
        return list(filter(None, (own, *self.warnings)))

    def warned(self, warnings: Iterable[str]) -> "Facts":
        return self._replace(warnings=(*self.warnings, *warnings))

    def doubted(self, warnings: Iterable[str]) -> "Facts":
        """Add warnings if the control held. One that failed has its reason, and `warnings` is not even read."""
        return self.warned(warnings) if self.outcome is Outcome.OK else self


def repeated(times: int, run_once: Callable[[str], Facts]) -> Facts:
    """Run a control as often as `repeat` asks, or until a run breaks. `run_once` is given each run's label."""
    facts = run_once("run 1")
    for number in range(2, times + 1):
        if facts.outcome is Outcome.BROKEN:
            break
        latest = run_once(f"run {number}")
        runs = (*(facts.repeats or [facts.part]), latest.part)
        facts = _combined(facts, latest, runs[0])._replace(repeats=runs)
    return facts


def _combined(earlier: Facts, latest: Facts, first: Part) -> Facts:
    """A later run never makes up for a failure."""
    last = latest.part
    if last.outcome is Outcome.BROKEN:
        return latest._replace(part=last._replace(reason=f"The control broke on {last.label}. {last.reason}"))
    if earlier.outcome is Outcome.FLAKY:
        return earlier
    if last.outcome is earlier.outcome and latest.sweep.blind == earlier.sweep.blind:
        return latest if latest.all_warnings else earlier
    how = f"{first.label} was {first.outcome}, and {last.label} was {last.outcome}"
    if last.outcome is earlier.outcome:
        how = f"{first.label} and {last.label} found different files blind"
    flaky = Part(last.label, Outcome.FLAKY, f"The runs disagree: {how}. Find and remove what makes the checker vary.")
    with_evidence = earlier if earlier.outcome.is_a_failure else latest
    # A list that changes from run to run accuses no file.
    return with_evidence._replace(part=flaky, sweep=with_evidence.sweep._replace(blind=None, to_accept=()))
