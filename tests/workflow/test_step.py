"""`run`, `audit` and `init` resolve a step alike."""

import re

import pytest
from support import REPOSITORY, control
from workflows import GATE_STEP, WORKFLOW, audit, workflow

MATRIX = "strategy: {matrix: {folder: [src, lib], shell: [bash]}}"
# Each sample is a job's steps and its other keys, with what becomes of its checks.
SAMPLES = {
    "plain": ("- run: pytest", "", "runs"),
    "one name for two": ("- {name: Test, run: pytest a}\n- {name: Test, run: pytest b}", "", "runs"),
    "another's id": ("- {id: Test, run: pytest a}\n- {name: Test, run: pytest b}", "", "runs"),
    "told apart by a comment": ('- run: "# A\\npytest"\n- run: "# B\\npytest"', "", "runs"),
    "a leg": ("- run: pytest ${{ matrix.folder }}", MATRIX, "runs"),
    "a leg's shell": ("- {run: pytest, shell: '${{ matrix.shell }} -e {0}'}", MATRIX, "runs"),
    "no name of its own": ("- run: pytest\n- run: pytest", "", "unprovable"),
    "an action": ("- uses: chartboost/ruff-action@v1", "", "unprovable"),
    "an action that wraps a tool": ("- uses: astral-sh/ruff-action@v3", "", "runs"),
    "a secret": ("- {run: pytest, env: {KEY: '${{ secrets.KEY }}'}}", "", "unprovable"),
    "an operator after a leg": ("- run: pytest ${{ matrix.folder }} ${{ 1 || 2 }}", MATRIX, "runs"),
    "an output after a leg": ("- run: pytest ${{ matrix.folder }} ${{ steps.a.outputs.b }}", MATRIX, "unprovable"),
    "an unknown shell": ("- {run: pytest, shell: fish}", "", "unprovable"),
    "sure to run": ("- {run: pytest, if: github.event_name == 'push'}", "", "runs"),
    "raised later": (
        "- {id: a, run: pytest, continue-on-error: true}\n- {run: exit 1, if: steps.a.outcome == 'failure'}",
        "",
        "runs",
    ),
    "before the checkout": ("- run: pytest\n- uses: actions/checkout@v7", "", "bypassed"),
    "switched off": ("- {run: pytest, if: false}", "", "bypassed"),
    "never fails": ("- run: pytest", "continue-on-error: true", "bypassed"),
    "an unknown key": ("- {run: pytest, background: true}", "", "unreadable"),
}
# By that kind: the audit's state without a control, whether `init` would try the step, and with a control
# the audit's state and exit code, and the exit code of a dry run.
EXPECTED = {
    "runs": ("uncovered", True, "covered", 0, 0),
    "unprovable": ("unprovable", False, None, 2, 2),
    "bypassed": ("uncovered", False, "bypassed", 3, 2),
    "unreadable": ("uncovered", False, "covered", 1, 2),
}
MANUAL = "".join(path.read_text(encoding="utf-8") for path in sorted(REPOSITORY.glob("docs/*.md")))
WHOLE_WORKFLOWS = [
    *(text for text in re.findall(r"(?ms)^```yaml\n(.*?)^```", MANUAL) if "jobs:" in text and "run:" in text),
    *(path.read_text(encoding="utf-8") for path in sorted(REPOSITORY.glob(".github/workflows/*.yml"))),
    *(path.read_text(encoding="utf-8") for path in sorted(REPOSITORY.glob("tests/output/**/workflows/*.yml"))),
]


def control_for(case, number, matrix):
    step = {"workflow": case["workflow"], "job": case["job"], "name": case["step"], "matrix": matrix}
    return control(f"c{number}", "detected", step=step, checker=case["tools"][0], sweep=True)


def ids_in_plan(output):
    return [name for line in re.findall(r"(?m)^plan +(.*)", output) for name in line.split(", ")]


@pytest.mark.parametrize(("steps", "job", "kind"), SAMPLES.values(), ids=SAMPLES)
def test_the_three_agree(project, steps, job, kind):
    project.write({WORKFLOW: workflow(steps + GATE_STEP, job), "test_a.py": ""})
    state, is_tried, state_with_control, audit_code, run_code = EXPECTED[kind]
    cases = audit(project).results["cases"]
    assert [case["state"] for case in cases] == [state] * len(re.findall(r"(?m)^- .*(?:pytest|ruff)", steps))
    assert len(ids_in_plan(project.gate("init", "--dry-run").out)) == is_tried * len(cases)
    leg = {"folder": "src", "shell": "bash"} if job == MATRIX else {}
    controls = [control_for(case, number, leg) for number, case in enumerate(cases)]
    assert project.run(*controls, flags=["--dry-run"]).code == run_code
    ran = audit(project, *controls)
    assert (ran.code, ran.results and ran.results["cases"][0]["state"]) == (audit_code, state_with_control)


@pytest.mark.parametrize("text", WHOLE_WORKFLOWS, ids=range(len(WHOLE_WORKFLOWS)))
def test_init_drafts_a_control_for_each_step_that_the_audit_calls_uncovered(project, text):
    project.write({WORKFLOW: text, "Makefile": "check:\n\truff check\n"})
    uncovered = [case for case in audit(project).results["cases"] if case["state"] == "uncovered"]
    said = project.gate("init", "--dry-run").out
    not_tried = ", ".join(re.findall(r"(?m)^(?:not proved|RED) +([^.].*?): ", said)).split()
    drafts = len(ids_in_plan(said)) + len(not_tried)
    assert drafts == sum(max(1, len(case["tools"])) for case in uncovered)


def test_a_new_step_that_shares_its_name_fails_a_strict_audit(project):
    steps = "- run: ruff check\n- {name: Test, run: pytest a}\n- {name: Test, run: pytest b}"
    project.write({WORKFLOW: workflow(steps)})
    lint = control_for(audit(project).results["cases"][0], 0, {})
    assert audit(project, lint, flags=["--strict"]).code == 3
