"""A coverage threshold gets a control of its own, which enough untested code must fail."""

import os

import pytest
from init_runs import controls, init
from support import control, needs, posix, real_tools
from workflows import WORKFLOW, workflow

pytestmark = posix

PYTHON = {
    "shop.py": "def total():\n    return 1\n",
    "test_shop.py": "from shop import total\n\n\ndef test_total():\n    assert total()\n",
    ".gitignore": ".coverage\n__pycache__\n",
}
SET = {"pyproject.toml": "[tool.coverage.report]\nfail_under = 90\n"}
JEST = '{"jest": {"coverageThreshold": {"global": {"lines": 80}}, "collectCoverage": %s}}'
VITEST = "export default { test: { pool: 'threads', coverage: { %s } } };"
STEP = {"workflow": "ci.yml", "job": "check", "name": "test"}

# Each has the step that gets the threshold's control, if any does.
CHOICES = {
    "none is set": ({}, "- run: pytest --cov", None),
    "zero": (SET, "- run: pytest --cov --cov-fail-under=0", None),
    "a flag": ({}, "- {id: a, run: pytest --cov=shop --cov-fail-under 80}", "a"),
    "addopts": ({"pytest.ini": "[pytest]\naddopts = --cov --cov-fail-under=80\n"}, "- {id: a, run: pytest}", "a"),
    "the step that measures": (SET, "- {id: a, run: pytest}\n- {id: b, run: pytest --cov}", "b"),
    "the report": (SET, "- {id: a, run: coverage run -m pytest}\n- {id: b, run: coverage xml}", "b"),
    "one that can fail": (SET, "- {id: a, run: coverage html || true}\n- {id: b, run: coverage report}", "b"),
    "both": (
        SET,
        "- run: coverage run -m pytest\n- {id: b, run: coverage report --fail-under=9}",
        "b",
    ),
    "none measures": (SET, "- {id: a, run: pytest}", "a"),
    "one may, unseen": (SET, "- {id: a, run: pytest}\n- {id: b, run: rake test}", None),
    "jest": ({"package.json": JEST % "true"}, "- {id: a, run: jest}", "a"),
    "vitest": ({"vitest.config.js": VITEST % "thresholds: { 100: true }"}, "- {id: a, run: vitest --coverage}", "a"),
    "no threshold": ({"vitest.config.js": VITEST % "watermarks: { lines: [5, 8] }"}, "- run: vitest --coverage", None),
}


@pytest.mark.parametrize(("files", "steps", "chosen"), CHOICES.values(), ids=CHOICES)
def test_each_threshold_gets_one_control(project, files, steps, chosen):
    project.write(PYTHON | {"a.js": "", "a.test.js": ""} | files)
    cases = init(project, steps, "--dry-run", "--results", project.results_file).cases.values()
    assert [case["step"] for case in cases if "coverage" in (case["tool"] or "")] == [chosen] * bool(chosen)


@real_tools
def test_each_package_gets_a_control_that_plants_only_there(project):
    needs("pytest", "coverage")
    project.write({f"{name}/{file}": text for name in "ab" for file, text in (PYTHON | SET).items()})
    ran = init(project, "- run: cd a; pytest --cov; cd ../b; pytest", "--yes", "--only", "*/coverage*")
    assert [one["sweep"] for one in controls(project).values()] == [{"files": [f"{name}/**/*.py"]} for name in "ab"]
    assert (ran.code, "RED        check/coverage-b: " in ran.out) == (3, True)


def outcome(project, steps, checker, **sweep):
    project.write({WORKFLOW: workflow(steps)})
    case = project.run(control("c", "detected", checker=checker, step=STEP, sweep=sweep or True)).case
    return case["outcome"], case["reason"]


@real_tools
def test_init_proves_it_and_the_gate_is_red_once_nothing_measures(project):
    needs("pytest", "coverage")
    project.write(PYTHON | SET)
    ran = init(project, "- {id: test, run: pytest --cov=shop}", "--yes", "--only", "*/coverage")
    assert (ran.code, "lines of untested code in 1 file" in ran.out) == (0, True), ran.out
    assert controls(project)["check/coverage"] | {"id": ""} == {
        "id": "", "step": STEP, "checker": "coverage", "sweep": True, "expect": "detected",
    }  # fmt: skip
    project.write({WORKFLOW: workflow("- {id: renamed, run: pytest}")})
    case = project.gate("run", "--results", project.results_file).case
    assert (case["outcome"], "The threshold stops nothing" in case["reason"]) == ("missed", True)


@real_tools
def test_a_report_in_a_step_of_its_own_is_measured_again_and_a_low_threshold_needs_more_code(project):
    needs("pytest", "coverage")
    project.write(PYTHON)
    project.commit()
    steps = "- run: coverage run -m pytest\n- {id: test, run: coverage report --fail-under=1}"
    result, reason = outcome(project, steps, "coverage")
    assert (result, "less than fail-under=1" in reason) == ("ok", True)


def write_javascript(project, test, files):
    project.write(
        {"cart.js": "exports.total = () => 1;\n", "cart.test.js": test, ".gitignore": "node_modules\n"} | files
    )
    project.commit()


@real_tools
def test_vitest_reads_an_unknown_key_as_a_glob_so_init_is_red(project):
    needs("vitest")
    test = 'import { test } from "vitest";\nimport { total } from "./cart.js";\ntest("a", total);\n'
    write_javascript(project, test, {"vitest.config.mjs": VITEST % "thresholds: { functions: 80 }"})
    project.write({"cart.js": "export const total = () => 1;\n"})
    (project.root / "node_modules").symlink_to(os.environ["NODE_PATH"])
    linked = "[workspace]\nlink = ['node_modules']\n"
    project.write({".github/verdict-gate.toml": linked})
    steps = "- {id: test, run: vitest run --coverage}"
    assert init(project, steps, "--yes", "--only", "*coverage").code == 0
    project.write({"vitest.config.mjs": VITEST % "thresholds: { global: { functions: 80 } }"})
    assert project.gate("run").code == 3


@real_tools
@pytest.mark.parametrize(
    ("provider", "kind", "fault"), [("babel", "branches", "untested-code"), ("v8", "functions", "untested-branches")]
)
def test_jest_counts_what_is_planted(project, provider, kind, fault):
    needs("jest")
    settings = JEST.replace("lines", kind) % f'true, "coverageProvider": "{provider}"'
    write_javascript(project, 'test("a", () => { require("./cart.js").total(); });\n', {"package.json": settings})
    assert outcome(project, "- {id: test, run: jest}", "jest-coverage", fault=fault)[0] == "ok"
