"""The job's environment, as it was before the launcher and Python changed it."""

import json
import os
import re
import sys
from contextlib import suppress

from verdict_gate.process.context import RunningJob

_LAUNCHERS_OWN = "VERDICT_GATE_"
# The action passes these two on. No control gets them, as a gate that one starts is in no job's leg.
_WORKFLOW_FILE, _MATRIX = "VERDICT_GATE_WORKFLOW_FILE", "VERDICT_GATE_MATRIX"


def running_job() -> RunningJob:
    """In a reusable workflow, GITHUB_WORKFLOW_REF names the caller, so the action's word comes first."""
    path = os.environ.get(_WORKFLOW_FILE) or os.environ.get("GITHUB_WORKFLOW_REF", "")
    file = path and re.search(r"\.github/workflows/([^/]+?\.ya?ml)(?:@|$)", path)
    matrix = None
    with suppress(ValueError):
        matrix = json.loads(os.environ.get(_MATRIX, ""))
    title = "" if file else os.environ.get("GITHUB_WORKFLOW", "")
    return RunningJob(
        file[1] if file else "", title, os.environ.get("GITHUB_JOB", ""), matrix if isinstance(matrix, dict) else {}
    )


def job_environment() -> dict[str, str]:
    """Return the variables that a plain step would get."""
    return {name: value for name, value in _started_with().items() if name not in (_WORKFLOW_FILE, _MATRIX)}


def _started_with() -> dict[str, str]:
    """Return the variables that the gate was given.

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
