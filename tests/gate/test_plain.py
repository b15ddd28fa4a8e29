"""A control with no plant: each expectation, and each way in which it fails."""

import shlex

import pytest
from support import (
    CLEAN,
    ERROR,
    FINDING,
    PYTHON,
    control,
    control_that_holds,
    detecting_if,
    needs,
    posix,
    python,
    reporting,
)


@pytest.mark.parametrize(
    ("given", "outcome", "code", "said"),
    [
        (control("c", "pass", reporting(0, CLEAN)), "ok", 0, "1 clean case"),
        (control_that_holds(finding="c1"), "ok", 0, "1 finding: `c1`"),
        (control("c", "detected", reporting(0, CLEAN)), "missed", 3, "The fault was not reported"),
        (control("c", "pass", reporting(3, FINDING)), "false-alarm", 3, "meant to be clean"),
        (control_that_holds(finding={"id": "c1", "message": "other"}), "wrong-reason", 3, "`c1` with message `drift`"),
        (control_that_holds(skip="the service is down"), "skipped", 1, "the service is down"),
    ],
    ids=["clean", "found", "missed", "false alarm", "wrong reason", "skipped"],
)
def test_each_expectation_and_its_failure(project, given, outcome, code, said):
    ran = project.run(given)
    assert (ran.code, ran.outcomes) == (code, [outcome])
    assert said in ran.out


@pytest.mark.parametrize(
    ("source", "code"),
    [("raise ValueError('drift')", 1), ("import traceback\ntry: 1/0\nexcept Exception: traceback.print_exc()", 0)],
    ids=["the traceback quotes the expected message", "a traceback and exit 0"],
)
def test_a_traceback_is_a_crash(project, source, code):
    ran = project.run(control("c", "detected", python(source), finding={"message": "drift"}))
    assert (ran.code, ran.case["outcome"], ran.case["verdict"], ran.case["exit"]) == (1, "broken", "crashed", code)
    assert "| Traceback" in ran.out


@posix
def test_an_abort_after_the_finding_is_a_crash_also_behind_a_shell(project):
    aborts = reporting(3, FINDING, after="print('drift', flush=True); os.abort()")
    ran = project.run(
        control("direct", "detected", aborts), control("shell", "detected", shlex.join(aborts) + "; true")
    )
    assert [(case["verdict"], case["exit"]) for case in ran.cases.values()] == [("crashed", -6), ("crashed", 134)]


@posix
def test_a_pipe_that_loses_the_code_is_inconsistent(project):
    case = project.run(control("c", "detected", shlex.join(reporting(3, FINDING)) + " | tee log")).case
    assert (case["outcome"], case["verdict"]) == ("broken", "inconsistent")
    assert "pipefail" in case["reason"]


def test_an_error_beside_a_detection_warns(project):
    ran = project.run(control("lax", "detected", reporting(3, FINDING, ERROR)))
    assert ran.outcomes == ["ok"]
    assert "warning lax: The report also shows that `c2` could not be checked (`KeyError`)." in ran.out


def test_an_error_beside_a_detection_breaks_a_strict_control(project):
    assert project.run(control("c", "detected", reporting(3, FINDING, ERROR), strict=True)).outcomes == ["broken"]


def test_repeats_that_disagree_are_flaky_and_are_never_retried(project):
    second_run_passes = detecting_if(
        "runs_so_far != 1", before="runs_so_far = len(os.listdir()); open(str(runs_so_far), 'w')"
    )
    ran = project.run(control("c", "detected", second_run_passes, repeat=4))
    assert (ran.code, ran.outcomes) == (3, ["flaky"])
    assert len(list(project.root.iterdir())) == 4


def test_repeats_that_agree_hold(project):
    assert project.run(control_that_holds(repeat=2)).outcomes == ["ok"]


def refusal(name, run, message="Aborted"):
    return control(name, "refused", run, finding={"message": message})


@pytest.mark.parametrize(
    ("run", "message", "outcome", "said"),
    [
        (python("sys.exit('Aborted.')"), "Aborted", "ok", "exited 1 and printed `Aborted`"),
        (python("sys.stdin.read(); print('Aborted.')"), "Aborted", "false-success", "(rule AXC-C002)"),
        (python("raise RuntimeError('Aborted')"), "Aborted", "broken", "crashed"),
        (["no-such-program"], "no-such-program", "broken", "was not found"),
        ([PYTHON, "delete.py"], "delete", "wrong-reason", "did not print `delete`"),
    ],
    ids=["refuses", "exits 0", "crashes", "missing", "mistyped"],
)
def test_a_refusal(project, run, message, outcome, said):
    case = project.run(refusal("c", run, message)).case
    assert case["outcome"] == outcome
    assert said in case["reason"]


@posix
def test_a_missing_program_behind_a_shell_is_no_refusal(project):
    assert project.run(refusal("c", "no-such-program delete", "not found")).outcomes == ["broken"]


@posix
@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_a_scripts_own_syntax_error_is_a_crash(project, shell):
    needs(shell)
    project.write({"tool.sh": "echo Aborted\nfi\n"})
    assert project.run(refusal("c", [shell, "tool.sh"])).outcomes == ["broken"]


def test_a_refusals_message_may_include_a_wrappers_margin(project):
    run = python("print('web lint$ x'); print('web lint: Failed'); sys.exit(1)")
    assert project.run(control("c", "refused", run, finding={"message": "lint: Failed"})).outcomes == ["ok"]
