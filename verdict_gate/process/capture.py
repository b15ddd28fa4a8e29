"""Keeping what matters of a command's output, in bounded memory. Each class has a sink named `add`."""

import re
from collections.abc import Callable

from verdict_gate.core import limits
from verdict_gate.core.text import strip_ansi
from verdict_gate.process.context import Stream

_LONGEST_LINE_BYTES = 64 * limits.KIB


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
