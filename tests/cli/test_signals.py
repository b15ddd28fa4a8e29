"""Cancellation, and the signals that the gate inherits."""

import signal

import pytest
from support import (
    CLEAN,
    HANG,
    control,
    control_that_holds,
    posix,
    python,
    reporting,
    starting_a_child,
    wait_for,
    wait_until_child_is_gone,
)


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def cancelled(project, request):
    """A run that got the signal twice, while its third control hung in a copy."""
    project.in_actions()
    missed = control("missed", "detected", reporting(0, CLEAN))
    hangs = control("hangs", "pass", python(starting_a_child(project) + HANG), plant={"file": "a", "write": "x"})
    process = project.start(*project.run_words(control_that_holds(), missed, hangs, control_that_holds("later")))
    wait_for((project.outside / "pid").exists)
    process.send_signal(request.param)
    process.send_signal(request.param)
    return project.finish(process)


@posix
def test_a_cancelled_run_exits_1_and_keeps_the_finished_results(cancelled):
    assert (cancelled.code, cancelled.outcomes) == (1, ["ok", "missed", "not-run", "not-run"])


@posix
def test_a_cancelled_run_says_so_at_every_destination(project, cancelled):
    assert (project.outputs["passed"], project.outputs["exit-code"]) == ("false", "1")
    assert "cancelled" in project.summary
    assert "not-run later" in cancelled.out


@posix
def test_a_cancelled_run_leaves_no_copy_and_no_process(project, cancelled):
    assert list(project.temp.iterdir()) == []
    wait_until_child_is_gone(project)


@posix
def test_a_cancelled_classify_gives_no_verdict_and_puts_the_old_file_back(project):
    project.write({"r.json": "old"})
    process = project.start("--report", "r.json", "--", *python(starting_a_child(project) + HANG))
    wait_for((project.outside / "pid").exists)
    process.terminate()
    ran = project.finish(process)
    assert (ran.code, ran.out, (project.root / "r.json").read_text()) == (1, "", "old")
    wait_until_child_is_gone(project)


@posix
def test_an_ignored_sigchld_does_not_turn_exit_codes_into_0(project):
    words = project.run_words(control("c", "pass", reporting(1, CLEAN)))
    assert project.gate(*words, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).case["exit"] == 1
