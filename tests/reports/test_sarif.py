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
