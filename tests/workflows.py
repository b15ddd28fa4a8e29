"""Writing small workflows, and running one that uses the real action under act."""

import json
import shutil
import subprocess
import textwrap

import pytest
from support import REPOSITORY, control, needs

USES = "acme/verdict-gate@v1"
WORKFLOW = ".github/workflows/ci.yml"


def act(project, text, *flags):
    if isinstance(text, list):
        text = json.dumps({"on": "push", "jobs": {"gate": {"runs-on": "ubuntu-latest", "steps": text}}})
    project.write({WORKFLOW: text})
    project.commit()
    return act_on(project, "push", *flags)


def act_on(project, event, *flags):
    """act looks up an outside address at every start, so it gets an empty network namespace."""
    needs("act", "unshare")
    if subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("an empty network namespace is not installed: unshare is refused")
    action = project.outside / "action"
    for name in ("scripts", "verdict_gate"):
        shutil.copytree(REPOSITORY / name, action / name, dirs_exist_ok=True)
    shutil.copy(REPOSITORY / "action.yml", action)
    home = project.outside / "home"
    home.mkdir(exist_ok=True)
    env = project.env | {"HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{home}/none.sock"}
    offline = ["--container-daemon-socket", "-", "--no-cache-server", "--action-offline-mode"]
    command = ["unshare", "-rn", "act", event, "-P", "ubuntu-latest=-self-hosted", *offline, *flags]
    command += ["--local-repository", f"{USES}={action}"]
    return subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True, timeout=300)


# It may run any manifest.
GATE_STEP = "\n- uses: acme/verdict-gate@v1\n  with: {manifest: '${{ vars.MANIFEST }}'}"


def workflow(steps, job="", top="on: push\n"):
    """The text of a workflow with one job, `check`. `steps` and `job` are YAML, at any indentation."""
    return f"{top}jobs:\n  check:\n    runs-on: ubuntu-latest\n{indented(job, 4)}    steps:\n{indented(steps, 6)}"


def indented(text, spaces):
    return textwrap.indent(textwrap.dedent(text).strip("\n") + "\n", " " * spaces) if text else ""


# A check that needs no installed tool. It fails, and says so, if a.txt holds FIXME.
LINT = '#!/bin/sh\nif grep -q FIXME "$(dirname "$0")/a.txt"; then echo "unfinished work"; exit 1; fi\n'
FAULT = {"plant": {"file": "a.txt", "append": "FIXME"}, "finding": {"message": "unfinished work"}}


def step_control(name="lint", control_id="c", step=None, **keys):
    """A control that plants that fault, and runs a step of the job `check`."""
    named = {"workflow": "ci.yml", "job": "check", "name": name} | (step or {})
    return control(control_id, "detected", step=named, **FAULT | keys)


def write_project(project, text, **files):
    project.write({WORKFLOW: text, "lint.sh": LINT, "a.txt": "fine\n", **files})
    (project.root / "lint.sh").chmod(0o755)
    project.env.pop("CI", None)


def audit(project, *controls, flags=()):
    manifest = project.run_words(*controls)[1:2] if controls else ()
    return project.gate("audit", *manifest, "--results", project.results_file, *flags)


def with_gate_step(project):
    """Add a step of the gate to the workflow's last job."""
    path = project.root / WORKFLOW
    path.write_bytes(path.read_bytes() + indented(GATE_STEP, 6).encode())
    return project


def run_step(project, steps, job="", **keys):
    write_project(project, workflow(steps, job))
    return project.run(step_control(**keys))


def in_job(project, job="check", file="ci.yml", matrix="null"):
    project.env |= {"GITHUB_JOB": job, "GITHUB_WORKFLOW_REF": f"o/r/.github/workflows/{file}@refs/heads/main"}
    project.env["VERDICT_GATE_MATRIX"] = matrix
