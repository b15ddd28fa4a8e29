"""Combining the runs of a repeated control."""

import itertools

import pytest

from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.gate.facts import Facts, repeated


def after_runs(*outcomes):
    waiting = iter(outcomes)
    return repeated(len(outcomes), lambda label: Facts(None, Part(label, next(waiting), "Why.")))


@pytest.mark.parametrize(
    "outcomes", list(itertools.product((Outcome.OK, Outcome.MISSED, Outcome.BROKEN), repeat=3)), ids="-".join
)
def test_repeats_must_agree(outcomes):
    expected = "broken" if "broken" in outcomes else "flaky" if len(set(outcomes)) > 1 else outcomes[0]
    assert after_runs(*outcomes).outcome == expected


def test_each_run_is_kept_as_a_part():
    parts = after_runs(Outcome.OK, Outcome.MISSED, Outcome.OK).repeats
    assert [(part.label, part.outcome) for part in parts] == [("run 1", "ok"), ("run 2", "missed"), ("run 3", "ok")]


def test_a_flaky_reason_names_the_runs_that_disagree():
    assert "run 1 was ok, and run 3 was missed" in after_runs(Outcome.OK, Outcome.OK, Outcome.MISSED).part.reason
