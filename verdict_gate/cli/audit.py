"""`audit`: the workflows' check steps, and which of them the manifest proves."""

import os
from argparse import Namespace
from threading import Event

from verdict_gate.audit.render import Audit
from verdict_gate.audit.survey import survey
from verdict_gate.cli.session import run_and_publish
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import quote
from verdict_gate.manifest.load import DEFAULT_PATH, load
from verdict_gate.output.log import Log
from verdict_gate.output.publish import OutputPaths
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit
from verdict_gate.workflow.repository import Repository


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    def work(context: Context, log: Log) -> Audit:
        repository = Repository(context)
        path = arguments.manifest or _default_manifest(repository.root)
        manifest = load(path) if path else None
        workdir = context.workdir if arguments.manifest or path == DEFAULT_PATH else repository.root
        found = survey(manifest, repository, workdir, needs_gate_steps=True).or_refuse()
        if not repository.workflow_files and not found.steps:
            advice = "Check out the repository first, and run `audit` inside it."
            raise UsageError(Problem(f"There is no workflow in {quote(WORKFLOWS_FOLDER)}. {advice}"))
        audit = Audit(found, context.redactor, is_strict=arguments.strict)
        log.say(audit.table())
        return audit

    outputs = OutputPaths(results=arguments.results, summary=arguments.summary)
    return run_and_publish(work, outputs, [arguments.manifest or DEFAULT_PATH], stop, redactor)


def _default_manifest(root: str) -> str:
    """Find the manifest here or at the repository's root. With none, the result is empty."""
    return next(filter(os.path.lexists, (DEFAULT_PATH, os.path.join(root, DEFAULT_PATH))), "")
