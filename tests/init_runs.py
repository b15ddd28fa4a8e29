"""Running `init` on a workflow, and reading what it left behind."""

import tomllib

from workflows import WORKFLOW, workflow

MANIFEST = ".github/verdict-gate.toml"
CHECK = "- name: Lint\n  run: ruff check\n"
# It counts its runs in a file outside the copy.
COUNTED = '- name: Lint\n  run: echo >> "$RUNS"; ruff check\n'


def init(project, steps=CHECK, *flags, job="", top="on: push\n", cwd="."):
    project.write({WORKFLOW: workflow(steps, job, top)})
    project.commit()
    return project.gate("init", *flags or ["--yes"], cwd=cwd)


def last_line(ran):
    return ran.out.splitlines()[-1]


def written(project, path=MANIFEST):
    return tomllib.loads((project.root / path).read_text(encoding="utf-8-sig"))


def controls(project):
    return {control["id"]: control for control in written(project)["control"]}


def runs(project):
    counter = project.outside / "runs"
    return len(counter.read_text()) if counter.exists() else 0


def assert_nothing_happened(project):
    assert (runs(project), (project.root / MANIFEST).exists(), list(project.temp.iterdir())) == (0, False, [])
