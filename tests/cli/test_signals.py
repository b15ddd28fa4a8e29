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


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_cancellation_ends_everything_and_still_reports(project, number):
    project.in_actions()
    hangs = control("hangs", "pass", python(starting_a_child(project) + HANG), plant={"file": "a", "write": "x"})
    process = project.start(
        *project.run_words(
            control_that_holds(), control("missed", "detected", reporting(0, CLEAN)), hangs, control_that_holds("later")
        )
    )
    wait_for((project.outside / "pid").exists)
    process.send_signal(number)
    process.send_signal(number)
    ran = project.finish(process)
    assert (ran.code, ran.outcomes) == (1, ["ok", "missed", "not-run", "not-run"])
    assert (project.outputs["passed"], project.outputs["exit-code"]) == ("false", "1")
    assert "cancelled" in project.summary
    assert "not-run later" in ran.out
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
