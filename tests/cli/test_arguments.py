"""The commands, their flags and their help."""

import pytest
from support import control_that_holds


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--report", "r.json"],
        ["classify", "--", "x"],
        ["--checker", "pytset"],
        ["rnu"],
        ["--timeout", "0", "--checker", "ruff"],
    ],
)
def test_bad_usage_exits_2_with_no_verdict(project, words):
    ran = project.gate(*words)
    assert (ran.code, ran.out) == (2, "")
    assert ran.err.startswith("error: ")


@pytest.mark.parametrize(
    "flags", [["--jobs", "0"], ["--jobs", "many"], ["--shard", "0/2"], ["--shard", "3/2"], ["--shard", "1"]]
)
def test_a_bad_flag_exits_2_and_leaves_no_old_results(project, flags):
    assert project.run(control_that_holds(), flags=["--jobs", "auto"]).code == 0
    ran = project.run(control_that_holds(), flags=flags)
    assert (ran.code, ran.results) == (2, None)


def test_version(project):
    assert project.gate("--version").out.startswith("verdict-gate 1.")


def test_the_help_says_that_probing_is_no_sandbox(project):
    assert "no sandbox" in " ".join(project.gate("probe-cli", "--help").out.split())
