"""The event stream of `go test -json`."""

from records import judged_report
from samples import go_events


def test_a_go_failure_outlasts_a_later_pass():
    rows = ("run", "A"), ("fail", "A"), ("run", "A"), ("pass", "A"), ("fail",)
    assert judged_report("go-test", go_events(*rows), 1).verdict == "detected"
