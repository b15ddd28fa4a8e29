"""The private folder that holds a gate run's reports, snapshot and copies."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from verdict_gate.workspace.removal import remove


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Make the folder, and remove it afterwards. Its path holds no link, so tools print it as the gate spells it."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="verdict-gate-"))
    try:
        yield folder
    finally:
        with suppress(OSError):
            remove(folder)
