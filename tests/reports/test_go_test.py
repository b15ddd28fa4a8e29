"""The event stream of `go test -json`."""

import pytest
from records import judged_report, read_report
from samples import go_events


def test_a_go_failure_outlasts_a_later_pass():
    rows = ("run", "A"), ("fail", "A"), ("run", "A"), ("pass", "A"), ("fail",)
    assert judged_report("go-test", go_events(*rows), 1).verdict == "detected"


PANIC = [("output", "B", "panic: boom\n"), ("output", "B", "\n"), ("output", "", "goroutine 7 [running]:\n")]


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ([("fail", "A"), *PANIC, ("pass", "B")], "inconsistent"),
        ([("output", "A", "    suite.go:87: test panicked: boom\n"), ("fail", "A"), ("pass", "B")], "inconsistent"),
        ([("fail", "A"), ("output", "B", "panic: only a word\n"), ("pass", "B")], "detected"),
    ],
    ids=["printed under another test", "recovered by a library", "no real panic"],
)
def test_a_panic_is_no_detection(rows, verdict):
    assert judged_report("go-test", go_events(("run", "A"), ("run", "B"), *rows, ("fail",)), 1).verdict == verdict


def test_a_test_whose_subtests_all_skip_has_tested_nothing():
    rows = ("run", "A"), ("run", "A/b"), ("run", "A/b/c"), ("skip", "A/b/c"), ("pass", "A/b"), ("pass", "A"), ("pass",)
    assert "nothing ran" in judged_report("go-test", go_events(*rows), 0).reason


@pytest.mark.parametrize(("ending", "code", "verdict"), [("pass", 0, "pass"), ("fail", 1, "inconsistent")])
def test_a_benchmark_ends_with_its_package(ending, code, verdict):
    assert judged_report("go-test", go_events(("run", "BenchmarkA"), (ending,)), code).verdict == verdict


def test_a_parent_has_the_message_of_its_failed_subtest():
    rows = ("run", "A"), ("output", "A/b", "got 2"), ("fail", "A/b"), ("output", "A/c", "fine"), ("pass", "A/c")
    assert read_report("go-test", go_events(*rows, ("fail", "A"), ("fail",))).cases[0].message == "got 2"
