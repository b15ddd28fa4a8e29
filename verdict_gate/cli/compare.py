"""`compare`: what a change does to the checks."""

from argparse import Namespace
from threading import Event

from verdict_gate.cli.session import run_and_publish
from verdict_gate.compare.accepted import read_accepted, write_accepted
from verdict_gate.compare.base import history_of
from verdict_gate.compare.change import Change
from verdict_gate.compare.differences import differences_of
from verdict_gate.compare.render import Compared
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.text import plural
from verdict_gate.output.log import Log
from verdict_gate.output.publish import OutputPaths
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit
from verdict_gate.workflow.repository import field_of_the_event
from verdict_gate.workspace.git import GitError


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    def work(context: Context, log: Log) -> Compared:
        if arguments.accept is not None and not arguments.accept.strip():
            raise UsageError(Problem("`--accept` needs a reason. Say why the checks may be weaker."))
        try:
            base, change = _change(context, arguments.base or "", arguments.head)
            differences, problems = differences_of(change)
            accepted, warnings = read_accepted(change)
        except GitError as error:
            raise UsageError(Problem(str(error))) from None
        if not change.changed:
            log.line("note", f"Nothing differs from {base[:12]}. To look further back, name a base such as HEAD~10.")
        if arguments.accept:
            ids = [one.id for one in differences if one.is_weaker and one.id not in accepted]
            accepted |= dict.fromkeys(ids, arguments.accept.strip())
            if ids:
                path = write_accepted(change.head.root, arguments.accept.strip(), ids)
                log.line("wrote", f"{path}, which accepts {plural(len(ids), 'difference')}. Commit it with the change.")
            else:
                log.line("kept", "Nothing is left to accept, so no file was written.")
        words = _to_repeat(arguments, context, change)
        compared = Compared(differences, accepted, problems, warnings, base, words, context.redactor)
        log.say(compared.table())
        return compared

    outputs = OutputPaths(results=arguments.results, summary=arguments.summary)
    return run_and_publish(work, outputs, [], stop, redactor)


def _change(context: Context, named_base: str, named_head: str | None) -> tuple[str, Change]:
    """Return the base's commit, and the change from it."""
    history = history_of(context)
    head = history.head("HEAD" if named_head is None else named_head)
    base = history.base_of(head, named_base)
    return base, history.change(base, head, with_the_working_tree=not named_head)


def _to_repeat(arguments: Namespace, context: Context, change: Change) -> list[str]:
    """Name the base so that the same comparison can be made on the branch, where there is no event."""
    if arguments.base:
        return [arguments.base]
    target = field_of_the_event(context, "pull_request", "base", "ref")
    return [f"origin/{target}"] if target and target != change.head.default_branch else []
