"""The outcomes that a control can have, and how each one counts for the gate."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.text import sentences

# The published name of the rule that an error must not exit 0.
RULE = "AXC-C002"


class Category(StrEnum):
    ERROR = "error"  # The gate could not tell whether the check works.
    VIOLATION = "violation"  # The check does not do its job.
    SKIPPED = "skipped"
    HELD = "held"


class Outcome(StrEnum):
    SKIPPED = "skipped"
    NOT_RUN = "not-run"
    NOT_PLANTED = "not-planted"
    BASELINE_FAILED = "baseline-failed"
    BYPASSED = "bypassed"
    BROKEN = "broken"
    FLAKY = "flaky"
    MISSED = "missed"
    FALSE_ALARM = "false-alarm"
    FALSE_SUCCESS = "false-success"
    WRONG_REASON = "wrong-reason"
    OK = "ok"

    @property
    def is_a_failure(self) -> bool:
        return OUTCOMES[self].category in (Category.ERROR, Category.VIOLATION)


class Meaning(NamedTuple):
    category: Category
    description: str


# The exit code and every output are derived from this one table.
OUTCOMES = {
    Outcome.SKIPPED: Meaning(Category.SKIPPED, "the control was skipped on purpose, or the probe does not apply"),
    Outcome.NOT_RUN: Meaning(
        Category.ERROR, "the gate was cancelled, a shard never arrived, or the step can't run here"
    ),
    Outcome.NOT_PLANTED: Meaning(Category.ERROR, "the fault could not be planted"),
    Outcome.BASELINE_FAILED: Meaning(Category.ERROR, "the control can't be judged, as its baseline did not pass"),
    Outcome.BYPASSED: Meaning(Category.VIOLATION, "CI would stay green with a fault"),
    Outcome.BROKEN: Meaning(Category.ERROR, "the checker crashed, was misused or contradicted its own report"),
    Outcome.FLAKY: Meaning(Category.VIOLATION, "repeated runs disagree"),
    Outcome.MISSED: Meaning(Category.VIOLATION, "the check did not notice a known fault"),
    Outcome.FALSE_ALARM: Meaning(Category.VIOLATION, "the checker rejected clean input"),
    Outcome.FALSE_SUCCESS: Meaning(Category.VIOLATION, f"the command exited 0 where it should fail (rule {RULE})"),
    Outcome.WRONG_REASON: Meaning(Category.VIOLATION, "the checker failed, but not with the expected finding"),
    Outcome.OK: Meaning(Category.HELD, "the verdict is the expected one, for the right reason"),
}


class Topic(Enum):
    """What a remark is about, so that a caller can leave it out or replace it."""

    MEND = auto()
    OTHER_FAULTS = auto()
    EXCEPTED_FILES = auto()


class Part(NamedTuple):
    """One stage of a control that has an outcome of its own, such as a failed baseline or one of its runs."""

    label: str
    outcome: Outcome
    reason: str
    place: Place | None = None  # Where the cause lies, if that is not the control's line in the manifest.
    remarks: tuple[tuple[Topic, str], ...] = ()  # They follow the reason.
    init_flags: tuple[str, ...] = ()  # If `init` can settle this failure, it does so with these.

    def explanation(self, *without: Topic) -> str:
        return sentences(self.reason, *(remark for topic, remark in self.remarks if topic not in without))
