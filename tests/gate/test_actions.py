"""An action that only wraps a tool is proved by the command that it runs."""

import pytest
from init_runs import controls, init
from support import needs, posix, real_tools
from workflows import WORKFLOW, audit, step_control, workflow, write_project

pytestmark = posix

RUFF, GO, SHA = "astral-sh/ruff-action", "golangci/golangci-lint-action", "0123456789" * 4
COMMANDS = {
    f"uses: {RUFF}@v3": "ruff check .",
    f"uses: {RUFF}@{SHA} # v4.1.0": "ruff check .",
    f"uses: {RUFF}@v4.1.0\n  with: {{args: format --diff, src: '${{{{ matrix.folder }}}}'}}": "ruff format --diff lib",
    f"uses: {RUFF}@v4\n  with: {{github-token: '${{{{ secrets.TOKEN }}}}', version: 0.15.0}}": "ruff check .",
    f"uses: {GO}@v9\n  with: {{args: --timeout 5m, working-directory: lib, only-new-issues: false}}": (
        "cd lib && RUNNER_OS golangci-lint run --timeout 5m"
    ),
    "uses: pre-commit/action@v3.0.1": "pre-commit run --all-files",
    "uses: pre-commit/action@v3.0.1\n  with: {extra_args: ''}": "pre-commit run\n",
    "uses: j178/prek-action@v2\n  with: {extra_args: lint -a}": "prek run lint -a",
}
REFUSED = {
    f"uses: {RUFF}@v2": "only its versions 3 and 4",
    f"uses: {RUFF}@v5": "only its versions 3 and 4",
    f"uses: {RUFF}@main": "whose version the gate can't tell",
    f"uses: {RUFF}@{SHA}": "whose version the gate can't tell",
    f"uses: {RUFF}@v4\n  with: {{src: 'src/*.py'}}": "`src: src/*.py`",
    f"uses: {RUFF}@v4\n  with: {{args: 'check; touch x'}}": "has no command",
    f"uses: {RUFF}@v4\n  with: {{soft-fail: true}}": "the input `soft-fail`",
    f"uses: {GO}@v9\n  with: {{only-new-issues: true}}": "`only-new-issues: true`",
    f"uses: {GO}@v9\n  with: {{only-new-issues: '${{{{ vars.NEW }}}}'}}": "has no command",
    "uses: psf/black@stable": "can't make a command",
}
HOOKS = "repos: [{repo: local, hooks: [%s]}]\n"
LINT_HOOK = "{id: lint, name: lint, entry: ruff check --fix, language: system, types: [python]}"
JOB = "strategy: {matrix: {folder: [lib]}}\ndefaults: {run: {working-directory: other, shell: python}}"


@pytest.mark.parametrize(("step", "command"), COMMANDS.items())
def test_the_command_is_made_from_the_inputs(project, step, command):
    project.write({"lib/a.py": "", "lib/a.go": "", ".pre-commit-config.yaml": HOOKS % LINT_HOOK})
    ran = init(project, f"- {step}", "--dry-run", job=JOB)
    assert "1 of 1 check would be tried" in ran.out
    assert all(part in ran.out for part in command.split(" RUNNER_OS ")), ran.out
    assert "other" not in ran.out


@pytest.mark.parametrize(("step", "reason"), REFUSED.items())
def test_another_version_or_input_stays_unprovable(project, step, reason):
    project.write({WORKFLOW: workflow(f"- {step}")})
    case = audit(project).case
    assert (case["state"], reason in case["reason"]) == ("unprovable", True), case["reason"]


@real_tools
def test_two_unnamed_actions_are_proved_and_a_bump_of_theirs_is_no_move(project):
    needs("ruff")
    project.write({"a.py": "A = 1\n", "b.py": "B = 1\n", "ruff.toml": "lint.select = ['F']\n"})
    steps = f"- uses: {RUFF}@v3\n- uses: {RUFF}@v3\n  with: {{args: format --check}}"
    assert init(project, steps).code == 0
    assert [one["step"]["name"] for one in controls(project).values()] == ["ruff check .", "ruff format --check ."]

    project.write({WORKFLOW: workflow(steps.replace("@v3", "@v4"))})
    ran = project.gate("run", "--results", project.results_file)
    assert (ran.outcomes, "out of date" in ran.out) == (["ok", "ok"], False)
    assert "That proves `ruff check .`, the command that the action runs." in ran.cases["check/ruff"]["reason"]

    project.write({WORKFLOW: workflow(steps.replace("--check", "--check, src: a.py"))})
    assert project.gate("run", "--results", project.results_file).outcomes == ["ok", "missed"]


def test_a_version_that_is_not_known_stops_only_its_own_control(project):
    write_project(project, workflow(f"- {{id: new, uses: {RUFF}@v99}}\n- {{id: lint, run: ./lint.sh}}"))
    assert project.run(step_control("new", "a"), step_control()).outcomes == ["not-run", "ok"]


def test_a_hook_that_is_skipped_is_no_tool_of_the_step(project):
    project.write({".pre-commit-config.yaml": HOOKS % f"{LINT_HOOK}, {{id: mypy}}"})
    project.write({WORKFLOW: workflow("- {uses: pre-commit/action@v3, env: {SKIP: 'other, lint'}}")})
    assert audit(project).case["tools"] == ["mypy"]


def test_hooks_that_are_not_known_are_still_a_check(project):
    project.write({WORKFLOW: workflow("- uses: pre-commit/action@v3"), ".pre-commit-config.yaml": HOOKS % "{id: own}"})
    assert audit(project).case["state"] == "uncovered"


def test_one_unnamed_action_is_called_by_its_name_without_the_ref(project):
    project.write({WORKFLOW: workflow(f"- uses: {RUFF}@v3")})
    assert audit(project).case["step"] == RUFF
