"""A control warns where its built-in's command fails on a fault that the plain command lets through."""

import subprocess

import pytest
from support import control, control_that_holds, needs, posix, real_tools

FAULT = {"file": "api/a.py", "append": "import os\n"}
# The files, the arguments, the folder to run in, and what the warning names if there should be one.
RUFF = {
    "no setting": ({}, [], ".", ""),
    "ruff.toml": ({"ruff.toml": "fix = true"}, [], ".", "`ruff.toml` sets `fix = true`"),
    "fix-only": ({".ruff.toml": "fix-only = true"}, [], ".", "`.ruff.toml` sets `fix-only = true`"),
    "pyproject.toml": ({"pyproject.toml": "[tool.ruff]\r\nfix = true\r\n"}, [], ".", "`pyproject.toml` sets"),
    "another tool's": ({"pyproject.toml": "[tool.other]\nfix = true"}, [], ".", ""),
    "a nearer file": ({"ruff.toml": "fix = true", "api/ruff.toml": ""}, [], "api", ""),
    "a file above": ({"ruff.toml": "fix = true", "api/pyproject.toml": ""}, [], "api", "`ruff.toml` sets"),
    "a stronger file": ({"ruff.toml": "", "pyproject.toml": "tool.ruff.fix = true"}, [], ".", ""),
    "extended": ({"ruff.toml": "extend = 'base.toml'", "base.toml": "fix = true"}, [], ".", "`base.toml` sets"),
    "overridden": ({"ruff.toml": "extend = 'base.toml'\nfix = false", "base.toml": "fix = true"}, [], ".", ""),
    "named": ({"ci.toml": "fix = true"}, ["--config", "ci.toml"], ".", "`ci.toml` sets"),
    "another is named": ({"ruff.toml": "fix = true", "ci.toml": ""}, ["--config=ci.toml"], ".", ""),
    "given inline": ({}, ["--config", "fix = true"], ".", "The command sets `fix = true`"),
    "as advised": ({"ruff.toml": "fix = true"}, ["--config=fix=false"], ".", ""),
    "as advised for fix-only": ({"ruff.toml": "fix-only = true"}, ["--config=fix-only=false"], ".", ""),
    "CI fails on a fix": ({"ruff.toml": "fix = true"}, ["--exit-non-zero-on-fix"], ".", ""),
    "isolated": ({"ruff.toml": "fix = true"}, ["--isolated"], ".", ""),
}


@real_tools
@pytest.mark.parametrize(("files", "args", "cwd", "named"), RUFF.values(), ids=RUFF)
def test_ruff_warns_exactly_when_its_plain_command_would_pass_the_fault(project, files, args, cwd, named):
    needs("ruff")
    project.write(files | {"api/a.py": ""})
    case = project.run(control("c", "detected", checker="ruff", args=args, cwd=cwd, plant=FAULT, finding="F401")).case
    project.write({"api/a.py": "import os\n"})
    plain = subprocess.run(["ruff", "check", *args], cwd=project.root / cwd, capture_output=True)
    assert case["outcome"] == "ok", case["reason"]
    assert bool(case.get("warning")) == (plain.returncode == 0) == bool(named)
    assert named in case.get("warning", "")


@real_tools
def test_a_command_of_the_users_own_does_not_warn(project):
    needs("ruff")
    project.write({"ruff.toml": "fix = true", "api/a.py": ""})
    run = ["ruff", "check", "--no-fix", "--output-format=sarif", "--output-file={report}"]
    case = project.run(control("c", "detected", run, checker="ruff", plant=FAULT, finding="F401")).case
    assert (case["outcome"], case.get("warning", "")) == ("ok", "")


@real_tools
def test_classify_warns_too(project):
    needs("ruff")
    project.write({"ruff.toml": "fix = true", "a.py": "import os\n"})
    ran = project.gate("classify", "--checker", "ruff")
    assert ran.code == 3
    assert "warning: `ruff.toml` sets `fix = true`" in ran.err


@real_tools
@posix
def test_zizmor_warns_of_an_argument_that_keeps_it_from_failing(project):
    needs("zizmor")
    step = '      - run: echo "${{ github.event.issue.title }}"\n'
    project.write(
        {".github/workflows/a.yml": f"on: issues\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n{step}"}
    )
    args = ["--offline", "--no-exit-codes", "."]
    project.call("zizmor", *args)
    case = project.run(control("c", "detected", checker="zizmor", args=args, finding="*template-injection")).case
    assert "The command has `--no-exit-codes`" in case["warning"]


@posix
@pytest.mark.parametrize(("file", "warns"), [("src/a.js", False), ("src/util/b.js", True)])
def test_a_glob_that_cis_shell_would_expand_to_fewer_files(project, file, warns):
    project.write({file: ""})
    case = project.run(control_that_holds(args=["src/**/*.js"])).case
    assert ("the shell expands it" in case.get("warning", "")) == warns
