"""The verdict: what happened in one run. Each classifier reads as its table in docs/protocol.md: first match wins."""

from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.observation import Case, CaseKind, NoReport, Observation, Report
from verdict_gate.core.spec import NATIVE_EXIT_CODES, Checker
from verdict_gate.core.text import first_few, plural, quote, sentences

_CANNOT_RUN = {126: "a program could not be executed", 127: "a program was not found"}
# A shell reports a fatal signal as 128 plus its number. Other codes above 128 may be deliberate: git refuses with 129.
_SIGNAL_THROUGH_SHELL = (132, 133, 134, 135, 136, 137, 139)
# These are Windows' exception statuses. Higher codes, such as exit(-1), are deliberate.
_WINDOWS_EXCEPTIONS = (range(0x80000001, 0x80000005), range(0xC0000000, 0xE1000000))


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


def crash_code_meaning(code: int) -> str:
    """Say what an exit code means if only a crash gives it. For any other code the result is empty."""
    if code in _SIGNAL_THROUGH_SHELL:
        return f"a program was killed by signal {code - 128}"
    if any(code in statuses for statuses in _WINDOWS_EXCEPTIONS):
        return f"Windows exception 0x{code:08X}"
    return _CANNOT_RUN.get(code, "")


def _is_clean(report: Report) -> bool:
    return not report.findings and not report.errors and report.examined != 0


def _detected(code: int, report: Report, observation: Observation) -> Attempt:
    reason = f"The checker exited {code} with {count_findings(report)}: {name_cases(report.findings)}."
    warning = f"The report also shows that {describe_errors(report.errors)}." if report.errors else ""
    return Attempt(observation, Verdict.DETECTED, reason, warning)


def _passed(code: int, report: Report, observation: Observation) -> Attempt:
    reported = "no finding" if report.examined is None else plural(report.examined, "clean case")
    return Attempt(observation, Verdict.PASS, f"The checker exited {code} with {reported}.")


def count_findings(report: Report) -> str:
    return sentences("at least" if report.was_cut else "", plural(len(report.findings), "finding"))


def name_cases(cases: list[Case], most: int = 3) -> str:
    return first_few((quote(case.name) for case in cases), most)


def why_no_exit(observation: Observation) -> str:
    """Explain a process that did not exit by itself: it never started, the gate stopped it, or a signal killed it."""
    code, failure = observation.ending
    if code is None:
        return failure
    killed = f"The command was killed by signal {-code}."
    return sentences(killed, how_output_ends(observation), "Run it by hand to see why it dies.")


def how_output_ends(observation: Observation) -> str:
    line = observation.last_output_line
    return f"Its output ends with {quote(line)}." if line else ""


def _exited(code: int) -> str:
    meaning = crash_code_meaning(code)
    return f"exited {code} ({meaning})" if meaning else f"exited {code}"


def crash_code_reason(code: int, observation: Observation) -> str:
    advice = "Fix the command, or install what it runs."
    return sentences(f"The command {_exited(code)}.", how_output_ends(observation), advice)


def no_end_reason(code: int, report: Report, observation: Observation) -> str:
    stopped = f"The checker exited {code} without its closing line, so it did not finish."
    if report.errors:
        return f"{stopped} Its output shows that {describe_errors(report.errors)}. Fix that first."
    advice = "See in its output what stopped it. If it did finish, correct `end`."
    return sentences(stopped, how_output_ends(observation), advice)


def usage_reason(code: int, observation: Observation) -> str:
    return sentences(
        f"The checker exited {code}, which means a usage error.",
        how_output_ends(observation),
        "Correct its arguments or its configuration.",
    )


def no_report_reason(code: int, report: NoReport, observation: Observation) -> str:
    shows_a_crash = crash_code_meaning(code) or observation.crash
    advice = "Fix that failure first." if shows_a_crash else report.advice
    return sentences(f"The checker {_exited(code)}, and {report.why}.", how_output_ends(observation), advice)


def unknown_code_reason(code: int, report: Report, checker: Checker) -> str:
    if code == 1 and report.findings and checker.exit == NATIVE_EXIT_CODES:
        reported = f"The checker exited 1 with {plural(len(report.findings), 'finding')}"
        if checker.format.is_native:
            return f"{reported}, but Python also exits 1 when it crashes. Make the checker exit 3 on a detection."
        return (
            f"{reported}, but the default detection code is 3. "
            "If this tool exits 1 on a finding, set `exit = { detected = [1] }`."
        )
    if report.errors:
        return f"The checker {_exited(code)}, and {describe_errors(report.errors)}. Fix that first."
    if report.examined == 0:
        return f"The checker {_exited(code)}, and {_nothing_ran(report)}"
    return (
        f"The checker {_exited(code)}, which is neither a pass code nor a detection code "
        f"({either(checker.exit.detected)}). See in its output what else failed, or correct `exit`."
    )


def console_disagreement_reason(code: int, report: Report, observation: Observation) -> str:
    if report.cases or report.examined == 0:
        return disagreement_reason(code, report, "non-zero")
    return sentences(
        f"The command exited {code}, but its output shows no finding.",
        how_output_ends(observation) or "It printed nothing. If its output goes to a file, print it too.",
        "See there what else failed. If it did report the fault, correct `checker`, `pattern` or `finding`.",
    )


def disagreement_reason(code: int, report: Report, detection_codes: str) -> str:
    if findings := report.findings:
        reported = f"{count_findings(report)}: {name_cases(findings)}"
        hidden = "Check that no flag, `|| true` or pipe (such as `| tee` without `set -o pipefail`) hides that code."
        return sentences(
            f"The checker exited {code}, but it reported {reported}. Make it exit {detection_codes}.",
            hidden if code == 0 else "",
        )
    if report.errors:
        return f"The checker exited {code}, but {describe_errors(report.errors)}. Fix that first."
    if report.examined == 0:
        return f"The checker exited {code}, but {_nothing_ran(report)}"
    if notes := report.of_kind(CaseKind.NOTE):
        return (
            f"The checker exited {code}, but it reported only notes: {name_cases(notes)}. "
            "If they do fail your CI, add their level to `levels`."
        )
    return (
        f"The checker exited {code}, which means a detection, but its report holds no finding. "
        "See in its output what else failed."
    )


def either(codes: tuple[int, ...]) -> str:
    return " or ".join(map(str, codes))


def _nothing_ran(report: Report) -> str:
    skipped = len(report.of_kind(CaseKind.SKIPPED))
    detail = f" ({plural(skipped, 'case')} skipped)" if skipped else ""
    return f"nothing ran{detail}. Check its paths, filters and skips."


def describe_errors(errors: list[Case]) -> str:
    """Write a clause about the first of the errors, and count the rest."""
    first = errors[0]
    subject = quote(name) if (name := first.own_id or first.file) else "a case"
    state = "is malformed" if first.kind is CaseKind.MALFORMED else "could not be checked"
    cause = f" ({quote(first.message.strip())})" if first.message.strip() else ""
    others = f", and it is one of {len(errors):,} such cases" if len(errors) > 1 else ""
    return f"{subject} {state}{cause}{others}"
