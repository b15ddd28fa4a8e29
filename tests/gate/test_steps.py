"""Controls that run a workflow's own step."""

import json
import os
import shlex
import shutil

import pytest
from support import GATE, PYTHON, control, control_that_holds, fingerprint, needs, posix, real_tools, render
from workflows import FAULT, WORKFLOW, step_control, workflow, write_project

pytestmark = posix

CI = """\
name: ci
on: [push, pull_request]
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: echo built
  check:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      matrix:
        task: [lint, docs]
    steps:
      - uses: actions/checkout@v7
      - name: lint
        run: make ${{ matrix.task }}
"""
MAKEFILE = {"Makefile": "lint:\n\t./lint.sh\n"}
LEG = {"matrix": {"task": "lint"}}
RUN, STEP, JOB = "run: make ${{ matrix.task }}\n", "      - name: lint\n", "    needs: build\n"
# For each edit: the text that it replaces, the new text, the line to blame, and words of the reason.
NEUTERING = {
    "or true": (RUN, RUN[:-1] + " || true\n", 17, "`|| true` follows it"),
    "tee": (RUN, RUN[:-1] + " | tee log\n", 17, "without `pipefail`"),
    "continue-on-error": (STEP, STEP + "        continue-on-error: true\n", 17, "`continue-on-error: true`"),
    "continue-on-error on the job": (JOB, JOB + "    continue-on-error: ${{ vars.SOFT }}\n", 10, "`step.allow`"),
    "if false": (STEP, STEP + "        if: false\n", 17, "never runs"),
    "a condition": (STEP, STEP + "        if: github.actor == 'x'\n", 17, """`"github.actor == 'x'"`"""),
    "always and more": (JOB, JOB + "    if: always() && false\n", 10, "job `check`"),
    "step deleted": (STEP + "        " + RUN, "", 8, "is gone"),
    "job renamed": ("  check:", "  checks:", 3, "nearest first: `checks`, `build`"),
    "leg removed": ("[lint, docs]", "[docs]", 12, "`task: docs`"),
    "leg excluded": ("docs]\n", "docs]\n        exclude: [{task: lint}]\n", 12, "no longer has the leg `task: lint`"),
    "only by hand": ("[push, pull_request]", "workflow_dispatch", 2, "only by hand"),
    "needed job on a condition": ("  build:\n", "  build:\n    if: github.ref == 'x'\n", 5, "needs `build`, which has"),
    "needed job off": ("  build:\n", "  build:\n    if: ${{ false }}\n", 5, "needs `build`"),
}
HARMLESS = {
    "nothing": CI,
    "a comment": "# Ours.\n" + CI.replace(RUN, "run: |\n          # Lint it.\n          make ${{matrix.task}}\n"),
    "a new step": CI.replace(STEP, "      - run: echo first\n" + STEP),
    "always": CI.replace(STEP, STEP + "        if: always()\n        continue-on-error: false\n"),
    "not cancelled": CI.replace(JOB, JOB + "    if: ${{ !cancelled() }}\n"),
    "CRLF and a BOM": "\ufeff" + CI.replace("\n", "\r\n"),
    "an id": CI.replace(STEP, STEP + "        id: other\n"),
    "the leg from include": CI.replace("[lint, docs]", "[docs]\n        include: [{task: lint}]"),
    "a condition that is true": CI.replace(STEP, STEP + "        if: matrix.task == 'LINT' && runner.os == 'Linux'\n"),
    "tee under pipefail": CI.replace(RUN, RUN[:-1] + " | tee log\n        shell: bash\n"),
}


def run_step(project, steps, job="", **keys):
    write_project(project, workflow(steps, job))
    return project.run(step_control(**keys))


@real_tools
@pytest.mark.parametrize("edit", NEUTERING)
def test_an_edit_that_neuters_the_step_is_bypassed_at_its_line(project, edit):
    needs("make")
    old, new, line, words = NEUTERING[edit]
    write_project(project, CI.replace(old, new), **MAKEFILE)
    ran = project.run(step_control(step=LEG))
    assert (ran.code, ran.case["outcome"], ran.case["file"], ran.case["line"]) == (3, "bypassed", WORKFLOW, line)
    assert ran.case["reason"].startswith("CI would stay green.")
    assert words in ran.case["reason"]
    dry = project.run(step_control(step=LEG), flags=["--dry-run"])
    assert (dry.code, f"{WORKFLOW}:{line}: " in dry.err) == ((0, False) if edit in ("or true", "tee") else (2, True))


@real_tools
@pytest.mark.parametrize("edit", HARMLESS)
def test_a_harmless_edit_leaves_the_control_green(project, edit):
    needs("make")
    write_project(project, HARMLESS[edit], **MAKEFILE)
    ran = project.run(step_control(step=LEG))
    assert (ran.code, ran.outcomes) == (0, ["ok"]), ran.out + ran.err
    assert ran.case["step"] == {"workflow": "ci.yml", "job": "check", "name": "lint", "another_leg": False, **LEG}


def test_a_deleted_workflow_is_bypassed(project):
    write_project(project, CI)
    (project.root / WORKFLOW).rename(project.root / ".github/workflows/ci.yaml")
    case = project.run(step_control()).case
    assert (case["outcome"], "Did you mean `ci.yaml`?" in case["reason"]) == ("bypassed", True)


def test_a_gone_step_lists_the_nearest_first(project):
    ran = run_step(project, "- run: echo hello\n- {name: Run the linter, run: ./lint.sh}", name="Run linter")
    assert "nearest first: `Run the linter`, `echo hello`." in ran.case["reason"]


def test_a_first_line_names_a_step_even_below_a_comment(project):
    assert run_step(project, "- run: |\n\n    # Ours.\n    ./lint.sh\n    true", name="./lint.sh").outcomes == ["ok"]


@real_tools
def test_bypassed_is_in_every_output_and_survives_a_merge(project):
    write_project(project, workflow("- id: lint\n  run: ./lint.sh\n  if: contains('a|b', '<c>')"))
    project.in_actions()
    ran = project.run(step_control(), flags=["--junit", project.outside / "junit.xml"])
    assert ran.annotations()[0].startswith(f"::error file={WORKFLOW},line=8,title=c%3A bypassed::")
    assert "<code>if: contains('a|b', '&lt;c&gt;')</code>" in render(project.summary)
    assert '<failure type="bypassed"' in (project.outside / "junit.xml").read_text()
    stored = project.results_file.rename(project.outside / "shard.json")
    assert project.gate("merge", stored, "--results", project.results_file).case == ran.case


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


def test_a_step_runs_from_the_repositorys_root_wherever_the_gate_does(project):
    write_project(project, workflow("- {id: lint, run: ./lint.sh}"), **{"sub/x": ""})
    project.commit()
    ran = project.run(step_control(plant={"file": "x", "append": "FIXME"}), cwd="sub")
    assert (ran.case["outcome"], ran.case["exit"]) == ("missed", 0)


def test_a_step_that_installs_runs_only_in_ci(project):
    project.call(PYTHON, "-m", "venv", "--without-pip", project.outside / "env")
    installed = project.outside / "env/installed"
    (project.outside / "env/bin/pip").write_text(f"#!/bin/sh\ntouch {installed}\n")
    (project.outside / "env/bin/pip").chmod(0o755)
    project.env["PATH"] = f"{project.outside}/env/bin{os.pathsep}{project.env['PATH']}"
    write_project(project, workflow("- {id: lint, run: sh setup.sh && ./lint.sh}"), **{"setup.sh": "pip install ."})
    ran = project.run(step_control())
    assert (ran.code, ran.outcomes, installed.exists()) == (1, ["not-run"], False)
    assert "`pip install .` installs into Python" in ran.case["reason"]
    assert ran.out.count("not-run c:") == 1
    project.env["CI"] = "true"
    assert (project.run(step_control()).outcomes, installed.exists()) == (["ok"], True)


@real_tools
def test_a_make_check_that_calls_the_gate_ends(project):
    needs("make")
    files = {"Makefile": f"check:\n\t{shlex.join(GATE)} run m.json\n\t./lint.sh\n"}
    files["m.json"] = json.dumps({"control": [step_control(timeout=60)]})
    write_project(project, workflow("- {id: lint, run: make check}"), **files)
    assert "1 control held" in project.call("make", "check")


def test_a_step_may_write_a_structured_report(project):
    steps = "- {id: lint, run: pytest --junitxml=out.xml}"
    write_project(project, workflow(steps), **{"test_a.py": "def test_a():\n    assert 1 == 1\n"})
    fault = {"plant": {"file": "test_a.py", "replace": "== 1", "with": "== 2"}, "finding": "test_a"}
    assert project.run(step_control(checker="pytest", format="junit", report="out.xml", **fault)).outcomes == ["ok"]


@real_tools
@pytest.mark.parametrize(
    ("script", "fault", "outcome"),
    [
        ("mypy a.py || true; ruff check", "x: int = ''", "bypassed"),
        ("mypy a.py || true; ruff check --silent", "import os\nx: int = ''", "wrong-reason"),
        ("mypy a.py || x=1; ruff check", "import os\nx: int = ''", "wrong-reason"),
        ("ruff check --exit-zero old.py --no-force-exclude; mypy a.py", "x: int = ''", "ok"),
    ],
)
def test_another_tools_finding_may_be_what_failed_the_step(project, script, fault, outcome):
    needs("ruff", "mypy")
    files = {"a.py": "", "old.py": "import os\n", "ruff.toml": "exclude = ['old.py']\nlint.select = ['F']"}
    write_project(project, workflow(f"- id: lint\n  run: {script}"), **files)
    keys = {"plant": {"file": "a.py", "append": fault}, "finding": "assignment", "keep": ".mypy_cache"}
    case = project.run(step_control(checker="mypy", **keys)).case
    assert case["outcome"] == outcome, case["reason"]


def test_an_allowed_continue_on_error_must_be_false_on_the_leg(project):
    job = "continue-on-error: ${{ matrix.soft }}\nstrategy: {matrix: {n: [1, 2], include: [{n: 2, soft: true}]}}"
    write_project(project, workflow("- {id: lint, run: ./lint.sh}", job))
    controls = [step_control(control_id=str(n), step={"allow": "matrix.soft", "matrix": {"n": n}}) for n in (1, 2)]
    assert project.run(*controls).outcomes == ["ok", "bypassed"]


@real_tools
def test_a_control_that_holds_warns_if_another_run_of_its_tool_may_have_failed_the_step(project):
    needs("ruff")
    steps = "- id: lint\n  run: ruff check --select F --exit-zero; ruff check --select E402"
    write_project(project, workflow(steps), **{"a.py": "x = 1\n"})
    case = project.run(step_control(checker="ruff", plant={"file": "a.py", "append": "import os"}, finding="F401")).case
    assert "may have failed for another cause" in case["warning"]


def in_job(project, job="check", file="ci.yml", matrix="null"):
    project.env |= {"GITHUB_JOB": job, "GITHUB_WORKFLOW_REF": f"o/r/.github/workflows/{file}@refs/heads/main"}
    project.env["VERDICT_GATE_MATRIX"] = matrix


@real_tools
@pytest.mark.parametrize(
    ("running", "outcome"),
    [
        ({"matrix": '{"task": "lint"}'}, "ok"),
        ({"matrix": '{"task": "docs"}'}, "skipped"),
        ({"matrix": "null"}, "ok"),
        ({"matrix": '{"other": 1}'}, "ok"),
        ({"matrix": '{"task": "docs"}', "job": "build"}, "ok"),
        ({"matrix": '{"task": "docs"}', "file": "nightly.yml"}, "ok"),
    ],
)
def test_only_another_leg_of_the_steps_own_job_skips_the_control(project, running, outcome):
    needs("make")
    write_project(project, CI, **MAKEFILE)
    in_job(project, **running)
    ran = project.run(step_control(step=LEG))
    assert (ran.code, ran.outcomes) == (0, [outcome])
    assert project.gate("merge", project.results_file).code == 0


def test_a_leg_that_is_gone_is_not_left_to_the_others(project):
    write_project(project, CI.replace("[lint, docs]", "[docs]"))
    in_job(project, matrix='{"task": "docs"}')
    assert project.run(step_control(step=LEG)).outcomes == ["bypassed"]


@pytest.mark.parametrize(("job", "outcome"), [("check", "missed"), ("other", "ok")])
def test_in_its_own_job_a_step_gets_what_earlier_steps_wrote_to_the_environment(project, job, outcome):
    in_job(project, job)
    project.env["LINTER"] = "true"
    assert run_step(project, "- {id: lint, run: $LINTER}", "env: {LINTER: ./lint.sh}").outcomes == [outcome]


@real_tools
def test_a_windows_job_is_not_proved_under_bash(project):
    needs("pwsh")
    text = workflow("- id: lint\n  run: |\n    ./lint.sh\n    /bin/sh -c 'exit 0'")
    write_project(project, text.replace("ubuntu-latest", "windows-latest"))
    assert project.run(step_control()).outcomes == ["bypassed"]


NOT_UNDERSTOOD = {
    "a tab": CI.replace("    steps", "\tsteps"),
    "an unknown key": CI.replace(STEP, STEP + "        soft: true\n"),
    "cancelled in the background": CI + "        id: lint\n        background: true\n      - cancel: lint\n",
    "an unknown key on its group": CI.replace(STEP, "      - soft: true\n        parallel:\n  " + STEP + "  "),
}


@pytest.mark.parametrize("text", NOT_UNDERSTOOD.values(), ids=NOT_UNDERSTOOD)
def test_a_workflow_that_is_not_understood_fails_only_the_controls_that_name_it(project, text):
    write_project(project, text)
    ran = project.run(step_control(step=LEG), control_that_holds())
    assert (ran.code, ran.outcomes, ran.cases["c"]["file"]) == (1, ["not-run", "ok"], WORKFLOW)
    assert project.gate("audit", project.manifest_file).code == 1
    assert project.run(control_that_holds()).code == 0


def test_a_step_gains_no_parent_commit_that_a_script_behind_it_asks_for(project):
    script = 'git diff HEAD~1 2>/dev/null | grep -q FIXME || exit 0\necho "unfinished work"; exit 1\n'
    write_project(project, workflow("- {id: lint, run: sh last.sh}"), **{"last.sh": script})
    project.commit()
    project.commit()
    assert project.run(step_control()).outcomes == ["ok"]
    project.call("git", "clone", "-q", "--depth=1", f"file://{project.root}", "shallow")
    case = project.run(step_control(), cwd="shallow").case
    assert (case["outcome"], "`fetch-depth`" in case["reason"]) == ("missed", True)


@real_tools
@pytest.mark.parametrize(
    ("shell", "script", "outcome"),
    [
        ("", "{root}/lint.sh | cat", "bypassed"),
        ("bash", "{root}/lint.sh | cat", "ok"),
        ("sh {0}", "{root}/lint.sh; true", "bypassed"),
        ("python", "import subprocess; raise SystemExit(subprocess.call([{root} + '/lint.sh', {args}]))", "ok"),
        ("pwsh", "& (Join-Path {root} lint.sh) {args}", "ok"),
    ],
)
def test_shell_chooses_how_a_string_run_is_started_and_quoted(project, shell, script, outcome):
    needs(shell.partition(" ")[0] or "sh")
    project.root = project.root.rename(project.outside / "it's $here")
    write_project(project, CI)
    args = ['a\'b "c"'] if "{args}" in script else []
    ran = project.run(control("c", "detected", script, shell=shell, args=args, format="console", **FAULT))
    assert ran.outcomes == [outcome], ran.out


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        *(
            ({key: value}, f"`{key}` does not go with `step`")
            for key, value in {"run": "x", "args": ["x"], "cwd": "x", "shell": "sh"}.items()
        ),
        ({"step": {"workflow": "ci"}}, "such as `ci.yml`"),
        ({"report": "out.xml"}, "does not apply to the console format"),
    ],
)
def test_keys_that_do_not_go_with_a_step(project, keys, words):
    ran = project.run(step_control(**keys))
    assert (ran.code, words in ran.err) == (2, True), ran.err


def test_the_nearer_of_run_and_step_wins(project):
    write_project(project, workflow("- {id: lint, run: ./lint.sh}"))
    tables = {"by-step": {"step": step_control()["step"]}, "by-run": {"run": ["true"], "args": ["x"], "cwd": "gone"}}
    own_run = control("run", "detected", "true", checker="by-step", format="console", **FAULT)
    assert project.run(step_control(checker="by-run"), own_run, checker=tables).outcomes == ["ok", "missed"]


@real_tools
@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("ruff check || true; pyflakes $(git ls-files '*.py')", "wrong-reason"),
        ("ruff check | tee log; git ls-files '*.py' | xargs pyflakes", "wrong-reason"),
        ("ruff check --exit-zero; flake8 a.py >/dev/null", "wrong-reason"),
        ("test -f a.py; ruff check || true; pyflakes a.py", "wrong-reason"),
        ("ruff check --exit-zero | tee log; pyflakes clean.py; python3 verify.py", "ok"),
        ("ruff check | tee log; pyflakes clean.py; grep -q 'All checks passed' log", "ok"),
        ("eval 'set -o pipefail'; ruff check | tee log; flake8 clean.py", "ok"),
    ],
)
def test_only_a_certain_reading_puts_a_failure_down_to_another_tool(project, script, outcome):
    needs("ruff", "flake8", "pyflakes")
    files = {"a.py": "", "clean.py": "", "ruff.toml": "lint.select = ['F']"}
    files["verify.py"] = "raise SystemExit('F401' in open('log').read())"
    write_project(project, workflow(f"- id: lint\n  run: {script}"), **files)
    case = project.run(step_control(checker="ruff", plant={"file": "a.py", "append": "import os"}, finding="F401")).case
    assert case["outcome"] == outcome, case["reason"]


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
