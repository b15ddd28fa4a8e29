"""What the gate says when it could not finish, because it was cancelled or failed itself."""

import traceback
from collections.abc import Mapping

from verdict_gate.core.problem import Problem
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import quote
from verdict_gate.process.context import Cancelled

CANCELLED = Problem("The gate was cancelled, so it proves nothing. Run it again.")


def own_failure(error: Exception, env: Mapping[str, str], what: str = "The gate itself failed") -> Problem:
    """Describe an exception. One that the machine can't explain is a bug, and keeps its whole traceback."""
    if isinstance(error, Cancelled):
        return CANCELLED
    redactor = Redactor(env.items())
    failed = redactor.mask_message(f"{what} ({quote(f'{type(error).__name__}: {error}')}).")
    if isinstance(error, OSError | MemoryError):
        return Problem(f"{failed} Fix that, and run the gate again.")
    whole = redactor.mask("".join(traceback.format_exception(error)))
    return Problem(f"{failed} This is a bug. Please report it with the traceback from the log.", traceback=whole)
