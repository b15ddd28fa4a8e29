"""The job summary."""

import re

import pytest
from support import CLEAN, FINDING, control, control_that_holds, python, reporting

from verdict_gate.core.outcome import Outcome
from verdict_gate.core.spec import Expect
from verdict_gate.output import summary
from verdict_gate.results.record import GateRun, Result


def test_a_green_summary_says_what_held_and_what_was_not_checked(project):
    project.in_actions()
    project.run(control_that_holds(), control("clean", "pass", reporting(0, CLEAN)))
    assert project.summary.startswith("## ✅ All 2 controls held\n")
    assert "AXC-C002" in project.summary.partition("Not checked")[2]


@pytest.fixture
def red_summary(project):
    project.in_actions()
    # Unbuffered, `print` writes its line break apart, and the traceback could come between.
    script = r"os.write(1, b'last words\n'); 1/0"
    crashes = control("crashes", "detected", python(script), description="Guards the totals.")
    alarm = control("alarm", "pass", reporting(3, FINDING | {"file": "a.csv", "line": 4}))
    project.run(control_that_holds(), crashes, alarm)
    return project.summary


def test_a_red_summary_counts_the_failures(red_summary):
    assert red_summary.startswith("## ❌ 2 of 3 controls failed\n")


def test_a_red_summary_puts_failures_first(red_summary):
    assert re.findall(r"(?m)^\| \S+`(\w+)`", red_summary) == ["crashes", "alarm", "holds"]


@pytest.mark.parametrize(
    "evidence", ["Guards the totals.", "last words\n", "finding c1 at a.csv:4: drift", "--only crashes"]
)
def test_a_red_summary_shows_the_evidence(red_summary, evidence):
    assert evidence in red_summary


def test_a_huge_run_fits_and_keeps_its_totals_and_its_failure():
    held = [Result(f"контроль-{n}", Expect.PASS, Outcome.OK, f"exit 0 with `{'漢' * 190}`") for n in range(4999)]
    last = Result("the-last", Expect.PASS, Outcome.BROKEN, "crashed", output="🙂" * 4000)
    text = summary.render(GateRun((*held, last)))
    assert len(text.encode()) < 1024 * 1024
    assert "1 of 5,000 controls failed" in text
    assert "`the-last` |" in text
    assert "🙂" * 4000 in text
    shown = text.count("`контроль-")
    assert f"Left out to fit GitHub's size limit: {4999 - shown:,} other rows" in text


def test_a_huge_number_of_failures_fits():
    failure = Result("c", Expect.PASS, Outcome.BROKEN, "crashed", output="🙂" * 4000)
    assert len(summary.render(GateRun((failure,) * 20_000)).encode()) < 1024 * 1024
