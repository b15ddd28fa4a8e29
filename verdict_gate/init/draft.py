"""A control that `init` means to write or to change, with what its trials have shown so far."""

from typing import NamedTuple

from verdict_gate.core.spec import Control, StepName
from verdict_gate.gate.facts import Facts
from verdict_gate.manifest.stock import is_only_counted, only_counts_tests, stock_of
from verdict_gate.workflow.model import Located


class Choice(NamedTuple):
    """One sweep to try. An empty field stands for the built-in's default."""

    files: tuple[str, ...] = ()
    fault: str = ""
    in_its_folder: tuple[str, ...] = ()  # These take the place of `files` if the check sees nothing outside them.


class Trial(NamedTuple):
    choice: Choice
    facts: Facts


class Draft(NamedTuple):
    id: str
    tool: str  # It is empty if no known tool is seen.
    checker: str  # It is empty if the tool has no built-in.
    # The sweeps that are left to try, of which the control has the first. With no stock fault there are none.
    choices: tuple[Choice, ...] = ()
    why_it_cannot_fail: str = ""  # What the script's text says about that.
    is_in_a_branch: bool = False  # Whether an `if` in the script decides that the tool runs.
    is_built_in_its_job: bool = False  # Whether an earlier step builds its tests, and `init` does not run in that job.
    step: StepName | None = None
    located: Located | None = None
    run: str = ""  # The command that was given in place of a step.
    old: Control | None = None  # The control of the manifest that it is to change.
    excepted: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()  # Old entries of `except`, without which it is tried to see if they are needed.
    saw: tuple[str, ...] = ()  # The files that it proves with those entries, of which it must still see some.
    blind: tuple[str, ...] = ()  # The files that the new entries of `excepted` stand for.
    known_gaps: tuple[str, ...] = ()  # What its `allow` or its `except` newly accepts of the wiring, in sentences.
    to_copy: tuple[str, ...] = ()
    fallbacks: tuple["Draft", ...] = ()  # These are tried in its place, in turn, if it proves nothing.
    given_up: tuple[Trial, ...] = ()  # The choices that proved nothing.
    facts: Facts | None = None  # Those of the latest trial.
    # A draft with one of these three is settled, and runs no more.
    skip: str = ""  # Why it is not verified. A control that is in use never gets this as its `skip`.
    why_red: str = ""
    why_removed: str = ""
    red_cause: str = ""  # The sentence of `why_red` that the audit gives as a warning too, if there is one.
    is_for_another_leg: bool = False  # It is left to that leg of the running job, and is not written here.

    @property
    def is_open(self) -> bool:
        return not (self.skip or self.why_red or self.why_removed)

    @property
    def is_in_use(self) -> bool:
        """Whether the manifest has it already, with no `skip`."""
        return self.old is not None and not self.old.skip

    @property
    def gets_only_its_allow(self) -> bool:
        """Whether it is in use, on the step that it had, but can't be tried on this machine."""
        old = self.old and self.old.checker.step
        is_on_its_step = old and self.step and old._replace(allow=()) == self.step._replace(allow=())
        return bool(self.is_in_use and is_on_its_step and self.skip and not (self.facts or self.is_for_another_leg))

    def is_for(self, located: Located | None) -> bool:
        return bool(self.located and located and self.located.step is located.step)

    @property
    def sweeps_other_files(self) -> bool:
        """Whether it left the usual files unproven, as a fault in them gave no proof."""
        files = set(self.choices[0].files if self.choices else ())
        return any(trial.facts.attempt and not files <= set(trial.choice.files) for trial in self.given_up[:1])

    @property
    def has_no_fault(self) -> bool:
        return not self.choices

    @property
    def only_counts_tests(self) -> bool:
        """A `run` with no fault would start in the user's own tree, so only a step gets such a control."""
        if self.old and self.is_in_use:
            return only_counts_tests(self.old)
        return bool(self.step and is_only_counted(self.checker) and self.has_no_fault)

    @property
    def new_entries_of_allow(self) -> list[str]:
        old = self.old and self.old.checker.step
        return [entry for entry in self.step.allow if not old or entry not in old.allow] if self.step else []


def choice_of(control: Control) -> Choice:
    """Say which sweep a control has."""
    sweep, stock = control.sweep, stock_of(control.checker.built_in)
    if not sweep:
        return Choice()
    is_the_first = stock and sweep.fault == next(iter(stock.faults))
    return Choice(() if sweep.has_default_files else sweep.files, "" if is_the_first else sweep.fault)
