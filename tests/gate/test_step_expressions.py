"""The values that a step's expressions get, and the steps that are refused for want of one."""

import os
import shutil

import pytest
from support import control, control_that_holds, fingerprint, needs, posix
from workflows import in_job, run_step, step_control, workflow, write_project

pytestmark = posix


@pytest.mark.parametrize(
    ("steps", "advice"),
    [
        ("- {id: lint, uses: a/b@v1}", "the command as its `run`"),
        ("- id: lint\n  run: ./lint.sh ${{ secrets.KEY }}", "never resolves a secret. Move it into a variable"),
        ("- id: lint\n  run: ./lint.sh ${{ github.token }}", "never resolves a secret"),
        ("- id: lint\n  run: ./lint.sh ${{ vars.A || 'b' }}", "only looks up"),
        ("- id: lint\n  run: ./lint.sh ${{ env[format('A{0}', 1)] }}", "only looks up"),
        ("- id: lint\n  run: ./lint.sh ${{ 1 + 2 }}", "which GitHub refuses. It has an unexpected `+`."),
        ("- id: lint\n  run: ./lint.sh ${{ steps.a.outputs.b }}", "only looks up"),
        ("- id: lint\n  run: ./lint.sh ${{ github.event.number }}", "only looks up"),
        ("- id: lint\n  run: ./lint.sh ${{ matrix.task }}", 'matrix = { task = "..." }'),
        ("- id: lint\n  run: ./lint.sh\n  env:\n    KEY: ${{ secrets.KEY }}", 'env = { KEY = "..." }'),
        ("- id: lint\n  run: ./lint.sh\n  env: ${{ matrix.env }}", "one by one"),
        ("- {id: lint, run: ./lint.sh, shell: zsh}", "a command with `{0}`"),
        ("- id: lint\n  run: ./lint.sh\n  working-directory: ${{ runner.temp }}", "outside the copy"),
        ("- {name: lint, run: a}\n- {name: lint, run: b}", "at lines 7, 8 of the workflow. Give it an `id`"),
    ],
)
def test_a_refused_step_is_a_manifest_error_that_says_what_to_write(project, steps, advice):
    ran = run_step(project, steps, "strategy: {matrix: {task: [a, b]}}")
    assert (ran.code, "manifest.json:" in ran.err, advice in ran.err) == (2, True, True), ran.err
    assert project.run(step_control(skip="not yet"), control_that_holds()).outcomes == ["skipped", "ok"]


def test_the_controls_env_stands_in_for_a_secret_and_a_jobs_secret_is_masked(project):
    steps = '- id: lint\n  run: echo "$DEPLOY $KEY ${{ env.KEY }}"; exit 1\n  env:\n    KEY: ${{ secrets.KEY }}'
    project.env["DEPLOY"] = "inherited-value"
    ran = run_step(project, steps, "env:\n  DEPLOY: ${{ secrets.DEPLOY }}", env={"KEY": "abc"})
    assert ran.case["output"] == "*** abc abc"


def test_the_script_sees_the_copy_and_keeps_its_braces(project):
    seen = project.outside / "seen"
    steps = f"""
    - id: lint
      env:
        BRACES: "{{root}} {{report}}"
        FLAG: --in=${{{{ github.workspace }}}}/sub
      run: |
        test "${{{{ github.workspace }}}} $FLAG" = "$PWD --in=$PWD/sub"
        test -d "${{{{ runner.temp }}}}"
        echo x >> "$GITHUB_STEP_SUMMARY"
        echo "$BRACES" {{root}} {{args}} $CI ${{{{ github.ref_name }}}} ${{{{ matrix['n'] }}}} > {seen}
        touch litter
        ./lint.sh
    """
    write_project(project, workflow(steps, "strategy: {matrix: {n: [3.10]}}"))
    project.env["GITHUB_REF_NAME"] = "main"
    before = fingerprint(project.root)
    positive = control("clean", "pass", step=step_control(step={"matrix": {"n": 3.1}})["step"])
    assert project.run(step_control(step={"matrix": {"n": "3.1"}}), positive).outcomes == ["ok", "ok"]
    assert seen.read_text() == "{root} {report} {root} {args} true main 3.1\n"
    assert fingerprint(project.root) == before


@pytest.mark.parametrize(("job", "outcome"), [("check", "missed"), ("other", "ok")])
def test_in_its_own_job_a_step_gets_what_earlier_steps_wrote_to_the_environment(project, job, outcome):
    in_job(project, job)
    project.env["LINTER"] = "true"
    assert run_step(project, "- {id: lint, run: $LINTER}", "env: {LINTER: ./lint.sh}").outcomes == [outcome]


def test_operators_work_in_a_script_and_its_variables(project):
    steps = """
    - id: lint
      env:
        NAME: ${{ matrix.soft && 'true' || format('{0}.sh', matrix.task) }}
      run: ./${{ env.NAME }} ${{ matrix.absent }} ${{ env.GITHUB_WORKSPACE && '|| true' }}
    """
    project.in_actions()
    job = "strategy: {matrix: {task: [lint], soft: [true, false]}}"
    assert run_step(project, steps, job, step={"matrix": {"soft": False}}).outcomes == ["ok"]


def test_a_step_does_not_run_on_a_guess_about_a_field_that_is_not_there(project):
    case = run_step(project, "- id: lint\n  run: ./lint.sh ${{ github.event_name == 'push' && '|| true' || '' }}").case
    assert (case["outcome"], "`GITHUB_EVENT_NAME`" in case["reason"]) == ("not-run", True)


@pytest.mark.parametrize(("image", "outcome"), [("", "ok"), ("fedora", "baseline-failed")])
def test_an_empty_container_is_none(project, image, outcome):
    needs("bash", "dash")
    (project.outside / "sh").symlink_to(shutil.which("dash"))
    project.env["PATH"] = f"{project.outside}{os.pathsep}{project.env['PATH']}"
    job = "container: ${{ matrix.image }}\nstrategy: {matrix: {image: ['', fedora]}}"
    steps = "- id: lint\n  run: tools=(./lint.sh); $tools"
    assert run_step(project, steps, job, step={"matrix": {"image": image}}).outcomes == [outcome]


@pytest.mark.parametrize(("matrix", "outcome"), [("'${{ fromJSON(vars.M) }}'", "missed"), ("{n: [1, 2]}", "skipped")])
def test_a_pinned_leg_that_may_be_gone_is_replaced_by_the_running_one(project, matrix, outcome):
    in_job(project, matrix='{"n": 2}')
    steps, job = "- id: lint\n  run: ${{ matrix.n == 1 && './lint.sh' || 'true' }}", f"strategy: {{matrix: {matrix}}}"
    assert run_step(project, steps, job, step={"matrix": {"n": 1}}).outcomes == [outcome]


@pytest.mark.parametrize(
    ("earlier", "job", "pasted"),
    [
        ("true", "", "[]"),
        ("echo HOME=/elsewhere >> $GITHUB_ENV", "", "[/elsewhere]"),
        ("true", "env: {HOME: '${{ vars.HOME }}'}", "[/elsewhere]"),
    ],
)
def test_a_variable_of_the_runners_is_empty_only_if_the_job_does_not_set_it(project, earlier, job, pasted):
    in_job(project)
    project.env["HOME"] = "/elsewhere"
    write_project(project, workflow(f"- run: {earlier}\n- id: lint\n  run: echo [${{{{ env.HOME }}}}]", job))
    assert f"echo {pasted}" in project.run(step_control(), flags=["--dry-run"]).out
