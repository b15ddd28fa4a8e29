"""The table of outcomes."""

from verdict_gate.core.outcome import OUTCOMES, Category, Outcome


def test_every_outcome_has_a_meaning():
    assert set(OUTCOMES) == set(Outcome)


def test_only_ok_holds():
    assert [outcome for outcome, meaning in OUTCOMES.items() if meaning.category is Category.HELD] == ["ok"]
