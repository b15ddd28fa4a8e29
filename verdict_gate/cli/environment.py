"""The job's environment, as it was before the launcher and Python changed it."""

import os
import sys
from contextlib import suppress

_LAUNCHERS_OWN = "VERDICT_GATE_"


def job_environment() -> dict[str, str]:
    """Return the variables that a plain step would get.

    Python adds LC_CTYPE where no locale is set, and dash drops a name such as `MY-VAR`. Either can change what a
    checker finds. Linux remembers what a process was started with, and the action passes on what its shell was given.
    """
    if sys.platform == "linux":
        with suppress(OSError), open(os.environ.get("VERDICT_GATE_ENVIRONMENT", "/proc/self/environ"), "rb") as file:
            pairs = (os.fsdecode(item).partition("=") for item in file.read().split(b"\0"))
            started_with = {name: value for name, equals, value in pairs if name and equals}
            # The action's inputs are among them, but its launcher has removed those on purpose.
            return {
                name: value
                for name, value in started_with.items()
                if name in os.environ or not name.startswith(_LAUNCHERS_OWN)
            }
    return dict(os.environ)
