"""Running one command to its end. Every checker is started here."""

import os
import sys
from collections.abc import Callable
from threading import Event
from time import monotonic

from verdict_gate.core.observation import Ending
from verdict_gate.core.text import quote
from verdict_gate.execution.launch import Launch, Stream, stop_if_set

if sys.platform == "win32":
    from verdict_gate.execution.windows import ProcessTree, try_lock
else:
    from verdict_gate.execution.posix import ProcessTree, try_lock

__all__ = ["OverLimit", "run", "try_lock"]

# Output and an exit wake us at once; this only bounds how late a cancellation is noticed.
_TICK_SECONDS = 0.1
_DRAIN_SECONDS = 0.5
_DRAIN_READS = 40

Sink = Callable[[Stream, bytes], None]


class OverLimit(Exception):
    """Raised by a sink that can take no more. The message is the reason for the verdict."""


def run(launch: Launch, sink: Sink, stop: Event) -> Ending:
    """When this returns, the whole process tree is gone, so nothing can still write the report.

    Output comes through pipes rather than files: no disk fills up, and `> /dev/stderr` can't truncate the evidence.
    """
    stop_if_set(stop)
    try:
        tree = ProcessTree(launch)
    except OSError as error:
        return Ending(None, _could_not_start(launch, error))
    try:
        try:
            ending = _wait(tree, launch.timeout, sink, stop)
        finally:
            tree.end()
        _drain(tree, sink)
    except OverLimit as limit:
        return Ending(None, str(limit))
    finally:
        tree.close()
    return ending


def _wait(tree: ProcessTree, timeout: float, sink: Sink, stop: Event) -> Ending:
    deadline = monotonic() + timeout
    while (left := deadline - monotonic()) > 0:
        for chunk in tree.read(min(left, _TICK_SECONDS)):
            sink(*chunk)
        if (code := tree.exit_code()) is not None:
            return Ending(code)
        stop_if_set(stop)
    return Ending(None, f"timed out after {timeout:g} s: find what hangs, or raise `timeout`")


def _drain(tree: ProcessTree, sink: Sink) -> None:
    """Take what is still in the pipes, without waiting long for a process that escaped and holds them open."""
    deadline = monotonic() + _DRAIN_SECONDS
    # On a stalled machine the clock alone could cut off the last words, so a few reads happen however late it is.
    reads = 0
    while tree.is_writing() and (monotonic() < deadline or reads < _DRAIN_READS):
        reads += 1
        for chunk in tree.read(_DRAIN_SECONDS / _DRAIN_READS):
            sink(*chunk)


def _could_not_start(launch: Launch, error: OSError) -> str:
    if not os.path.isdir(launch.cwd):
        return f"could not start, as there is no folder {quote(launch.cwd)}: correct `cwd`"
    program = "the shell" if isinstance(launch.command, str) else quote(launch.command[0])
    advice = "install it, or correct its name or `prefix`" if isinstance(error, FileNotFoundError) else "check `run`"
    return f"could not start {program} ({error.strerror}): {advice}"
