"""The native report."""

import pytest
from records import make_checker, observed
from support import CLEAN, ERROR, FINDING

from verdict_gate.core.verdict import classify


def verdict(code, *cases, **top):
    return classify(observed(code, *cases, **top), make_checker()).verdict


@pytest.mark.parametrize("row", [ERROR, FINDING | {"error": "KeyError"}], ids=["alone", "with a violation"])
def test_an_error_row_is_no_finding(row):
    assert verdict(3, row) == "inconsistent"


def test_an_empty_error_is_still_an_error():
    assert verdict(3, FINDING | {"error": ""}) == "inconsistent"


@pytest.mark.parametrize("final", [False, "true", 1, None])
def test_a_report_must_be_final(final):
    assert verdict(3, FINDING, final=final) == "crashed"


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (CLEAN | {"error": None, "violation": None, "other": 1}, "clean"),
        (CLEAN | {"skipped": False}, "clean"),
        (CLEAN | {"error": False}, "error"),
        ({"skipped": "offline"}, "skipped"),
        ({"skipped": "offline", "error": "x"}, "error"),
        (FINDING | {"skipped": "offline"}, "finding"),
        (CLEAN | {"skipped": True}, "malformed"),
        (CLEAN | {"violation": ""}, "malformed"),
        ({"ok": 1}, "malformed"),
        ([], "malformed"),
    ],
)
def test_the_kind_of_a_case(row, kind):
    assert [case.kind for case in observed(0, row).report.cases] == [kind]
