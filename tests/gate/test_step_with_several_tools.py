"""A step has one exit code, which may be another tool's than the control's."""

import pytest
from support import control, needs, posix, real_tools
from workflows import step_control, workflow, write_project

pytestmark = posix


@real_tools
@pytest.mark.parametrize(
    ("script", "fault", "outcome"),
    [
        ("mypy a.py || true; ruff check", "x: int = ''", "bypassed"),
        ("mypy a.py || true; ruff check --silent", "import os\nx: int = ''", "wrong-reason"),
        ("mypy a.py || x=1; ruff check", "import os\nx: int = ''", "wrong-reason"),
        ("ruff check --exit-zero old.py --no-force-exclude; mypy a.py", "x: int = ''", "ok"),
    ],
)
def test_another_tools_finding_may_be_what_failed_the_step(project, script, fault, outcome):
    needs("ruff", "mypy")
    files = {"a.py": "", "old.py": "import os\n", "ruff.toml": "exclude = ['old.py']\nlint.select = ['F']"}
    write_project(project, workflow(f"- id: lint\n  run: {script}"), **files)
    keys = {"plant": {"file": "a.py", "append": fault}, "finding": "assignment", "keep": ".mypy_cache"}
    case = project.run(step_control(checker="mypy", **keys)).case
    assert case["outcome"] == outcome, case["reason"]


@real_tools
@pytest.mark.parametrize(("rules", "outcome"), [("E402", "wrong-reason"), ("E402,F", "ok")])
def test_the_run_that_fails_the_step_must_have_the_finding(project, rules, outcome):
    needs("ruff")
    steps = f"- id: lint\n  run: ruff check --select F --exit-zero; ruff check --select {rules}"
    write_project(project, workflow(steps), **{"a.py": "x = 1\n"})
    case = project.run(step_control(checker="ruff", plant={"file": "a.py", "append": "import os"}, finding="F401")).case
    assert (case["outcome"], case.get("warning", "")) == (outcome, "")


@real_tools
@pytest.mark.parametrize(
    ("run", "outcome"), [("ruff check || true; flake8", "wrong-reason"), ("ruff check || x=1; exit ${x:-0}", "ok")]
)
def test_a_command_of_the_controls_own_is_read_in_the_same_way(project, run, outcome):
    needs("ruff", "flake8")
    project.write({"a.py": ""})
    keys = {"checker": "ruff", "format": "console", "plant": {"file": "a.py", "append": "import os\n"}}
    assert project.run(control("c", "detected", run, finding="F401", **keys)).outcomes == [outcome]


@real_tools
@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("ruff check || true; pyflakes $(git ls-files '*.py')", "wrong-reason"),
        ("ruff check | tee log; git ls-files '*.py' | xargs pyflakes", "wrong-reason"),
        ("ruff check --exit-zero; flake8 a.py >/dev/null", "wrong-reason"),
        ("test -f a.py; ruff check || true; pyflakes a.py", "wrong-reason"),
        ("ruff check || true; pyflakes a.py; test -f a.py", "wrong-reason"),
        ("ruff check | tee log; flake8 a.py >/dev/null", "wrong-reason"),
        ("ruff check --exit-zero | tee log; pyflakes clean.py; python3 verify.py", "ok"),
        ("ruff check | tee log; pyflakes clean.py; grep -q 'All checks passed' log", "ok"),
        ("eval 'set -o pipefail'; ruff check | tee log; flake8 clean.py", "ok"),
    ],
)
def test_only_a_certain_reading_puts_a_failure_down_to_another_tool(project, script, outcome):
    needs("ruff", "flake8", "pyflakes")
    files = {"a.py": "", "clean.py": "", "ruff.toml": "lint.select = ['F']"}
    files["verify.py"] = "raise SystemExit('F401' in open('log').read())"
    write_project(project, workflow(f"- id: lint\n  run: {script}"), **files)
    case = project.run(step_control(checker="ruff", plant={"file": "a.py", "append": "import os"}, finding="F401")).case
    assert case["outcome"] == outcome, case["reason"]
