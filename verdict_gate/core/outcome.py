"""The outcome: what a control's verdicts mean for the gate."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.matcher import describe, matches, matches_any
from verdict_gate.core.observation import Case, Kind, Observation, Report
from verdict_gate.core.spec import Control, Expect, Format
from verdict_gate.core.text import plural, quote, some
from verdict_gate.core.verdict import Judgement, Verdict, classify, classify_refusal, name_cases

RULE = "AXC-C002"


class Standing(StrEnum):
    """How an outcome counts."""

    ERROR = "error"
    VIOLATION = "violation"
    NEITHER = "neither"
    HELD = "held"


class Outcome(StrEnum):
    SKIPPED = "skipped"
    NOT_RUN = "not-run"
    NOT_PLANTED = "not-planted"
    BASELINE_FAILED = "baseline-failed"
    BROKEN = "broken"
    FLAKY = "flaky"
    MISSED = "missed"
    FALSE_ALARM = "false-alarm"
    FALSE_SUCCESS = "false-success"
    WRONG_REASON = "wrong-reason"
    OK = "ok"


# The one table behind the exit code and every output.
OUTCOMES = {
    Outcome.SKIPPED: (Standing.NEITHER, "skipped on purpose, or a probe that does not apply"),
    Outcome.NOT_RUN: (Standing.ERROR, "cancelled, or its shard never arrived"),
    Outcome.NOT_PLANTED: (Standing.ERROR, "the fault could not be applied"),
    Outcome.BASELINE_FAILED: (Standing.ERROR, "the command does not pass even without the fault"),
    Outcome.BROKEN: (Standing.ERROR, "the checker crashed, was misused or contradicted its own report"),
    Outcome.FLAKY: (Standing.VIOLATION, "repeated runs disagree"),
    Outcome.MISSED: (Standing.VIOLATION, "the checker passed a known fault"),
    Outcome.FALSE_ALARM: (Standing.VIOLATION, "the checker rejected clean input"),
    Outcome.FALSE_SUCCESS: (Standing.VIOLATION, f"an error exited 0 (rule {RULE})"),
    Outcome.WRONG_REASON: (Standing.VIOLATION, "the expected verdict, but for another finding"),
    Outcome.OK: (Standing.HELD, "the expected verdict, for the right reason"),
}


class Trial(NamedTuple):
    """One run of a control, judged."""

    outcome: Outcome
    reason: str
    judgement: Judgement
    seen: Observation


def judge(control: Control, seen: Observation) -> Trial:
    refusal = control.expect is Expect.REFUSED
    judgement = classify_refusal(seen) if refusal else classify(seen, control.checker.exit)
    outcome, reason = _outcome(control, judgement, seen)
    return Trial(outcome, reason, judgement, seen)


def combine(first: Trial, later: Trial, number: int) -> Trial:
    """Fold repeat `number` into what the earlier ones gave. Nothing that comes later can mend an earlier failure."""
    if first.outcome is Outcome.BROKEN:
        return first
    if later.outcome is Outcome.BROKEN:
        return later._replace(reason=f"on run {number}, {later.reason}")
    if first.outcome is Outcome.FLAKY:
        return first
    if later.outcome is first.outcome:
        return later if later.judgement.doubt else first
    reason = f"run 1 was {first.outcome} and run {number} {later.outcome}: remove what makes the checker vary"
    return (later if first.outcome is Outcome.OK else first)._replace(outcome=Outcome.FLAKY, reason=reason)


def _outcome(control: Control, judgement: Judgement, seen: Observation) -> tuple[Outcome, str]:
    verdict, reason, checker = judgement.verdict, judgement.reason, control.checker
    report = seen.report if isinstance(seen.report, Report) else Report((), None)
    if verdict in (Verdict.CRASHED, Verdict.INCONSISTENT, Verdict.USAGE):
        return Outcome.BROKEN, reason + _assertion_hint(control, report)
    if (report.examined or 0) < checker.min_cases:
        ran = plural(report.examined or 0, "case")
        return Outcome.BROKEN, f"only {ran} ran, and `min-cases` is {checker.min_cases}: find what dropped the rest"
    if checker.strict and judgement.doubt:
        return Outcome.BROKEN, f"{judgement.doubt}: `strict` allows no such case, so fix it"
    if control.expect is Expect.DETECTED and verdict is Verdict.PASS:
        return Outcome.MISSED, _missed(control, reason, report)
    if control.expect is Expect.PASS and verdict is Verdict.DETECTED:
        return Outcome.FALSE_ALARM, f"{reason}, on clean input: fix the input or the checker"
    if control.expect is Expect.REFUSED and verdict is Verdict.PASS:
        return Outcome.FALSE_SUCCESS, f"{reason} on an error (rule {RULE}): exit non-zero on every error, 2 for usage"
    if mismatch := _unheard(control, seen) if verdict is Verdict.REFUSED else _unmatched(control, report):
        return Outcome.WRONG_REASON, mismatch
    violations = report.of(Kind.VIOLATION)
    if control.finding and len(violations) > 1:
        wanted = name_cases([case for case in violations if matches_any(control.finding, case)], most=2)
        reason = f"exit {seen.ending.code} with {plural(len(violations), 'violation')}, among them {wanted}"
    return Outcome.OK, reason


def _assertion_hint(control: Control, report: Report) -> str:
    """For a fault that makes the expected test raise, which is the commonest surprise with a test runner."""
    raised = any(case.type and matches_any(control.finding, case) for case in report.of(Kind.ERROR))
    wanted = raised and control.checker.assertions is not None
    return "; only a failed assertion counts, unless `assertions` lists this exception's type" if wanted else ""


def _missed(control: Control, reason: str, report: Report) -> str:
    if notes := [case for case in report.of(Kind.NOTE) if matches_any(control.finding, case)]:
        level = quote(notes[0].level or "note")
        return f"{quote(notes[0].id)} was reported only as {level}, which does not fail CI: make the rule an error"
    advice = f"{reason}, though the input is faulty: check that the rule or test is on and covers this input"
    imports_code = control.checker.python_path or control.checker.format not in (Format.SARIF, Format.LINES)
    if imports_code and any(edit.file.endswith(".py") for edit in control.plant):
        advice += (
            "; if it does, a likely cause is an editable install that leads Python to the original, "
            "so check `python-path` and avoid `python -I`"
        )
    return advice


def _unheard(control: Control, seen: Observation) -> str:
    unheard = [matcher.message for matcher in control.finding if matcher.message not in seen.heard]
    if not unheard:
        return ""
    said = f"it ends {quote(seen.last_words)}" if seen.last_words else "it is not there"
    return f"expected {some(map(quote, unheard))} in the output, but {said}: correct the command or `finding`"


def _unmatched(control: Control, report: Report) -> str:
    violations = report.of(Kind.VIOLATION)
    for matcher in control.finding:
        if not any(matches(matcher, case) for case in violations):
            by_id = matcher._replace(file="", type="", message="", body="")
            near = [case for case in violations if matches(by_id, case)]
            saw = _in_full(near) if near else name_cases(violations, most=10)
            return f"expected {describe(matcher)}, but saw {saw}: correct the fault or `finding`"
    return ""


def _in_full(cases: Sequence[Case]) -> str:
    def one(case: Case) -> str:
        where = f" in {quote(case.file)}" if case.file else ""
        return f"{quote(case.id)}{where} with message {quote(case.message.strip())}"

    return some(map(one, cases), most=2)
