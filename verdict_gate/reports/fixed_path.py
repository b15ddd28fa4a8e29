"""A report path that the user chose. An old file there must never count, and it must never be lost."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from verdict_gate.core.text import quote
from verdict_gate.process.context import Cancelled, Context
from verdict_gate.process.run import try_lock

_RETRY_SECONDS = 0.02


class PathInTheWay(Exception):
    """The path can't be cleared or restored. The message is the reason for the verdict."""


@contextmanager
def reserved(path: str, context: Context, may_replace: Callable[[str], bool] | None = None) -> Iterator[None]:
    """Clear `path` for one run and keep other runs away from it. Afterwards, leave it as it was found.

    With `may_replace`, the new report stays there. That function is given the old file, if any, and can refuse.
    """
    path = os.path.realpath(path)
    with _locked(path, context):
        old = _move_aside(path)
        try:
            yield
        finally:
            if old and may_replace and os.path.isfile(path) and may_replace(old):
                os.remove(old)
            elif old:
                _put_back(old, path)
            elif not may_replace:
                with suppress(OSError):
                    os.remove(path)


def _move_aside(path: str) -> str | None:
    """Rename the old file and return its new path. It stays in its folder, to be found if the gate is killed."""
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):
        raise PathInTheWay(f"The report path {quote(path)} is a folder or a special file. Name a regular file.")
    old = f"{path}.verdict-gate-{os.urandom(4).hex()}"
    try:
        os.rename(path, old)
    except OSError as error:
        raise PathInTheWay(f"The old report {quote(path)} can't be moved ({error.strerror}). Remove it.") from None
    return old


def _put_back(old: str, path: str) -> None:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.replace(old, path)
    except OSError as error:
        failure = f"The old report can't be put back ({error.strerror}). Look for it at {quote(old)}."
        raise PathInTheWay(failure) from None


@contextmanager
def _locked(path: str, context: Context) -> Iterator[None]:
    """Make runs that share a path take turns, across processes too. Otherwise one would read the other's report."""
    name = f"verdict-gate-{zlib.crc32(os.fsencode(os.path.normcase(path))):08x}.lock"
    while not (unlock := try_lock(name)):
        if context.stop.wait(_RETRY_SECONDS):
            raise Cancelled
    try:
        yield
    finally:
        unlock()
