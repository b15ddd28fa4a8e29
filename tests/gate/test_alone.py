"""When a sweep tries files alone, and which."""

import json
import shutil

import pytest
from support import control, needs, posix, real_tools
from workflows import WORKFLOW, workflow

from verdict_gate.core.spec import ToolRuns
from verdict_gate.gate.alone import files_to_try_alone

STEP = {"workflow": "ci.yml", "job": "check", "name": "lint"}
FILES = dict.fromkeys(["a/x.py", "m/y.py", "z/w.py"], "")


def sweep(project, script, checker="ruff", files=FILES, **keys):
    needs(checker)
    project.write({WORKFLOW: workflow(f"- id: lint\n  run: {json.dumps(script)}")} | files)
    project.commit()
    project.commit()
    return project.run(control("c", "detected", checker=checker, step=STEP, sweep=True, **keys)).case


@posix
@real_tools
@pytest.mark.parametrize(
    ("script", "runs"),
    [
        ("ruff check", 2),
        ("echo start\ncd . && env A=$(pwd) ruff check a m z", 2),
        ("set -o pipefail; ruff check | tee log", 2),
        ("make lint", 2),
        ("python3 --version; ruff check", 2),
        ("if true; then ruff check; fi", 4),
        ("awk 'BEGIN {}'; ruff check", 4),
        ("python3 lint.py", 4),
        ("make each", 4),
    ],
)
def test_only_one_plain_run_of_the_tool_needs_no_file_alone(project, script, runs):
    needs("make", "ruff")
    counter = project.outside / "runs"
    project.write({"../bin/ruff": f'#!/bin/sh\necho >> {counter}\nexec {shutil.which("ruff")} "$@"\n'})
    (project.outside / "bin/ruff").chmod(0o755)
    project.env["PATH"] = f"{project.outside}/bin:{project.env['PATH']}"
    recipe = "lint:\n\truff check\n" if "lint" in script else "each:\n\truff check $(foreach one,a m z,$(one))\n"
    files = {"Makefile": recipe} | FILES
    files |= (
        {"lint.py": "import subprocess\n\nraise SystemExit(subprocess.call(['ruff', 'check']))\n"}
        if "lint.py" in script
        else {}
    )
    assert sweep(project, script, files=files)["outcome"] == "ok"
    assert len(counter.read_text()) == runs


@posix
@real_tools
@pytest.mark.parametrize(
    "script",
    [
        "if git diff --name-only HEAD^ | grep -Eq '^(a|z)/'; then ruff check; fi",
        "sh $(echo hidden.txt)",
        "ruff check --exit-zero; ruff check --exclude m",
        "ruff check -q --exit-zero; sh $(echo quiet.txt)",
    ],
)
def test_a_file_in_the_middle_that_passes_alone_is_found(project, script):
    scripts = {"hidden.txt": "ruff check a || exit 1; ruff check m; ruff check z", "quiet.txt": "ruff check -q a z"}
    case = sweep(project, script, files=FILES | scripts)
    assert (case["outcome"], "`m/y.py`" in case["reason"], "blind" in case) == ("bypassed", True, False)


@posix
@real_tools
def test_a_tool_with_no_last_line_shows_its_next_run_by_repeating_itself(project):
    files = dict.fromkeys(["a.sh", "m.sh", "z.sh"], "#!/bin/sh\n") | {"lint": "shellcheck *.sh; shellcheck a.sh z.sh"}
    assert sweep(project, "sh $(echo lint)", "shellcheck", files)["outcome"] == "bypassed"


@posix
@real_tools
@pytest.mark.parametrize(
    ("script", "keys", "outcome"),
    [
        ("eslint --max-warnings 0", {}, "ok"),
        ("eslint --max-warnings 1", {}, "bypassed"),
        ("eslint --max-warnings=1", {"levels": ["error", "warning"]}, "bypassed"),
        ("eslint", {}, "missed"),
        ("eslint; jshint() { ! grep -q debugger *.js; }; jshint", {}, "broken"),
    ],
)
def test_whether_a_warning_fails_the_step_is_learnt_from_the_run(project, script, keys, outcome):
    files = {"eslint.config.mjs": "export default [{rules: {'no-debugger': 'warn'}}];\n", "a.js": ""}
    case = sweep(project, script, "eslint", files, **keys)
    assert case["outcome"] == outcome, case["reason"]


@posix
@real_tools
def test_a_threshold_in_a_configuration_is_found(project):
    module = '"""Values."""\n' + "".join(f"V{number} = 0\n" for number in range(20))
    files = {f"m{number}.py": module for number in range(4)}
    settings = {".pylintrc": "[MAIN]\nfail-under = 9\ndisable = duplicate-code\n"}
    assert sweep(project, "pylint *.py", "pylint", files | settings)["outcome"] == "bypassed"


def test_each_run_gets_a_file_before_any_gets_its_second_and_the_order_of_the_output_does_not_matter():
    reported_by = {f"{run}/{name}": {(1, run)} for run in range(6) for name in "abc"}
    chosen = files_to_try_alone(reported_by, ToolRuns())
    assert chosen == ["0/a", "5/c", "1/a", "2/a", "3/a", "4/a", "0/c", "1/c"]
    assert files_to_try_alone(dict(reversed(reported_by.items())), ToolRuns()) == chosen
