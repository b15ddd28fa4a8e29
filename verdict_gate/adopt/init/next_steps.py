"""The YAML that `init` offers: a gate step for each job, and a workflow for the audit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.core.globs import glob_matches
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.output.escape import log_line, yaml_string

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


def next_steps(controls: Sequence[Control], manifest_path: str, folder: str, *, is_strict: bool) -> str:
    """`folder` is the working directory from the repository's root, and `manifest_path` starts there."""
    inputs = [f"working-directory: {yaml_string(folder)}"] if folder != "." else []
    inputs += [f"manifest: {yaml_string(manifest_path)}"] if manifest_path != DEFAULT_PATH else []
    by_job = defaultdict(list)
    for control in controls:
        by_job[_job_for(control)].append(control)
    lines = []
    for job, own in by_job.items():
        if not all(control.skip for control in own):
            step = [f"- {_USES}", "  with:", *_indented([*inputs, *_only(own, controls)], 4)]
            lines += ["", f"Put this step last in {log_line(job)}:", "", *_indented(step, 6)]
    lines += ["", "Save this as .github/workflows/audit.yml, to notice when a whole job is removed:", ""]
    lines += [_AUDIT_WORKFLOW + (" --strict" if is_strict else ""), *_indented(inputs, 10)]
    return "\n".join([*lines, "", "For OWNER, write the account that hosts verdict-gate.", ""])


def _job_for(control: Control) -> str:
    step = control.checker.step
    return f"job {quote(step.job)} of {quote(step.workflow)}" if step else "a job that has these controls' tools"


def _only(own: Sequence[Control], controls: Sequence[Control]) -> Iterator[str]:
    """Use one glob if it picks just these controls, since that will pick their job's later ones too."""
    globs = [re.sub(r"[^\w./-]", "?", control.id) for control in own]
    shared = f"{globs[0].partition('/')[0]}/*"
    if [control for control in controls if glob_matches(shared, control.id)] == own:
        yield f"only: {yaml_string(shared)}"
    else:
        yield from ("only: |", *_indented(globs, 2))


def _indented(lines: Sequence[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]
