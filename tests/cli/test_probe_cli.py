"""The flags of `probe-cli`."""

import pytest
from support import REFUSES, write_tool


def probe_a_tool_that_must_not_start(project, *flags):
    started = project.outside / "started"
    ran = project.probe(*write_tool(project, "", f"open({str(started)!r}, 'w')"), flags=[*flags, "--summary", "s.md"])
    assert not started.exists()
    return ran


def test_without_consent_nothing_starts_and_the_rule_is_not_checked(project):
    ran = probe_a_tool_that_must_not_start(project)
    assert ran.code == 1
    assert "--probe errors" in ran.err
    assert "AXC-C002" in (project.root / "s.md").read_text(encoding="utf-8").partition("Not checked")[2]


def test_a_dry_run_starts_nothing_and_says_when_each_probe_would_run(project):
    ran = probe_a_tool_that_must_not_start(project, "--probe", "errors", "--dry-run")
    assert ran.code == 0
    assert "if the help lists subcommands" in ran.out


@pytest.mark.parametrize(("body", "code", "outcome"), [("", 0, "skipped"), ("1/0", 1, "broken"), (REFUSES, 0, "ok")])
def test_disable_waives_exit_0_but_not_a_crash(project, body, code, outcome):
    ran = project.probe(*write_tool(project, body), flags=["--probe", "errors", "--disable", "AXC-C002"])
    assert (ran.code, ran.outcomes) == (code, [outcome] * 3)
    assert "waived" in ran.results["not_checked"][0]
