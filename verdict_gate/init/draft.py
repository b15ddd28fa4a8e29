"""A control that `init` means to write, with what its trials have shown so far."""

from typing import NamedTuple

from verdict_gate.core.spec import StepName
from verdict_gate.gate.facts import Facts


class Choice(NamedTuple):
    """One sweep to try. An empty field stands for the built-in's default."""

    files: tuple[str, ...] = ()
    fault: str = ""


class Trial(NamedTuple):
    choice: Choice
    facts: Facts


class Draft(NamedTuple):
    id: str
    tool: str  # It is empty if no known tool is seen.
    checker: str  # It is empty if the tool has no built-in.
    # The sweeps that are left to try, of which the control has the first. With no stock fault there are none.
    choices: tuple[Choice, ...]
    why_it_cannot_fail: str  # What the script's text says about that.
    is_in_a_branch: bool  # Whether an `if` in the script decides that the tool runs.
    step: StepName | None = None
    run: str = ""  # The command that was given in place of a step.
    excepted: tuple[str, ...] = ()
    blind: tuple[str, ...] = ()  # The files that `excepted` stands for.
    known_gaps: tuple[str, ...] = ()  # What its `allow` or its `except` accepts of the wiring, in sentences.
    to_copy: tuple[str, ...] = ()
    given_up: tuple[Trial, ...] = ()  # The choices that proved nothing.
    facts: Facts | None = None  # Those of the latest trial.
    # A draft with one of these two is settled, and runs no more.
    skip: str = ""
    why_red: str = ""
    red_cause: str = ""  # The sentence of `why_red` that the audit gives as a warning too, if there is one.

    @property
    def is_open(self) -> bool:
        return not self.skip and not self.why_red

    @property
    def sweeps_other_files(self) -> bool:
        """Whether it left the usual files unproven, as a fault in them gave no proof."""
        files = set(self.choices[0].files if self.choices else ())
        return any(trial.facts.attempt and not files <= set(trial.choice.files) for trial in self.given_up[:1])

    @property
    def has_no_fault(self) -> bool:
        return not self.choices
