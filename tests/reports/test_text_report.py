"""Plain text as a report."""

import pytest
from records import read_report
from samples import PATTERN
from support import control, python


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
def test_a_crash_after_a_finding_line_is_a_crash(project, stream):
    keys = {
        "format": "lines",
        "pattern": PATTERN,
        "report": "stdout",
        "exit": {"detected": [1]},
        "finding": "E1",
    }
    finds = "print('\\x1b[1ma.py\\x1b[0m:1: error E1 found', flush=True)"
    dies = python(f"{finds}; sys.stderr = sys.{stream}; 1/0")
    ran = project.run(
        control("finds", "detected", python(f"{finds}; sys.exit(1)"), **keys), control("dies", "detected", dies, **keys)
    )
    assert ran.outcomes == ["ok", "broken"]


@pytest.mark.parametrize("data", [b"a\0TODO\n", b"ab\0TODO\n", b"\0a TODO\n", b"a\0\0\0TODO\n"])
def test_a_nul_near_the_start_is_not_taken_for_another_encoding(data):
    """`grep -HZ` prints a NUL after the file's name, which may be one letter long."""
    assert [case.id for case in read_report("lines", data, pattern="(?P<id>TODO)").cases] == ["TODO"]


def cases(text, *fields, **keys):
    return [tuple(getattr(case, field) for field in fields) for case in read_report("lines", text, **keys).cases]


def test_a_string_is_tried_once_on_each_line_and_a_list_on_the_whole_text():
    assert cases("E1 E2\nE3", "id", pattern=r"(?P<id>E\d)") == [("E1",), ("E3",)]
    assert cases("E1 E2\nE3", "id", pattern=[r"(?P<id>E\d)"]) == [("E1",), ("E2",), ("E3",)]
    assert cases("a\r\n  b", "id", "message", pattern=[r"^a\n  b$"]) == [("finding", "a b")]


def test_a_heading_names_the_file_of_the_matches_after_it():
    patterns = [r"^ (?P<id>E\d)(?: in (?P<file>.+))?", r"^(?P<heading>\S+)$"]
    found = cases(" E0\na.py\n E1\n E2 in c.py\nb.py\n E3", "id", "file", pattern=patterns)
    assert found == [("E0", ""), ("E1", "a.py"), ("E2", "c.py"), ("E3", "b.py")]


def test_the_first_pattern_that_reports_a_test_decides_what_it_is():
    patterns = [r"^(?P<suite>)(?P<id>\w+) raised (?P<type>\w+)", r"^FAIL (?P<suite>)(?P<id>\w+)"]
    found = cases("FAIL a\nFAIL b\na raised Wrong", "id", "kind", pattern=patterns, assertions=[{"type": "Wrong"}])
    assert found == [("b", "error"), ("a", "finding")]


def test_a_pattern_may_give_what_the_text_lacks():
    patterns = [{"regex": r"^! (?P<id>\w+)", "id": "style/{id}", "level": "warning"}, {"regex": "^-", "skipped": True}]
    found = cases("! tabs\n-", "id", "kind", pattern=patterns, levels=["error"])
    assert found == [("style/tabs", "note"), ("finding", "skipped")]


@pytest.mark.parametrize(
    ("text", "code", "verdict"),
    [
        ("E1\nran 2", 1, "detected"),
        ("E1", 1, "crashed"),
        ("", 0, "pass"),
        ("ran no\nran 1,024", 0, "pass"),
        ("ran no\nran 0", 0, "inconsistent"),
    ],
)
def test_the_closing_line_and_its_count(project, text, code, verdict):
    keys = {
        "format": "lines",
        "report": "stdout",
        "exit": {"detected": [1]},
        "pattern": "E1",
        "end": "^ran (?P<count>.+)",
    }
    assert (
        project.run(control("c", "pass", python(f"print({text!r}); sys.exit({code})"), **keys)).case["verdict"]
        == verdict
    )
