"""The YAML that `init` offers: a gate step for each job, and a workflow for the audit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.gate_steps import runs_the_audit, without_a_gate_step
from verdict_gate.audit.survey import Survey
from verdict_gate.core.globs import name_matches
from verdict_gate.core.spec import WORKFLOWS_FOLDER, Control, Manifest, StepName
from verdict_gate.core.text import quote
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.output.escape import log_line, yaml_string
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.paths import relative_path

_USUAL_INDENT = 6
_USES = "uses: OWNER/verdict-gate@v1"
# docs/audit.md holds the same text.
_AUDIT_WORKFLOW = f"""\
name: audit
on: [push, pull_request]
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - {_USES}
        with:
          command: audit"""


def next_steps(manifest: Manifest, workdir: str, found: Survey) -> str:
    """Offer what the workflows lack. The manifest's path must be absolute."""
    repository = found.repository
    folder, path = relative_path(workdir, repository.root), relative_path(manifest.path, workdir)
    inputs = [f"working-directory: {yaml_string(folder)}"] if folder != "." else []
    inputs += [f"manifest: {yaml_string(path)}"] if path != DEFAULT_PATH else []
    by_job = defaultdict(list)
    for control in manifest.controls:
        by_job[_job_for(control)].append(control)
    lines = []
    for job, own in by_job.items():
        name = own[0].checker.step
        steps = [surveyed for surveyed in found.all_steps if not name or _is_in_job(surveyed, name)]
        if without_a_gate_step(manifest._replace(controls=tuple(own)), steps, repository):
            step = [f"- {_USES}", "  with:", *_indented([*inputs, *_only(own, manifest.controls)], 4)]
            indent = _column_of_dash(steps[0].located, repository) if name and steps else _USUAL_INDENT
            lines += ["", f"Put this step last in {log_line(job)}:", "", *_indented(step, indent)]
    if not runs_the_audit(manifest, found.all_steps, repository):
        flag = "" if found.is_red(is_strict=True) else " --strict"
        lines += ["", "Save this as .github/workflows/audit.yml, to notice when a whole job is removed:", ""]
        lines += [_AUDIT_WORKFLOW + flag, *_indented(inputs, 10)]
    return "\n".join([*lines, "", "For OWNER, write the account that hosts verdict-gate.", ""]) if lines else ""


def _is_in_job(surveyed: SurveyedStep, name: StepName) -> bool:
    return (surveyed.located.workflow.file, surveyed.located.job.id) == (name.workflow, name.job)


def _column_of_dash(located: Located, repository: Repository) -> int:
    """The new step is indented as its job's others are, so that it can be pasted as it is."""
    lines = repository.text(WORKFLOWS_FOLDER, located.workflow.file).split("\n")
    dash = re.match(r" *(?=-\s)", "\n".join(lines[located.step.line - 1 :]))
    return dash.end() if dash else _USUAL_INDENT


def _job_for(control: Control) -> str:
    step = control.checker.step
    return f"job {quote(step.job)} of {quote(step.workflow)}" if step else "a job that has these controls' tools"


def _only(own: Sequence[Control], controls: Sequence[Control]) -> Iterator[str]:
    """Use one glob if it picks just these controls, since that will pick their job's later ones too."""
    globs = [re.sub(r"[^\w./-]", "?", control.id) for control in own]
    shared = f"{globs[0].partition('/')[0]}/*"
    if [control for control in controls if name_matches(shared, control.id)] == own:
        yield f"only: {yaml_string(shared)}"
    else:
        yield from ("only: |", *_indented(globs, 2))


def _indented(lines: Sequence[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]
