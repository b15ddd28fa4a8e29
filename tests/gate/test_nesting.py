"""A `make check` that calls the gate, under a console control of the same manifest."""

import json
import shlex

import pytest
from support import GATE, control, control_that_holds, linux, posix

CALL = shlex.join([*GATE, "run"])
CHECK = "! grep -l FIXME a.txt"
KEYS = {"format": "console", "timeout": 60}
PLANTED = {"plant": {"file": "a.txt", "append": "FIXME"}, "finding": {"message": "a.txt"}}


def run_manifest(project, run):
    controls = [control("clean", "pass", run, **KEYS), control("planted", "detected", run, **KEYS, **PLANTED)]
    project.write({"a.txt": "", "sub/x": "", "m.json": json.dumps({"control": controls})})
    return project.gate("run", "m.json", "--results", project.results_file)


@posix
@pytest.mark.parametrize("call", [f"{CALL} m.json", f"(cd sub; {CALL} ../m.json)"], ids=["beside it", "from a folder"])
def test_the_inner_gate_says_so_and_runs_nothing(project, call):
    ran = run_manifest(project, f"{call} >> {project.outside}/inner; {CHECK}")
    assert ran.outcomes == ["ok", "ok"], ran.out
    assert (project.outside / "inner").read_text().count("so it runs nothing here") == 3


@linux
def test_a_wrapper_that_clears_the_environment_does_not_hide_the_outer_gate(project):
    assert run_manifest(project, f"env -i {CALL} m.json; {CHECK}").outcomes == ["ok", "ok"]


@posix
def test_a_gate_with_another_manifest_runs(project):
    other = [control_that_holds(), control("fails", "pass", "false", **KEYS)]
    project.write({"other.json": json.dumps({"control": other})})
    ran = run_manifest(project, f"{CALL} other.json")
    assert "1 of 2 controls failed" in ran.cases["clean"]["output"]
