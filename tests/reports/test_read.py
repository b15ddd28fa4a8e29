"""A report that is damaged, or that shows a failure of the whole run, is never evidence."""

import random

import pytest
from random_inputs import damaged
from records import judged_report, make_checker
from replay import CHECKERS, RUNS
from samples import PASSED_TEST, go_events, junit_suite, sarif_run
from support import CLEAN, native

from verdict_gate.core.observation import Case, CaseKind, Ending, NoReport, Observation, Report
from verdict_gate.core.verdict import classify
from verdict_gate.reports.parsing import interpret, parse


@pytest.mark.parametrize(
    ("kind", "data", "named"),
    [
        (
            "junit",
            junit_suite(PASSED_TEST, '<testsuite name="deep"><error message="no database"/></testsuite>'),
            "no database",
        ),
        ("junit", junit_suite(PASSED_TEST, '<failure message="beforeAll"/>'), "beforeAll"),
        ("junit", junit_suite(), "nothing ran"),
        ("junit", junit_suite(PASSED_TEST, "<testcase/>"), "no name"),
        ("junit", junit_suite('<testcase name="a" status="disabled"/>'), "nothing ran"),
        (
            "junit",
            junit_suite(PASSED_TEST)[:-20],
            "JUnit report is not well-formed XML (`unclosed token: line 1",
        ),
        ("junit", "<checkstyle/>", "root element"),
        ("junit", sarif_run(results=[]), "JUnit report"),
        ("junit", "", "JUnit report is empty"),
        ("junit", '<!DOCTYPE a [<!ENTITY x "y">]><testsuite><testcase name="&x;"/></testsuite>', "entity"),
        ("junit", "<testsuite>" * 5000 + PASSED_TEST + "</testsuite>" * 5000, "nested"),
        ("sarif", sarif_run(), "`results`"),
        ("sarif", sarif_run(results=None), "`results`"),
        ("sarif", sarif_run(results=[], invocations=[{"executionSuccessful": False}]), "`executionSuccessful`"),
        ("sarif", sarif_run(results=[], invocations={"executionSuccessful": False}), "`invocations`"),
        (
            "sarif",
            sarif_run(results=[], invocations=[{"toolExecutionNotifications": [{"level": "error"}]}]),
            "Notifications",
        ),
        ("sarif", '{"runs": []}', "`runs`"),
        ("sarif", junit_suite(PASSED_TEST), "SARIF report is not JSON at line 1, column 1"),
        ("go-test", go_events(("run", "A"), ("pass", "A")), "never ended"),
        ("go-test", go_events(("run", "A"), ("pass", "A"), ("run", "B"), ("fail",)), "never ended"),
        (
            "go-test",
            go_events(("fail", "A/x"), ("output", "A", "panic: nil map\n"), ("fail", "A"), ("fail",)),
            "panic: nil map",
        ),
        ("go-test", "ok  \tp\t0.01s\n", "Go test report"),
        ("go-test", native(CLEAN), "`Action`"),
    ],
    ids=lambda value: value[:30],
)
def test_a_run_level_failure_is_neither_a_pass_nor_a_detection(kind, data, named):
    for code in (0, 1):
        attempt = judged_report(kind, data, code)
        assert attempt.verdict in ("crashed", "inconsistent")
        assert named in attempt.reason


REPORTS = [run for run in RUNS if run["file"] and run["checker"] not in CHECKERS]


def test_a_damaged_report_gives_a_verdict():
    rng, verdicts = random.Random(4), set()
    for run in REPORTS * 15:
        checker = make_checker(run["checker"])
        report = parse(damaged(rng, (run["folder"] / run["file"]).read_bytes()), checker)
        report = report if isinstance(report, NoReport) else interpret(report, checker, (), "/repo")
        verdicts.add(classify(Observation(Ending(run["exit"]), report), checker).verdict)
    assert verdicts == {"pass", "detected", "usage", "crashed", "inconsistent"}


def test_a_truncated_report_is_never_evidence():
    for run in (run for run in REPORTS if run["situation"] in ("clean", "finding")):
        checker, data = make_checker(run["checker"]), (run["folder"] / run["file"]).read_bytes().rstrip()
        if checker.format.name in ("junit", "sarif"):
            assert all(isinstance(parse(data[:size], checker), NoReport) for size in range(0, len(data), 7))
        elif checker.end:
            assert not parse(data[: len(data) // 2], checker).is_final


@pytest.mark.parametrize(("cases", "examined"), [((), 12), ((Case(CaseKind.FINDING, "E902"),), 11)])
def test_a_readers_own_count_is_kept_less_the_findings_that_are_errors(cases, examined):
    assert interpret(Report(cases, 12), make_checker(errors="E902"), (), "/repo").examined == examined
