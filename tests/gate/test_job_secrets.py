"""A secret reaches no output, whatever its name and wherever the gate learns of it."""

import pytest
from samples import MARK
from support import control, posix
from workflows import step_control, workflow, write_project

pytestmark = posix

VALUE = "made-up-value"
RUNNING = {"GITHUB_JOB": "check", "GITHUB_WORKFLOW": "ci.yml"}


def every_output(project, *controls, **tables):
    project.in_actions()
    ran = project.run(*controls, flags=["--junit", project.outside / "junit.xml"], **tables)
    files = (project.results_file, project.outside / "junit.xml")
    return "".join([ran.out, ran.err, project.summary, *(file.read_text() for file in files)])


def printing(script, **keys):
    """A control that fails, so that its output is shown everywhere."""
    return control("c", "pass", f"{script}; exit 1", **keys)


FILLS = {
    "the job's env": ("- run: a", "env: {DEPLOY: '${{ secrets.D }}'}"),
    "the gate's own step": ("- uses: a/verdict-gate@v1\n  env: {DEPLOY: '${{ github.token }}'}", ""),
    "pasted": ('- run: echo "DEPLOY=${{ secrets.D }}" >> "$GITHUB_ENV"', ""),
    "passed on": ("- run: x=$(decode $D); echo DEPLOY=$x >> $GITHUB_ENV\n  env: {D: '${{ secrets.D }}'}", ""),
    "from the job's env": ("- run: echo DEPLOY=$D >> $GITHUB_ENV", "env: {D: '${{ secrets.D }}'}"),
    "in lines": ("- run: (echo 'DEPLOY<<END'; echo '${{ secrets.D }}'; echo END) >> $GITHUB_ENV", ""),
    "behind a script": ("- run: sh export.sh\n  env: {D: '${{ secrets.D }}'}", ""),
    "masked by an earlier step": ("- run: x=$(login); echo ::add-mask::$x; echo DEPLOY=$x >> $GITHUB_ENV", ""),
}


@pytest.mark.parametrize("how", FILLS)
def test_a_variable_that_the_running_job_fills_from_a_secret_is_masked_for_any_control(project, how):
    write_project(project, workflow(*FILLS[how]), **{"export.sh": 'echo "DEPLOY=$D" >> "$GITHUB_ENV"'})
    project.env |= RUNNING | {"DEPLOY": VALUE}
    said = every_output(project, printing('echo "<$DEPLOY>"'))
    assert ("<***>" in said, VALUE in said) == (True, False)


def test_the_jobs_other_variables_are_shown(project):
    secret = '- run: echo "A=${{ secrets.D }}" >> $GITHUB_ENV; echo "B=plain" >> $GITHUB_ENV\n'
    write_project(project, workflow(secret + "- run: echo C=$(pwd) >> $GITHUB_ENV"))
    project.env |= RUNNING | {"B": "plain", "C": "/somewhere"}
    assert "<plain /somewhere>" in every_output(project, printing('echo "<$B $C>"'))


def test_a_value_that_stands_in_for_a_secret_is_masked(project):
    write_project(project, workflow("- id: lint\n  run: echo \"<$D>\"; exit 1\n  env: {D: '${{ secrets.D }}'}"))
    said = every_output(project, step_control(env={"D": VALUE}))
    assert ("<***>" in said, VALUE in said) == (True, False)


@pytest.mark.parametrize(
    "masks",
    [
        'echo "::add-mask::$x"',
        'echo "::add-mask::$x" >&2; seq 200000',
        'printf "  ::add-mask::%s\\r\\n" $x',
        'echo "::add-mask::first%0A$x"',
        "printf ::add-m; sleep 0.1; echo ask::$x",
    ],
)
def test_what_a_command_asks_the_runner_to_mask_is_masked(project, masks):
    said = every_output(project, printing(f'x=$(echo made-up)-value; {masks}; echo "<$x>"'))
    assert ("<***>" in said, VALUE in said) == (True, False)


@pytest.mark.parametrize(
    "line",
    [
        f"ANY={VALUE}",
        f"\ufeffexport ANY = '{VALUE}'  # ours\r\n",
        f"# A comment\nANY={VALUE} # ours\r\n",
        f'ANY="first\n{VALUE}"',
        f'ANY="first\\n{VALUE}"',
        "ANY='made-'up\\-value",
        f"ANY=${{OTHER}}{VALUE}",
        f"URL=db://me:{VALUE}@host",
    ],
)
@pytest.mark.parametrize(("name", "key"), [(".env", "copy"), ("api/.env.local", "copy"), (".env", "link")])
def test_the_values_of_a_dotenv_file_in_the_copy_are_masked(project, line, name, key):
    project.write({".gitignore": ".env*\n", name: f"{line}\nMODE=test\nAPP=storefront\n", "storefront/a": ""})
    project.env["TEXT"] = f"<{VALUE} test storefront>"
    said = every_output(project, printing('echo "$TEXT"', plant=MARK), workspace={key: [name]})
    assert ("<*** test storefront>" in said, VALUE in said) == (True, False)
