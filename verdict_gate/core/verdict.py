"""The verdict: what happened in one run. Each function reads as its table in docs/protocol.md; the first match wins."""

from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.crash import crash_code
from verdict_gate.core.observation import Case, Kind, NoReport, Observation, Report
from verdict_gate.core.spec import ExitCodes
from verdict_gate.core.text import plural, quote, some


class Verdict(StrEnum):
    PASS = "pass"
    DETECTED = "detected"
    REFUSED = "refused"
    USAGE = "usage"
    CRASHED = "crashed"
    INCONSISTENT = "inconsistent"


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str
    doubt: str = ""  # what went wrong beside a real detection


def classify(seen: Observation, codes: ExitCodes) -> Judgement:
    """Judge a checker: a run counts only when its exit code and its report agree."""
    code, report = seen.ending.code, seen.report
    if code is None or code < 0:
        return _did_not_finish(seen)
    if code in codes.usage:
        reason = f"exit {code} is a usage error{_last_words(seen)}: correct the command line or its configuration"
        return Judgement(Verdict.USAGE, reason)
    if isinstance(report, NoReport):
        return Judgement(Verdict.CRASHED, f"{_exit(code)}{_last_words(seen)}: {report.why}")
    if code not in codes.passing and code not in codes.detected:
        return Judgement(Verdict.CRASHED, _unknown_code(code, report, codes))

    violations, faults = report.of(Kind.VIOLATION), report.of(Kind.ERROR, Kind.MALFORMED)
    if code in codes.detected and violations:
        doubt = f"beside the detection, {_describe_faults(faults)}" if faults else ""
        reason = f"exit {code} with {plural(len(violations), 'violation')}: {name_cases(violations)}"
        return Judgement(Verdict.DETECTED, reason, doubt)
    if code in codes.passing and not violations and not faults and report.examined != 0:
        found = "no violation" if report.examined is None else plural(report.examined, "clean case")
        return Judgement(Verdict.PASS, f"exit {code} with {found}")
    return Judgement(Verdict.INCONSISTENT, _disagreement(code, report))


def classify_refusal(seen: Observation) -> Judgement:
    """Judge a command that should refuse. It has no report, so its output is the evidence."""
    code = seen.ending.code
    if code is None or code < 0:
        return _did_not_finish(seen)
    if code == 0:
        return Judgement(Verdict.PASS, f"exit 0 after printing {quote(seen.crash)}" if seen.crash else "exit 0")
    if seen.crash:
        reason = f"exit {code} with {quote(seen.crash)}, a crash: handle the error and print a message instead"
        return Judgement(Verdict.CRASHED, reason)
    if crash_code(code):
        return Judgement(Verdict.CRASHED, f"{_exit(code)}{_last_words(seen)}: fix the command, or install what it runs")
    return Judgement(Verdict.REFUSED, f"exit {code} with no sign of a crash")


def name_cases(cases: list[Case], most: int = 3) -> str:
    return some((quote(case.id or case.message) for case in cases), most)


def _did_not_finish(seen: Observation) -> Judgement:
    code = seen.ending.code
    killed = f"killed by signal {-(code or 0)}{_last_words(seen)}: run the command by hand to see why it dies"
    return Judgement(Verdict.CRASHED, seen.ending.trouble or killed)


def _exit(code: int) -> str:
    meaning = crash_code(code)
    return f"exit {code} ({meaning})" if meaning else f"exit {code}"


def _last_words(seen: Observation) -> str:
    return f" after {quote(seen.last_words)}" if seen.last_words else ""


def _unknown_code(code: int, report: Report, codes: ExitCodes) -> str:
    violations, faults = report.of(Kind.VIOLATION), report.of(Kind.ERROR, Kind.MALFORMED)
    detection = " or ".join(map(str, codes.detected))
    if violations and code == 1 and codes == ExitCodes():
        found = plural(len(violations), "violation")
        return (
            f"exit 1 with {found}: 1 is also Python's crash code, so exit 3 on detection "
            "(another tool's codes go in `exit`)"
        )
    if faults:
        return f"{_exit(code)}, and {_describe_faults(faults)}: fix that first"
    if report.examined == 0:
        return f"{_exit(code)}, and {_nothing_ran(report)}"
    return f"{_exit(code)} is neither a pass nor a detection ({detection}): find what else failed, or correct `exit`"


def _disagreement(code: int, report: Report) -> str:
    violations, faults = report.of(Kind.VIOLATION), report.of(Kind.ERROR, Kind.MALFORMED)
    if violations:
        return (
            f"exit {code} with {plural(len(violations), 'violation')} ({name_cases(violations)}): exit with the "
            "detection code, and check that no pipe (`| tee` without `set -o pipefail`) or `|| true` hides it"
        )
    if faults:
        return f"exit {code}, but {_describe_faults(faults)}: fix that first, as it is neither a pass nor a detection"
    if report.examined == 0:
        return f"exit {code}, but {_nothing_ran(report)}"
    if notes := report.of(Kind.NOTE):
        return f"exit {code}, but only notes were reported ({name_cases(notes)}): if they fail CI, list their `levels`"
    return f"exit {code} claims a detection, but the report holds no violation: see in the output what else failed"


def _nothing_ran(report: Report) -> str:
    skipped = len(report.of(Kind.SKIPPED))
    detail = f" ({plural(skipped, 'case')} skipped)" if skipped else ""
    return f"nothing ran{detail}: check the paths, filters and skips"


def _describe_faults(faults: list[Case]) -> str:
    first = faults[0]
    subject = quote(first.id) if first.id else "a case"
    state = "is malformed" if first.kind is Kind.MALFORMED else "could not be checked"
    cause = f" ({quote(first.message.strip())})" if first.message.strip() else ""
    return f"{subject} {state}{cause}" + (f", one of {len(faults):,} such cases" if len(faults) > 1 else "")
