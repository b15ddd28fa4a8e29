"""The real action.yml, run by act from another repository; and its launcher."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from support import (
    CLEAN,
    FINDING,
    PYTHON,
    REPOSITORY,
    control,
    control_that_holds,
    linux,
    native,
    needs,
    posix,
    python,
    real_tools,
    reporting,
    wait_for,
)
from workflows import USES, act

OUTPUTS = ("passed", "exit-code", "total", "failed", "results", "cli")
CHECKOUT = {"uses": "actions/checkout@v4"}


def gate_step(name, **inputs):
    return {"id": name, "uses": USES, "continue-on-error": True, "with": inputs}


def keeping(project, *names):
    """A step that saves those steps' outcomes and outputs where the test can read them."""
    save = f'printf %s "$STEPS" > {project.outside}/steps.json'
    results = "".join(f'\ncp "${{{{ steps.{name}.outputs.results }}}}" {project.outside}/{name}.json' for name in names)
    return {"run": save + results, "env": {"STEPS": "${{ toJSON(steps) }}"}}


def steps_of(project):
    return json.loads((project.outside / "steps.json").read_text())


def manifest(*controls):
    return json.dumps({"control": controls})


@real_tools
@linux
def test_the_action_is_green_on_good_controls_and_red_on_each_kind_of_failure(project):
    bad = {"crashed": python("1/0"), "inconsistent": reporting(3, CLEAN), "missed": reporting(0, CLEAN)}
    project.write({f"{name}.json": manifest(control("c", "detected", run)) for name, run in bad.items()})
    project.write({"good.json": manifest(control_that_holds(), control("clean", "pass", reporting(0, CLEAN)))})
    project.write({"json.py": "raise SystemExit(0)", "verdict_gate/__init__.py": "raise SystemExit(0)"})
    names = ["good", *bad]
    done = act(
        project, [CHECKOUT, *(gate_step(name, manifest=f"{name}.json") for name in names), keeping(project, *names)]
    )
    assert done.returncode == 0, done.stdout + done.stderr
    steps = steps_of(project)
    assert [[steps[name]["outcome"], *(steps[name]["outputs"][key] for key in OUTPUTS[:4])] for name in names] == [
        ["success", "true", "0", "2", "0"],
        ["failure", "false", "1", "1", "1"],
        ["failure", "false", "1", "1", "1"],
        ["failure", "false", "3", "1", "1"],
    ]
    verdicts = [json.loads((project.outside / f"{name}.json").read_text())["cases"][0]["verdict"] for name in bad]
    assert verdicts == ["crashed", "inconsistent", "pass"]
    assert "All 2 controls held" in done.stdout
    assert "::error file=missed.json" in done.stdout


@real_tools
@linux
def test_one_uses_step_fails_the_workflow(project):
    project.write({".github/verdict-gate.toml": "[[control]]\nid = 'c'\nrun = 'exit 1'\nexpect = 'detected'\n"})
    done = act(project, [CHECKOUT, {"uses": USES}])
    assert done.returncode == 1
    assert "1 of 1 control failed" in done.stdout


@real_tools
@linux
def test_a_later_step_runs_the_shell_template_through_the_cli_output(project):
    project.write({"m.json": manifest(control_that_holds()), "check.py": reporting(3, FINDING)[-1]})
    template = (REPOSITORY / "scripts/negative-control.sh").read_text()
    later = {"run": f'PATH=$(dirname "$CLI"):$PATH\n{template}', "env": {"CLI": "${{ steps.gate.outputs.cli }}"}}
    done = act(project, [CHECKOUT, gate_step("gate", manifest="m.json"), later])
    assert done.returncode == 0
    assert "| detected, as it should be" in done.stdout


@real_tools
@linux
def test_a_control_gets_the_variables_of_a_plain_step(project):
    def saves_its_variables(name):
        return [
            "sh",
            "-c",
            f"cat /proc/$$/environ > {project.outside / name}; echo '{native(CLEAN)}' > $VERDICT_REPORT",
        ]

    project.write({"api/m.json": manifest(control("c", "pass", saves_its_variables("control")))})
    project.write({"later.json": manifest(control("c", "pass", saves_its_variables("later")))})
    env = {"spring.profiles.active": "ci", "MY-VAR": "1"}
    gate = gate_step("gate", manifest="m.json", **{"working-directory": "api"}) | {"env": env}
    later = {"run": '"${{ steps.gate.outputs.cli }}" run later.json', "env": env}
    assert act(project, [CHECKOUT, gate, later]).returncode == 0
    for name in ("control", "later"):
        variables = (project.outside / name).read_text().split("\0")
        assert {"spring.profiles.active=ci", "MY-VAR=1"} <= set(variables)
        assert [item for item in variables if item.startswith(("VERDICT_GATE_", "vg_"))] == []


def path_with_only(project, **programs):
    folder = project.outside / "bin"
    folder.mkdir()
    for name, real in (
        {name: shutil.which(name) for name in ("sh", "bash", "sed", "mktemp", "chmod", "dirname")} | programs
    ).items():
        (folder / name).symlink_to(real)
    return str(folder)


@real_tools
@linux
def test_an_old_python_on_path_and_a_new_one_in_the_tool_cache(project):
    needs("python3.9")
    old = subprocess.run(["python3.9", "-c", "import sys; print(sys.executable)"], capture_output=True, text=True)
    if old.returncode:
        pytest.skip("python3.9 is not installed")
    cached = project.outside / "cache/Python/3.12.0/x64/bin/python3"
    cached.parent.mkdir(parents=True)
    cached.symlink_to(os.path.realpath(PYTHON))
    own = ["python3", *reporting(0, CLEAN, before="assert sys.version_info[:2] == (3, 9)")[1:]]
    project.write({"m.json": manifest(control("sees-its-own-python", "pass", own))})
    env = {
        "PATH": path_with_only(project, python3=old.stdout.strip()),
        "RUNNER_TOOL_CACHE": str(project.outside / "cache"),
    }
    done = act(project, [CHECKOUT, {"uses": USES, "with": {"manifest": "m.json"}, "env": env}])
    assert done.returncode == 0, done.stdout
    assert "1 control held" in done.stdout


@real_tools
@linux
def test_three_shards_and_a_merge_give_the_rows_of_one_run(project):
    project.write(
        {
            "m.json": manifest(
                *(control_that_holds(f"c{n}") for n in range(6)), control("missed", "detected", reporting(0, CLEAN))
            )
        }
    )
    shards = [
        gate_step(f"s{k}", manifest="m.json", shard=f"{k}/3", results=f"shards/{k}/r.json", jobs="2") for k in (1, 2, 3)
    ]
    whole, merged = gate_step("whole", manifest="m.json"), gate_step("merged", merge="shards/1\nshards/2\nshards/3\n")
    done = act(project, [CHECKOUT, whole, *shards, merged, keeping(project, "whole", "merged")])
    steps = steps_of(project)
    assert [steps["merged"]["outputs"][key] for key in OUTPUTS[:4]] == ["false", "3", "7", "1"], done.stdout
    rows = [
        [case | {"seconds": 0} for case in json.loads((project.outside / f"{name}.json").read_text())["cases"]]
        for name in ("whole", "merged")
    ]
    assert rows[0] == rows[1]


@real_tools
@linux
@pytest.mark.parametrize(("sabotage", "green"), [("true", True), ("test ${{ matrix.shard }} != 2", False)])
def test_the_sharded_example_is_green_only_when_every_shard_arrives(project, sabotage, green):
    """The artifact actions need GitHub's service, so a folder carries the files."""
    store = project.outside / "artifacts"
    store.mkdir()
    text = (REPOSITORY / "docs/examples/sharded.yml").read_text().replace("OWNER/verdict-gate@v1", USES)
    text = text.replace("# Install your checkers here.", f"- run: {sabotage}")
    for action, command in (
        ("upload", f'cp "${{{{ steps.controls.outputs.results }}}}" {store}'),
        ("download", f"cp -r {store} shards"),
    ):
        text = re.sub(rf"uses: actions/{action}-artifact.*\n +with:\n(?: {{10}}.*\n)+", f"run: {command}\n", text)
    controls = "".join(
        f"[[control]]\nid = 'c{n}'\nrun = {json.dumps(reporting(0, CLEAN))}\nexpect = 'pass'\n" for n in range(4)
    )
    project.write({".github/verdict-gate.toml": controls})
    done = act(project, text)
    assert (done.returncode == 0) == green, done.stdout + done.stderr
    assert ("All 4 controls held" if green else "missing: shard 2/3") in done.stdout


@real_tools
@linux
def test_this_repositorys_own_action_job(project):
    for name in ("scripts", "verdict_gate", "docs/examples"):
        shutil.copytree(REPOSITORY / name, project.root / name)
    shutil.copy(REPOSITORY / "action.yml", project.root)
    done = act(
        project, (REPOSITORY / ".github/workflows/ci.yml").read_text(), "-j", "action", "--matrix", "os:ubuntu-latest"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Success - Main The trap is red" in done.stdout


def launch(project, **inputs):
    project.in_actions()
    env = project.env | {f"VERDICT_GATE_{name.upper()}": value for name, value in inputs.items()}
    command = ["sh", REPOSITORY / "scripts/action"]
    return subprocess.Popen(command, cwd=project.root, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@posix
def test_on_windows_the_controls_get_the_path_that_the_job_had_before_gits_bash(project):
    project.write({"../bin/cygpath": '#!/bin/sh\necho "$2"\n'})
    (project.outside / "bin/cygpath").chmod(0o755)
    own = f"{project.outside}/bin:{project.env['PATH']}"
    project.env |= {"RUNNER_OS": "Windows", "HOME": "/c/Users/a", "PATH": f"/mingw64/bin:/usr/bin:/c/Users/a/bin:{own}"}
    project.write(
        {"m.json": manifest(control("c", "pass", reporting(0, CLEAN, before=f"assert os.environ['PATH'] == {own!r}")))}
    )
    assert project.finish(launch(project, python=PYTHON, manifest="m.json")).code == 0


@posix
def test_inputs_stay_text_and_do_not_reach_the_controls(project):
    unseen = reporting(0, CLEAN, before="assert not any(name.startswith('VERDICT_GATE_') for name in os.environ)")
    names = ["a b", "$(touch owned)", "-x", "left out"]
    project.write({"my dir/-m.json": manifest(*(control(name, "pass", unseen) for name in names))})
    inputs = {
        "working_directory": "my dir",
        "manifest": "-m.json",
        "only": "  a b\n\n$(touch owned)\n-*\n",
        "junit": "j.xml",
    }
    assert project.finish(launch(project, python=PYTHON, **inputs)).code == 0
    assert project.outputs["total"] == "3"
    assert sorted(path.name for path in project.root.rglob("*")) == ["-m.json", "j.xml", "my dir"]


@posix
@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        ({"working_directory": "gone"}, "working-directory"),
        ({"python": "false"}, "python input"),
        ({"merge": "x", "shard": "1/2"}, "merge input"),
        ({"merge": "x", "if_changed": "true"}, "if-changed input"),
        ({"if_changed": "yes"}, "if-changed input"),
        ({"shard": "0/2"}, "K/N"),
        ({"command": "audti"}, "command input"),
        ({"command": "audit", "only": "x"}, "An audit runs no control"),
        ({"command": "setup", "manifest": "x"}, "setup runs nothing"),
    ],
)
def test_a_bad_input_sets_the_outputs(project, inputs, named):
    ran = project.finish(launch(project, **inputs))
    assert (ran.code, project.outputs["passed"], project.outputs["exit-code"]) == (2, "false", "2")
    assert named in ran.annotations()[0]
    assert named in project.summary


@posix
def test_without_a_python_the_launcher_says_how_to_get_one(project):
    project.env |= {"PATH": path_with_only(project), "RUNNER_TOOL_CACHE": str(project.outside)}
    ran = project.finish(launch(project))
    assert (ran.code, project.outputs["passed"]) == (1, "false")
    assert "actions/setup-python" in ran.annotations()[0]


@posix
def test_a_signal_to_the_launcher_reaches_the_gate(project):
    project.write(
        {"m.json": manifest(control("c", "pass", python("import time; open('started', 'w'); time.sleep(600)")))}
    )
    process = launch(project, manifest="m.json", results=str(project.results_file))
    wait_for((project.root / "started").exists)
    process.send_signal(signal.SIGINT)
    ran = project.finish(process)
    assert (ran.code, ran.outcomes, project.outputs["passed"]) == (1, ["not-run"], "false")


@posix
@pytest.mark.parametrize(
    "inputs", [{"merge": " \n"}, {"results": "shards/"}], ids=["blank merge", "results in a folder"]
)
def test_an_input_that_names_no_file_is_a_usage_error(project, inputs):
    project.write({".github/verdict-gate.toml": 'control = [{id = "c", expect = "pass", run = "true"}]'})
    assert project.finish(launch(project, **inputs)).code == 2
    assert (project.outputs["passed"], (project.root / "shards").exists()) == ("false", False)


@posix
def test_without_a_python_an_earlier_runs_files_go_and_no_other(project):
    project.run(control_that_holds(), flags=["--junit", "junit.xml"])
    project.write({"notes.txt": "precious"})
    project.finish(launch(project, python="gone", results=str(project.results_file), junit="junit.xml"))
    project.finish(launch(project, python="gone", results="notes.txt"))
    assert ([path.name for path in project.root.iterdir()], project.results_file.exists()) == (["notes.txt"], False)
