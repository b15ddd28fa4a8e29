"""What the command line asks of `init`."""

from collections.abc import Sequence
from typing import NamedTuple

GIVE_COMMANDS = "Give each command that checks the project, as in `verdict-gate init --run 'make lint'`."


class Request(NamedTuple):
    path: str
    commands: Sequence[str] = ()  # These are proved in place of the workflows' steps.
    only: Sequence[str] = ()  # With these, a task runner that can't be followed does not hold a step back.
    updates: bool = False
    is_this_job: bool = False  # Only the running job's steps count, and they have what its earlier steps left.
    uses: str = ""  # The action to put into the workflows. If it is empty, the steps are only printed.
    is_dry_run: bool = False
