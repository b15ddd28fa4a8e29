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
