"""The log: a line as each control finishes, and a closing count."""

import os
import select
from collections.abc import Iterable
from typing import TextIO

from verdict_gate.core.outcome import Outcome, Standing
from verdict_gate.core.result import ExitCode, Problem, Result, Run
from verdict_gate.core.text import plural, shorten, split_lines
from verdict_gate.output.escape import command_message, log_block, log_line
from verdict_gate.output.wording import duration, headline

_RED, _GREEN, _YELLOW = "31", "32", "33"
_COLOURS = {Standing.HELD: _GREEN, Standing.VIOLATION: _RED, Standing.ERROR: _RED, Standing.NEITHER: _YELLOW}
_MARGIN = "    | "
_TAIL_LINES = 12
_QUIET_SECONDS = 1.0  # a short run needs no progress line
_ERASE_LINE = "\r\x1b[K"


def in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def write(stream: TextIO, text: str) -> None:
    """UTF-8 whatever the locale, and out at once, so that a killed run has lost nothing."""
    data = memoryview(text.encode(errors="replace"))
    while data:
        try:
            data = data[os.write(stream.fileno(), data) :]
        except BlockingIOError:  # Node leaves a pipe that it shared non-blocking
            select.select([], [stream], [])


def problem_lines(problems: Iterable[Problem]) -> str:
    return "".join(f"error: {log_line(f'{p.place}: {p.message}' if p.place else p.message)}\n" for p in problems)


class Console:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._in_actions = in_actions()
        self._terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._coloured = self._terminal and not os.environ.get("NO_COLOR")
        self._showing_progress = False
        self._resume_token = os.urandom(16).hex()

    def finished(self, result: Result, output: str) -> None:
        outcome = self._paint(f"{result.outcome:<7}", _COLOURS[result.standing])
        took = f" ({duration(result.seconds)})" if result.verdict else ""
        text = f"{outcome} {log_line(f'{result.id}: {result.reason}')}{took}\n"
        if result.warning:
            text += self._warning(f"{result.id}: {result.warning}")
        if self._in_actions and output.strip():
            text += self._group(f"Output of {result.id}", output)
        elif result.failed:
            tail = split_lines(result.output.rstrip())[-_TAIL_LINES:] if result.output.strip() else []
            text += "".join(log_block(line, _MARGIN) for line in (*result.findings[:_TAIL_LINES], *tail))
        self.say(text)

    def waiting(self, done: int, total: int, running: list[str], seconds: float) -> None:
        if self._terminal and running and seconds >= _QUIET_SECONDS:
            width = os.get_terminal_size(self._stream.fileno()).columns or 80
            line = log_line(f"[{done:,} of {total:,} done, {seconds:.0f} s] running {', '.join(running)}")
            write(self._stream, _ERASE_LINE + shorten(line, width - 1))
            self._showing_progress = True

    def planned(self, heading: str, detail: str) -> None:
        self.say(f"plan    {log_line(heading)}\n" + (log_block(detail, _MARGIN) if detail else ""))

    def dry_run_ended(self, run: Run, controls: int) -> None:
        remarks = "".join(map(self._warning, (*run.warnings, *(problem.message for problem in run.problems))))
        self.say(f"{remarks}\nDry run of {plural(controls, 'control')}: nothing was started, so nothing is proven\n")

    def close(self, run: Run) -> None:
        for result in run.results:
            if result.outcome is Outcome.NOT_RUN:
                self.finished(result, "")
        passed = run.exit_code is ExitCode.PASS
        count = self._paint(headline(run), _GREEN if passed else _RED)
        self.say("".join(map(self._warning, run.warnings)) + f"\n{count} (exit {run.exit_code:d})\n")

    def say(self, text: str) -> None:
        write(self._stream, _ERASE_LINE + text if self._showing_progress else text)
        self._showing_progress = False

    def _warning(self, text: str) -> str:
        return f"{self._paint('warning', _YELLOW)} {log_line(text)}\n"

    def _group(self, title: str, output: str) -> str:
        token = self._resume_token
        disarmed = f"::stop-commands::{token}\n{log_block(output, _MARGIN.lstrip())}::{token}::\n"
        return f"::group::{command_message(log_line(title))}\n{disarmed}::endgroup::\n"

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._coloured else text
