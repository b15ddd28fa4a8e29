"""Keeping what matters of a command's output, in bounded memory. Each class has a sink named `add`."""

import re
from collections.abc import Callable

from verdict_gate.core import limits
from verdict_gate.core.crash import crash_signature, without_missing_script
from verdict_gate.core.text import strip_ansi
from verdict_gate.process.context import Stream

_WINDOW_BYTES = 512 * limits.KIB
_OVERLAP_BYTES = 64 * limits.KIB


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
        self._unfinished[stream] = rest[-_OVERLAP_BYTES:]
        if b"add-mask" in lines:
            values = [
                value.decode(errors="replace") for value in re.findall(rb"(?:::add-mask::|##\[add-mask\])(.*)", lines)
            ]
            unescaped = (value.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%") for value in values)
            self._found([*values, *unescaped])

    def finish(self) -> None:
        for stream in self._unfinished:
            self.add(stream, b"\n")


class OutputSearch:
    """Searches all the output for a crash signature and for expected messages, in windows that overlap."""

    def __init__(self, messages: tuple[str, ...], to_user_paths: Callable[[str], str]) -> None:
        self._messages = messages
        self._to_user_paths = to_user_paths
        self._windows: dict[Stream, bytearray] = {"stderr": bytearray(), "stdout": bytearray()}
        self._crash = ""
        self._matched: set[str] = set()

    def add(self, stream: Stream, data: bytes) -> None:
        window = self._windows[stream]
        window += data
        if len(window) > _WINDOW_BYTES:
            self._search(window)
            del window[:-_OVERLAP_BYTES]

    def finish(self) -> tuple[str, frozenset[str]]:
        """Search the rest. Return the line that shows a crash, if any, and the messages that were found."""
        for window in self._windows.values():
            self._search(window)
        return self._crash, frozenset(self._matched)

    def _search(self, window: bytearray) -> None:
        text = self._to_user_paths(strip_ansi(window.decode(errors="replace")).replace("\r\n", "\n"))
        self._crash = self._crash or crash_signature(text)
        own_text = without_missing_script(text)
        self._matched.update(message for message in self._messages if message in own_text)
