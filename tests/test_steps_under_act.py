"""A real workflow under act, and the gate, must agree on which steps a fault turns red."""

import json
import re

from support import FINDING, REPOSITORY, linux, needs, real_tools, reporting
from workflows import USES, WORKFLOW, act, step_control, workflow, write_project

pytestmark = linux

CHECKOUT = {"uses": "actions/checkout@v4"}
LINT = '"$GITHUB_WORKSPACE/lint.sh"'
IN_PYTHON = "import subprocess, sys\ncode = subprocess.call('./lint.sh')\n"


def only_if(test):
    """A script that lints only if the runner has set it up as expected."""
    return f"if {test}; then {LINT}; fi"


def when(name, value):
    return only_if(f'[ "${name}" = "{value}" ]')


def in_folder(name):
    return only_if(f'[ "$PWD" = "$GITHUB_WORKSPACE/{name}" ]')


# For each job: its own keys, and its steps, each with whether the fault must turn it red.
JOBS = {
    "shells": (
        {},
        [
            (True, {"run": f"{LINT}\ntrue"}),
            (False, {"run": f"{LINT} | cat"}),
            (True, {"run": f"{LINT} | cat", "shell": "bash"}),
            (True, {"run": f"{LINT}\ntrue", "shell": "sh"}),
            (False, {"run": f"{LINT} | cat", "shell": "sh"}),
            (False, {"run": f"{LINT}\ntrue", "shell": "bash {0}"}),
            (True, {"run": f"{LINT} | cat\ntrue", "shell": "bash -eo pipefail {0}"}),
            (True, {"run": 'exit(system("../lint.sh") ? 1 : 0);', "shell": "perl {0}"}),
            (True, {"run": IN_PYTHON + "sys.exit(code)", "shell": "python", "working-directory": "."}),
            (False, {"run": IN_PYTHON, "shell": "python", "working-directory": "."}),
            (True, {"run": "../lint.sh\nWrite-Output done", "shell": "pwsh"}),
            (False, {"run": "../lint.sh\nsh -c true", "shell": "pwsh"}),
        ],
    ),
    "from-workflow": (
        {},
        [
            (True, {"run": when("A", "workflow")}),
            (True, {"run": in_folder("top")}),
            (False, {"run": in_folder("job")}),
        ],
    ),
    "from-job": (
        {
            "env": {"A": "job", "LEG": "${{ matrix.n }}", "ON": True},
            "defaults": {"run": {"working-directory": "job", "shell": "bash"}},
            "strategy": {"matrix": {"n": ["step"]}},
        },
        [
            (True, {"run": when("A-$B-$LEG-$ON", "job-workflow-step-true")}),
            (False, {"run": when("A", "workflow")}),
            (True, {"run": when("A-$C", "step-step"), "env": {"A": "step", "C": "${{ env.LEG }}"}}),
            (True, {"run": when("C", "${{ env.A }}-${{ runner.os }}"), "env": {"C": "job-Linux"}}),
            (True, {"run": when("C", "$GITHUB_WORKSPACE/x"), "env": {"C": "${{ github.workspace }}/x"}}),
            (True, {"run": in_folder("job")}),
            (True, {"run": in_folder("step"), "working-directory": "step"}),
            (True, {"run": in_folder("step"), "working-directory": "${{ github.workspace }}/${{ matrix.n }}"}),
            (True, {"run": f"{LINT} | cat"}),
            (False, {"run": f"{LINT} | cat", "shell": "sh"}),
        ],
    ),
}
TOP = {"on": "push", "env": {"A": "workflow", "B": "workflow"}, "defaults": {"run": {"working-directory": "top"}}}


def text_of_jobs(**more_keys):
    jobs = {
        name: {
            "runs-on": "ubuntu-latest",
            **keys,
            "steps": [CHECKOUT, *({"name": f"{name}-{n}", **step, **more_keys} for n, (_, step) in enumerate(steps))],
        }
        for name, (keys, steps) in JOBS.items()
    }
    return json.dumps(TOP | {"jobs": jobs}, indent=1)


@real_tools
def test_a_step_is_red_under_act_exactly_when_its_control_holds(project):
    needs("pwsh", "perl", "python")
    expected = {f"{job}-{n}": is_red for job, (_, steps) in JOBS.items() for n, (is_red, _) in enumerate(steps)}
    write_project(project, text_of_jobs(), **{f"{folder}/x": "" for folder in ("top", "job", "step")})
    legs = {"from-job": {"matrix": {"n": "step"}}}
    jobs = {name: name.rpartition("-")[0] for name in expected}
    controls = [step_control(name, name, {"job": job, **legs.get(job, {})}) for name, job in jobs.items()]
    ran = project.run(*controls, flags=["--jobs", "2"])
    assert set(ran.outcomes) == {"ok", "missed", "bypassed"}, ran.out
    assert {name: case["outcome"] == "ok" for name, case in ran.cases.items()} == expected

    project.write({"a.txt": "FIXME\n"})
    done = act(project, text_of_jobs(**{"if": "always()"}))
    results = re.findall(r"(Success|Failure) - Main ([a-z-]+-\d+)", done.stdout)
    assert {name: result == "Failure" for result, name in results} == expected, done.stdout


@real_tools
def test_the_action_passes_the_running_leg_and_a_leg_with_nothing_to_prove_is_green(project):
    steps = "- uses: actions/checkout@v4\n- id: lint\n  run: ./${{ matrix.tool }}.sh ${{ matrix.n }}\n"
    steps += f"- uses: {USES}\n  with: {{manifest: m.json}}"
    text = workflow(steps, "strategy: {matrix: {tool: [lint], n: [1, 2]}}")
    write_project(project, text, **{"m.json": json.dumps({"control": [step_control(step={"matrix": {"n": 2}})]})})
    done = act(project, text)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" (exit 0)") == 2
    assert "1 of 1 check proved" in done.stdout
    assert "Nothing to prove on this matrix leg: 1 control skipped" in done.stdout


@real_tools
def test_audit_needs_no_manifest_and_setup_serves_the_shell_template(project):
    project.write({"check.py": reporting(3, FINDING)[-1]})
    steps = [
        CHECKOUT,
        {"uses": USES, "with": {"command": "audit"}},
        {"id": "strict", "uses": USES, "with": {"command": "audit --strict"}, "continue-on-error": True},
        {"uses": USES, "with": {"command": "setup"}},
        {"run": (REPOSITORY / "scripts/negative-control.sh").read_text()},
        {"run": "pytest", "if": "steps.strict.outputs.exit-code != 3"},
    ]
    done = act(project, steps)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 of 1 check covered, 1 not proved" in done.stdout
    assert f"::error file={WORKFLOW}" in done.stdout
    assert "| detected, as it should be" in done.stdout


ON_ITS_FAILURE = "steps.lint.outcome == 'failure'"
SOFT = {"continue-on-error": True}
# For each job: whether the fault must turn it red, its own keys, those of its check, and the steps after that.
WIRED = {
    "event": (True, {"if": "github.event_name == 'push' && github.ref == 'refs/heads/trunk'"}, {}, []),
    "other-event": (False, {}, {"if": "github.event.pull_request.number || github.head_ref"}, []),
    "after-skipped": (False, {"needs": "off"}, {}, []),
    "always": (True, {"needs": "off", "if": "always() && needs.off.result == 'skipped'"}, {}, []),
    "variable": (True, {"env": {"A": False}}, {"if": "env.A"}, []),
    "type": (False, {"strategy": {"matrix": {"a": [True]}}}, {"if": "matrix.a == 'true'"}, []),
    "no-such-step": (False, {}, {"if": "steps.gone.outputs.a == 'true'"}, []),
    "soft": (False, {}, SOFT, [{"if": ON_ITS_FAILURE, "run": "echo failed"}]),
    "raised": (True, {}, SOFT, [{"if": ON_ITS_FAILURE, "run": "exit 1"}]),
    "tested": (True, {}, SOFT, [{"run": "if [ ${{ steps.lint.outcome }} != success ]; then exit 1; fi"}]),
    "conclusion": (False, {}, SOFT, [{"run": "test ${{ steps.lint.conclusion }} = success"}]),
}


@real_tools
def test_a_job_is_red_under_act_exactly_when_its_wiring_says_yes(project):
    jobs = {"off": {"runs-on": "ubuntu-latest", "if": False, "steps": [{"run": "true"}]}}
    for name, (_, keys, own, later) in WIRED.items():
        steps = [CHECKOUT, {"id": "lint", "run": "./lint.sh", **own}, *later]
        jobs[name] = {"runs-on": "ubuntu-latest", **keys, "steps": steps}
    text = json.dumps({"name": "ci", "on": {"push": {"branches": ["trunk"]}}, "jobs": jobs}, indent=1)
    write_project(project, text)
    event = project.outside / "event.json"
    event.write_text(json.dumps({"ref": "refs/heads/trunk", "repository": {"default_branch": "trunk"}}))
    project.env["GITHUB_EVENT_PATH"] = str(event)
    ran = project.run(*(step_control(control_id=name, step={"job": name}) for name in WIRED))
    assert ran.outcomes == ["ok" if is_red else "bypassed" for is_red, *_ in WIRED.values()], ran.out

    project.write({"a.txt": "FIXME\n"})
    done = act(project, text, "--eventpath", str(event))
    failed = set(re.findall(r"\[ci/([a-z-]+) *\].*Job failed", done.stdout))
    assert failed == {name for name, (is_red, *_) in WIRED.items() if is_red}, done.stdout
