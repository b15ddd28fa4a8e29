"""Captured runs of the real tools, through the built-in checkers."""

import pytest
from replay import FIRST_RUNS, RUNS, name, replay, table
from support import REPOSITORY, posix

pytestmark = posix


@pytest.fixture(scope="module")
def results():
    return replay(RUNS)


@pytest.mark.parametrize("run", [run for run in RUNS if run["decidable"] == "yes"], ids=name)
def test_a_decidable_run(results, run):
    case = results[name(run)]
    if run["situation"] == "finding-warning-level":
        assert (case["verdict"], case["outcome"]) == ("pass", "missed")
    elif run["kind"] == "clean":
        assert case["verdict"] == "pass"
    elif run["kind"] == "finding":
        assert (case["verdict"], case.get("warning")) == ("detected", None)
    elif run["kind"] == "mixed":
        assert case["outcome"] == "broken" or (case["verdict"] == "detected" and case["warning"])
    else:
        assert case["outcome"] == "broken"


def test_few_broken_runs_of_the_first_set_are_accepted(results):
    broken = [results[name(run)] for run in FIRST_RUNS if run["kind"] in ("breakage", "mixed")]
    accepted = [case for case in broken if case["outcome"] == "ok"]
    assert len(broken) == 174
    assert len(accepted) <= 9
    assert len([case for case in accepted if "warning" not in case]) <= 6


def test_a_finding_that_would_not_fail_ci_is_missed_and_says_so(results):
    for tool in ("eslint", "gcc"):
        assert "only as `warning`, which does not fail CI" in results[f"{tool}/finding-warning-level"]["reason"]


@pytest.mark.parametrize(
    ("tool", "message"), [("pytest", "assert (1 + 1) == 3"), ("bats", "[ 2 -eq 3 ]"), ("go-test", "got 2, want 3")]
)
def test_an_expected_message_tells_an_assertion_from_a_broken_run(tool, message):
    runs = [run for run in RUNS if run["checker"] == tool]
    disguised = [run for run in runs if run["decidable"] == "only-by-expected-message"]
    real = [run for run in runs if run["situation"] == "finding"]
    outcomes = [case["outcome"] for case in replay(real + disguised, {"message": message}).values()]
    assert disguised
    assert outcomes == ["ok"] + ["wrong-reason"] * len(disguised)


@pytest.mark.parametrize(
    ("run", "finding", "outcome"),
    [
        ("ruff/syntax-error", "invalid-syntax", "ok"),
        ("ruff/syntax-error", "invalid-*", "broken"),
        ("actionlint/syntax-error", "syntax-check", "broken"),
        ("actionlint/syntax-error", {"id": "syntax-check", "message": "could not parse"}, "ok"),
        ("pytest/async-without-plugin", "test_planted", "broken"),
        ("pytest/keyerror", {"id": "test_planted", "message": "KeyError"}, "broken"),
        ("unittest/fixture-assertion", "test_planted", "broken"),
        ("unittest/finding", "test_x.T.test_planted", "ok"),
    ],
)
def test_an_error_counts_only_when_finding_names_that_very_error(run, finding, outcome):
    assert replay([one for one in RUNS if name(one) == run], finding)[run]["outcome"] == outcome


def test_the_manual_gives_the_measured_table(results):
    assert table(results) in (REPOSITORY / "docs/checkers.md").read_text(encoding="utf-8")
