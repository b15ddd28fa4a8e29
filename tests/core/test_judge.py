"""What a verdict means for the control that asked for it."""

import pytest
from records import make_checker, observed
from support import CLEAN, ERROR, FINDING

from verdict_gate.core.judge import judge
from verdict_gate.core.spec import Control, Expect, Matcher
from verdict_gate.core.verdict import classify


def judged(expect, observation, finding=(), **keys):
    checker = make_checker(**keys)
    return judge(Control("c", Expect(expect), checker, finding=finding), classify(observation, checker), "run 1")


def test_another_finding_is_the_wrong_reason():
    part = judged("detected", observed(3, FINDING), (Matcher(id="c9"),))
    assert part.outcome == "wrong-reason"
    assert "expects `c9`, but the checker reported `c1`" in part.reason


def test_every_matcher_of_a_list_must_match():
    assert judged("detected", observed(3, FINDING), (Matcher(id="c1"), Matcher(id="c9"))).outcome == "wrong-reason"


def test_an_error_case_is_not_the_expected_finding():
    assert judged("detected", observed(3, FINDING, ERROR), (Matcher(id="c2"),)).outcome == "wrong-reason"


def test_a_glob_and_part_of_the_message_match():
    assert judged("detected", observed(3, FINDING), (Matcher(id="c?", message="rif"),)).outcome == "ok"


@pytest.mark.parametrize(("least", "outcome"), [(2, "ok"), (3, "broken")])
def test_a_skipped_case_does_not_count_towards_min_cases(least, outcome):
    assert judged("pass", observed(0, CLEAN, CLEAN, {"skipped": "offline"}), min_cases=least).outcome == outcome
