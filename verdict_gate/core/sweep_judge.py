"""What one run of a sweep means, and the sentences about the whole of it."""

from collections.abc import Iterator, Sequence

from verdict_gate.core.judge import judge
from verdict_gate.core.matcher import describe
from verdict_gate.core.observation import CaseKind, Report
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.reasons import name_cases
from verdict_gate.core.result import Part
from verdict_gate.core.spec import Control
from verdict_gate.core.sweep import Sweep
from verdict_gate.core.sweep_files import SweptFiles
from verdict_gate.core.sweep_sight import FileTracer
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict

_NO_LIST = "So the sweep can't tell which files are blind."


def judge_run(control: Control, attempt: Attempt, label: str, planted: Sequence[str], *, shows_a_file: bool) -> Part:
    """Judge one run as a plant's, except that its failure must show at least one of the planted files."""
    part = judge(control, attempt, label)
    if attempt.verdict is not Verdict.DETECTED or part.outcome is Outcome.BROKEN:
        return part
    if shows_a_file:
        return Part(label, Outcome.OK, attempt.reason)
    findings = attempt.report.findings
    places = first_few((quote(case.file) for case in findings if case.file), most=3)
    reason = sentences(
        f"The check failed with the fault in {plural(len(planted), 'file')} ({first_few(map(quote, planted), 3)}), but "
        f"its report does not trace {first_few(map(describe, control.finding)) or 'a finding'} to any of them.",
        f"It reported {name_cases(findings)}{f' in {places}' if places else ', and named no file'}.",
        _NO_LIST,
        "A finding must name its file or carry its `{n}`. If the check runs in several folders, sweep each by itself.",
    )
    return Part(label, Outcome.BROKEN, reason)


def out_of_time_reason(control: Control, runs: int, left: int) -> str:
    return sentences(
        f"The sweep timed out after {control.checker.command.timeout:g} s and {plural(runs, 'run')}, with "
        f"{plural(left, 'file')} not yet seen.",
        _NO_LIST,
        "A check that stops at its first failure needs a run for each file. Raise `timeout`, or find what hangs.",
    )


def what_is_seen(control: Control, files: SweptFiles, blind: Sequence[str]) -> str:
    name = control.checker.built_in or (quote(control.checker_name) if control.checker_name else "The checker")
    return f"{name} sees {len(files.targets) - len(blind):,} of {plural(len(files.targets), 'file')}."


def what_is_excepted(files: SweptFiles) -> str:
    total = len({path for paths in files.excepted.values() for path in paths})
    entries = (f"{quote(glob)} ({len(paths):,})" for glob, paths in files.excepted.items() if paths)
    return f"`except` leaves out {plural(total, 'file')}: {first_few(entries, 20)}." if total else ""


def what_the_pass_shows(report: Report, tracer: FileTracer) -> str:
    """Say what became of the fault in a run that passed, if its report shows that."""
    said = []
    if noted := tracer.seen_in(report.of_kind(CaseKind.NOTE)):
        said.append(f"In {plural(len(noted), 'file')} it reported the fault, but at a level that does not fail CI.")
    if skipped := tracer.seen_in(report.of_kind(CaseKind.SKIPPED)):
        said.append(f"The planted test was skipped in {first_few(map(quote, skipped), 3)}.")
    elif others := report.of_kind(CaseKind.SKIPPED):
        said.append(f"Some tests were skipped in the copy: {name_cases(others)}.")
    return sentences(*said)


def why_blind(files: SweptFiles, blind: Sequence[str], remark: str) -> str:
    passed = sentences(f"It passed with the fault in {first_few(map(quote, blind), 3)}.", remark)
    if len(blind) < len(files.targets):
        return sentences(passed, "Make the check cover them, or accept them in `except`.")
    advice = "Check that the command covers these files, and that its configuration leaves this rule or test on."
    return sentences(passed, advice, other_faults(files.sweep))


def tripped_neighbour_reason(neighbour: str, sweep: Sweep) -> str:
    advice = "In `append`, give a fault that only the control's own tool objects to."
    tripped = f"The fault trips another tool of the step: {neighbour}."
    return sentences(tripped, _NO_LIST, advice, other_faults(sweep))


def other_faults(sweep: Sweep) -> str:
    choices = " or ".join(quote(f'fault = "{name}"') for name in sweep.other_faults)
    return choices and f"If the fault {quote(sweep.fault)} does not suit this project, try {choices}."


def sweep_warnings(files: SweptFiles) -> Iterator[str]:
    if idle := [glob for glob, paths in files.excepted.items() if not paths]:
        yield f"In `except`, {first_few(map(quote, idle))} matches none of the sweep's files. Correct or remove it."
    if files.unmatched_globs:
        yield f"In `files`, {first_few(map(quote, files.unmatched_globs))} matches no file. Correct or remove it."
    for paths, why in ((files.not_text, "binary or not UTF-8"), (files.without_form, "no form of it fits")):
        if paths:
            yield (
                f"{plural(len(paths), 'file')} can't take the fault ({why}), and so nothing is proven for "
                f"{first_few(map(quote, paths), 3)}. To accept that, use `except`."
            )
