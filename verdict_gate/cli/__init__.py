"""The command line, with one module for each command. `main` is the only place that exits."""

import gc
import signal
import sys
from contextlib import suppress
from importlib import import_module
from threading import Event
from typing import NoReturn

from verdict_gate.cli.arguments import AlreadyAnswered, parse
from verdict_gate.cli.session import job_environment
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.gate.run import own_failure
from verdict_gate.output.log import error_lines, write
from verdict_gate.results.record import GateExit


def main() -> NoReturn:
    """Most records live to the end, so Python's usual search for cycles is wasted, above all the last one."""
    gc.set_threshold(50_000)
    code = run_command_line(sys.argv[1:], _stop_on_signals())
    gc.freeze()
    sys.exit(code)


def run_command_line(words: list[str], stop: Event) -> int:
    """Run one command. Whatever goes wrong, the exit code looks neither like a pass nor like a detection."""
    problems: tuple[Problem, ...] = ()
    redactor = Redactor(job_environment().items())
    try:
        module, arguments = parse(words)
        # Only this command's module is loaded.
        code: int = import_module(module).execute(arguments, stop, redactor)
    except AlreadyAnswered:
        code = GateExit.PASS
    except UsageError as error:
        code, problems = GateExit.USAGE, error.problems
    except Exception as error:
        code, problems = GateExit.ERROR, (own_failure(error),)
    with suppress(OSError):
        write(sys.stderr, error_lines(map(redactor.mask_problem, problems)))
    return int(code)


def _stop_on_signals() -> Event:
    """Return an event that a signal sets. Checkers run in sessions of their own, so the gate must end them itself."""
    stop = Event()
    received: list[int] = []

    def on_signal(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second signal may interrupt this very call, while it holds the event's lock.
            stop.set()

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        is_under_nohup = name == "SIGHUP" and number and signal.getsignal(number) is signal.SIG_IGN
        if number and not is_under_nohup:
            signal.signal(number, on_signal)
    if sys.platform != "win32":
        # If the gate inherited this signal as ignored, every exit code would read as 0.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return stop
