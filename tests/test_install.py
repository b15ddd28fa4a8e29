"""The package works away from its checkout, and on the newest Python."""

import shutil
import subprocess

import pytest
from support import PYTHON, REPOSITORY, needs, posix, real_tools
from workflows import WORKFLOW, workflow

from verdict_gate.tools.catalog import built_in_names


@real_tools
@posix
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(project, wheels, source):
    needs("ruff")
    project.env |= wheels
    shutil.copytree(REPOSITORY / "verdict_gate", project.root / "clone/verdict_gate")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, project.root / "clone")
    project.commit("clone")
    target = f"git+file://{project.root}/clone"
    if source == "wheel":
        project.call(PYTHON, "-m", "pip", "wheel", "-q", "-w", "dist", "./clone")
        (target,) = (project.root / "dist").iterdir()
    project.install("venv", target)
    shutil.rmtree(project.root / "clone")
    shutil.copytree(REPOSITORY / "docs/examples", project.root / "docs/examples")
    controls = (f"[[control]]\nid = '{name}'\nchecker = '{name}'\nexpect = 'pass'\n" for name in built_in_names())
    sweep = "[[control]]\nid = 'sweep'\nchecker = 'ruff'\nsweep = true\nexpect = 'detected'\n"
    project.write({"built-ins.toml": "".join([*controls, sweep])})
    gate = project.root / "venv/bin/verdict-gate"
    assert "All 3 controls held" in project.call(gate, "run", "docs/examples/green.toml")
    listed = project.call(gate, "run", "built-ins.toml", "--dry-run")
    assert f"dry run of {len(built_in_names()) + 1} controls" in listed
    project.write({WORKFLOW: workflow("- run: ruff check"), "ruff.toml": "lint.select = ['F']\n"})
    assert "1 of 1 check proved" in project.call(gate, "init", "--yes", "--wire", "acme/verdict-gate@v1")
    assert "1 of 1 check covered" in project.call(gate, "audit")
    project.write({".gitignore": "venv\n"})
    project.commit()
    project.write({"ruff.toml": "lint.select = ['F4']\n"})
    compared = subprocess.run([gate, "compare", "HEAD"], cwd=project.root, env=project.env, capture_output=True)
    assert (compared.returncode, b"weaker   ruff.toml:1: ruff" in compared.stdout) == (3, True)


@real_tools
@pytest.mark.parametrize(
    "words", [["--selftest"], ["run", "--help"], ["run", "docs/examples/green.toml"]], ids=" ".join
)
def test_the_newest_python_runs_the_gate(project, words):
    needs("python3.14")
    if subprocess.run(["python3.14", "-V"], capture_output=True).returncode:  # A version manager's shim may be empty.
        pytest.skip("python3.14 is not installed")
    shutil.copytree(REPOSITORY / "docs/examples", project.root / "docs/examples")
    assert project.call("python3.14", "-I", "-W", "error", REPOSITORY / "scripts/launch.py", *words)
