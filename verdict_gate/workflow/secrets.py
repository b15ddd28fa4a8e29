"""Which variables of a job hold a secret, whatever their names."""

import re

from verdict_gate.workflow.expressions import holds_a_secret
from verdict_gate.workflow.model import Job, Located, Workflow
from verdict_gate.workflow.needs import reads, scripts_of, variables_exported_by
from verdict_gate.workflow.repository import Repository


def secret_names(workflow: Workflow, job: Job, repository: Repository) -> set[str]:
    """A step that has a secret may pass it on in any form, so all that it exports counts, except for plain text."""
    names = {name for name, text in (*workflow.env.items(), *job.env.items()) if holds_a_secret(text)}
    for step in job.steps:
        names |= {name for name, text in step.env.items() if _has_one(text, names)}
        scripts = scripts_of(Located(workflow, job, step), repository)
        masks = any("::add-mask::" in script for script in scripts)
        texts = (*scripts, *step.env.values(), *step.inputs.values())
        if masks or any(_has_one(text, names) for text in texts):
            exported = variables_exported_by(step, scripts)
            names |= {name for name, rest in exported if not re.match(r"""=[\w./:-]*["']? *(?:>>|\||$)""", rest)}
    return names


def _has_one(text: str, names: set[str]) -> bool:
    return holds_a_secret(text) or any(reads(text, name) for name in names)
