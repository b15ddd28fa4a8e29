"""The verdict: what happened in one run. Each classifier reads as its table in docs/protocol.md: first match wins."""

from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.crash import crash_code_meaning
from verdict_gate.core.observation import NoReport, Observation, Report
from verdict_gate.core.reasons import (
    console_disagreement_reason,
    count_findings,
    crash_code_reason,
    describe_errors,
    disagreement_reason,
    either,
    name_cases,
    no_end_reason,
    no_report_reason,
    unknown_code_reason,
    usage_reason,
    why_no_exit,
)
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import plural, quote


class Verdict(StrEnum):
    PASS = "pass"
    DETECTED = "detected"
    REFUSED = "refused"
    USAGE = "usage"
    CRASHED = "crashed"
    INCONSISTENT = "inconsistent"


class Attempt(NamedTuple):
    """One run of a command, with its verdict."""

    observation: Observation
    verdict: Verdict
    reason: str
    warning: str = ""  # What went wrong beside a real detection.

    @property
    def report(self) -> Report:
        """The run's report, or an empty one if it left none."""
        report = self.observation.report
        return report if isinstance(report, Report) else Report((), None)


def classify(observation: Observation, checker: Checker) -> Attempt:
    """Give a checker's run its verdict. A run counts only when its exit code and its report agree."""
    if checker.format.is_console:
        return _classify_console(observation)
    code, report, codes = observation.ending.code, observation.report, checker.exit
    if code is None or code < 0:
        return Attempt(observation, Verdict.CRASHED, why_no_exit(observation))
    if code in codes.usage:
        return Attempt(observation, Verdict.USAGE, usage_reason(code, observation))
    if isinstance(report, NoReport):
        return Attempt(observation, Verdict.CRASHED, no_report_reason(code, report, observation))
    if code in codes.detected and report.findings and not report.is_final:
        return Attempt(observation, Verdict.CRASHED, no_end_reason(code, report, observation))
    if code not in codes.passing and code not in codes.detected:
        return Attempt(observation, Verdict.CRASHED, unknown_code_reason(code, report, checker))
    if code in codes.detected and report.findings:
        return _detected(code, report, observation)
    if code in codes.passing and _is_clean(report):
        return _passed(code, report, observation)
    return Attempt(observation, Verdict.INCONSISTENT, disagreement_reason(code, report, either(codes.detected)))


def _classify_console(observation: Observation) -> Attempt:
    """A wrapper changes exit codes, so here they only tell zero from the rest."""
    code, report = observation.ending.code, observation.report
    if code is None or code < 0:
        return Attempt(observation, Verdict.CRASHED, why_no_exit(observation))
    assert isinstance(report, Report), "The output of a command that ran is always a report."
    if crash_code_meaning(code):
        return Attempt(observation, Verdict.CRASHED, crash_code_reason(code, observation))
    if code != 0 and not report.is_final:
        return Attempt(observation, Verdict.CRASHED, no_end_reason(code, report, observation))
    if code != 0 and observation.crash:
        reason = f"The checker exited {code}, and its output shows a crash ({quote(observation.crash)})."
        return Attempt(observation, Verdict.CRASHED, f"{reason} Fix that failure first.")
    if code != 0 and report.findings:
        return _detected(code, report, observation)
    if code == 0 and _is_clean(report):
        return _passed(code, report, observation)
    return Attempt(observation, Verdict.INCONSISTENT, console_disagreement_reason(code, report, observation))


def classify_refusal(observation: Observation) -> Attempt:
    """Give a verdict to the run of a command that should refuse. It has no report, so its output is the evidence."""
    code, crash = observation.ending.code, observation.crash
    if code is None or code < 0:
        return Attempt(observation, Verdict.CRASHED, why_no_exit(observation))
    if code == 0:
        printed = f" after printing {quote(crash)}" if crash else ""
        return Attempt(observation, Verdict.PASS, f"The command exited 0{printed}.")
    if crash:
        advice = "Make it catch the error and print a message."
        reason = f"The command crashed with {quote(crash)} and exited {code}. {advice}"
        return Attempt(observation, Verdict.CRASHED, reason)
    if crash_code_meaning(code):
        return Attempt(observation, Verdict.CRASHED, crash_code_reason(code, observation))
    return Attempt(observation, Verdict.REFUSED, f"The command exited {code} without crashing.")


def _is_clean(report: Report) -> bool:
    return not report.findings and not report.errors and report.examined != 0


def _detected(code: int, report: Report, observation: Observation) -> Attempt:
    reason = f"The checker exited {code} with {count_findings(report)}: {name_cases(report.findings)}."
    warning = f"The report also shows that {describe_errors(report.errors)}." if report.errors else ""
    return Attempt(observation, Verdict.DETECTED, reason, warning)


def _passed(code: int, report: Report, observation: Observation) -> Attempt:
    reported = "no finding" if report.examined is None else plural(report.examined, "clean case")
    return Attempt(observation, Verdict.PASS, f"The checker exited {code} with {reported}.")
