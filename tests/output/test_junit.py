"""The JUnit file."""

from xml.etree import ElementTree

from records import read_report
from samples import HOSTILE
from support import CLEAN, control, control_that_holds, python, reporting


def test_junit_reads_back_to_the_same_counts(project):
    missed = control(HOSTILE, "detected", reporting(0, CLEAN, before=r"print('\x00\x1b]]>')"))
    project.run(
        control_that_holds(),
        missed,
        control("crash", "pass", python("1/0")),
        control_that_holds("s", skip="later"),
        flags=["--junit", "j.xml"],
    )
    report = read_report("junit", (project.root / "j.xml").read_bytes())
    assert [(case.id, case.kind) for case in report.cases] == [
        ("holds", "clean"),
        (HOSTILE, "finding"),
        ("crash", "error"),
        ("s", "skipped"),
    ]
    totals = ElementTree.parse(project.root / "j.xml").getroot().attrib
    assert [totals[key] for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]


def test_junit_is_red_whenever_the_gate_is(project):
    project.run(control_that_holds(skip="later"), flags=["--junit", "j.xml"])
    assert ElementTree.parse(project.root / "j.xml").find(".//error") is not None
