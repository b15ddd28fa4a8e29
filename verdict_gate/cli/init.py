"""`init`: a verified manifest for the workflows' checks, or for the given commands."""

import os
import re
import sys
from argparse import Namespace
from functools import partial
from threading import Event, Thread

from verdict_gate.audit.gate_steps import ANY_OWNERS
from verdict_gate.cli.session import run_and_publish
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import quote
from verdict_gate.init.command import Init
from verdict_gate.init.report import InitReport
from verdict_gate.init.request import GIVE_COMMANDS, Request
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.output.escape import log_line
from verdict_gate.output.log import Log
from verdict_gate.output.publish import OutputPaths
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit
from verdict_gate.workspace.paths import repository_root

_TICK_SECONDS = 0.1


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    path = arguments.manifest or DEFAULT_PATH

    def work(context: Context, log: Log) -> InitReport:
        _check(arguments, context)
        # A workflow's steps are about the whole repository, wherever in it the user stands.
        if not (arguments.run or arguments.manifest or os.path.exists(DEFAULT_PATH)):
            os.chdir(root := repository_root(context))
            if root != context.workdir:
                log.say(f"This works in {log_line(quote(root))}, the repository's root.\n")
        flags = arguments.update, arguments.this_job, arguments.wire or "", arguments.dry_run
        request = Request(path, arguments.run, arguments.only, *flags)
        ask = None if arguments.yes else partial(require_consent, log=log, stop=stop)
        return Init(request, context._replace(workdir=os.getcwd()), log).run(ask)

    results = arguments.results and os.path.join(os.getcwd(), arguments.results)
    return run_and_publish(work, OutputPaths(results=results), [path], stop, redactor)


def _check(arguments: Namespace, context: Context) -> None:
    if not all(command.strip() for command in arguments.run):
        raise UsageError(Problem(f"`--run` is empty. {GIVE_COMMANDS}"))
    uses = arguments.wire
    if uses is not None and (uses == ANY_OWNERS or not re.fullmatch(r"(?a)\w[\w.-]*/[\w./-]+@[\w./+-]+", uses)):
        advice = "Give the account and the repository that host the action, and a tag or a commit."
        raise UsageError(Problem(f"`--wire` takes `OWNER/REPO@REF` with real names, not {quote(uses)}. {advice}"))
    if arguments.this_job and (uses or arguments.run):
        raise UsageError(Problem("`--this-job` changes no file, and tries only steps. Remove `--wire` and `--run`."))
    if arguments.this_job and not context.running.job:
        raise UsageError(Problem("`--this-job` works only in a job of a workflow. Remove it."))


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
