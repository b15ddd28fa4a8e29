"""The command line. `main` is the only place that exits."""

import gc
import signal
import sys
from contextlib import suppress
from threading import Event
from typing import NoReturn

from verdict_gate.cli.arguments import Printed, parse
from verdict_gate.cli.failure import own_failure
from verdict_gate.core.result import ExitCode, Problem, UsageError
from verdict_gate.output.console import problem_lines, write


def main() -> NoReturn:
    # Whatever goes wrong, the exit code looks neither like a pass nor like a finding.
    problems: tuple[Problem, ...] = ()
    try:
        code = _dispatch(sys.argv[1:], _stop_on_signals())
    except Printed:
        code = ExitCode.PASS
    except UsageError as error:
        code, problems = ExitCode.USAGE, error.problems
    except Exception as error:
        code, problems = ExitCode.ERROR, (Problem(own_failure(error)),)
    with suppress(OSError):
        write(sys.stderr, problem_lines(problems))
    gc.freeze()  # collecting garbage on the way out would be an eighth of a short run
    sys.exit(code)


def _dispatch(words: list[str], stop: Event) -> ExitCode:
    arguments = parse(words)
    if arguments.selftest:
        from verdict_gate.cli.selftest import selftest

        return selftest(stop)
    if arguments.name == "classify":
        from verdict_gate.cli.classify import classify_command

        return classify_command(arguments, stop)
    from verdict_gate.cli.gate import gate_command

    return gate_command(arguments, stop)


def _stop_on_signals() -> Event:
    """Controls run in sessions of their own, so a signal reaches only us, and we end them."""
    stop, received = Event(), list[int]()

    def on_signal(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal may interrupt this very call, which holds the event's lock
            stop.set()

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) is not signal.SIG_IGN):  # nohup
            signal.signal(number, on_signal)
    if sys.platform != "win32":
        # Inherited as ignored, it would make every exit code read as 0.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return stop
