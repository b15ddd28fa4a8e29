"""Passing a command's output on as it comes, for `classify`."""

import codecs
from typing import TextIO

from verdict_gate.core.text import strip_ansi
from verdict_gate.output.console import in_actions, write
from verdict_gate.output.escape import hidden_from_problem_matchers, log_block
from verdict_gate.process.invocation import CHUNK_BYTES, Stream


class Echo:
    """Passes on whole lines. In Actions each one is escaped, so that the runner takes none for a command."""

    def __init__(self, destination: TextIO) -> None:
        self._destination = destination
        self._escapes = in_actions()
        self._pending: dict[Stream, str] = {"stdout": "", "stderr": ""}
        self._decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in self._pending}

    def add(self, stream: Stream, data: bytes) -> None:
        text = self._pending[stream] + self._decoders[stream].decode(data)
        end = text.rfind("\n") + 1
        if len(text) - end > CHUNK_BYTES:  # A line that never ends must not fill the memory.
            end = len(text)
        self._pending[stream] = text[end:]
        self._write(text[:end])

    def finish(self) -> None:
        for rest in filter(None, self._pending.values()):
            self._write(rest + "\n")

    def _write(self, text: str) -> None:
        if text and self._escapes:
            text = hidden_from_problem_matchers(log_block(strip_ansi(text), "| "))
        write(self._destination, text)
