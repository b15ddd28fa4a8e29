"""A report path that the user chose. An old file there must never count, and must never be lost."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event

from verdict_gate.core.text import quote
from verdict_gate.execution.launch import Cancelled
from verdict_gate.execution.process import try_lock


class PathInTheWay(Exception):
    """The message is the reason for the verdict."""


@contextmanager
def cleared(path: str, stop: Event, replaces: Callable[[str], bool] | None = None) -> Iterator[None]:
    """Keep `path` empty and ours for one run, then leave it as it was found.

    With `replaces`, the new report stays, unless that function says of the old file that it is no report.
    """
    path = os.path.realpath(path)
    with _locked(path, stop):
        old = _set_aside(path)
        try:
            yield
        finally:
            if old and replaces and os.path.isfile(path) and replaces(old):
                os.remove(old)
            elif old:
                _put_back(old, path)
            elif not replaces:
                with suppress(OSError):
                    os.remove(path)


def _set_aside(path: str) -> str | None:
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):
        raise PathInTheWay(f"the report path {quote(path)} is a folder or a special file: name a plain file")
    # Beside the original, where it is easily found if the gate is killed outright.
    old = f"{path}.verdict-gate-{os.urandom(4).hex()}"
    try:
        os.rename(path, old)
    except OSError as error:
        raise PathInTheWay(f"the old report {quote(path)} can't be moved ({error.strerror}): remove it") from None
    return old


def _put_back(old: str, path: str) -> None:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        os.replace(old, path)
    except OSError as error:
        raise PathInTheWay(
            f"the old report can't be put back ({error.strerror}): look for it at {quote(old)}"
        ) from None


@contextmanager
def _locked(path: str, stop: Event) -> Iterator[None]:
    """Runs that share a path take turns, across processes too: otherwise one would read the other's report."""
    name = f"verdict-gate-{zlib.crc32(os.fsencode(os.path.normcase(path))):08x}.lock"
    while not (release := try_lock(name)):
        if stop.wait(0.02):
            raise Cancelled
    try:
        yield
    finally:
        release()
