"""The values that are secrets because a workflow fills their variables from `secrets`."""

from collections.abc import Iterator, Sequence

from verdict_gate.core.spec import Control
from verdict_gate.gate.places import repository_root
from verdict_gate.gate.steps import is_running
from verdict_gate.process.context import Context
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.secrets import secret_names


def job_secrets(controls: Sequence[Control], context: Context) -> Iterator[str]:
    """Look at the running job, and at each one that a control names. A control's `env` may stand in for a secret."""
    repository = Repository(repository_root(context))
    named = {(step.workflow, step.job) for control in controls if (step := control.checker.step)}
    names = {
        name
        for workflow in repository.workflows
        for job in workflow.jobs.values()
        if is_running(workflow, job, context) or (workflow.file, job.id) in named
        for name in secret_names(workflow, job, repository)
    }
    own = (variable for control in controls for variable in control.checker.command.env)
    return (value for name, value in (*context.env.items(), *own) if name in names)
