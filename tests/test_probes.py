"""Refusals, `[[probe]]` and `probe-cli`."""

import subprocess

import pytest
from support import PYTHON, control, holding, needs, posix, python

HELP = "Usage: tool [--since <date>] <command>\n\nCommands:\n  list  list them\n\nOptions:\n  --since <date>  after\n"
REFUSES = "sys.exit('unknown: ' + sys.argv[-1])"


def tool(project, body, before=""):
    project.write(
        {"tool.py": f"import os, sys\n{before}\nif sys.argv[-1] == '--help': print({HELP!r}); sys.exit()\n{body}\n"}
    )
    return PYTHON, "tool.py"


def refusal(name, run, message="Aborted"):
    return control(name, "refused", run, finding={"message": message})


def test_hand_written_refusals(project):
    ran = project.run(
        refusal("refuses", python("sys.exit('Aborted.')")),
        refusal("exits-0", python("sys.stdin.read(); print('Aborted.')")),
        refusal("crashes", python("raise RuntimeError('Aborted')")),
        refusal("missing", ["no-such-program"], "no-such-program"),
        refusal("mistyped", [PYTHON, "delete.py"], "delete"),
    )
    assert ran.outcomes == ["ok", "false-success", "broken", "broken", "wrong-reason"]
    assert "(rule AXC-C002): exit non-zero on every error, 2 for usage" in ran.cases["exits-0"]["reason"]


@posix
def test_a_missing_program_behind_a_shell_is_no_refusal(project):
    assert project.run(refusal("c", "no-such-program delete", "not found")).outcomes == ["broken"]


@posix
@pytest.mark.parametrize("then", ["echo Aborted > /dev/stderr", "yes Aborted | head -c 3000000 >&2"])
def test_later_output_never_hides_a_crash(project, then):
    assert project.run(refusal("c", f"{PYTHON} -c 1/0 || {then}; exit 2")).outcomes == ["broken"]


@posix
@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_a_scripts_own_syntax_error_is_a_crash(project, shell):
    needs(shell)
    project.write({"tool.sh": "echo Aborted\nfi\n"})
    assert project.run(refusal("c", [shell, "tool.sh"])).outcomes == ["broken"]


def test_a_message_is_found_anywhere_in_long_output(project):
    assert project.run(refusal("c", python("print('Aborted'); print('x\\n' * 10**6); sys.exit(2)"))).code == 0


def test_a_false_success_shows_the_exact_command(project):
    project.in_actions()
    ran = project.probe(*tool(project, ""))
    assert (ran.code, ran.outcomes) == (3, ["false-success"] * 3)
    arguments = [case["command"].rpartition("tool.py ")[2] for case in ran.cases.values()]
    assert arguments == ["axcheck-unknown-subcommand", "--axcheck-unknown-flag", "--since"]
    assert len(ran.annotations()) == 3 and "AXC-C002" in ran.annotations()[0]


def test_probes_run_in_an_empty_folder_and_home(project):
    project.env |= {"HOME": str(project.root), "FORCE_COLOR": "1"}
    isolated = "assert not (os.listdir() or os.listdir(os.environ['HOME']) or os.getenv('FORCE_COLOR'))"
    ran = project.probe(
        *tool(project, REFUSES, f"{isolated}\nopen('litter', 'w'); open(os.path.expanduser('~/litter'), 'w')")
    )
    assert (ran.code, ran.outcomes) == (0, ["ok"] * 3)
    assert [path.name for path in project.root.iterdir()] == ["tool.py"]


@posix
def test_relative_programs_and_modules_work_and_a_subcommand_is_no_path(project):
    tool(project, "assert sys.argv[1] == 'list'\n" + REFUSES)
    project.write({"list/x": "", "bin/run": f"#!{PYTHON}\n" + (project.root / "tool.py").read_text()})
    (project.root / "bin/run").chmod(0o755)
    assert project.probe("bin/run", "list").code == 0
    assert project.probe(PYTHON, "-m", "tool", "list").code == 0


@pytest.mark.parametrize("command", [[PYTHON, "missing.py"], ["no-such-program"], python("1/0"), python("")])
def test_a_program_with_no_help_is_broken(project, command):
    ran = project.probe(*command)
    assert (ran.code, ran.outcomes) == (1, ["broken"] * 3)


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [([], 1, "--probe errors"), (["--probe", "errors", "--dry-run"], 0, "if the help lists subcommands")],
)
def test_nothing_starts_unasked_or_in_a_dry_run(project, flags, code, said):
    started = project.outside / "started"
    ran = project.probe(*tool(project, "", f"open({str(started)!r}, 'w')"), flags=[*flags, "--summary", "s.md"])
    assert (ran.code, started.exists()) == (code, False)
    assert said in ran.out + ran.err
    assert code == 0 or "AXC-C002" in (project.root / "s.md").read_text(encoding="utf-8").partition("Not checked")[2]


@pytest.mark.parametrize(("body", "code", "outcome"), [("", 0, "skipped"), ("1/0", 1, "broken"), (REFUSES, 0, "ok")])
def test_disable_waives_exit_0_but_not_a_crash(project, body, code, outcome):
    ran = project.probe(*tool(project, body), flags=["--probe", "errors", "--disable", "AXC-C002"])
    assert (ran.code, ran.outcomes) == (code, [outcome] * 3)
    assert "waived" in ran.results["not_checked"][0]


def test_a_probe_table_with_flags_and_a_waiver(project):
    run = tool(
        project, f"import time\nif sys.argv[1] == '--slow': time.sleep(600)\nif sys.argv[1] != '--lax': {REFUSES}"
    )
    table = {
        "id": "t",
        "run": run,
        "flags": ["--lax", "--slow"],
        "timeout": 3,
        "skip": {"unknown-subcommand": "it forwards"},
    }
    ran = project.run(holding(), probe=[table], flags=["--only", "t"])
    assert {name: case["outcome"] for name, case in ran.cases.items()} == {
        "t/unknown-subcommand": "skipped",
        "t/unknown-flag": "ok",
        "t/missing-value/--lax": "false-success",
        "t/missing-value/--slow": "broken",
    }
    assert "it forwards" in ran.out and "AXC-C002" not in ran.cases["t/missing-value/--slow"]["reason"]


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


@posix
def test_unzip_exits_0_on_an_unknown_flag(project):
    needs("unzip")
    assert project.probe("unzip").cases["unzip/unknown-flag"]["outcome"] == "false-success"


def test_the_help_says_that_probing_is_no_sandbox(project):
    assert "no sandbox" in " ".join(project.gate("probe-cli", "--help").out.split())
