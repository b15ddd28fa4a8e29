"""A command's whole process tree ends with it, or at its timeout."""

import shlex

import pytest
from support import CLEAN, FINDING, HANG, control, posix, python, reporting, starting_a_child, wait_until_child_is_gone


@posix
@pytest.mark.parametrize("options", [{}, {"process_group": 0}, {"start_new_session": True}], ids=str)
def test_a_timeout_ends_the_whole_tree(project, options):
    case = project.run(control("c", "detected", python(starting_a_child(project, **options) + HANG), timeout=2)).case
    assert (case["verdict"], case["exit"]) == ("crashed", None)
    assert "timed out after 2 s" in case["reason"]
    wait_until_child_is_gone(project)


@posix
@pytest.mark.parametrize("options", [{}, {"process_group": 0}], ids=str)
def test_a_child_that_outlives_the_checker_is_ended_and_not_waited_for(project, options):
    assert (
        project.run(control("c", "detected", reporting(3, FINDING, before=starting_a_child(project, **options)))).code
        == 0
    )
    wait_until_child_is_gone(project)


def test_a_checker_that_closes_its_output_is_still_timed(project):
    closes = "os.close(1); os.close(2); import time; time.sleep(0.3)"
    ran = project.run(
        control("ends", "pass", reporting(0, CLEAN, before=closes)),
        control("hangs", "pass", python(closes + "; time.sleep(600)"), timeout=1),
    )
    assert ran.outcomes == ["ok", "broken"]


@pytest.mark.parametrize("run", [["no-such-checker", "x"], pytest.param("no-such-checker x", marks=posix)])
def test_a_missing_checker_is_named(project, run):
    case = project.run(control("c", "detected", run)).case
    assert case["outcome"] == "broken"
    assert "no-such-checker" in case["reason"]


@posix
def test_a_string_stops_at_its_first_failure(project):
    assert project.run(control("c", "pass", "false\n" + shlex.join(reporting(0, CLEAN)))).case["exit"] == 1
