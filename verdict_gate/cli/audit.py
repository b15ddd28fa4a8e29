"""`audit`: the workflows' check steps, and which of them the manifest proves."""

import os
from argparse import Namespace
from collections.abc import Callable
from threading import Event

from verdict_gate.audit.gate_steps import controls_never_run
from verdict_gate.audit.render import PublishedAudit, table
from verdict_gate.audit.survey import Audit, AuditedStep, survey_or_refuse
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
from verdict_gate.workspace.paths import problems_from_repo_root, repository_root


def execute(arguments: Namespace, stop: Event) -> GateExit:
    def work(context: Context, log: Log) -> PublishedAudit:
        repository = Repository(repository_root(context))
        path = arguments.manifest or _default_manifest(repository.root)
        manifest = load(path) if path else None
        found = survey_or_refuse(manifest, repository)
        if not repository.workflow_files and not found.steps:
            advice = "Check out the repository first, and run `audit` inside it."
            raise UsageError(Problem(f"There is no workflow in {quote(WORKFLOWS_FOLDER)}. {advice}"))
        mask = Redactor(context.env.items()).mask_message
        steps = tuple(_masked(step, mask) for step in found.steps)
        never_run = tuple(controls_never_run(manifest, found.seen, repository)) if manifest else ()
        hazards = dict.fromkeys(
            hazard for step in steps for hazard in step.hazards if hazard.message not in step.reason
        )
        warnings = (*hazards, *problems_from_repo_root(never_run, context))
        audit = Audit(steps, arguments.strict, found.unreadable, warnings)
        log.say(table(audit))
        return PublishedAudit(audit)

    outputs = OutputPaths(results=arguments.results, summary=arguments.summary)
    return run_and_publish(work, outputs, [arguments.manifest or DEFAULT_PATH], stop)


def _default_manifest(root: str) -> str:
    """Find the manifest here or at the repository's root. With none, the result is empty."""
    return next(filter(os.path.lexists, (DEFAULT_PATH, os.path.join(root, DEFAULT_PATH))), "")


def _masked(step: AuditedStep, mask: Callable[[str], str]) -> AuditedStep:
    hazards = tuple(hazard._replace(message=mask(hazard.message)) for hazard in step.hazards)
    return step._replace(reason=mask(step.reason), hazards=hazards)
