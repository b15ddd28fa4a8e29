"""Keeping what matters of a command's output, in bounded memory and disk."""

import os
from collections.abc import Callable

from verdict_gate.core import limits
from verdict_gate.core.crash import crash_signature, without_missing_script
from verdict_gate.core.text import strip_ansi
from verdict_gate.execution.launch import Stream
from verdict_gate.execution.process import OverLimit

_WINDOW_BYTES = 512 * limits.KIB
_OVERLAP_BYTES = 64 * limits.KIB


class Tail:
    """The end of both streams, in the order of arrival."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self.cut = False

    def add(self, _stream: Stream, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > limits.LOG_TAIL_BYTES:
            del self._kept[: -limits.LOG_TAIL_BYTES]
            self.cut = True

    def text(self) -> str:
        return strip_ansi(self._kept.decode(errors="replace"))


class Listener:
    """Searches all the output, however long, for a crash signature and for expected messages."""

    def __init__(self, messages: tuple[str, ...], rename: Callable[[str], str]) -> None:
        self._messages, self._rename = messages, rename
        self._windows: dict[Stream, bytearray] = {"stderr": bytearray(), "stdout": bytearray()}
        self._crash = ""
        self._heard: set[str] = set()

    def add(self, stream: Stream, data: bytes) -> None:
        window = self._windows[stream]
        window += data
        if len(window) > _WINDOW_BYTES:
            self._search(window)
            del window[:-_OVERLAP_BYTES]

    def finish(self) -> tuple[str, frozenset[str]]:
        for window in self._windows.values():
            self._search(window)
        return self._crash, frozenset(self._heard)

    def _search(self, window: bytearray) -> None:
        text = self._rename(strip_ansi(window.decode(errors="replace")).replace("\r\n", "\n"))
        self._crash = self._crash or crash_signature(text)
        said = without_missing_script(text)
        self._heard.update(message for message in self._messages if message in said)


class Spool:
    """A stream that is the report, kept whole on disk. Two streams stay apart, so that no line is torn."""

    def __init__(self, report: str, path: str) -> None:
        streams: tuple[Stream, ...] = ("stdout", "stderr")
        self._paths = {stream: f"{path}.{stream}" for stream in streams if report in (stream, "output")}
        self._size = 0

    def add(self, stream: Stream, data: bytes) -> None:
        if stream not in self._paths:
            return
        self._size += len(data)
        if self._size > limits.REPORT_BYTES:
            limit = limits.REPORT_BYTES // limits.MIB
            raise OverLimit(f"stopped when its report passed the limit of {limit} MiB: give the checker less to report")
        with open(self._paths[stream], "ab") as file:
            file.write(data)

    def read(self) -> bytes:
        parts = []
        for path in filter(os.path.exists, self._paths.values()):
            with open(path, "rb") as file:
                parts.append(file.read())
        return b"\n".join(parts)

    def discard(self) -> None:
        for path in filter(os.path.exists, self._paths.values()):
            os.remove(path)
