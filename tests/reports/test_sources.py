"""Where a report comes from: a fresh file or a stream."""

import pytest
from support import CLEAN, FINDING, FLOOD, control, linux, native, python, reporting, run_with_limits


@pytest.mark.parametrize(("report", "outcome"), [("stdout", "ok"), ("output", "ok"), ("stderr", "broken")])
def test_a_stream_can_be_the_report(project, report, outcome):
    printing = python(f"print({native(FINDING)!r}); sys.exit(3)")
    silent = control("next", "detected", python("sys.exit(3)"), report=report)
    assert project.run(control("c", "detected", printing, report=report), silent).outcomes == [outcome, "broken"]


@linux
@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("f.truncate(150 * 2**20)", "limit of 128 MiB"),
        ("""f.write('{"final": true, "cases": [' + '{},' * 20_000_000 + '{}]}')""", "too large"),
    ],
)
def test_a_huge_report_is_refused(project, source, said):
    run = python(f"with open(os.environ['VERDICT_REPORT'], 'w') as f: {source}")
    assert said in run_with_limits(project, *project.run_words(control("c", "pass", run))).case["reason"]


@linux
def test_a_stream_that_passes_the_limit_stops_the_checker(project):
    case = run_with_limits(project, *project.run_words(control("c", "pass", python(FLOOD), report="stderr"))).case
    assert case["outcome"] == "broken"
    assert "limit of 128 MiB" in case["reason"]


@pytest.mark.parametrize("keys", [{}, {"report": "stdout", "args": ["{report}"]}], ids=["inherited", "own"])
def test_a_file_never_takes_the_place_of_a_stream_report(project, keys):
    hides_its_finding = reporting(0, CLEAN, before="print('a.py:1:1: F401 unused')")
    case = project.run(control("c", "pass", hides_its_finding, checker="flake8", **keys)).case
    assert (case["outcome"], case["verdict"]) == ("broken", "inconsistent")
