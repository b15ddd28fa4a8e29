"""The private folder that holds a gate run's reports, snapshot and copies."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from verdict_gate.workspace.removal import remove_what_can_be


def runner_temp(env: Mapping[str, str]) -> str:
    """Return the real path of the job's temporary folder. It is empty if there is none."""
    folder = env.get("RUNNER_TEMP", "")
    return os.path.realpath(folder) if os.path.isdir(folder) else ""


@contextmanager
def scratch_folder(env: Mapping[str, str]) -> Iterator[str]:
    """Make the folder, and remove it afterwards. Its path holds no link, so tools print it as the gate spells it.

    On a runner it lies in the job's temporary folder, since /tmp may be a small disk in memory there.
    """
    parent = runner_temp(env) if env.get("GITHUB_ACTIONS") == "true" else ""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="verdict-gate-", dir=parent or None))
    try:
        yield folder
    finally:
        remove_what_can_be(folder)
