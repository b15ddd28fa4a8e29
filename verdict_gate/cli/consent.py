"""Asking the user before `init` runs a project's commands."""

import os
import sys
from threading import Event, Thread

from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.output.console import Log

_TICK_SECONDS = 0.1


def require_consent(question: str, log: Log, stop: Event) -> None:
    """Raise UsageError unless the user answers yes on a terminal."""
    if not sys.stdin or not sys.stdin.isatty():
        raise UsageError(Problem("There is no terminal to ask on, so nothing ran. To agree, add `--yes`."))
    log.say(f"\n{question} [y/N] ")
    answers: list[bytes] = []
    # A signal only sets `stop`, and does not end a read. So another thread waits for the answer.
    reader = Thread(target=lambda: answers.append(os.read(sys.stdin.fileno(), 1024)), daemon=True)
    reader.start()
    while reader.is_alive() and not stop.is_set():
        reader.join(_TICK_SECONDS)
    answer = b"".join(answers)
    if not answer.endswith(b"\n"):
        log.say("\n")
    if answer.strip().lower() not in (b"y", b"yes"):
        raise UsageError(Problem("The answer was not yes, so nothing was run or written."))
