"""What the command line asks of `init`."""

from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.core.globs import name_matches

GIVE_COMMANDS = "Give each command that checks the project, as in `verdict-gate init --run 'make lint'`."


class Request(NamedTuple):
    path: str
    commands: Sequence[str] = ()  # These are proved in place of the workflows' steps.
    only: Sequence[str] = ()  # With these, a task runner that can't be followed does not hold a step back.
    updates: bool = False
    is_this_job: bool = False  # Only the running job's steps count, and they have what its earlier steps left.
    uses: str = ""  # The action to put into the workflows. If it is empty, the steps are only printed.
    is_dry_run: bool = False

    @property
    def writes(self) -> bool:
        return not (self.is_dry_run or self.is_this_job)

    def chooses(self, control_id: str) -> bool:
        return not self.only or any(name_matches(glob, control_id) for glob in self.only)
