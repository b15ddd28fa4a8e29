"""The results file, which is itself a native report."""

import pytest
from support import CLEAN, FINDING, GATE, control, control_that_holds, python, reporting


def test_a_violation_is_written_as_a_native_case(project):
    case = project.run(control("c", "detected", reporting(0, CLEAN))).case
    expected = {"ok": False, "error": None, "expect": "detected", "verdict": "pass", "exit": 0}
    assert {key: case[key] for key in expected} == expected
    assert case["violation"].startswith("missed: ")


@pytest.mark.parametrize(
    ("inner", "verdict"),
    [(reporting(3, FINDING), "pass"), (reporting(0, CLEAN), "detected"), (python("1/0"), "crashed")],
)
def test_the_gate_is_a_checker_under_another_gate(project, inner, verdict):
    project.run_words(control("inner", "detected", inner), control_that_holds("skipped", skip="later"))
    inner_manifest = project.manifest_file.rename(project.root / "inner.json")
    outer = control("outer", "pass", [*GATE, "run", str(inner_manifest), "--results", "{report}"])
    assert project.run(outer).case["verdict"] == verdict
