"""Controls that run a workflow's own step."""

import json
import os
import shlex

import pytest
from support import GATE, PYTHON, control, control_that_holds, needs, posix, real_tools, render
from workflows import FAULT, WORKFLOW, in_job, run_step, step_control, workflow, write_project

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
    "job deleted": (CI[CI.index("  check:") :], "  checks: {steps: []}\n", 3, "nearest first: `checks`, `build`"),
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
    (project.root / WORKFLOW).unlink()
    project.write({".github/workflows/ci.yaml": workflow("- run: echo")})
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
    assert "1 of 1 check proved" in project.call("make", "check")


def test_a_step_may_write_a_structured_report(project):
    steps = "- {id: lint, run: pytest --junitxml=out.xml}"
    write_project(project, workflow(steps), **{"test_a.py": "def test_a():\n    assert 1 == 1\n"})
    fault = {"plant": {"file": "test_a.py", "replace": "== 1", "with": "== 2"}, "finding": "test_a"}
    assert project.run(step_control(checker="pytest", format="junit", report="out.xml", **fault)).outcomes == ["ok"]


def test_an_allowed_continue_on_error_must_be_false_on_the_leg(project):
    job = "continue-on-error: ${{ matrix.soft }}\nstrategy: {matrix: {n: [1, 2], include: [{n: 2, soft: true}]}}"
    write_project(project, workflow("- {id: lint, run: ./lint.sh}", job))
    controls = [step_control(control_id=str(n), step={"allow": "matrix.soft", "matrix": {"n": n}}) for n in (1, 2)]
    assert project.run(*controls).outcomes == ["ok", "bypassed"]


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
