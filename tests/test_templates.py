"""The shell templates, under the shells and options that CI systems use."""

import os
import shlex
import subprocess

import pytest
from support import CLEAN, FINDING, GATE, REPOSITORY, needs, posix, python, real_tools, reporting

from verdict_gate.output.wording import SHELL_TEMPLATE

pytestmark = posix

NEGATIVE = {0: "missed", 1: "crashed", 2: "usage error", 3: "detected", 139: "crashed"}
BRANCHES = {
    "negative-control.sh": (3, NEGATIVE),
    "positive-control.sh": (0, {0: "passed", 1: "crashed", 2: "usage error", 3: "false alarm", 139: "crashed"}),
    "whole-run.sh": (
        0,
        {0: "the controls held", 1: "nothing was", 2: "bad command", 3: "a check does not", 139: "nothing was"},
    ),
}
SHELLS = [["bash", "-eo", "pipefail"], ["dash", "-e"]]


def run_with(project, gate, *command):
    """`gate` is the body of the verdict-gate that the template finds."""
    needs(command[0])
    project.write({"bin/verdict-gate": f"#!/bin/sh\n{gate}\n"})
    (project.root / "bin/verdict-gate").chmod(0o755)
    env = project.env | {"PATH": f"{project.root / 'bin'}{os.pathsep}{project.env['PATH']}"}
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)
    return done.returncode, (done.stdout.splitlines() or [""])[-1], (done.stderr.splitlines() or [""])[-1]


@pytest.mark.parametrize("shell", SHELLS, ids=" ".join)
@pytest.mark.parametrize("name", BRANCHES)
def test_each_exit_code_reaches_its_branch(project, name, shell):
    good, branches = BRANCHES[name]
    for code, word in branches.items():
        status, out, err = run_with(project, f"exit {code}", *shell, REPOSITORY / "scripts" / name)
        assert (status, (out if code == good else err)[: len(word)]) == (int(code != good), word)


@pytest.mark.parametrize(("run", "status"), [(reporting(3, FINDING), 0), (reporting(0, CLEAN), 1), (python("1/0"), 1)])
def test_the_negative_template_with_the_real_gate(project, run, status):
    project.write({"check.py": run[-1]})
    template = REPOSITORY / "scripts/negative-control.sh"
    assert run_with(project, f'exec {shlex.join(GATE)} "$@"', *SHELLS[0], template)[0] == status


@real_tools
@pytest.mark.parametrize(("code", "word"), NEGATIVE.items())
def test_the_powershell_template_as_a_github_step(project, code, word):
    step = (REPOSITORY / "scripts/negative-control.ps1").read_text() + "\nexit $LASTEXITCODE\n"
    project.write({"step.ps1": step})
    project.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    gate = f'[ "$4" = -- ] || exit 99\nexit {code}'
    status, out, _ = run_with(project, gate, "pwsh", "-NoProfile", "-File", "step.ps1")
    assert (status, out[: len(word)]) == (int(code != 3), word)


def test_the_readme_the_legend_and_the_script_show_the_same_text(project):
    project.gate("run", "--summary", "summary.md")
    for path in (REPOSITORY / "README.md", REPOSITORY / "scripts/negative-control.sh", project.root / "summary.md"):
        assert SHELL_TEMPLATE in path.read_text(encoding="utf-8")
