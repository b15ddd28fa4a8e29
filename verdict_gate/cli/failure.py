"""One clear line for a run that the gate itself could not finish."""

import os

from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import quote
from verdict_gate.execution.launch import Cancelled

CANCELLED = "the run was cancelled, so it proves nothing: run it again"


def own_failure(error: Exception) -> str:
    if isinstance(error, Cancelled):
        return CANCELLED
    cause = quote(f"{type(error).__name__}: {error}")
    if isinstance(error, OSError | MemoryError):
        message = f"the gate itself failed ({cause}): check the disk, the memory and where its output goes"
    else:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = (
            f"the gate itself failed ({cause} at {os.path.basename(frame.filename)}:{frame.lineno}): report this bug"
        )
    return Redactor(os.environ.items()).sentence(message)
