"""A control follows its check through harmless edits, and is red when the check is gone. Nothing here is run."""

import json

import pytest
from support import control
from workflows import USES, audit

GATE = {"uses": USES, "with": {"manifest": "${{ vars.MANIFEST }}"}}
AUDIT = {"uses": USES, "with": {"manifest": "${{ vars.MANIFEST }}", "command": "audit"}}
STYLE = {"name": "Style", "run": "ruff check"}
FILES = {"a/x.py": "", "b/y.py": "", "Makefile": "lint:\n\truff check\ntypes:\n\tmypy\n"}


def job(*steps, matrix=None, **keys):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {"runs-on": "ubuntu-latest", "steps": steps, **({"strategy": {"matrix": matrix}} if matrix else {}), **keys}


def flow(on=("push", "pull_request"), **jobs):
    return json.dumps({"on": on, "jobs": jobs}, indent=1)


def sweep(name="c", checker="ruff", step=None, **keys):
    named = {"workflow": "ci.yml", "job": "lint", "name": "Lint"} | (step or {})
    return control(name, "detected", checker=checker, step=named, **{"sweep": True} | keys)


def audited(project, workflows, *controls, flags=()):
    workflows = workflows if isinstance(workflows, dict) else {"ci.yml": workflows}
    project.write(FILES | {f".github/workflows/{name}": text for name, text in workflows.items()})
    return audit(project, *controls or [sweep()], flags=flags)


def place_of(ran, name="c"):
    (case,) = (case for case in ran.results["cases"] if name in case["controls"])
    return "/".join((case["workflow"], case["job"], case["step"])) if case["line"] else None


FOLLOWED = {
    "a renamed step": (flow(lint=job(STYLE)), "ci.yml/lint/Style"),
    "a step behind make": (flow(lint=job("make types", "make lint")), "ci.yml/lint/make lint"),
    "a renamed job": (flow(check=job(STYLE, GATE)), "ci.yml/check/Style"),
    "a renamed workflow": ({"main.yml": flow(lint=job(STYLE, GATE))}, "main.yml/lint/Style"),
    "the same job first": (flow(other=job("ruff check"), lint=job(STYLE)), "ci.yml/lint/Style"),
    "the same workflow first": ({"a.yml": flow(lint=job(STYLE)), "ci.yml": flow(b=job(STYLE))}, "ci.yml/b/Style"),
    "pull requests first": ({"a.yml": flow("push", a=job(STYLE)), "b.yml": flow(b=job(STYLE))}, "b.yml/b/Style"),
    "a like name first": (flow(lint=job(STYLE, {"name": "Lint!", "run": "ruff check"})), "ci.yml/lint/Lint!"),
    "a step that is split": (flow(lint=job({"name": "Lint", "run": "mypy"}, STYLE)), "ci.yml/lint/Style"),
    "a name that is shared": (
        flow(lint=job(*({"name": "Lint", "run": run} for run in ("mypy", "ruff check")))),
        "ci.yml/lint/ruff check",
    ),
    "an unread step in a renamed job": (flow(a=job({"name": "Lint", "run": "rake lint"})), "ci.yml/a/Lint"),
}


@pytest.mark.parametrize(("workflows", "place"), FOLLOWED.values(), ids=FOLLOWED)
def test_a_control_follows_its_check_with_a_warning(project, workflows, place):
    ran = audited(project, workflows)
    assert (ran.code, place_of(ran)) == (0, place), ran.out + ran.err
    assert "The manifest is out of date." in ran.out
    assert "CI would stay green" not in ran.out
    planned = project.gate(*project.run_words(sweep()), "--dry-run")
    assert (planned.code, "The manifest is out of date." in planned.out) == (0, True)


LOST = {
    "no step": (flow(lint=job("mypy")), "No step without a control runs ruff"),
    "|| true": (flow(lint=job("ruff check || true")), "is lost, because"),
    "|| true beside another": (flow(lint=job("ruff check || true"), a=job(STYLE)), "is lost, because"),
    "a flag": (flow(lint=job("ruff check --exit-zero")), "can pass although"),
    "continue-on-error": (flow(lint=job(STYLE | {"continue-on-error": True})), "its failure fails nothing"),
    "if: false": (flow(lint=job(STYLE | {"if": False})), "it never runs"),
    "another folder": (flow(lint=job(STYLE | {"working-directory": "a"})), "No step without a control"),
    "a leg's folder": (
        flow(a=job("ruff check ${{ matrix.p }}", matrix={"p": ["a", "b"]})),
        "No step without a control",
    ),
    "a nightly job": ({"night.yml": flow("schedule", a=job(STYLE))}, "No step without a control"),
    "a publishing job": ({"out.yml": flow("push", a=job(STYLE, "twine upload x"))}, "Its job publishes"),
    "an action": (flow(lint=job({"uses": "astral-sh/ruff-action@v1"})), "only its versions"),
    "a secret": (flow(lint=job(STYLE | {"env": {"A": "${{ secrets.A }}"}})), "never resolves a secret"),
    "two alike": (flow(lint=job(STYLE, {"name": "More", "run": "ruff check ."})), "Several steps may have"),
    "no gate step": (flow(a=job(STYLE), b=job(AUDIT)), "No gate step would run"),
    "another tool": (flow(lint=job("flake8")), "flake8 has taken the place of ruff"),
    "only the name": (flow(a=job({"name": "Lint", "run": "echo"})), "No step without a control"),
}


@pytest.mark.parametrize(("workflows", "reason"), LOST.values(), ids=LOST)
def test_a_check_with_no_successor_is_bypassed_everywhere(project, workflows, reason):
    ran = audited(project, workflows)
    assert (ran.code, place_of(ran), reason in ran.out) == (3, None, True), ran.out + ran.err
    run = project.run(sweep())
    assert (run.code, run.case["outcome"], reason in run.case["reason"]) == (3, "bypassed", True)
    assert project.gate(*project.run_words(sweep()), "--dry-run").code == 2


def test_a_renamed_step_with_a_new_condition_is_bypassed_for_that(project):
    ran = audited(project, flow(lint=job(STYLE | {"if": "vars.LINT"})))
    assert (ran.code, place_of(ran), '`"vars.LINT"`' in ran.out) == (3, "ci.yml/lint/Style", True)


@pytest.mark.parametrize("other", [{}, {"skip": "Slow."}, {"step": {"name": "Style", "matrix": {"v": 1}}}])
def test_a_step_that_has_a_control_takes_over_no_other(project, other):
    own = sweep("d", **{"step": {"name": "Style"}} | other)
    assert place_of(audited(project, flow(lint=job(STYLE, matrix={"v": [1, 2]})), sweep(), own)) is None


def test_of_two_checks_that_became_one_the_nearer_gets_it(project):
    controls = [sweep(name, step={"name": line}) for name, line in (("c", "ruff check b"), ("d", "ruff check -q a"))]
    ran = audited(project, flow(lint=job("ruff check -q a b")), *controls)
    assert (ran.code, place_of(ran), place_of(ran, "d")) == (3, None, "ci.yml/lint/ruff check -q a b")


def test_the_controls_of_one_check_move_together_and_so_does_a_skipped_one(project):
    plant = control(
        "p", "detected", checker="ruff", step=sweep()["step"], plant={"file": "a/x.py", "append": "x"}, finding="F821"
    )
    skipped = {"id": "lint/sphinx", "step": sweep()["step"], "skip": "Later."}
    ran = audited(
        project, flow(lint=job("ruff check; sphinx-build a b", GATE)), sweep(), plant, skipped, flags=["--strict"]
    )
    assert (ran.case["controls"], ran.case["state"]) == (["c", "p", "lint/sphinx"], "skipped")


def test_the_controls_of_one_step_keep_their_own_legs_and_entries(project):
    steps = [{"matrix": {"v": 1}}, {"matrix": {"v": 2}}, {"matrix": {"v": 2}, "allow": "rule: fixed-before"}]
    own = [sweep(name, step=step) for name, step in zip("cde", steps, strict=True)]
    ran = audited(project, flow(lint=job(STYLE, matrix={"v": [1, 2, 3]})), *own)
    assert (ran.code, ran.case["controls"], "v: 3" in ran.out) == (0, ["c", "d", "e"], False)


def test_a_tool_that_was_there_all_along_is_no_replacement(project):
    ran = audited(project, flow(lint=job("flake8")), sweep(), sweep("d", "flake8"))
    assert (ran.code, "flake8 has the same role, and a control of its own" in ran.out) == (3, True)


def test_a_check_of_one_folder_follows_to_that_folder(project):
    steps = [{"name": name, "run": "ruff check", "working-directory": name} for name in "ab"]
    assert place_of(audited(project, flow(lint=job(*steps)), sweep(sweep={"files": "b/**"}))) == "ci.yml/lint/b"


LEGS = [
    ({"node": [22, 24, "nightly"]}, {"node": 20}, "node: 24"),
    ({"os": ["a", "b"], "v": [2, 3]}, {"os": "a", "v": 1}, "os: a, v: 3"),
    ({"os": ["windows-latest", "ubuntu-24.04"]}, {"os": "ubuntu-22.04"}, "os: ubuntu-24.04"),
    ({"task": ["types", "lint"]}, {"tox": "pep8"}, "task: lint"),
    ({"task": ["types", "lint"]}, {"task": "types"}, "task: lint"),
    ({"v": [2, 3], "include": [{"v": 3, "soft": True}]}, {"v": 1}, "v: 2"),
]


@pytest.mark.parametrize(("matrix", "pin", "leg"), LEGS)
def test_a_leg_that_is_gone_has_exactly_one_leg_in_its_place(project, matrix, pin, leg):
    step = {"name": "Lint", "run": "make ${{ matrix.task || 'lint' }}", "continue-on-error": "${{ matrix.soft }}"}
    keys = {"runs-on": "${{ matrix.os || 'ubuntu-latest' }}"}
    ran = audited(project, flow(lint=job(step, matrix=matrix, **keys)), sweep(step={"matrix": pin}))
    assert (ran.code, f"on the leg `{leg}`. Correct" in ran.out) == (0, True), ran.out


@pytest.mark.parametrize(
    ("old", "new", "code"), [("lint", "e2e", 3), ("lint", "s3", 3), ("3.9", "3.13", 0), ("py39", "py313", 0)]
)
def test_with_no_tool_to_go_by_only_a_version_may_change(project, old, new, code):
    text = flow(lint=job({"name": "Lint", "run": "./check ${{ matrix.task }}"}, matrix={"task": [new]}))
    assert audited(project, text, sweep(step={"matrix": {"task": old}})).code == code


def test_no_control_is_skipped_on_every_leg(project):
    lint, pinned = {"name": "Lint", "run": "ruff check"}, sweep(step={"matrix": {"v": 1}})
    ran = audited(project, flow(lint=job(lint, GATE | {"if": "matrix.v == 2"}, matrix={"v": [2, 3]})), pinned)
    assert (ran.code, "on the leg `v: 2`" in ran.out) == (0, True)
    ran = audited(project, flow(lint=job(lint, GATE | {"if": "matrix.v == 1"}, matrix={"v": [2, 3]})), pinned)
    assert (ran.code, "No gate step would run" in ran.out) == (3, True)


TOX = """\
[tox]
envlist = lint,py{311,313}
[%s]
python =
    3.11: py311
    3.13: lint, py313
[testenv]
commands = pytest
[testenv:lint]
commands = ruff check
"""


@pytest.mark.parametrize("section", ["gh-actions", "gh"])
def test_it_follows_a_tool_to_the_python_for_which_tox_runs_it(project, section):
    project.write({"tox.ini": TOX % section})
    python = {"uses": "actions/setup-python@v6", "with": {"python-version": "${{ matrix.python }}"}}
    text = flow(lint=job(python, {"name": "Lint", "run": "tox"}, matrix={"python": ["3.11", "3.13", "3.14"]}))
    pinned = sweep(step={"matrix": {"python": "3.11"}})
    assert (
        "check to the step `Lint` of job `lint` in `ci.yml` on the leg `python: 3.13`"
        in audited(project, text, pinned).out
    )
    assert "flake8 is gone" in (gone := audited(project, text, pinned | {"checker": "flake8"}).out)
    assert "out of date" not in gone
    assert "TOXENV" in project.gate(*project.run_words(pinned), "--dry-run").out


@pytest.mark.parametrize(
    ("script", "rules", "state"),
    [
        ("flake8", ["tool-is-gone"], "uncovered"),
        ("echo later", ["tool-is-gone"], "uncovered"),
        ("rake lint", [], "covered"),
        ("./lint", [], "covered"),
        ("cargo xtask lint", [], "covered"),
    ],
)
def test_a_tool_is_said_to_be_gone_only_if_all_of_its_step_is_understood(project, script, rules, state):
    ran = audited(project, flow(lint=job({"name": "Lint", "run": script}, GATE)))
    assert (ran.code, ran.case["rules"], ran.case["state"]) == (0, rules, state)


def test_each_folder_that_the_legs_check_needs_a_control(project):
    text = flow(
        lint=job({"name": "Lint", "run": "ruff check ${{ matrix.p }}"}, GATE, matrix={"p": ["a", "b"], "v": [1, 2]})
    )
    a, b = (sweep(name, step={"matrix": {"p": name, "v": 2}}) for name in "ab")
    assert "No control proves `ruff` on `b`" in audited(project, text, a).case["reason"]
    assert [audited(project, text, *own).case["state"] for own in ([a, b], [sweep()])] == ["covered", "covered"]
