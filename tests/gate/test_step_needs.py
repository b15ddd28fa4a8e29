"""A step runs only with what it needs, and only where what it reaches may be changed."""

import json
import os
import re
import tomllib

import pytest
from support import PYTHON, posix
from workflows import step_control, workflow, write_project

pytestmark = posix

OWN_JOB = {"GITHUB_JOB": "check", "GITHUB_WORKFLOW_REF": "o/r/.github/workflows/ci.yml@refs/heads/main"}
HOSTED = {"CI": "true", "RUNNER_ENVIRONMENT": "github-hosted"}
SELF_HOSTED = {"CI": "true", "RUNNER_ENVIRONMENT": "self-hosted"}
SETS = '- run: echo "OUT=build" >> "$GITHUB_ENV"\n'


def run(project, script, earlier="", job="", step_env="{}", **keys):
    """Return the control's result, and what the script printed when it last ran. That is None if it never did."""
    seen = project.outside / "seen"
    seen.unlink(missing_ok=True)
    text = json.dumps(f"{{ {script}\n}} > {seen}; ./lint.sh")
    write_project(project, workflow(f"{earlier}- id: lint\n  env: {step_env}\n  run: {text}", job))
    project.env |= keys.pop("machine", {})
    case = project.run(step_control(**keys)).case
    return case, seen.read_text().strip() if seen.exists() else None


# Each has the variable that is missing, and then the arguments of `run`.
LACKING = {
    "a pasted field": ("GITHUB_RUN_ID", "echo a/${{ github.run_id }}"),
    "a field that is read": ("GITHUB_RUN_ID", "echo a/$GITHUB_RUN_ID"),
    "a field behind a script": ("GITHUB_RUN_ID", "sh behind.sh"),
    "a field in the step's env": ("GITHUB_RUN_ID", "echo $A", "", "", "{A: 'a/${{ github.run_id }}'}"),
    "a field in the job's env": ("OUT", "echo a/$OUT", "", "env: {OUT: 'b${{ github.run_id }}'}"),
    "the same, pasted": ("OUT", "echo a/${{ env.OUT }}", "", "env: {OUT: 'b${{ github.run_id }}'}"),
    "a ref with no repository": ("GITHUB_REF_NAME", "echo a/${{ github.ref_name }}"),
    "an earlier step's variable": ("OUT", "echo a/$OUT", SETS),
    "the same, with a default": ("OUT", "echo a/${OUT:-b}", SETS),
    "the same, extended": ("OUT", "OUT=a/$OUT; echo $OUT", SETS),
    "an action's variable": ("OUT", "echo a/$OUT", "- uses: a/b@v1\n"),
    "a pasted variable that nothing sets": ("OUT", "echo a/${{ env.OUT }}"),
    "the start of a path that nothing sets": ("OUT", "echo a/$OUT/"),
    "the same, in a script that removes it": ("out", "sh removes.sh"),
    "a job's setting": ("OUT", "echo a/$OUT", "", "env: {OUT: '${{ vars.OUT }}'}"),
    "a job's secret": ("OUT", "echo a/$OUT", "", "env: {OUT: '${{ secrets.OUT }}'}"),
}


@pytest.mark.parametrize("name", LACKING)
def test_a_missing_value_is_never_taken_for_nothing(project, name):
    variable, *arguments = LACKING[name]
    project.write(
        {"behind.sh": "echo a/${GITHUB_RUN_ID}", "removes.sh": f'rm -f "$out/{project.outside}/absent"; echo a/$out'}
    )
    case, printed = run(project, *arguments)
    assert (case["outcome"], printed, f"needs `{variable}`" in case["reason"]) == ("not-run", None, True), case
    for supplied in ({"env": {variable: "7"}}, {"machine": OWN_JOB | {variable: "7"}}):
        case, printed = run(project, *arguments, **supplied)
        assert (case["outcome"], printed.rstrip("/")) == ("ok", "a/7")


@pytest.mark.parametrize(
    "script",
    [
        "echo ${GITHUB_RUN_ID:-none}",
        '[ -z "$GITHUB_RUN_ID" ] || echo $GITHUB_RUN_ID; echo none',
        "OUT=none; echo $OUT",
        "export GOPATH=$GOPATH:src; echo none",
        "mapfile -t WORDS <<< none; echo $WORDS",
        "echo WORD=none > settings; . ./settings; echo $(true)$WORD",
        'tmp=$(mktemp -d); rm -rf "$tmp/"; echo none',
        "echo none${{ runner.debug }} ${UNUSED-}",
    ],
)
def test_a_step_that_can_do_without_a_value_runs(project, script):
    case, printed = run(project, script, SETS, "env: {OTHER: '${{ vars.A }}'}")
    assert (case["outcome"], printed) == ("ok", "none")


def test_a_variable_is_unset_rather_than_made_from_a_missing_field(project):
    assert run(project, "env | grep -c ^OUT= || true", job="env: {OUT: 'a/${{ github.run_id }}'}")[1] == "0"


def test_a_variable_of_the_users_shell_does_not_pass_for_an_earlier_steps(project):
    assert run(project, "echo $OUT", SETS, machine={"OUT": "/home"})[1] is None


def test_the_refs_and_the_commit_come_from_git(project):
    project.commit()
    project.call("git", "checkout", "-qb", "topic")
    project.call("git", "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    script = "echo ${{ github.ref }} ${{ github.ref_name }} ${{ github.base_ref }} ${{ github.sha }} $GITHUB_SHA"
    *printed, commit = run(project, f"{script} $(git rev-parse HEAD)")[1].split()
    assert printed == ["refs/heads/topic", "topic", "trunk", commit, commit]


def test_a_pasted_path_of_the_checkout_leads_to_the_copy(project):
    machine = OWN_JOB | {"GITHUB_WORKSPACE": str(project.root), "OUT": f"{project.root}/build"}
    pasted, expected = run(project, "echo ${{ env.OUT }} $PWD/build", SETS, machine=machine)[1].split()
    assert pasted == expected


@pytest.fixture
def harmless(project):
    """These programs do nothing here."""
    for name in ("gh", "cargo", "twine", "pip", "uv", "poetry", "sudo"):
        project.write({f"../bin/{name}": "#!/bin/sh\n"})
        (project.outside / "bin" / name).chmod(0o755)
    project.env["PATH"] = f"{project.outside}/bin{os.pathsep}{project.env['PATH']}"
    project.env["HOME"] = str(project.outside)
    for name in ("CONDA_PREFIX", "UV_PYTHON", "UV_SYSTEM_PYTHON", "XDG_CONFIG_HOME"):
        project.env.pop(name, None)
    return project


@pytest.mark.parametrize(
    ("script", "machine", "outcome"),
    [
        ("cargo install x", {}, "not-run"),
        ("cargo install x", SELF_HOSTED, "not-run"),
        ("cargo install x", HOSTED, "ok"),
        ("gh pr comment --body failed", HOSTED, "not-run"),
        ("cargo install x; twine upload x", HOSTED | OWN_JOB, "not-run"),
    ],
)
def test_an_install_needs_a_machine_that_is_thrown_away_and_an_upload_never_runs(harmless, script, machine, outcome):
    case, printed = run(harmless, script, machine=machine)
    assert (case["outcome"], printed is None) == (outcome, outcome == "not-run")


@pytest.mark.parametrize(
    "script", ['gh pr comment --body "it\'s $(date) \\"x\\""', "sudo -E cargo install x", "echo > ~/x"]
)
def test_the_entries_that_the_reasons_give_lift_the_refusal(harmless, script):
    allow = []
    while (case := run(harmless, script, step={"allow": allow})[0])["outcome"] == "not-run":
        entry = tomllib.loads("a = " + re.search(r'add `+ ?(".*") ?`+ to `step.allow`', case["reason"])[1])["a"]
        assert entry not in allow
        allow.append(entry)
    assert (case["outcome"], bool(allow)) == ("ok", True)


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ("runs: gh pr comment --body 'it failed'", "ok"),
        ("runs:  gh pr  comment", "ok"),
        ("runs: gh pr merge", "not-run"),
        ("runs: gh pr comm", "not-run"),
        ("runs:", "not-run"),
        ("gh pr comment", "not-run"),
    ],
)
def test_allow_accepts_a_command_by_its_first_words(harmless, entry, outcome):
    assert run(harmless, 'gh pr comment --body "it failed"', step={"allow": [entry]})[0]["outcome"] == outcome


ACTIVATES = ". .venv/bin/activate; "


@pytest.mark.parametrize(
    ("script", "setting", "runs"),
    [
        (".venv/bin/pip install .", "", True),
        (ACTIVATES + "pip install .", "", True),
        ("pip install .", "active", True),
        ("uv pip install .", "", True),
        ("poetry install", "no .venv", True),
        ("pip install .", "", False),
        ("pip --python /other/bin/python install .", "active", False),
        ("ln/bin/pip install .", "", False),
        ("poetry self add plugin", "", False),
        ("poetry python install 3.13", "active", False),
        (". ../other/bin/activate; pip install .", "beside", False),
        ("pip install --user .", "active", False),
        ("PATH=/usr/bin pip install .", "active", False),
        (ACTIVATES + "pip install .", "no pip", False),
        (ACTIVATES + "pip install .", "linked", False),
        ("uv pip install --python /usr/bin/python3 .", "", False),
        ("uv pip install .", "system", False),
        ("poetry install", "no environments", False),
    ],
)
def test_an_install_into_a_stand_in_is_no_install_outside(harmless, script, setting, runs):
    environment, tables = harmless.root / ".venv", {"workspace": {"link": [".venv"]}} if setting == "linked" else {}
    harmless.write({"poetry.lock": "", "pyproject.toml": ""})
    if setting not in ("no .venv", "no environments"):
        harmless.call(PYTHON, "-m", "venv", "--without-pip", environment)
        harmless.call("cp", "../bin/pip", environment / ("other" if setting == "no pip" else "bin"))
    if setting == "beside":
        harmless.call("cp", "-a", environment, "../other")
    (harmless.root / "ln").symlink_to(environment)
    if setting == "active":
        harmless.env |= {"VIRTUAL_ENV": str(environment), "PATH": f"{environment}/bin:{harmless.env['PATH']}"}
    harmless.env |= {"UV_SYSTEM_PYTHON": "1"} if setting == "system" else {}
    harmless.write({"poetry.toml": "[virtualenvs]\ncreate = false\n"} if setting == "no environments" else {})
    write_project(harmless, workflow(f"- id: lint\n  run: {script}; ./lint.sh"))
    case = harmless.run(step_control(), **tables).case
    assert (case["outcome"], "stays installed" in case.get("warning", "")) == ("ok" if runs else "not-run", False)
