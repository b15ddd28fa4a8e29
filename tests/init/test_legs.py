"""The matrix leg that `init` pins."""

import sys

import pytest
from support import linux
from workflows import WORKFLOW

from verdict_gate.audit.survey import survey
from verdict_gate.init.drafter import Drafter
from verdict_gate.init.manifest import OldManifest
from verdict_gate.init.request import Request
from verdict_gate.workflow.repository import Repository

pytestmark = linux

THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
SYSTEMS = "os: [windows-latest, macos-latest, ubuntu-latest]"


def drafts(project, matrix, step="run: ruff check", job="runs-on: '${{ matrix.os }}'"):
    text = f"on: push\njobs:\n  a: {{strategy: {{matrix: {{{matrix}}}}}, {job}, steps: [{{{step}}}]}}\n"
    project.write({WORKFLOW: text})
    repository = Repository(context := project.context())
    return list(
        Drafter(
            OldManifest("m.toml"), survey(None, repository, context.workdir), Request("m.toml"), context
        ).for_steps()
    )


@pytest.mark.parametrize(
    ("matrix", "pinned"),
    [
        (SYSTEMS, {"os": "ubuntu-latest"}),
        (f"{SYSTEMS}, python: ['2.7', '3.99', '{THIS_PYTHON}'], one: [a]", {"os": "ubuntu-latest", "python": "3.99"}),
        ("python: ['3.9', '3.10', 3.14t, 3.15-dev, pypy3.11, 3.15.0-rc.1]", {"python": "3.10"}),
        ("node: [18.18.2, 22.x, 20.x]", {"node": "22.x"}),
        ("node: [24, lts/*]", {"node": "lts/*"}),
        ("go: ['1.24', 1.x, tip]", {"go": "1.x"}),
        ("tox: [py39, py313, py310]", {"tox": "py313"}),
        ("os: [ubuntu-24.04, ubuntu-22.04], v: [1, 2]", {"os": "ubuntu-24.04", "v": "2"}),
        ("include: [{python: '3.12', task: docs}, {python: '3.13', task: test}]", {"task": "test"}),
        ("rust: [nightly, '1.32', stable]", {"rust": "stable"}),
        ("v: [1, 2], exclude: [{v: 1}]", {}),
        ("include: [{v: 1, os: windows-latest}, {v: 1}]", {"os": ""}),
        ("config: [{cc: a, v: 1}, {cc: b, v: 1}], os: ['${{ vars.OS }}']", {"config.cc": "a"}),
    ],
)
def test_it_pins_one_leg_that_runs_here_by_the_fewest_values(project, matrix, pinned):
    (draft,) = drafts(project, matrix)
    assert (dict(draft.step.matrix), draft.is_open) == (pinned, True)


def test_it_pins_each_value_that_the_step_uses(project):
    (draft,) = drafts(project, "folder: [src], other: [a]", "run: 'ruff check ${{ matrix.folder }}'")
    assert dict(draft.step.matrix) == {"folder": "src"}


def test_each_tool_gets_a_leg_that_runs_it(project):
    found = drafts(project, "task: [mypy, ruff check]", "run: '${{ matrix.task }}'")
    assert {draft.tool: dict(draft.step.matrix)["task"] for draft in found} == {"mypy": "mypy", "ruff": "ruff check"}


def test_an_operator_in_runs_on_does_not_hide_another_system(project):
    (draft,) = drafts(
        project, "include: [{os: windows-latest}, {v: 1}]", job="runs-on: \"${{ matrix.os || 'ubuntu' }}\""
    )
    assert dict(draft.step.matrix) == {"v": "1"}


@pytest.mark.parametrize(
    "condition", ["matrix.soft", "matrix.soft == true", "matrix.soft || false", "matrix.soft && github.ref != 'main'"]
)
def test_it_avoids_a_leg_that_may_fail(project, condition):
    (draft,) = drafts(project, "soft: [true, false]", job=f'continue-on-error: "${{{{ {condition} }}}}"')
    assert (dict(draft.step.matrix), draft.step.allow) == ({"soft": "false"}, ())


def test_a_failure_that_counts_outranks_this_python(project):
    job = f"continue-on-error: \"${{{{ matrix.python == '{THIS_PYTHON}' }}}}\""
    (draft,) = drafts(project, f"python: ['{THIS_PYTHON}', '2.7']", job=job)
    assert dict(draft.step.matrix) == {"python": "2.7"}


@pytest.mark.parametrize(
    ("condition", "reason"),
    [("if: \"matrix.v == 'c'\"", "never runs"), ("continue-on-error: \"matrix.v != 'c'\"", "fails nothing")],
)
def test_a_condition_that_switches_off_every_leg_is_red(project, condition, reason):
    (draft,) = drafts(project, "v: [a, b]", f"run: ruff check, {condition}")
    assert reason in draft.why_red


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ("matrix.v == 'B'", "b"),
        ("matrix.v != 'a' && matrix.v != 'b'", "3.1"),
        ("matrix.v == 3.10", "3.1"),
        ("startsWith(matrix.v, '3') && runner.os == 'Linux'", "3.1"),
        ("!contains(matrix.v, 'a')", "3.1"),
        ("matrix.extra", "b"),
        ("!matrix.extra", "3.1"),
        ("matrix.v == 'x' || matrix.v == 'b'", "b"),
        ("matrix.v == 'x' || github.ref_type == 'branch'", "3.1"),
        ("!(github.actor == 'y' && matrix.v != 'b')", "b"),
    ],
)
def test_it_pins_a_leg_on_which_the_steps_condition_can_hold(project, condition, value):
    matrix = "v: [a, b, 3.10], include: [{v: b, extra: true}]"
    (draft,) = drafts(project, matrix, f'run: ruff check, if: "{condition}"', "runs-on: ubuntu-latest")
    assert (dict(draft.step.matrix), draft.step.allow, draft.is_open) == ({"v": value}, (), True)


@pytest.mark.parametrize(
    ("matrix", "step"),
    [("os: [windows-latest]", "run: ruff check"), (SYSTEMS, "run: ruff check, if: \"runner.os == 'Windows'\"")],
)
def test_a_step_for_another_system_is_skipped(project, matrix, step):
    (draft,) = drafts(project, matrix, step)
    assert "The step is for Windows" in draft.skip
