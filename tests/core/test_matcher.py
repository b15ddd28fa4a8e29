"""The names by which `finding` can ask for a test."""

import pytest

from verdict_gate.core.matcher import matches
from verdict_gate.core.observation import Case, CaseKind
from verdict_gate.core.spec import Matcher

TEST = Case(CaseKind.FINDING, "test_total[1-[a]]", suite="tests.cart")


@pytest.mark.parametrize(
    "name", ["test_total", "test_total[1-[a]]", "test_total[1*", "tests.cart.test_total", "*.test_tota?"]
)
def test_a_test_matches_each_of_its_names(name):
    assert matches(Matcher(id=name), TEST)


@pytest.mark.parametrize("name", ["test_tota", "test_total[2]", "test_total[*2]", "cart.test_total"])
def test_a_test_does_not_match_a_similar_name(name):
    assert not matches(Matcher(id=name), TEST)
