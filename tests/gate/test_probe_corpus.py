"""The probes against 65 tiny command lines in nine languages."""

import json
import os
import subprocess

import pytest
from support import DATA, PYTHON, needs, posix, real_tools

PROGRAMS = json.loads((DATA / "probes/index.json").read_text())
OUTCOMES = {
    "pass": "ok",
    "false_success": "false-success",
    "crash": "broken",
    "timeout": "broken",
    "not_applicable": "skipped",
}
COMPILERS = {
    ".c": ["cc", "-o", "built"],
    ".go": ["go", "build", "-o", "built"],
    ".rs": ["rustc", "-o", "built"],
    ".java": ["javac", "-d", "build"],
}


def command_for(project, program):
    source = program["source"]
    text = (DATA / f"probes/programs/{source}.txt").read_text(encoding="utf-8")
    project.write({source: text})
    if compiler := COMPILERS.get(os.path.splitext(source)[1]):
        needs(compiler[0])
        project.call(*compiler, source)
        return ["java", "-cp", "build", "BadJava"] if compiler[0] == "javac" else ["./built"]
    interpreter = program["interpreter"].replace("python3", PYTHON)
    needs(interpreter)
    loads = {f"import {name}": [PYTHON, "-c"] for name in ("click", "typer", "fire", "docopt", "rich")}
    loads |= {f'require("{name}")': ["node", "-e"] for name in ("commander", "yargs")}
    for statement, runner in loads.items():
        if statement in text and subprocess.run([*runner, statement], capture_output=True).returncode:
            pytest.skip(f"what `{statement}` loads is not installed")
    return [interpreter, source]


@real_tools
@posix
@pytest.mark.parametrize("program", [p for p in PROGRAMS if p["source"]], ids=lambda program: program["name"])
def test_verdicts(project, program):
    project.in_actions()
    table = {"id": "p", "run": command_for(project, program), "help": program["help"] or "--help"}
    ran = project.run(
        probe=[table | ({"timeout": 3} if "timeout" in program["verdicts"].values() else {})], flags=["--jobs", "3"]
    )
    expected = {f"p/{name}": OUTCOMES[verdict] for name, verdict in program["verdicts"].items()}
    if program["help"] is None:
        expected = dict.fromkeys(expected, "broken")
    if program["name"] == "bad_hidden_crash":  # a catch-all handler turns the crash into a tidy error
        expected = dict.fromkeys(expected, "ok")
    assert {name: case["outcome"] for name, case in ran.cases.items()} == expected, ran.out
