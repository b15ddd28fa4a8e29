"""`init --wire` only adds lines, and leaves alone what it can't edit safely."""

import difflib
import os

import pytest
from init_runs import MANIFEST
from support import fingerprint, linux, needs, posix, real_tools
from workflows import USES, WORKFLOW, act, audit

from verdict_gate.core.yaml import read_yaml

AUDIT = ".github/workflows/verdict-gate.yml"
CONTROL = '[[control]]\nid = "lint/ruff"\nchecker = "ruff"\nsweep = true\nexpect = "detected"\n'
STEP = 'step = { workflow = "ci.yml", job = "lint", name = "Lint" }\n'
HEAD = "on: [push, pull_request]\njobs:\n  lint:\n    runs-on: ubuntu-latest\n"
LINT = "    steps:\n      - name: Lint\n        run: ruff check\n"
OTHER = "  other:\n    runs-on: ubuntu-latest\n    steps: [{run: 'true'}]\n"
GATE = f"      - uses: {USES}\n        with:\n          only: lint/*\n"


def wire(project, text, *flags, step=STEP, uses=USES):
    project.write({WORKFLOW: text, MANIFEST: CONTROL + step, "a.py": ""})
    return project.gate("init", "--wire", uses, *flags)


def read(project, path=WORKFLOW):
    return (project.root / path).read_bytes().decode()


# The gate's step belongs at the mark.
SHAPES = {
    "the end of the file": f"{HEAD}{LINT}@",
    "another job": f"{HEAD}{LINT}@\n  # About the other.\n{OTHER}",
    "a later key of the job": f"{HEAD}{LINT}@    timeout-minutes: 5\n",
    "a later key of the workflow": f"{HEAD}{LINT}@\n# Variables.\nenv:\n  A: b\n",
    "the end of the document": f"---\n{HEAD}{LINT}@...\n",
    "a script that ends in a comment": f"{HEAD}{LINT}      - run: |\n          true\n\n          # Done.\n@\n{OTHER}",
    "a script that keeps its blank lines": f"{HEAD}{LINT}      - run: |+\n          true\n\n@{OTHER}",
    "a comment of the last step": f"{HEAD}{LINT}        # env: {{A: b}}\n@      # - run: more\n",
    "a step in braces": f"{HEAD}    steps:\n      - {{name: Lint,\n         run: ruff check}}\n@",
    "a dash on its own line": f"{HEAD}    steps:\n      -\n        name: Lint\n        run: ruff check\n@",
    "side by side": f"{HEAD}    steps:\n      - parallel:\n          - name: Lint\n            run: ruff check\n@",
}
FORMS = {
    "plain": str,
    "from Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_step_goes_last_in_its_job_and_nothing_else_changes(project, shape, form):
    ran = wire(project, form(shape.replace("@", "")))
    assert (ran.code, read(project)) == (0, form(shape.replace("@", GATE))), ran.out
    assert "Put this step" not in ran.out
    before = fingerprint(project.root)
    assert (project.gate("init", "--wire", USES).code, fingerprint(project.root)) == (0, before)
    audited = audit(project, flags=["--strict"])
    assert (audited.code, audited.results["coverage"]) == (0, [])


@real_tools
@pytest.mark.parametrize("style", ['{"singleQuote": true}', '{"tabWidth": 4}'])
def test_what_it_writes_passes_the_projects_formatter(project, style):
    needs("prettier")
    condition = "github.actor != 'dependabot[bot]'"
    project.write({".prettierrc": style, WORKFLOW: f"{HEAD}{LINT}        if: {condition}\n"})
    project.call("prettier", "--write", WORKFLOW)
    ran = wire(project, read(project), step=STEP.replace(" }", f', allow = ["{condition}"] }}'))
    assert (ran.code, read(project).count(condition)) == (0, 2), ran.out
    project.call("prettier", "--check", WORKFLOW, AUDIT)


UNSAFE = {
    "brackets": f"{HEAD}    steps: [{{name: Lint, run: ruff check}}]\n",
    "JSON": '{"on": "push", "jobs": {"lint": {"steps": [{"name": "Lint", "run": "ruff check"}]}}}',
    "shared steps": HEAD + LINT.replace("steps:", "steps: &all") + "  other:\n    if: false\n    steps: *all\n",
    "generated": f"# Generated. DO NOT EDIT.\n{HEAD}{LINT}",
}


@pytest.mark.parametrize("text", UNSAFE.values(), ids=UNSAFE)
def test_a_workflow_that_cannot_be_edited_safely_is_left_alone_and_its_step_is_printed(project, text):
    ran = wire(project, text, "--only", "lint/ruff")
    assert (read(project), "It is left alone." in ran.out, GATE in ran.out) == (text, True, True)


@posix
def test_a_link_is_left_alone(project):
    (project.outside / "shared.yml").write_text(HEAD + LINT)
    project.write({MANIFEST: CONTROL + STEP, ".github/workflows/keep": ""})
    os.symlink(project.outside / "shared.yml", project.root / WORKFLOW)
    assert "It is left alone." in project.gate("init", "--wire", USES).out
    assert read(project) == HEAD + LINT


def test_a_dry_run_shows_the_lines_and_writes_none(project):
    ran = wire(project, HEAD + LINT, "--dry-run")
    assert (read(project), (project.root / AUDIT).exists(), f"| +      - uses: {USES}" in ran.out) == (
        HEAD + LINT,
        False,
        True,
    )


def test_no_workflow_is_overwritten(project):
    project.write({AUDIT: (mine := "on: push\njobs: {a: {steps: [{run: 'true'}]}}\n")})
    wire(project, HEAD + LINT)
    assert (read(project, AUDIT), "command: audit --strict" in read(project, AUDIT.replace(".yml", "-2.yml"))) == (
        mine,
        True,
    )


def test_the_step_has_its_checks_condition_and_the_folder_of_the_checkout(project):
    checkout = f"    steps:\n      - uses: actions/checkout@{'0' * 40}\n        with: {{path: own}}\n"
    text = f"{HEAD}{checkout}      - name: Lint\n        if: vars.A == 'b'\n        run: ruff check\n"
    wire(project, text, step=STEP.replace(" }", ", allow = \"vars.A == 'b'\" }"), uses="acme/fork@v1")
    assert read_yaml(read(project))["jobs"]["lint"]["steps"][-1] == {
        "name": "verdict-gate",
        "uses": "acme/fork@v1",
        "if": "vars.A == 'b'",
        "with": {"working-directory": "own", "only": "lint/*"},
    }
    assert "0" * 40 in read(project, AUDIT)
    assert audit(project, flags=["--strict"]).results["coverage"] == []


def test_an_action_that_only_starts_the_gate_is_not_offered_as_the_gate(project):
    retry = "      - uses: nick-fields/retry@v3\n        with: {command: verdict-gate audit}\n"
    project.write({WORKFLOW: HEAD + LINT + retry, MANIFEST: CONTROL + STEP})
    assert "- uses: OWNER/verdict-gate@v1" in project.gate("init").out


@pytest.mark.parametrize("other", ["", "with: {path: base}"])
def test_a_gate_step_counts_in_any_of_its_jobs_checkouts(project, other):
    checkouts = "".join(f"      - uses: actions/checkout@v7\n        {one}\n" for one in (other, "with: {path: own}"))
    steps = LINT.replace("steps:\n", f"steps:\n{checkouts}") + f"{GATE}          working-directory: own\n"
    project.write({WORKFLOW: HEAD + steps, MANIFEST: CONTROL + STEP})
    assert audit(project).case["rules"] == []


@pytest.mark.parametrize("uses", ["", "acme", "acme/gate", "OWNER/verdict-gate@v1", "a/b@v1\n- run: x"])
def test_it_needs_the_name_of_an_action(project, uses):
    assert (wire(project, HEAD + LINT, uses=uses).code, read(project)) == (2, HEAD + LINT)


@real_tools
@linux
def test_a_project_goes_from_init_to_a_green_run_under_act_with_no_hand_edit(shop):
    needs("actionlint")
    steps = LINT.replace("steps:\n", "steps:\n      - uses: actions/checkout@v7\n")
    shop.write({WORKFLOW: (text := f"{HEAD}    strategy:\n      matrix:\n        v: [1, 2]\n{steps}")})
    shop.commit()
    assert shop.gate("init", "--yes", "--wire", USES).code == 0
    assert not [line for line in difflib.ndiff(text.split("\n"), read(shop).split("\n")) if line.startswith("-")]
    shop.call("actionlint")
    done = act(shop, read(shop))
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("1 of 1 check proved" in done.stdout, "1 of 1 check covered" in done.stdout) == (True, True)
    moved = act(shop, read(shop).replace("[1, 2]", "[3, 4]").replace("Lint", "Style"))
    assert (moved.returncode, moved.stdout.count("lint/ruff: ruff sees")) == (0, 1), moved.stdout
    assert act(shop, read(shop).replace("ruff check", "ruff check || true")).returncode == 1
