"""The classifier, over every kind of ending, report and case."""

import itertools

import pytest
from records import make_checker, observed
from support import FINDING

from verdict_gate.core.judge import judge
from verdict_gate.core.observation import Case, CaseKind, Ending, NoReport, Observation, Report, counted
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.spec import Control, Expect
from verdict_gate.core.verdict import classify, classify_refusal

ENDINGS = [Ending(code) for code in (0, 1, 2, 3, 4, 127, 139, 0xC0000005, -9, -11)] + [Ending(None, "timed out")]
MIXES = [kinds for size in range(len(CaseKind) + 1) for kinds in itertools.combinations(CaseKind, size)]
COUNTED = [counted(tuple(Case(kind, str(kind), "why") for kind in kinds)) for kinds in MIXES]
REPORTS = [NoReport("none"), *COUNTED, *(report._replace(examined=None) for report in COUNTED)]
CHECKERS = [
    make_checker(),
    make_checker(exit={"pass": [0], "detected": [1], "usage": [4]}),
    make_checker(exit={"pass": [0], "detected": [0], "usage": []}),
]
EVERYTHING = [
    (Observation(ending, report), checker) for ending in ENDINGS for report in REPORTS for checker in CHECKERS
]
TRACEBACK = "Traceback (most recent call last)"


def kinds(observation):
    return {case.kind for case in getattr(observation.report, "cases", ())}


def refusal_verdict(code, crash=""):
    return classify_refusal(Observation(Ending(code), crash=crash)).verdict


def test_detected_means_a_detection_code_and_a_finding():
    for observation, checker in EVERYTHING:
        agreed = observation.ending.code in checker.exit.detected and CaseKind.FINDING in kinds(observation)
        assert (classify(observation, checker).verdict == "detected") == agreed, (observation, checker.exit)


def test_pass_means_a_pass_code_no_failure_and_something_examined():
    for observation, checker in EVERYTHING:
        failures = kinds(observation) & {CaseKind.FINDING, CaseKind.ERROR, CaseKind.MALFORMED}
        examined_something = getattr(observation.report, "examined", 0) != 0
        agreed = observation.ending.code in checker.exit.passing and examined_something and not failures
        assert (classify(observation, checker).verdict == "pass") == agreed, (observation, checker.exit)


def test_every_verdict_has_a_reason():
    assert all(classify(observation, checker).reason for observation, checker in EVERYTHING)


def test_a_detection_warns_exactly_when_an_error_stands_beside_it():
    for observation, checker in EVERYTHING:
        attempt = classify(observation, checker)
        beside_an_error = attempt.verdict == "detected" and kinds(observation) & {CaseKind.ERROR, CaseKind.MALFORMED}
        assert bool(attempt.warning) == bool(beside_an_error)


def test_a_control_holds_only_on_the_verdict_that_it_expects():
    for (observation, checker), expect, strict in itertools.product(EVERYTHING, Expect, (False, True)):
        attempt = classify_refusal(observation) if expect is Expect.REFUSED else classify(observation, checker)
        part = judge(Control("c", expect, checker._replace(strict=strict)), attempt, "run 1")
        should_hold = attempt.verdict == str(expect) and not (strict and attempt.warning)
        assert (part.outcome is Outcome.OK) == should_hold, (observation, checker.exit, expect)


def test_exit_1_is_a_crash_even_with_findings():
    attempt = classify(observed(1, FINDING, FINDING), make_checker())
    assert attempt.verdict == "crashed"
    assert "exited 1 with 2 findings, but Python also exits 1 when it crashes" in attempt.reason


def test_another_format_that_exits_1_is_told_to_list_that_code():
    attempt = classify(observed(1, FINDING), make_checker(format="junit"))
    assert attempt.verdict == "crashed"
    assert "set `exit = { detected = [1] }`" in attempt.reason


def test_a_crash_is_no_refusal():
    assert refusal_verdict(2, TRACEBACK) == "crashed"


def test_exit_0_is_a_pass_whatever_was_printed():
    assert refusal_verdict(0, TRACEBACK) == "pass"


@pytest.mark.parametrize("code", [-11, 126, 127, 132, 134, 137, 139, 0xC0000005, 0xE0434352])
def test_a_code_that_only_a_crash_gives_is_no_refusal(code):
    assert refusal_verdict(code) == "crashed"


@pytest.mark.parametrize("code", [1, 2, 64, 101, 128, 129, 138, 255, 0xFFFFFFFF])
def test_any_other_code_is_a_refusal(code):
    assert refusal_verdict(code) == "refused"


def test_the_console_table_over_all_of_its_inputs():
    checker = make_checker(format="console", pattern="x")
    for ending, mix, examined, is_final, crash in itertools.product(
        ENDINGS, MIXES, (None, 0, 5), (True, False), ("", TRACEBACK)
    ):
        report = Report(tuple(Case(kind, str(kind), "why") for kind in mix), examined, is_final)
        code, has_finding = ending.code, CaseKind.FINDING in mix
        has_error = CaseKind.ERROR in mix or CaseKind.MALFORMED in mix
        rows = [
            (code not in (0, 1, 2, 3, 4), "crashed"),
            (code != 0 and (not is_final or crash), "crashed"),
            (code != 0 and has_finding, "detected"),
            (code == 0 and not has_finding and not has_error and examined != 0, "pass"),
            (True, "inconsistent"),
        ]
        attempt = classify(Observation(ending, report, crash), checker)
        assert attempt.verdict == next(verdict for applies, verdict in rows if applies), attempt
        assert attempt.reason
