"""What all readers share: encodings and strict JSON."""

import json

import pytest
from records import read_report
from samples import go_events, junit_suite, sarif_run
from support import FINDING

from verdict_gate.core.observation import NoReport

SAMPLES = {
    "native": json.dumps({"final": True, "cases": [FINDING | {"id": "dérive"}]}, indent=1, ensure_ascii=False),
    "junit": '<?xml version="1.0" encoding="utf-8"?>\n'
    + junit_suite('<testcase name="dérive"><failure>x\ny</failure></testcase>'),
    "sarif": sarif_run(results=[{"ruleId": "dérive"}]),
    "lines": "a.py:1: error dérive found\n",
    "go-test": go_events(("run", "dérive"), ("fail", "dérive"), ("fail",)),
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
    report = read_report(kind, SAVED[form](SAMPLES[kind]))
    assert report == read_report(kind, SAMPLES[kind])
    assert [(case.id, case.kind) for case in report.cases] == [("dérive", "finding")]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_json_is_read_in_any_encoding_that_its_first_bytes_show(encoding):
    assert read_report("native", SAMPLES["native"].encode(encoding)) == read_report("native", SAMPLES["native"])


def test_a_repeated_key_makes_a_report_unreadable():
    assert isinstance(read_report("native", '{"final": true, "cases": [1], "cases": []}'), NoReport)
