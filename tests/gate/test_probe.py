"""Probes, from a `[[probe]]` table and against real programs."""

import subprocess

import pytest
from support import PYTHON, REFUSES, control_that_holds, needs, posix, python, real_tools, write_tool


def test_a_false_success_shows_the_exact_command(project):
    project.in_actions()
    ran = project.probe(*write_tool(project, ""))
    assert (ran.code, ran.outcomes) == (3, ["false-success"] * 3)
    arguments = [case["command"].rpartition("tool.py ")[2] for case in ran.cases.values()]
    assert arguments == ["axcheck-unknown-subcommand", "--axcheck-unknown-flag", "--since"]
    assert len(ran.annotations()) == 3
    assert "AXC-C002" in ran.annotations()[0]


@pytest.mark.parametrize("command", [[PYTHON, "missing.py"], ["no-such-program"], python("1/0"), python("")])
def test_a_program_with_no_help_is_broken(project, command):
    ran = project.probe(*command)
    assert (ran.code, ran.outcomes) == (1, ["broken"] * 3)


def test_a_probe_table_with_flags_and_a_waiver(project):
    run = write_tool(
        project, f"import time\nif sys.argv[1] == '--slow': time.sleep(600)\nif sys.argv[1] != '--lax': {REFUSES}"
    )
    table = {
        "id": "t",
        "run": run,
        "flags": ["--lax", "--slow"],
        "timeout": 3,
        "skip": {"unknown-subcommand": "it forwards"},
    }
    ran = project.run(control_that_holds(), probe=[table], flags=["--only", "t"])
    assert {name: case["outcome"] for name, case in ran.cases.items()} == {
        "t/unknown-subcommand": "skipped",
        "t/unknown-flag": "ok",
        "t/missing-value/--lax": "false-success",
        "t/missing-value/--slow": "broken",
    }
    assert "it forwards" in ran.out
    assert "AXC-C002" not in ran.cases["t/missing-value/--slow"]["reason"]


@real_tools
@posix
@pytest.mark.parametrize(
    ("program", "has_subcommands"),
    [("git", 1), ("pip", 1), ("cargo", 1), ("ruff", 1), ("tar", 0), ("grep", 0), ("sed", 0)],
)
def test_well_known_programs_get_no_false_alarm(project, program, has_subcommands):
    needs(program)
    if not has_subcommands and b"GNU" not in subprocess.run([program, "--version"], capture_output=True).stdout:
        pytest.skip(f"GNU {program} is not installed")
    ran = project.probe(program)
    assert ran.outcomes == ["ok" if has_subcommands else "skipped", "ok", "ok"], ran.out


@real_tools
@posix
def test_unzip_exits_0_on_an_unknown_flag(project):
    needs("unzip")
    assert project.probe("unzip").cases["unzip/unknown-flag"]["outcome"] == "false-success"
