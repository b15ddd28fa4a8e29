"""Each call of a local reusable workflow is a leg, with its caller's inputs."""

import json

import pytest
from init_runs import controls
from support import needs, posix, real_tools
from workflows import audit, in_job, step_control, workflow, write_project

pytestmark = posix

CALLED = "on: {workflow_call: {inputs: {script: {type: string, default: ./lint.sh}, fast: {type: boolean}}}}\n"
STEP = "- {id: lint, run: '${{ inputs.script }}'}"
LINT, OTHER = {"inputs.script": "./lint.sh"}, "{uses: ./.github/workflows/ci.yml, with: {script: 'true'}}"


def write_callers(project, *jobs, steps=STEP):
    lines = "".join(f"  job{number}: {job}\n" for number, job in enumerate(jobs))
    write_project(project, workflow(steps, top=CALLED), **{".github/workflows/main.yml": f"on: push\njobs:\n{lines}"})


def call(keys=""):
    return f"{{uses: ./.github/workflows/ci.yml{keys}}}"


@pytest.mark.parametrize(
    ("jobs", "pin", "outcome"),
    [
        ([call()], {}, "ok"),
        ([call(", with: {script: ./lint.sh || true}")], {}, "bypassed"),
        ([call(), OTHER], LINT, "ok"),
        ([call(", strategy: {matrix: {it: [./lint.sh, ls]}}, with: {script: '${{ matrix.it }}'}")], LINT, "ok"),
        ([OTHER], LINT, "bypassed"),
        ([call(", if: false"), OTHER], LINT, "bypassed"),
        ([call(", if: github.event_name == 'schedule'"), OTHER], LINT, "bypassed"),
    ],
)
def test_a_control_proves_the_call_that_it_names(project, jobs, pin, outcome):
    write_callers(project, *jobs)
    assert project.run(step_control(step={"matrix": pin} if pin else {})).outcomes == [outcome]


def test_calls_that_differ_need_a_pin(project):
    write_callers(project, call(), OTHER)
    ran = project.run(step_control())
    assert (ran.code, "inputs.script" in ran.out + ran.err) == (2, True)


def test_inputs_pass_through_a_second_reusable_workflow(project):
    write_callers(project, "{uses: ./.github/workflows/mid.yml, with: {what: ./lint.sh}}")
    inner = call(", with: {script: '${{ inputs.what }}'}")
    project.write(
        {".github/workflows/mid.yml": f"on: {{workflow_call: {{inputs: {{what: {{}}}}}}}}\njobs: {{a: {inner}}}\n"}
    )
    assert project.run(step_control()).outcomes == ["ok"]


@pytest.mark.parametrize(
    ("script", "outcome"), [("./lint.sh", "ok"), ("true", "skipped"), ("no call", "ok"), ("", "ok")]
)
def test_in_its_job_only_another_known_call_skips_it(project, script, outcome):
    write_callers(project, call(), OTHER)
    in_job(project)
    project.env["VERDICT_GATE_INPUTS"] = script and json.dumps({"script": script, "fast": False})
    assert project.run(step_control(step={"matrix": LINT})).outcomes == [outcome]


@real_tools
def test_init_gives_each_calls_tool_a_control_and_passes_the_inputs_on(project):
    needs("ruff")
    write_callers(project, call(", with: {script: ruff check}"), call(", with: {script: ruff format --check}"))
    project.write({"a.py": "A = 1\n"})
    project.commit()
    assert [case["tools"] for case in audit(project).cases.values() if case["step"]] == [["ruff", "ruff-format"]]
    assert project.gate("init", "--yes", "--wire", "acme/verdict-gate@v1").code == 0
    pins = [one["step"]["matrix"] for one in controls(project).values()]
    assert pins == [{"inputs.script": "ruff check"}, {"inputs.script": "ruff format --check"}]
    assert "inputs: ${{ toJSON(inputs) }}" in (project.root / ".github/workflows/ci.yml").read_text()
    assert project.gate("audit", "--strict").code == 0
