"""JUnit, SARIF, lines and go-test reports, including the shapes that have fooled other readers."""

import json
import re

import pytest
from support import CLEAN, VIOLATION, control, native, python, writing

from verdict_gate.core.matcher import matches
from verdict_gate.core.observation import Ending, NoReport, Observation
from verdict_gate.core.spec import Checker, ExitCodes, Format, Matcher
from verdict_gate.core.verdict import classify
from verdict_gate.reports.read import interpret, parse

PATTERN = re.compile(r"^(?P<file>[^:]+):(?P<line>\d+): (?P<level>\w+) (?P<id>\w+) (?P<message>.*)$")
PASSED = '<testcase classname="t" name="fine"/>'


def read(kind, data, **keys):
    checker = Checker((), format=Format(kind), pattern=PATTERN, **keys)
    report = parse(data.encode() if isinstance(data, str) else data, checker)
    return report if isinstance(report, NoReport) else interpret(report, checker, (), "/repo")


def judged(kind, data, code):
    return classify(Observation(Ending(code), read(kind, data)), ExitCodes((0,), (1,)))


def suite(*parts):
    return f'<testsuites><testsuite name="s" tests="6" failures="1">{"".join(parts)}</testsuite></testsuites>'


def sarif(**run):
    return json.dumps({"runs": [run]}, ensure_ascii=False)


def events(*rows):
    keys = ("Action", "Test", "Output")
    return "".join(
        json.dumps({"Package": "p"} | dict(zip(keys, row, strict=False)), ensure_ascii=False) + "\n" for row in rows
    )


def test_exit_1_with_an_all_passing_report_is_inconsistent():
    assert judged("junit", suite(PASSED), 1).verdict == "inconsistent"


@pytest.mark.parametrize(
    ("kind", "data", "named"),
    [
        ("junit", suite(PASSED, '<testsuite name="deep"><error message="no database"/></testsuite>'), "no database"),
        ("junit", suite(PASSED, '<failure message="beforeAll"/>'), "beforeAll"),
        ("junit", suite(), "nothing ran"),
        ("junit", suite(PASSED, "<testcase/>"), "no name"),
        ("junit", suite('<testcase name="a" status="disabled"/>'), "nothing ran"),
        (
            "junit",
            suite(PASSED)[:-20],
            "junit report is no evidence, since it is not well-formed XML (`unclosed token: line 1",
        ),
        ("junit", "<checkstyle/>", "root element"),
        ("junit", sarif(results=[]), "junit report"),
        ("junit", "", "junit report is no evidence, since it is empty"),
        ("junit", '<!DOCTYPE a [<!ENTITY x "y">]><testsuite><testcase name="&x;"/></testsuite>', "entity"),
        ("junit", "<testsuite>" * 5000 + PASSED + "</testsuite>" * 5000, "nested"),
        ("sarif", sarif(), "`results`"),
        ("sarif", sarif(results=None), "`results`"),
        ("sarif", sarif(results=[], invocations=[{"executionSuccessful": False}]), "`executionSuccessful`"),
        ("sarif", sarif(results=[], invocations={"executionSuccessful": False}), "`invocations`"),
        (
            "sarif",
            sarif(results=[], invocations=[{"toolExecutionNotifications": [{"level": "error"}]}]),
            "Notifications",
        ),
        ("sarif", '{"runs": []}', "`runs`"),
        ("sarif", suite(PASSED), "sarif report is no evidence, since it is not JSON at line 1, column 1"),
        ("go-test", events(("run", "A"), ("pass", "A")), "never ended"),
        ("go-test", events(("run", "A"), ("pass", "A"), ("run", "B"), ("fail",)), "never ended"),
        (
            "go-test",
            events(("fail", "A/x"), ("output", "A", "panic: nil map\n"), ("fail", "A"), ("fail",)),
            "panic: nil map",
        ),
        ("go-test", "ok  \tp\t0.01s\n", "go-test report"),
        ("go-test", native(CLEAN), "`Action`"),
    ],
    ids=lambda value: value[:30],
)
def test_a_run_level_failure_is_neither_a_pass_nor_a_detection(kind, data, named):
    for code in (0, 1):
        judgement = judged(kind, data, code)
        assert judgement.verdict in ("crashed", "inconsistent")
        assert named in judgement.reason


def test_surefires_retries():
    flaky = suite('<testcase name="a"><flakyFailure message="x"/><flakyFailure message="x"/></testcase>')
    rerun = suite('<testcase name="a"><failure message="x"/>', '<rerunFailure message="x"/>' * 3, "</testcase>")
    assert [case.kind for case in read("junit", flaky).cases] == ["clean"]
    assert [case.kind for case in read("junit", rerun).cases] == ["violation"]


def test_an_assertion_is_told_by_its_type_not_by_a_word_in_its_message():
    failures = (
        f'<testcase name="t"><failure message="{text}"/></testcase>' for text in ("assert 1", "OSError: assert 1")
    )
    report = read("junit", suite(*failures), assertions=(Matcher(type="assert"),))
    assert [case.kind for case in report.cases] == ["violation", "error"]


def test_a_test_answers_to_each_of_its_names():
    (case,) = read(
        "junit", suite('<testcase classname="tests.cart" name="test_total[1-[a]]"><failure/></testcase>')
    ).cases
    for name in ("test_total", "test_total[1-[a]]", "test_total[1*", "tests.cart.test_total", "*.test_tota?"):
        assert matches(Matcher(id=name), case)
    for name in ("test_tota", "test_total[2]", "test_total[*2]", "cart.test_total"):
        assert not matches(Matcher(id=name), case)


def test_a_go_failure_outlasts_a_later_pass():
    rows = ("run", "A"), ("fail", "A"), ("run", "A"), ("pass", "A"), ("fail",)
    assert judged("go-test", events(*rows), 1).verdict == "detected"


@pytest.mark.parametrize(
    ("location", "file"),
    [
        ({"uri": "file:///repo/my%20src/%E2%82%AC.py"}, "my src/€.py"),
        ({"uri": "./src/../a.py"}, "sub/a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "src/a.py"),
        ({"index": 0}, "sub/listed.py"),
        ({"uri": "file:///C:/code/a.py"}, "C:/code/a.py"),
        ({"uri": "file:///repository/a.py"}, "/repository/a.py"),
    ],
)
def test_paths_come_out_relative_to_the_root(location, file):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///repo/"}}
    result = {"ruleId": "R", "locations": [{"physicalLocation": {"artifactLocation": location}}]}
    data = sarif(results=[result], originalUriBaseIds=bases, artifacts=[{"location": {"uri": "listed.py"}}])
    assert read("sarif", data, cwd="sub").cases[0].file == file


def test_sarif_levels_suppressions_and_rules():
    rules = [{"id": "R", "defaultConfiguration": {"level": "error"}}]
    results = [
        {"ruleIndex": 0},
        {"rule": {"id": "R"}, "suppressions": [{"status": "rejected"}]},
        {"ruleId": "R", "suppressions": [{"kind": "inSource"}]},
        {"ruleId": "R", "kind": "pass"},
        {"ruleId": "R", "level": "warning"},
    ]
    report = read("sarif", sarif(results=results, tool={"driver": {"rules": rules}}), levels=("error",))
    assert [(case.id, case.kind) for case in report.cases] == [("R", "violation")] * 2 + [("R", "note")] * 3


SAMPLES = {
    "native": json.dumps({"final": True, "cases": [VIOLATION | {"id": "dérive"}]}, indent=1, ensure_ascii=False),
    "junit": '<?xml version="1.0" encoding="utf-8"?>\n'
    + suite('<testcase name="dérive"><failure>x\ny</failure></testcase>'),
    "sarif": sarif(results=[{"ruleId": "dérive"}]),
    "lines": "a.py:1: error dérive found\n",
    "go-test": events(("run", "dérive"), ("fail", "dérive"), ("fail",)),
}
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines at the end": lambda text: (text + "\n\n").encode(),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_report_as_tools_save_it(kind, form):
    report = read(kind, SAVED[form](SAMPLES[kind]))
    assert report == read(kind, SAMPLES[kind])
    assert [(case.id, case.kind) for case in report.cases] == [("dérive", "violation")]


@pytest.mark.parametrize("stream", ["stderr", "stdout"])
def test_a_crash_after_a_finding_line_is_a_crash(project, stream):
    keys = {
        "format": "lines",
        "pattern": PATTERN.pattern,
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


def test_a_note_does_not_spoil_a_positive_control(project):
    run = python(writing(sarif(results=[{"ruleId": "no-eval", "level": "warning"}])))
    assert project.run(control("c", "pass", run, checker="eslint")).code == 0
