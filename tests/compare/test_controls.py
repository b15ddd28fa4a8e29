"""What a change does to the gate itself."""

import pytest
from comparing import check, ci, compared, job, jobs
from workflows import USES, WORKFLOW

MANIFEST, OWN = ".github/verdict-gate.toml", ".github/workflows/verdict-gate.yml"
LINT, TEST = "- name: Lint\n  run: ruff check .", "- name: Test\n  run: pytest"
GATE = f"- uses: {USES}\n  with:\n    only: check/*"
AUDIT, COMPARE = (f"- uses: {USES}\n  with:\n    command: {name}" for name in ("audit --strict", "compare"))


def control(tool, step, more=""):
    named = f'{{ workflow = "ci.yml", job = "check", name = "{step}" }}'
    return (
        f'[[control]]\nid = "check/{tool}"\nchecker = "{tool}"\nexpect = "detected"\nsweep = true\n'
        f"step = {named}\n{more}"
    )


RUFF, PYTEST = control("ruff", "Lint"), control("pytest", "Test")
BASE = ci(LINT, TEST, GATE) | jobs(job("gate", AUDIT, COMPARE), file=OWN) | {MANIFEST: RUFF + PYTEST}
W = "weaker gate"


def ruff(old, new):
    return {MANIFEST: RUFF.replace(old, new) + PYTEST}


CASES = {
    "a control is removed": ({MANIFEST: PYTEST}, [f"{W} | ruff ... check/ruff -> gone"]),
    "the manifest is deleted": ({MANIFEST: None}, [f"{W} | ruff", f"{W} | pytest"]),
    "it is skipped": (ruff("sweep", 'skip = "Later."\nsweep'), [f"{W} ... `Later.` ... toml:5"]),
    "an old file is excepted": (ruff("sweep = true", 'sweep.except = ["src/shop/legacy.py"]'), [f"{W} ... legacy.py"]),
    "a new file is excepted": (ruff("sweep = true", 'sweep.except = ["new.py"]') | {"new.py": "a = 1\n"}, []),
    "its files narrow": (ruff("sweep = true", 'sweep.files = ["src/**/*.py"]'), [f"{W} ... 3 files"]),
    "it allows the condition that the change adds": (
        ruff('"Lint"', '"Lint", allow = ["vars.LINT"]')
        | {WORKFLOW: ("name: Lint", "if: vars.LINT\n        name: Lint")},
        ["weaker wiring ... if: vars.LINT", "noted gate ... allow"],
    ),
    "it allows a condition": (ruff('"Lint"', '"Lint", allow = ["vars.LINT"]'), [f"{W} ... vars.LINT"]),
    "it no longer names its step": (ruff("step =", "# step ="), [f"{W} ... step -> gone"]),
    "it has a plant in place of its sweep": (
        ruff("sweep = true", 'plant = { file = "a.py", write = "import os" }\nfinding = "F401"'),
        [f"{W} ... sweep -> gone", "noted gate"],
    ),
    "it is renamed": (ruff("check/ruff", "check/lint"), []),
    "it follows its step": (ruff("Lint", "Ruff") | {WORKFLOW: ("Lint", "Ruff")}, []),
    "it goes with its check": ({MANIFEST: PYTEST} | ci(TEST, GATE), ["weaker check | ruff"]),
    "its tool is replaced": (
        {MANIFEST: control("flake8", "Lint") + PYTEST, WORKFLOW: ("ruff check", "flake8")},
        ["noted check | ruff"],
    ),
    "the gate's step is removed": (ci(LINT, TEST), [f"{W} | ruff ... not run", f"{W} | pytest"]),
    "it is narrowed": ({WORKFLOW: ("check/*", "check/ruff")}, [f"{W} | pytest ... ci.yml:16"]),
    "it runs one shard": ({WORKFLOW: ("check/*", "check/*\n          shard: 1/2")}, [f"{W} ... --shard 1/2"]),
    "it skips sweeps": ({WORKFLOW: ("check/*", "check/*\n          if-changed: true")}, [f"{W} ... --if-changed"]),
    "it says that it skips none": ({WORKFLOW: ("check/*", "check/*\n          if-changed: false")}, []),
    "it becomes a command that skips sweeps": (ci(LINT, TEST, "verdict-gate run --if-changed"), [W]),
    "it may fail": ({WORKFLOW: ("with:", "continue-on-error: true\n        with:")}, [f"{W} ... continue-on-error"]),
    "it gets an unknown condition": ({WORKFLOW: ("with:", "if: vars.GATE\n        with:")}, [f"{W} ... vars.GATE"]),
    "it becomes a command": (ci(LINT, TEST, "verdict-gate run"), []),
    "that command can't fail": (ci(LINT, TEST, "verdict-gate run || true"), [f"{W} | ruff", f"{W} | pytest"]),
    "the audit is no longer strict": ({OWN: (" --strict", "")}, [f"{W} ... --strict -> gone"]),
    "compare is removed": (jobs(job("gate", AUDIT), file=OWN), [f"{W} ... verdict-gate compare -> gone"]),
    "compare gets another base": ({OWN: ("compare", "compare\n          base: HEAD")}, [f"{W} ... --base HEAD"]),
    "its workflow passes over the workflows": (
        {OWN: ("pull_request:", "pull_request:\n    paths-ignore: ['.github/**']")},
        [W],
    ),
    "its version is bumped": ({OWN: ("@v1", "@v2"), WORKFLOW: ("@v1", "@v2")}, []),
}


@pytest.mark.parametrize(("edits", "expected"), CASES.values(), ids=CASES)
def test_a_change_to_the_gate(project, edits, expected):
    check(project, BASE, edits, *expected)


def test_the_id_of_a_control_keeps_the_spelling_that_users_have_stored(project):
    stored = "gate | ruff | control check/ruff | check/ruff -> gone | .github/verdict-gate.toml"
    assert list(compared(project, BASE, {MANIFEST: PYTEST}).cases) == [stored]


def test_a_manifest_that_the_step_names_is_compared_from_its_folder(project):
    gate = f"- uses: {USES}\n  with: {{working-directory: src, manifest: gate.toml}}"
    edits = {"src/gate.toml": ("sweep = true", 'sweep.except = ["shop/legacy.py"]')}
    check(project, ci(LINT, gate) | {"src/gate.toml": RUFF}, edits, f"{W} ... `shop/legacy.py`")


def test_a_manifest_that_cannot_be_read_is_an_error(project):
    ran = compared(project, BASE, {MANIFEST: ("[[control]]", "[[control]")})
    assert ran.code == 1
    assert f"error: {MANIFEST}:1: The manifest is not valid TOML" in ran.err
