"""The log: a line as each control finishes and a closing count, or for `classify` the command's own output."""

import codecs
import os
import select
from collections.abc import Iterable
from typing import TextIO

from verdict_gate.core.outcome import Category, Outcome
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import plural, shorten, split_lines, strip_ansi
from verdict_gate.output.escape import command_message, hidden_from_problem_matchers, log_block, log_line
from verdict_gate.output.wording import TO_PASTE, about_the_other_checks, by_folder, duration, last_advice
from verdict_gate.process.context import CHUNK_BYTES, Stream
from verdict_gate.results.record import GateExit, GateRun, Result

_RED, _GREEN, _YELLOW = "31", "32", "33"
_COLOURS = {Category.HELD: _GREEN, Category.VIOLATION: _RED, Category.ERROR: _RED, Category.SKIPPED: _YELLOW}
_MARGIN = "    | "
_EVIDENCE_LINES = 12
_QUIET_SECONDS = 1.0  # A short run needs no progress line.
_ERASE_LINE = "\r\x1b[K"


def in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def write(stream: TextIO, text: str) -> None:
    """Write `text` as UTF-8, whatever the locale. Nothing is buffered, so a killed gate has lost nothing."""
    data = memoryview(text.encode(errors="replace"))
    while data:
        try:
            data = data[os.write(stream.fileno(), data) :]
        except BlockingIOError:  # Node makes a pipe non-blocking for every process that shares it.
            select.select([], [stream], [])


def error_lines(problems: Iterable[Problem]) -> str:
    lines = []
    for problem in problems:
        lines.append(f"error: {log_line(_located(problem))}\n")
        if problem.traceback:
            lines.append(log_block(problem.traceback, _MARGIN))
    return "".join(lines)


class Log:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._in_actions = in_actions()
        self.is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._has_colour = self.is_terminal and not os.environ.get("NO_COLOR")
        self._is_showing_progress = False
        self._resume_token = os.urandom(16).hex()

    def finished(self, result: Result) -> None:
        outcome = self._paint(f"{result.outcome:<7}", _COLOURS[result.category])
        took = f" ({duration(result.seconds)})" if result.verdict else ""
        text = f"{outcome} {log_line(f'{result.id}: {result.reason}')}{took}\n"
        if result.warning:
            text += self._warning(f"{result.id}: {result.warning}")
        text += _in_margin(_other_failures(result))
        if result.blind:
            lines = ["Blind files, by folder:", *by_folder(result.blind, result.to_accept)]
            text += _in_margin([*lines, f"{TO_PASTE}:", result.paste] if result.paste else lines)
        if self._in_actions and result.log.strip():
            text += self._group(f"Output of {result.id}", result.log)
        elif result.failed and not result.blind:
            output = split_lines(result.output.rstrip()) if result.output.strip() else []
            text += _in_margin([*result.findings[:_EVIDENCE_LINES], *output[-_EVIDENCE_LINES:]])
        text += _in_margin(filter(None, [last_advice(result)]))
        self.say(hidden_from_problem_matchers(text) if self._in_actions else text)

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None:
        if self.is_terminal and running and seconds >= _QUIET_SECONDS:
            width = os.get_terminal_size(self._stream.fileno()).columns or 80
            line = log_line(f"[{done:,} of {total:,} done, {seconds:.0f} s] running {', '.join(running)}")
            write(self._stream, _ERASE_LINE + shorten(line, width - 1))
            self._is_showing_progress = True

    def line(self, word: str, text: str, category: Category | None = None, details: Iterable[str] = ()) -> None:
        """Say one thing, after a word in the first column. The details go below it."""
        first = self._paint(f"{word:<7}", _COLOURS[category]) if category else f"{word:<7}"
        self.say(f"{first} {log_line(text)}\n{_in_margin(details)}")

    def would_run(self, heading: str, detail: str) -> None:
        self.line("plan", heading, details=filter(None, [detail]))

    def close_dry_run(self, run: GateRun, controls: int) -> None:
        closing = f"This was a dry run of {plural(controls, 'control')}. Nothing was started, so nothing is proved."
        self.say(f"{self._warnings((*run.shown_warnings, *run.problems))}\n{closing}\n")

    def close(self, run: GateRun, headline: str, exit_code: GateExit) -> None:
        for result in run.results:
            if result.is_unfinished:
                self.finished(result)
        count = self._paint(headline, _GREEN if exit_code is GateExit.PASS else _RED)
        checks = "".join(f"{log_line(line)}\n" for line in about_the_other_checks(run.tally) if run.tally.is_tried)
        self.say(f"{self._warnings(run.shown_warnings)}\n{checks}{count} (exit {exit_code:d})\n")

    def say(self, text: str) -> None:
        write(self._stream, _ERASE_LINE + text if self._is_showing_progress else text)
        self._is_showing_progress = False

    def _warnings(self, warnings: Iterable[Problem]) -> str:
        return "".join(self._warning(_located(warning)) for warning in warnings)

    def _warning(self, text: str) -> str:
        return f"{self._paint('warning', _YELLOW)} {log_line(text)}\n"

    def _group(self, title: str, output: str) -> str:
        """Fold a checker's output into a group, in which the runner obeys no workflow command."""
        token = self._resume_token
        as_text = f"::stop-commands::{token}\n{log_block(output, _MARGIN.lstrip())}::{token}::\n"
        return f"::group::{command_message(log_line(title))}\n{as_text}::endgroup::\n"

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._has_colour else text


def _other_failures(result: Result) -> list[str]:
    """Describe the failed parts that the result's own reason does not cover, such as a flaky control's bad runs."""
    others = [part for part in result.repeats if part.outcome not in (result.outcome, Outcome.OK)]
    return [f"{part.label} was {part.outcome}: {part.reason}" for part in others[:_EVIDENCE_LINES]]


def _in_margin(lines: Iterable[str]) -> str:
    return "".join(log_block(line, _MARGIN) for line in lines)


def _located(problem: Problem) -> str:
    return f"{problem.place}: {problem.message}" if problem.place else problem.message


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
