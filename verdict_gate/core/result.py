"""One control's result, which every output reads."""

from typing import NamedTuple

from verdict_gate.core.outcome import OUTCOMES, Category, Outcome
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Expect, StepName
from verdict_gate.core.verdict import Verdict


class Part(NamedTuple):
    """One step of a control that has an outcome of its own, such as a failed baseline or one of its runs."""

    label: str
    outcome: Outcome
    reason: str
    place: Place | None = None  # Where the cause lies, if that is not the control's line in the manifest.


class MissingPaths(NamedTuple):
    """What a failed baseline's output shows that the copy lacks."""

    advice: str = ""
    to_copy: tuple[str, ...] = ()  # The entries of `workspace.copy` that would supply it.


class Result(NamedTuple):
    """Everything that the gate says about one control. Its text is masked and bounded, but not yet escaped."""

    id: str
    expect: Expect
    outcome: Outcome
    reason: str
    parts: tuple[Part, ...] = ()
    verdict: Verdict | None = None
    exit: int | None = None
    seconds: float = 0.0
    description: str = ""
    warning: str = ""
    place: Place | None = None  # Its file is relative to the repository's root.
    step: StepName | None = None
    is_for_another_leg: bool = False  # It was skipped because another leg of the running job proves it.
    swept: int | None = None  # How many files a sweep planted.
    unmatched_globs: tuple[str, ...] = ()  # The entries of its `files` that match nothing.
    # A sweep that came to its end has these paths, which are relative to the working directory.
    blind: tuple[str, ...] | None = None
    to_accept: tuple[str, ...] = ()  # The value of `except` that would accept them.
    lack: MissingPaths = MissingPaths()
    has_no_copy: bool = False  # It was not planted because the tree could not be copied.
    has_changed_the_tree: bool = False  # A file of the user's changed while it ran, as its warning says.
    log: str = ""  # A longer end of the output. It is dropped once the log has shown it, to save memory.
    # The remaining fields are the evidence, which only a failure has.
    findings: tuple[str, ...] = ()
    output: str = ""
    diff: str = ""
    command: str = ""
    reproduce: str = ""

    @property
    def category(self) -> Category:
        return OUTCOMES[self.outcome].category

    @property
    def is_unfinished(self) -> bool:
        """Whether the gate never came to a result. A step that may not run here has one, and it names that step."""
        return self.outcome is Outcome.NOT_RUN and not self.step

    @property
    def failed(self) -> bool:
        return self.category in (Category.ERROR, Category.VIOLATION)


def combine(earlier: Result, latest: Result) -> Result:
    """Add the latest run of a repeated control to its earlier ones. A later run never makes up for a failure."""
    first_run, latest_run = earlier.parts[0], latest.parts[0]
    if earlier.outcome is Outcome.BROKEN:
        result = earlier
    elif latest.outcome is Outcome.BROKEN:
        result = latest._replace(reason=f"The control broke on {latest_run.label}. {latest.reason}")
    elif earlier.outcome is Outcome.FLAKY:
        result = earlier
    elif latest.outcome is earlier.outcome and latest.blind == earlier.blind:
        result = latest if latest.warning else earlier
    else:
        how = f"{first_run.label} was {first_run.outcome}, and {latest_run.label} was {latest_run.outcome}"
        if latest.outcome is earlier.outcome:
            how = f"{first_run.label} and {latest_run.label} found different files blind"
        reason = f"The runs disagree: {how}. Find and remove what makes the checker vary."
        with_evidence = earlier if earlier.failed else latest
        result = with_evidence._replace(outcome=Outcome.FLAKY, reason=reason)
    if result.outcome is Outcome.FLAKY:  # A list that changes from run to run accuses no file.
        result = result._replace(blind=None, to_accept=())
    return result._replace(parts=earlier.parts + latest.parts)
