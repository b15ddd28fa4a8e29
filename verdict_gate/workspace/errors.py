"""The one error that leaves this package: the fault could not be planted."""

from collections.abc import Iterator
from contextlib import contextmanager

from verdict_gate.core.text import quote
from verdict_gate.workspace.git import GitError


class NotPlanted(Exception):
    """The copy could not be made, or the plant does not apply. The message is the reason for the outcome."""


class NotCopied(NotPlanted):
    """The cause lies with the copy, and so it says nothing about the control."""


@contextmanager
def copy_errors_as_not_planted() -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise NotCopied(f"The tree could not be copied. {error}") from None
    except OSError as error:
        where = f" at {quote(str(error.filename))}" if error.filename else ""
        advice = "Check that its files can be read, and that `TMPDIR` has room (in Actions, `RUNNER_TEMP`)."
        raise NotCopied(f"The tree could not be copied ({error.strerror}{where}). {advice}") from None
