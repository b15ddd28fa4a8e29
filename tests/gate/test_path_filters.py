"""A file is blind if a change to it does not start the workflow."""

import pytest
from init_runs import controls, init
from support import needs, posix, real_tools
from workflows import WORKFLOW, audit, step_control, with_gate_step, workflow, write_project

pytestmark = posix

FILES = {"src/a.txt": "", "lib/b.txt": "", "lib/c.txt": "", "a.txt": "", "README.md": ""}
GREP = "- id: lint\n  run: '! grep -rn FIXME --include=*.txt src lib'"
FOUND = r"^(?P<file>\S+):\d+:FIXME"
SWEEP = {"files": ["{src,lib}/*.txt"], "append": "FIXME\n"}
PATCH = "--- a/lib/b.txt\n+++ b/lib/b.txt\n@@ -0,0 +1 @@\n+FIXME\n"


def sweeping(project, on, **keys):
    write_project(project, workflow(GREP, top=f"on:\n  {on}\n"), **FILES)
    control = step_control(finding="*", pattern=FOUND, sweep=SWEEP | keys.pop("sweep", {}), **keys)
    del control["plant"]
    return with_gate_step(project).run(control), audit(project, control), project.run(control, flags=["--dry-run"])


@pytest.mark.parametrize(
    "on",
    [
        "push: {paths: ['src/**']}",
        "push: {paths-ignore: ['lib/*']}",
        "pull_request: {paths: ['src/**']}\n  push: {branches: [main]}",
        "push: {paths: ['**.txt', '!lib/**']}\n  pull_request: {paths: ['src/*']}",
    ],
)
def test_the_files_that_a_filter_leaves_out_are_blind_at_its_line(project, on):
    ran, audited, dry = sweeping(project, on)
    assert (ran.code, ran.case["outcome"], ran.case["blind"]) == (3, "missed", ["lib/b.txt", "lib/c.txt"])
    assert (ran.case["file"], ran.case["line"], "sees 1 of 3 files" in ran.case["reason"]) == (WORKFLOW, 2, True)
    assert (audited.code, audited.case["state"], "`lib/b.txt`" in audited.case["reason"]) == (3, "bypassed", True)
    assert (dry.code, f"{WORKFLOW}:2: " in dry.err) == (2, True)
    assert [one.code for one in sweeping(project, on, sweep={"except": ["lib/**"]})] == [0, 0, 0]


@pytest.mark.parametrize(
    "on",
    ["push: {paths-ignore: ['**.md']}", "push: {paths: ['src/**']}\n  pull_request: {paths: ['lib/**']}"],
)
def test_one_event_that_starts_for_each_swept_file_is_enough(project, on):
    assert [one.code for one in sweeping(project, on)] == [0, 0, 0]


def test_with_every_file_left_out_it_is_bypassed_unless_another_event_is_accepted(project):
    on = "push: {paths: [README.md]}\n  schedule: [{cron: '0 0 * * *'}]"
    ran, audited, _ = sweeping(project, on)
    assert (ran.outcomes, audited.case["state"], '`"on: schedule"`' in ran.case["reason"]) == (
        ["bypassed"],
        "bypassed",
        True,
    )
    assert [one.code for one in sweeping(project, on, step={"allow": "on: schedule"})] == [0, 0, 0]


@pytest.mark.parametrize(
    ("plant", "outcome"),
    [
        ({"file": "lib/b.txt", "append": "FIXME"}, "bypassed"),
        ({"patch": "fault.patch"}, "bypassed"),
        ([{"file": "lib/b.txt", "append": "FIXME"}, {"file": "src/a.txt", "append": "a"}], "ok"),
    ],
)
def test_one_file_of_a_plant_must_start_the_workflow(project, plant, outcome):
    write_project(project, workflow(GREP, top="on: {push: {paths: ['src/**']}}\n"), **FILES, **{"fault.patch": PATCH})
    assert project.run(step_control(plant=plant, finding={"message": "b.txt:1:"})).outcomes == [outcome]


def test_a_filter_starts_at_the_root_wherever_the_gate_runs(project):
    write_project(project, workflow(GREP, top="on: {push: {paths: ['src/**']}}\n"), **FILES)
    project.commit()
    control = step_control(plant={"file": "a.txt", "append": "FIXME"}, finding={"message": "a.txt:1:"})
    assert project.run(control, cwd="src").outcomes == ["ok"]


@real_tools
@pytest.mark.parametrize(("paths", "code", "excepted"), [("'src/**'", 0, ["lib/b.py"]), ("ruff.toml", 3, None)])
def test_init_accepts_some_such_files_and_is_red_if_there_are_no_others(project, paths, code, excepted):
    needs("ruff")
    project.write({"src/a.py": "", "lib/b.py": "", "ruff.toml": "lint.select = ['F']\n"})
    ran = init(project, top=f"on: {{push: {{paths: [{paths}]}}}}\n")
    sweep = controls(project)["check/ruff"]["sweep"]
    assert (ran.code, None if sweep is True else sweep["except"]) == (code, excepted)
    assert "so a change there starts no run" in ran.out


def test_the_audit_holds_the_filter_against_a_control_that_leaves_its_leg_to_the_action(project):
    steps, job = "- {id: lint, run: './lint.sh ${{ matrix.n }}'}", "strategy: {matrix: {n: [1, 2]}}"
    write_project(project, workflow(steps, job, "on: {push: {paths: ['src/**']}}\n"), **FILES)
    assert audit(project, step_control()).case["state"] == "bypassed"
