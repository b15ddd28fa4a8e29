"""A report path that the user chose, or a glob of them. An old file there must never count, and never be lost."""

import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from verdict_gate.core.globs import is_path_glob
from verdict_gate.core.text import quote
from verdict_gate.process.context import Cancelled, Context
from verdict_gate.process.run import try_lock
from verdict_gate.workspace.files import walk_glob

_RETRY_SECONDS = 0.02
_MOVED_ASIDE = r"\.verdict-gate-[0-9a-f]{8}$"

# Given a new report's path and where the old file now lies, this decides what becomes of the old file.
OnReplaced = Callable[[str, str], None]


class PathInTheWay(Exception):
    """The path can't be cleared or restored. The message is the reason for the verdict."""


def files_at(folder: str, path: str) -> list[str]:
    """List what is at `path`, which is relative to `folder` and may be a glob."""
    if not is_path_glob(path):
        real = os.path.realpath(os.path.join(folder, path))
        return [real] if os.path.lexists(real) else []
    found = set(walk_glob(folder, path))
    return sorted(file for file in found if not os.path.isdir(file) and not re.search(_MOVED_ASIDE, file))


@contextmanager
def reserved(folder: str, path: str, context: Context, on_replaced: OnReplaced | None = None) -> Iterator[None]:
    """Clear `path` for one run and keep other runs away from it. Afterwards, leave it as it was found.

    With `on_replaced`, the new reports stay there.
    """
    # Two globs may match the same file, so all that start in one folder take turns.
    lock = os.path.realpath(os.path.join(folder, "*" if is_path_glob(path) else path))
    with _locked(lock, context), ExitStack() as old_files:
        for file in files_at(folder, path):
            old_files.enter_context(_moved_aside(file, context, on_replaced))
        try:
            yield
        finally:
            for file in () if on_replaced else files_at(folder, path):
                with suppress(OSError):
                    os.remove(file)


@contextmanager
def _moved_aside(path: str, context: Context, on_replaced: OnReplaced | None) -> Iterator[None]:
    """Rename the old file for a while. It stays in its folder, to be found if the gate is killed.

    The checker may empty that folder, as `clean` does, so there is a spare copy too.
    """
    if not os.path.isfile(path):
        raise PathInTheWay(f"The report path {quote(path)} is a folder or a special file. Name a file, or a glob.")
    aside, spare = f"{path}.verdict-gate-{os.urandom(4).hex()}", context.new_path("old-report")
    try:
        shutil.copy(path, spare)
        os.rename(path, aside)
    except OSError as error:
        raise PathInTheWay(f"The old report {quote(path)} can't be moved ({error.strerror}). Remove it.") from None
    try:
        yield
    finally:
        try:
            if not os.path.lexists(aside):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                shutil.copy(spare, aside)
            os.remove(spare)
            if on_replaced and os.path.isfile(path):
                on_replaced(path, aside)
            else:
                os.replace(aside, path)
        except OSError as error:
            failure = f"The old report can't be put back ({error.strerror}). Look for it at {quote(aside)}."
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
