"""What reaches GitHub's files, and that nothing stays green when a destination fails."""

import os

import pytest
from support import CLEAN, FINDING, assert_red_everywhere, control, control_that_holds, linux, posix, python, reporting


@pytest.fixture
def green(project):
    project.in_actions()
    return project.run(control_that_holds(), control("clean", "pass", reporting(0, CLEAN)))


def test_a_green_run_has_no_annotation(green):
    assert green.code == 0
    assert green.annotations() + green.annotations("warning") == []


def test_the_outputs_of_a_green_run(project, green):
    results = str(project.results_file)
    assert project.outputs == {"passed": "true", "exit-code": "0", "total": "2", "failed": "0", "results": results}


def test_the_outputs_of_a_red_run(project):
    project.in_actions()
    project.run(
        control_that_holds(),
        control("crashes", "detected", python("1/0")),
        control("alarm", "pass", reporting(3, FINDING)),
    )
    results = str(project.results_file)
    assert project.outputs == {"passed": "false", "exit-code": "3", "total": "3", "failed": "2", "results": results}


def test_nothing_is_written_for_github_elsewhere(project):
    project.in_actions()
    del project.env["GITHUB_ACTIONS"]
    ran = project.run(control("c", "pass", python("print(1)")), flags=["--summary", "out/summary.md"])
    assert ("::" in ran.out, project.summary, project.outputs) == (False, "", {})
    assert "1 of 1 control failed" in (project.root / "out/summary.md").read_text(encoding="utf-8")


def test_a_second_run_in_one_step_adds_to_the_summary(project):
    project.in_actions()
    project.run(control_that_holds("first"))
    project.run(control_that_holds("second"))
    assert project.summary.count("## ✅") == 2


@linux
@pytest.mark.parametrize("full", ["--junit", "--summary", "--results", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"])
def test_a_full_disk_under_any_output_is_red_everywhere(project, full):
    assert project.run(control_that_holds()).code == 0
    project.in_actions()
    if full == "--results":
        project.results_file.unlink()
    project.env |= {} if full.startswith("--") else {full: "/dev/full"}
    ran = project.run(control_that_holds(), flags=[full, "/dev/full"] if full.startswith("--") else [])
    assert_red_everywhere(project, ran)
    assert "No space left" in ran.err
    assert "ok      holds" in ran.out


def test_an_unwritable_summary_is_red(project):
    project.in_actions()
    project.write({"file": ""})
    assert_red_everywhere(project, project.run(control_that_holds(), flags=["--summary", "file/summary.md"]))


@posix
def test_a_closed_pipe_is_red(project):
    project.in_actions()
    reader, writer = os.pipe()
    os.close(reader)
    ran = project.gate(*project.run_words(control_that_holds(), control_that_holds("second")), stdout=writer)
    os.close(writer)
    assert_red_everywhere(project, ran)
