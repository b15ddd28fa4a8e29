"""SARIF reports."""

import pytest
from records import read_report
from samples import sarif_run
from support import control, python, report_writer


@pytest.mark.parametrize(
    ("location", "file"),
    [
        ({"uri": "file:///repo/my%20src/%E2%82%AC.py"}, "my src/€.py"),
        ({"uri": "./src/../a.py"}, "sub/a.py"),
        ({"uri": "a.py", "uriBaseId": "SRC"}, "src/a.py"),
        ({"index": 0}, "sub/listed.py"),
        ({"uri": "file:///C:/code/a.py"}, "C:/code/a.py"),
        ({"uri": "file://server/share/a.py"}, "//server/share/a.py"),
        ({"uri": "file:///repository/a.py"}, "/repository/a.py"),
    ],
)
def test_paths_come_out_relative_to_the_root(location, file):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///repo/"}}
    result = {"ruleId": "R", "locations": [{"physicalLocation": {"artifactLocation": location}}]}
    data = sarif_run(results=[result], originalUriBaseIds=bases, artifacts=[{"location": {"uri": "listed.py"}}])
    assert read_report("sarif", data, cwd="sub").cases[0].file == file


def test_sarif_levels_suppressions_and_rules():
    rules = [{"id": "R", "defaultConfiguration": {"level": "error"}}]
    results = [
        {"ruleIndex": 0},
        {"rule": {"id": "R"}, "suppressions": [{"status": "rejected"}]},
        {"ruleId": "R", "suppressions": [{"kind": "inSource"}]},
        {"ruleId": "R", "kind": "pass"},
        {"ruleId": "R", "level": "warning"},
    ]
    report = read_report("sarif", sarif_run(results=results, tool={"driver": {"rules": rules}}), levels="error")
    assert [(case.id, case.kind) for case in report.cases] == [("R", "finding")] * 2 + [("R", "note")] * 3


def test_a_note_does_not_spoil_a_positive_control(project):
    run = python(report_writer(sarif_run(results=[{"ruleId": "no-eval", "level": "warning"}])))
    assert project.run(control("c", "pass", run, checker="eslint")).code == 0


@pytest.mark.parametrize(("kind", "expected"), [("fail", "finding"), ("open", "note"), ("review", "note")])
def test_a_result_that_the_tool_could_not_decide_is_a_note(kind, expected):
    assert read_report("sarif", sarif_run(results=[{"ruleId": "R", "kind": kind}])).cases[0].kind == expected


def test_an_invocation_may_override_a_level():
    def raised(**descriptor):
        return [{"descriptor": descriptor, "configuration": {"level": "error"}}]

    invocation = {
        "ruleConfigurationOverrides": raised(index=0),
        "notificationConfigurationOverrides": raised(id="N"),
        "toolExecutionNotifications": [{"descriptor": {"id": "N"}}],
    }
    tool, results = {"driver": {"rules": [{"id": "R"}]}}, [{"ruleId": "R"}, {"ruleId": "S"}]
    report = read_report("sarif", sarif_run(tool=tool, results=results, invocations=[invocation]), levels=["error"])
    assert [case.kind for case in report.cases] == ["finding", "note", "error"]


@pytest.mark.parametrize("component", [{"index": 0}, {"name": "plugin"}])
def test_a_rule_and_a_message_may_come_from_an_extension(component):
    plugin = {"name": "plugin", "rules": [{"id": "P"}], "globalMessageStrings": {"m": {"text": "{{{0}}} is {{0}}"}}}
    result = {"rule": {"index": 0, "toolComponent": component}, "message": {"id": "m", "arguments": ["a"]}}
    tool = {"driver": {"rules": [{"id": "R"}]}, "extensions": [plugin]}
    (case,) = read_report("sarif", sarif_run(tool=tool, results=[result])).cases
    assert (case.id, case.message) == ("P", "{a} is {0}")


def test_a_failed_run_gives_its_notification_as_the_cause():
    invocation = {"executionSuccessful": False, "toolExecutionNotifications": [{"message": {"text": "no parser"}}]}
    assert "no parser" in read_report("sarif", sarif_run(results=[], invocations=[invocation])).errors[0].message


@pytest.mark.parametrize(("rule", "outcome"), [(None, "broken"), ("B025", "ok")])
def test_an_old_ruffs_syntax_error_has_no_rule(project, rule, outcome):
    report = sarif_run(results=[{"ruleId": rule, "level": "error", "message": {"text": "SyntaxError"}}])
    run = python(report_writer(report) + "sys.exit(1)")
    assert project.run(control("c", "detected", run, checker="ruff", finding="*")).outcomes == [outcome]
