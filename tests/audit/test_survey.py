import shutil

import pytest
from support import REPOSITORY, control, control_that_holds, fingerprint, posix, real_tools, render
from workflows import WORKFLOW, audit, step_control, with_gate_step, workflow, write_project

GATE_STEP = "\n- uses: acme/verdict-gate@v1"
STEPS = """
- uses: actions/checkout@v7
- run: pip install ruff mypy pytest
- {id: lint, run: make lint}
- {id: test, run: pytest}
- {id: docs, run: sphinx-build -W docs out}
- {id: task, run: rake ci}
- {id: scan, uses: github/codeql-action/analyze@v4}
- id: live
  run: pytest live
  env:
    KEY: ${{ secrets.KEY }}
- run: twine upload dist/*
"""


def proving(name, tool="", **keys):
    return step_control(name, f"{name}/{tool}", **({"checker": tool, "finding": "x"} if tool else {}), **keys)


@pytest.fixture
def shop(project):
    write_project(
        project, workflow(STEPS, top="on: pull_request\n"), Makefile="lint:\n\truff check\n\tmypy\n\ttouch ran\n"
    )
    return with_gate_step(project)


def states(ran):
    return {case["step"]: case["state"] for case in ran.results["cases"]}


def test_without_a_manifest_it_lists_the_checks_and_runs_nothing(shop):
    before = fingerprint(shop.root)
    ran = audit(shop)
    assert (ran.code, fingerprint(shop.root)) == (0, before)
    assert [(case["step"], case["line"], case["tools"], case["state"]) for case in ran.results["cases"]] == [
        ("lint", 8, ["ruff", "mypy"], "uncovered"),
        ("test", 9, ["pytest"], "uncovered"),
        ("docs", 10, ["sphinx"], "uncovered"),
        ("task", 11, [], "uncovered"),
        ("scan", 12, ["codeql"], "unprovable"),
        ("live", 13, ["pytest"], "unprovable"),
    ]
    assert "not proved  ci.yml:8   check  lint  ruff, mypy\n" in ran.out
    assert ran.out.endswith("0 of 7 checks covered, 7 not proved (exit 0)\n")


def test_a_step_is_covered_when_each_tool_has_a_negative_control(shop):
    controls = [proving("lint", "ruff"), proving("lint", "mypy"), proving("test", "pytest", skip="slow")]
    controls += [proving("docs"), proving("task"), proving("live", "pytest", env={"KEY": "x"})]
    ran = audit(shop, *controls, flags=["--strict"])
    assert ran.code == 0
    assert [*states(ran).values()] == ["covered", "skipped", "covered", "covered", "unprovable", "covered"]
    assert ran.results["cases"][0]["controls"] == ["lint/ruff", "lint/mypy"]


@pytest.mark.parametrize(
    "second",
    [
        proving("lint"),
        control("c", "pass", checker="mypy", step=proving("lint")["step"]),
        control("c", "pass", checker="mypy"),
    ],
    ids=["no checker", "a positive control", "no step"],
)
def test_one_tool_without_a_control_leaves_the_step_uncovered(shop, second):
    ran = audit(shop, proving("lint", "ruff"), second, flags=["--strict"])
    assert (ran.code, states(ran)["lint"]) == (3, "uncovered")
    assert 'No control proves `mypy` in this step. Add one with `expect = "detected"` and `step = {' in ran.out


def test_strict_needs_a_covered_step(project):
    write_project(project, workflow("- run: echo hello"))
    assert [audit(project, flags=flags).code for flags in ([], ["--strict"])] == [0, 3]


@real_tools
def test_a_bypassed_step_and_a_gone_one_are_red_everywhere(project):
    write_project(project, workflow("- id: a|<b>\n  run: pytest\n  if: false" + GATE_STEP))
    project.in_actions()
    ran = audit(project, proving("a|<b>", "pytest"), proving("old", "ruff"))
    assert (ran.code, states(ran)) == (3, {"old": "bypassed", "a|<b>": "bypassed"})
    assert [line.split(",title")[0] for line in ran.annotations()] == [
        f"::error file={WORKFLOW},line={n}" for n in (3, 8)
    ]
    assert [project.outputs[name] for name in ("passed", "total", "failed")] == ["false", "2", "2"]
    assert "<code>a|&lt;b&gt;</code>" in render(project.summary)
    assert all(case["violation"].startswith("bypassed: CI would stay green.") for case in ran.results["cases"])


def test_exit_codes_for_no_workflow_a_broken_one_and_a_wrong_manifest(shop):
    assert shop.gate("audit", "missing.toml").code == 2
    assert audit(shop, proving("scan")).code == 2
    shop.write({".github/workflows/other.yaml": "on: push\njobs:\n\tx: 1\n"})
    ran = audit(shop)
    assert (ran.code, len(ran.results["cases"]), "other.yaml:3: " in ran.err) == (1, 6, True)
    shutil.rmtree(shop.root / ".github")
    assert (audit(shop).code, audit(shop, proving("lint")).code) == (2, 3)


def test_a_reusable_workflow_and_a_composite_action_are_seen_into(project):
    caller = workflow("- uses: ./own") + "  called:\n    uses: ./.github/workflows/tests.yml\n"
    files = {".github/workflows/tests.yml": workflow("- run: go test ./...", top="on: workflow_call\n")}
    files["own/action.yml"] = "runs: {using: composite, steps: [{run: mypy, shell: bash}]}"
    write_project(project, caller, **files)
    assert [(case["id"], case["tools"], case["state"]) for case in audit(project).results["cases"]] == [
        ("ci.yml/check/./own", ["mypy"], "unprovable"),
        ("ci.yml/called", ["go-test"], "unprovable"),
        ("tests.yml/check/go test ./...", ["go-test"], "uncovered"),
    ]


@pytest.mark.parametrize(
    ("gate_step", "is_run"),
    [
        ("", False),
        (GATE_STEP, True),
        (GATE_STEP + "\n  with: {only: 'test/*'}", True),
        (GATE_STEP + "\n  with: {only: 'lint/*'}", False),
        (GATE_STEP + "\n  with: {command: audit}", False),
        (GATE_STEP + "\n  with: {manifest: other.toml}", False),
        (GATE_STEP + "\n  with: {working-directory: api}", False),
        (GATE_STEP + "\n  with: {manifest: api/verdict-gate.toml}", False),
        (GATE_STEP + "\n  with: {working-directory: api, manifest: ../.github/verdict-gate.toml}", True),
        (GATE_STEP + "\n  with: {working-directory: '${{ github.workspace }}/api'}", False),
        (GATE_STEP + "\n  with: {working-directory: '${{ matrix.folder }}'}", True),
        (GATE_STEP + "\n  with: {working-directory: ./}", True),
        ("\n- {uses: actions/checkout@v7, with: {path: own}}" + GATE_STEP + "\n  with: {working-directory: own}", True),
        ("\n- {run: verdict-gate run, working-directory: api}", False),
        ("\n- run: cd .github && verdict-gate run", False),
        ("\n- run: (cd .github && echo $(pwd) && verdict-gate run)", False),
        ("\n- run: cd .github; (ls); verdict-gate run", False),
        ("\n- run: (cd .github && ls); (verdict-gate run)", True),
        ("\n- run: pushd .github; popd; verdict-gate run", True),
        ('\n- run: cd .github; cd "$GITHUB_WORKSPACE"; verdict-gate run', True),
        ("\n- run: cd .github && verdict-gate run verdict-gate.toml", True),
        ('\n- run: verdict-gate run "$GITHUB_WORKSPACE/.github/verdict-gate.toml"', True),
        (GATE_STEP + "\n  if: matrix.python == '3.10'", False),
        (GATE_STEP + "\n  continue-on-error: true", False),
        (GATE_STEP + "\n  id: a\n  continue-on-error: true\n- run: exit ${{ steps.a.outputs.exit-code }}", True),
        ("\n- run: verdict-gate run || true", False),
        ("\n- run: python -m verdict_gate run --jobs 2", True),
        ("\n- run: verdict-gate run --dry-run", False),
    ],
)
def test_it_warns_of_a_control_that_no_gate_step_runs(project, gate_step, is_run):
    write_project(project, workflow("- {id: test, run: pytest}" + gate_step))
    step = 'step = { workflow = "ci.yml", job = "check", name = "test" }'
    project.write({".github/verdict-gate.toml": f'[[control]]\nid = "test/a"\nexpect = "pass"\n{step}\n'})
    ran = audit(project)
    assert (len(ran.results["cases"]), "No gate step seems to run `test/a`" not in ran.out) == (1, is_run)


@posix
def test_a_runs_summary_lists_the_steps_with_no_control_and_the_unreadable_workflows(shop):
    shop.write({".github/workflows/other.yml": "jobs: [\n"})
    shop.in_actions()
    assert shop.run(control_that_holds(), proving("test", "pytest"), flags=["--only", "holds"]).code == 0
    assert shop.summary.partition("\n|")[0].splitlines() == [
        "## ✅ 1 control held",
        "",
        "- Not proved, as there is no control: `ruff`, `mypy`, `sphinx`, `task` in job `check`.",
        "- Not proved, as no control can run the step: `codeql` in job `check`; "
        "`pytest` in job `check` at `ci.yml:13`.",
        "- Not proved, as the file can't be read: `.github/workflows/other.yml` with all of its steps.",
        "- Left to other runs of the gate: `pytest` in job `check` at `ci.yml:9`.",
    ]


def test_this_repositorys_checks_are_all_covered(project):
    ran = project.gate("audit", "--strict", "--results", project.results_file, cwd=REPOSITORY)
    assert (ran.code, set(states(ran).values()), ran.results["coverage"]) == (0, {"covered"}, [])
    assert {"ruff", "mypy", "pytest", "shellcheck"} <= {tool for case in ran.results["cases"] for tool in case["tools"]}


@pytest.mark.parametrize(("folders", "is_run"), [("api, web", False), ("api, .", True)])
def test_a_gate_step_runs_the_manifest_of_each_legs_folder(project, folders, is_run):
    gate_step = GATE_STEP + "\n  with: {working-directory: '${{ matrix.folder }}'}"
    write_project(project, workflow("- run: pytest" + gate_step, f"strategy: {{matrix: {{folder: [{folders}]}}}}"))
    project.write({".github/verdict-gate.toml": '[[control]]\nid = "a"\nexpect = "pass"\nrun = "a"\n'})
    assert ("[no-gate-step]" not in audit(project).out) == is_run
