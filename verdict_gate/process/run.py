"""Running one command to its end, and keeping what matters of its output. Every checker, and git too, starts here."""

import os
import re
import sys
from collections.abc import Callable
from time import monotonic

from verdict_gate.core import limits
from verdict_gate.core.observation import Ending
from verdict_gate.core.text import quote, strip_ansi
from verdict_gate.process.context import Context, Invocation, Sink, Stream

if sys.platform == "win32":
    from verdict_gate.process.windows import ProcessTree, try_lock
else:
    from verdict_gate.process.posix import ProcessTree, try_lock

__all__ = ["OverLimit", "run_process", "try_lock"]

# Output or an exit ends the wait at once. This interval only bounds how late a cancellation is noticed.
_TICK_SECONDS = 0.1
_DRAIN_SECONDS = 0.5
_DRAIN_READS = 40

_LONGEST_LINE_BYTES = 64 * limits.KIB


class OverLimit(Exception):
    """A sink can take no more output. The message is the reason for the verdict."""


def run_process(invocation: Invocation, sink: Sink, context: Context) -> Ending:
    """Run a command and pass its output to `sink`. On return the whole process tree is gone, so its report is final.

    The output comes through pipes. A file could fill the disk, and `> /dev/stderr` would truncate it.
    """
    context.raise_if_cancelled()
    try:
        with open(invocation.input_file or _closed_pipe(), "rb", buffering=0) as standard_input:
            tree = ProcessTree(invocation, standard_input.fileno())
    except OSError as error:
        return Ending(None, _why_not_started(invocation, error))
    try:
        try:
            ending = _wait(tree, invocation.timeout, sink, context)
        finally:
            tree.end()
        _drain(tree, sink)
    except OverLimit as limit:
        return Ending(None, str(limit))
    finally:
        tree.close()
    return ending


def _closed_pipe() -> int:
    """This is the input that the runner gives a step. ripgrep, for one, searches a pipe in place of the tree."""
    reading, writing = os.pipe()
    os.close(writing)
    return reading


def _wait(tree: ProcessTree, timeout: float, sink: Sink, context: Context) -> Ending:
    deadline = monotonic() + timeout
    while (left := deadline - monotonic()) > 0:
        for stream, data in tree.read(min(left, _TICK_SECONDS)):
            sink(stream, data)
        if (code := tree.exit_code()) is not None:
            return Ending(code)
        context.raise_if_cancelled()
    return Ending(None, f"The command timed out after {timeout:g} s. Find what hangs, or raise the timeout.")


def _drain(tree: ProcessTree, sink: Sink) -> None:
    """Read what is left in the pipes, without waiting long for a process that escaped and holds them open."""
    deadline = monotonic() + _DRAIN_SECONDS
    # On a stalled machine the deadline alone could cut off the last lines, so some reads happen however late it is.
    reads = 0
    while tree.is_writing() and (monotonic() < deadline or reads < _DRAIN_READS):
        reads += 1
        for stream, data in tree.read(_DRAIN_SECONDS / _DRAIN_READS):
            sink(stream, data)


def _why_not_started(invocation: Invocation, error: OSError) -> str:
    if not os.path.isdir(invocation.cwd):
        advice = "Correct `cwd`, or the step's `working-directory`." if invocation.starts_a_shell else "Correct `cwd`."
        return f"The command could not start, because there is no folder {quote(invocation.cwd)}. {advice}"
    program = "The shell" if isinstance(invocation.command, str) else f"The program {quote(invocation.command[0])}"
    if isinstance(error, FileNotFoundError):
        return f"{program} was not found. Install it, or correct its name."
    return f"{program} could not start ({error.strerror}). Check that it runs by hand."


class Tail:
    """Keeps the end of both streams, in the order of arrival."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self.was_cut = False

    def add(self, _stream: Stream, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > limits.LOG_TAIL_BYTES:
            del self._kept[: -limits.LOG_TAIL_BYTES]
            self.was_cut = True

    def text(self) -> str:
        return strip_ansi(self._kept.decode(errors="replace"))


class MaskCommands:
    """Finds what a command asks the runner to mask, wherever in its output that is."""

    def __init__(self, found: Callable[[list[str]], None]) -> None:
        self._found = found
        self._unfinished: dict[Stream, bytes] = {"stdout": b"", "stderr": b""}

    def add(self, stream: Stream, data: bytes) -> None:
        lines, _, rest = (self._unfinished[stream] + data).rpartition(b"\n")
        self._unfinished[stream] = rest[-_LONGEST_LINE_BYTES:]
        if b"add-mask" in lines:
            values = [
                value.decode(errors="replace") for value in re.findall(rb"(?:::add-mask::|##\[add-mask\])(.*)", lines)
            ]
            unescaped = (value.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%") for value in values)
            self._found([*values, *unescaped])

    def finish(self) -> None:
        for stream in self._unfinished:
            self.add(stream, b"\n")
