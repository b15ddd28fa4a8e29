"""Where a report comes from: a fresh file or a stream."""

import pytest
from support import CLEAN, FINDING, FLOOD, control, linux, native, python, report_writer, reporting, run_with_limits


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


FLAKE8_LINE = "a.py:1:1: F401 unused"
# The ways in which a control that builds on flake8, which reports on stdout, can name the report file or not.
NAMES_THE_FILE = [{"args": ["{report}"]}, {"args": ["$VERDICT_REPORT"]}, {"env": {"OUT": "{report}"}}]
KEEPS_THE_STREAM = [{}, {"report": "stdout", "args": ["{report}"]}]


def like_flake8(project, expect, code, keys, *, prints="", writes=None):
    source = f"print({prints!r})\n{'' if writes is None else report_writer(writes)}sys.exit({code})"
    finding = {"finding": "F401"} if expect == "detected" else {}
    return project.run(control("c", expect, python(source), checker="flake8", **keys, **finding)).case


@pytest.mark.parametrize("keys", NAMES_THE_FILE + KEEPS_THE_STREAM, ids=str)
def test_a_file_never_hides_a_finding_that_was_printed(project, keys):
    case = like_flake8(project, "pass", 0, keys, prints=FLAKE8_LINE, writes=native(CLEAN))
    assert (case["outcome"], case["verdict"]) == ("broken", "inconsistent")


@pytest.mark.parametrize("keys", NAMES_THE_FILE + KEEPS_THE_STREAM, ids=str)
def test_a_stream_never_hides_a_finding_that_was_written(project, keys):
    assert like_flake8(project, "pass", 0, keys, prints="Linting", writes=FLAKE8_LINE)["outcome"] == "broken"


@pytest.mark.parametrize("keys", NAMES_THE_FILE + KEEPS_THE_STREAM, ids=str)
@pytest.mark.parametrize("writes", [None, native(CLEAN)], ids=["no file", "another file"])
def test_a_printed_finding_is_a_detection(project, keys, writes):
    assert like_flake8(project, "detected", 1, keys, prints=FLAKE8_LINE, writes=writes)["outcome"] == "ok"


@pytest.mark.parametrize("keys", NAMES_THE_FILE + KEEPS_THE_STREAM, ids=str)
def test_a_command_that_sends_its_report_to_the_file_is_told_how_to_have_that_read(project, keys):
    case = like_flake8(project, "detected", 1, keys, writes=FLAKE8_LINE)
    assert (case["outcome"], 'set `report = ""`' in case["reason"]) == ("broken", True)
    assert like_flake8(project, "detected", 1, keys | {"report": ""}, writes=FLAKE8_LINE)["outcome"] == "ok"


def test_so_is_one_whose_report_there_is_clean(project):
    case = project.run(control("c", "pass", reporting(0, CLEAN), report="stdout")).case
    assert (case["outcome"], 'set `report = ""`' in case["reason"]) == ("broken", True)


def test_a_whole_report_on_the_stream_counts_whatever_a_child_wrote(project):
    run = reporting(0, FINDING, before=f"print({native(CLEAN)!r})")
    assert project.run(control("c", "pass", run, report="stdout")).outcomes == ["ok"]


def test_a_refusal_gets_a_report_path_with_its_formats_suffix(project):
    run = python("sys.exit('wrote ' + os.path.splitext(os.environ['VERDICT_REPORT'])[1])")
    refusal = control("c", "refused", run, checker="pytest", finding={"message": "wrote .xml"})
    assert project.run(refusal).outcomes == ["ok"]


def test_a_missing_report_after_a_traceback_is_put_down_to_the_crash(project):
    reason = project.run(control("c", "pass", python("raise KeyError"))).case["reason"]
    assert reason.endswith("ends with `KeyError`. Fix that failure first.")
