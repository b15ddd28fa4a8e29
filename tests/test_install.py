"""The package works away from its checkout."""

import shutil

import pytest
from support import PYTHON, REPOSITORY, posix


@posix
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(project, wheels, source):
    project.env |= wheels
    shutil.copytree(REPOSITORY / "verdict_gate", project.root / "clone/verdict_gate")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, project.root / "clone")
    project.commit("clone")
    project.call(PYTHON, "-m", "venv", "venv")
    pip, target = project.root / "venv/bin/pip", f"git+file://{project.root}/clone"
    if source == "wheel":
        project.call(pip, "wheel", "-q", "-w", "dist", "./clone")
        (target,) = (project.root / "dist").iterdir()
    project.call(pip, "install", "-q", target)
    shutil.rmtree(project.root / "clone")
    shutil.copytree(REPOSITORY / "docs/examples", project.root / "docs/examples")
    project.write({"built-in.toml": "[[control]]\nid = 'c'\nchecker = 'ruff'\nexpect = 'pass'\n"})
    gate = project.root / "venv/bin/verdict-gate"
    assert "All 3 controls held" in project.call(gate, "run", "docs/examples/green.toml")
    assert "ruff check --no-fix" in project.call(gate, "run", "built-in.toml", "--dry-run")
