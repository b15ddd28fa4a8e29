"""From a verdict to an outcome: what one run means for the control that asked for it."""

from verdict_gate.core.globs import has_wildcard
from verdict_gate.core.matcher import describe, matches, matches_any
from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.outcome import RULE, Outcome, Part, Topic
from verdict_gate.core.spec import Control, Expect, Matcher
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, count_findings, how_output_ends, name_cases


def judge(control: Control, attempt: Attempt, label: str, *, untraced: str = "", other_tool: str = "") -> Part:
    """Give one run its outcome. This reads as the table in docs/protocol.md: the first match wins.

    `untraced` is the reason if a sweep's findings lead to none of its files. `other_tool` is a clause about what
    another tool of the step reported.
    """
    verdict, checker, report = attempt.verdict, control.checker, attempt.report
    if _is_bypassed(control, attempt, report):
        return Part(label, Outcome.BYPASSED, _bypassed_reason(control, report), control.reading.place)
    if verdict in (Verdict.CRASHED, Verdict.INCONSISTENT, Verdict.USAGE):
        return Part(label, Outcome.BROKEN, sentences(attempt.reason, _exception_advice(control, report)))
    if (report.examined or 0) < checker.min_cases:
        return Part(label, Outcome.BROKEN, _too_few_cases_reason(report.examined or 0, checker.min_cases))
    if checker.strict and attempt.warning:
        return Part(label, Outcome.BROKEN, f"{attempt.warning} `strict` does not allow that, so fix it first.")
    if verdict is Verdict.DETECTED and untraced:
        return Part(label, Outcome.BROKEN, untraced)
    if control.expect is Expect.DETECTED and verdict is Verdict.PASS:
        return _missed(control, attempt, label)
    if control.expect is Expect.PASS and verdict is Verdict.DETECTED:
        advice = "This input is meant to be clean, so fix the input or the checker."
        return Part(label, Outcome.FALSE_ALARM, sentences(attempt.reason, advice))
    if control.probe and control.probe.waived and verdict is Verdict.PASS:
        return Part(label, Outcome.SKIPPED, f"The command exited 0, but rule {RULE} is disabled.")
    if control.expect is Expect.REFUSED and verdict is Verdict.PASS:
        return Part(label, Outcome.FALSE_SUCCESS, _false_success_reason(control, attempt))
    if mismatch := _missing_message(control, attempt) or missing_finding(control.finding, attempt):
        return Part(label, Outcome.WRONG_REASON, mismatch)
    if verdict is Verdict.DETECTED and other_tool:  # A step has one exit code.
        reason = f"The step failed, but {other_tool} too, so the exit code may be that tool's."
        return Part(label, Outcome.WRONG_REASON, f"{reason} Choose a fault that trips only the control's own tool.")
    if verdict is Verdict.DETECTED and control.reading.only_others_can_fail:
        reason = f"The step failed, but another of its tools did that. {control.reading.what_hides_a_failure}"
        return Part(label, Outcome.WRONG_REASON, reason, control.reading.place)
    return Part(label, Outcome.OK, _held_reason(control, attempt, report))


def _is_bypassed(control: Control, attempt: Attempt, report: Report) -> bool:
    """The command is CI's own and its baseline was clean, so a finding with exit 0 is one that CI lets through."""
    is_planted_console = control.checker.format.is_console and control.is_planted and control.expect is Expect.DETECTED
    return is_planted_console and attempt.observation.ending.code == 0 and not _lacking(control.finding, report)


def _bypassed_reason(control: Control, report: Report) -> str:
    step = control.checker.step
    subject = f"step {quote(step.name)} of job {quote(step.job)}" if step else "command"
    return sentences(
        f"CI would stay green. The checker reported the planted fault ({_name_expected(control, report)}), but the "
        f"{subject} exited 0.",
        control.reading.what_hides_a_failure
        or "Remove what hides the failure, such as `|| true`, a `-` before a line of a Makefile, a flag like "
        "`--exit-zero`, a loop without `set -e`, or a pipe without `set -o pipefail`.",
    )


def _name_expected(control: Control, report: Report) -> str:
    return name_cases([case for case in report.findings if matches_any(control.finding, case)], most=2)


def _lacking(expected: tuple[Matcher, ...], report: Report) -> list[Matcher]:
    findings = report.findings
    return [wanted for wanted in expected if not any(matches(wanted, case) for case in findings)]


def _exception_advice(control: Control, report: Report) -> str:
    """Explain why it is no detection when the fault makes the expected test raise, as that surprises people."""
    raised = [case for case in report.of_kind(CaseKind.ERROR) if case.type and matches_any(control.finding, case)]
    if not raised or not control.checker.assertions:
        return ""
    return "Only a failed assertion counts as a finding. To count another exception, list its type in `assertions`."


def _too_few_cases_reason(examined: int, wanted: int) -> str:
    return f"Only {plural(examined, 'case')} ran, but `min-cases` is {wanted}. Find out why the others did not run."


def _missed(control: Control, attempt: Attempt, label: str) -> Part:
    report = attempt.report
    if notes := [case for case in report.of_kind(CaseKind.NOTE) if matches_any(control.finding, case)]:
        name, level = quote(notes[0].id), quote(notes[0].level or "note")
        reason = f"The checker reported {name} only as {level}, which does not fail CI. Make the rule an error."
        return Part(label, Outcome.MISSED, reason)
    missed, target = ("The planted fault", "file") if control.plant else ("The fault", "input")
    advice = f"Check that the command still runs the rule or test, and that it covers this {target}."
    causes = [*(_what_became_of(wanted, report) for wanted in control.finding), _skips_in_the_copy(control, report)]
    cause = next(filter(None, causes), control.reading.what_hides_a_failure)
    reason = sentences(f"{missed} was not reported.", attempt.reason, cause)
    return Part(label, Outcome.MISSED, reason, remarks=() if cause else ((Topic.MEND, advice),))


def _skips_in_the_copy(control: Control, report: Report) -> str:
    """Name the skipped tests, unless the expected one ran. The copy may lack an ignored file that they need."""
    skipped = report.of_kind(CaseKind.SKIPPED)
    named = tuple(Matcher(id=wanted.id) for wanted in control.finding if wanted.id and not has_wildcard(wanted.id))
    if not control.plant or not skipped or any(matches_any(named, case) for case in report.of_kind(CaseKind.CLEAN)):
        return ""
    return (
        f"Some tests were skipped in the copy: {name_cases(skipped)}. If one of them should find this fault, make it "
        "run. It may need an ignored file, which `workspace.copy` adds."
    )


def _false_success_reason(control: Control, attempt: Attempt) -> str:
    if control.plant:
        advice = "Check that it still runs the check, and that the check covers this file."
        return sentences("The planted fault did not make the command fail.", attempt.reason, advice)
    return sentences(attempt.reason, f"Make it exit non-zero on every error, and 2 on a usage error (rule {RULE}).")


def _missing_message(control: Control, attempt: Attempt) -> str:
    """Say which expected message a refusal did not print. The result is empty if it printed them all."""
    observation = attempt.observation
    missing = [wanted.message for wanted in _lacking(control.finding, attempt.report)]
    if attempt.verdict is not Verdict.REFUSED or not missing:
        return ""
    failed = f"The command failed, but it did not print {first_few(map(quote, missing))}."
    return sentences(failed, how_output_ends(observation), "Correct the command or `finding`.")


def missing_finding(expected: tuple[Matcher, ...], attempt: Attempt) -> str:
    """Say which expected finding a detection lacks. The result is empty if it has them all."""
    report = attempt.report
    if attempt.verdict is not Verdict.DETECTED or not (lacking := _lacking(expected, report)):
        return ""
    wanted = lacking[0]
    same_id = [case for case in report.findings if matches(Matcher(id=wanted.id), case)]
    reported = first_few(map(_in_full, same_id), most=2) if same_id else name_cases(report.findings, most=10)
    return sentences(
        f"The control expects {describe(wanted)}, but the checker reported {reported}.",
        _what_became_of(wanted, report) or "Correct the fault or `finding`.",
    )


def _what_became_of(wanted: Matcher, report: Report) -> str:
    """Say why the expected test did not fail, where the report shows it. Otherwise the result is empty."""
    if not wanted.id or wanted.id == "*":
        return ""
    named = [case for case in report.cases if matches(Matcher(id=wanted.id), case)]
    for case in named:
        cause = f" ({quote(case.message.strip())})" if case.message.strip() else ""
        if case.kind is CaseKind.SKIPPED:
            return f"{quote(case.id)} was skipped{cause}, so it can't fail. Make it run here."
        if case.kind is CaseKind.ERROR:
            return f"{quote(case.id)} could not be checked{cause}, which is no detection. Fix that first."
    # Only a report that lists the tests that passed can show that one is absent.
    if not named and any(case.suite is not None for case in report.of_kind(CaseKind.CLEAN)):
        return f"No test named {quote(wanted.id)} ran. Check that it still exists, and that the command selects it."
    return ""


def _in_full(case: Case) -> str:
    where = f" in {quote(case.file)}" if case.file else ""
    return f"{quote(case.id)}{where} with message {quote(case.message.strip())}"


def _held_reason(control: Control, attempt: Attempt, report: Report) -> str:
    """Name what matched `finding`, so that a reader can see that the control held for the right reason."""
    code, findings = attempt.observation.ending.code, report.findings
    if control.finding and (attempt.verdict is Verdict.REFUSED or control.checker.seeks_messages):
        messages = first_few(quote(wanted.message) for wanted in control.finding)
        return f"The command exited {code} and printed {messages}."
    if control.finding and len(findings) > 1:
        return f"The checker exited {code} with {count_findings(report)}, among them {_name_expected(control, report)}."
    return attempt.reason
