"""The classifier over every kind of ending, report and case. The self-gate plants its bugs against this file."""

import itertools

import pytest
from support import CLEAN, ERROR, VIOLATION, checker, control, native, python

from verdict_gate.core.observation import Case, Ending, Kind, NoReport, Observation, counted
from verdict_gate.core.outcome import OUTCOMES, Outcome, Standing, combine, judge
from verdict_gate.core.result import Problem, Result, Run
from verdict_gate.core.spec import Checker, Control, ExitCodes, Expect, Matcher
from verdict_gate.core.verdict import classify, classify_refusal
from verdict_gate.reports.read import parse

NATIVE = Checker(("check",))
ENDINGS = [Ending(code) for code in (0, 1, 2, 3, 4, 127, 139, 0xC0000005, -9, -11)] + [Ending(None, "timed out")]
MIXES = [kinds for size in range(len(Kind) + 1) for kinds in itertools.combinations(Kind, size)]
COUNTED = [counted(tuple(Case(kind, str(kind), "why") for kind in kinds)) for kinds in MIXES]
REPORTS = [NoReport("none"), *COUNTED, *(report._replace(examined=None) for report in COUNTED)]
CODES = [ExitCodes(), ExitCodes((0,), (1,), (4,)), ExitCodes((0,), (0,), ())]
EVERYTHING = [(Observation(ending, report), codes) for ending in ENDINGS for report in REPORTS for codes in CODES]


def seen(code, *cases, **top):
    return Observation(Ending(code), parse(native(*cases, **top).encode(), NATIVE))


def verdict(code, *cases, **top):
    return classify(seen(code, *cases, **top), ExitCodes()).verdict


def trial(expect, observation, finding=(), **keys):
    return judge(Control("c", Expect(expect), NATIVE._replace(**keys), finding=finding), observation)


def kinds(observation):
    return {case.kind for case in getattr(observation.report, "cases", ())}


def test_detected_means_a_detection_code_and_a_violation():
    for observation, codes in EVERYTHING:
        agreed = observation.ending.code in codes.detected and Kind.VIOLATION in kinds(observation)
        assert (classify(observation, codes).verdict == "detected") == agreed, (observation, codes)


def test_pass_means_a_pass_code_no_failure_and_something_examined():
    for observation, codes in EVERYTHING:
        failures = kinds(observation) & {Kind.VIOLATION, Kind.ERROR, Kind.MALFORMED}
        looked = getattr(observation.report, "examined", 0) != 0
        agreed = observation.ending.code in codes.passing and looked and not failures
        assert (classify(observation, codes).verdict == "pass") == agreed, (observation, codes)


def test_every_verdict_has_a_reason_and_every_doubtful_detection_a_warning():
    for observation, codes in EVERYTHING:
        judgement = classify(observation, codes)
        doubtful = judgement.verdict == "detected" and kinds(observation) & {Kind.ERROR, Kind.MALFORMED}
        assert judgement.reason and bool(judgement.doubt) == bool(doubtful)


def test_a_control_holds_only_on_the_verdict_that_it_expects():
    for (observation, codes), expect, strict in itertools.product(EVERYTHING, Expect, (False, True)):
        judged = trial(expect, observation, exit=codes, strict=strict)
        right = judged.judgement.verdict == str(expect) and not (strict and judged.judgement.doubt)
        assert (judged.outcome is Outcome.OK) == right, (observation, codes, expect)


def test_the_gate_is_green_only_when_a_control_held_and_none_failed():
    for outcomes in (mix for size in range(4) for mix in itertools.product(Outcome, repeat=size)):
        run = Run(tuple(Result("c", Expect.PASS, outcome, "why") for outcome in outcomes))
        green = "ok" in outcomes and set(outcomes) <= {"ok", "skipped"}
        violated = set(outcomes) & {"flaky", "missed", "false-alarm", "false-success", "wrong-reason"}
        assert run.exit_code == (0 if green else 3 if violated else 1), outcomes
        assert run._replace(problems=(Problem("a shard is missing"),)).exit_code != 0
        assert run.aborted("cancelled").exit_code == 1


def test_every_outcome_has_a_standing():
    assert set(OUTCOMES) == set(Outcome)
    assert [outcome for outcome, (standing, _) in OUTCOMES.items() if standing is Standing.HELD] == ["ok"]


def test_exit_1_is_a_crash_even_with_violations():
    judgement = classify(seen(1, VIOLATION, VIOLATION), ExitCodes())
    assert judgement.verdict == "crashed"
    assert "exit 1 with 2 violations: 1 is also Python's crash code, so exit 3 on detection" in judgement.reason


def test_an_error_row_is_no_violation():
    assert verdict(3, ERROR) == "inconsistent"
    assert verdict(3, VIOLATION | {"error": "KeyError"}) == "inconsistent"


def test_an_empty_error_is_still_an_error():
    assert verdict(3, VIOLATION | {"error": ""}) == "inconsistent"


def test_a_report_must_be_final():
    assert [verdict(3, VIOLATION, final=final) for final in (False, "true", 1, None)] == ["crashed"] * 4


def test_a_repeated_key_makes_a_report_unreadable():
    assert isinstance(parse(b'{"final": true, "cases": [1], "cases": []}', NATIVE), NoReport)


def test_a_stale_report_never_counts(project):
    project.write({"report.json": native(VIOLATION)})
    assert project.run(control("c", "detected", python("sys.exit(3)"), report="report.json")).code == 1
    assert project.run(control("c", "detected", checker(3, VIOLATION), report="report.json")).code == 0


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (CLEAN | {"error": None, "violation": None, "other": 1}, "clean"),
        (CLEAN | {"skipped": False}, "clean"),
        (CLEAN | {"error": False}, "error"),
        ({"skipped": "offline"}, "skipped"),
        ({"skipped": "offline", "error": "x"}, "error"),
        (VIOLATION | {"skipped": "offline"}, "violation"),
        (CLEAN | {"skipped": True}, "malformed"),
        (CLEAN | {"violation": ""}, "malformed"),
        ({"ok": 1}, "malformed"),
        ([], "malformed"),
    ],
)
def test_the_kind_of_a_case(row, kind):
    assert kinds(seen(0, row)) == {kind}


def test_another_finding_is_the_wrong_reason():
    wrong = trial("detected", seen(3, VIOLATION), (Matcher(id="c9"),))
    assert wrong.outcome == "wrong-reason"
    assert "expected `c9`, but saw `c1`" in wrong.reason
    assert trial("detected", seen(3, VIOLATION), (Matcher(id="c1"), Matcher(id="c9"))).outcome == "wrong-reason"
    assert trial("detected", seen(3, VIOLATION, ERROR), (Matcher(id="c2"),)).outcome == "wrong-reason"
    assert trial("detected", seen(3, VIOLATION), (Matcher(id="c?", message="rif"),)).outcome == "ok"


def test_too_few_cases_break_a_control():
    observation = seen(0, CLEAN, CLEAN, {"skipped": "offline"})
    assert [trial("pass", observation, min_cases=least).outcome for least in (2, 3)] == ["ok", "broken"]


def test_repeats_must_agree():
    found, missed, crashed = (trial("detected", o) for o in (seen(3, VIOLATION), seen(0, CLEAN), seen(1)))
    for runs in itertools.product((found, missed, crashed), repeat=3):
        outcomes = {run.outcome for run in runs}
        expected = "broken" if "broken" in outcomes else "flaky" if len(outcomes) > 1 else outcomes.pop()
        assert combine(combine(runs[0], runs[1], 2), runs[2], 3).outcome == expected


def test_a_crash_is_no_refusal():
    def refusal(code, crash=""):
        return classify_refusal(Observation(Ending(code), NoReport(""), crash)).verdict

    assert refusal(2, "Traceback (most recent call last)") == "crashed"
    assert refusal(0, "Traceback (most recent call last)") == "pass"
    assert {refusal(code) for code in (-11, 126, 127, 132, 134, 137, 139, 0xC0000005, 0xE0434352)} == {"crashed"}
    assert {refusal(code) for code in (1, 2, 64, 101, 128, 129, 138, 255, 0xFFFFFFFF)} == {"refused"}
