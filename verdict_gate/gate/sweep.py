"""Running and judging a sweep. The fault goes into every file, and then into those not yet seen, until a run passes.

Some of the files that were seen are then tried alone, and with a fault that the tool can repair, where either could
pass. The sweep is `missed` if a file is blind, and `ok` if none is. A run with any other outcome ends it, with that
outcome and no list. faults/swept_files.py chooses the files, and blind_files.py sums up.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from time import monotonic
from typing import NamedTuple

from verdict_gate.core.judge import judge
from verdict_gate.core.matcher import describe
from verdict_gate.core.observation import CaseKind, Report
from verdict_gate.core.outcome import Outcome, Part, Topic
from verdict_gate.core.spec import Control
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, name_cases
from verdict_gate.faults.swept_files import SweptFiles, Target, sweep_changes, text_in
from verdict_gate.gate.alone import files_to_try_alone
from verdict_gate.gate.blind_files import Found, facts_of, other_faults, with_blind_files
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.own_tests import idle_files
from verdict_gate.gate.plant import PlantedRun
from verdict_gate.gate.repairs import REWRITTEN, with_repairs_as_findings
from verdict_gate.gate.tracing import FileTracer

# The files that have the fault in one run.
Batch = Mapping[str, Target]

_NO_LIST = "So the sweep can't tell which files are blind."
_GREEN = "CI would stay green."


class _Run(NamedTuple):
    part: Part
    attempt: Attempt
    seen: Mapping[str, set[int]] = {}  # Each file with the runs of the tool that reported it.
    further: Sequence[Batch] = ()  # What is still to be planted. The last of them comes first.
    remark: str = ""  # What the report of a run that passed says of the fault.
    idle: frozenset[str] = frozenset()  # The test files that ran none of their own tests.


def run_sweep(runs: PlantedRun, files: SweptFiles, label: str) -> Facts:
    timeout, left_out = runs.control.checker.command.timeout, runs.control.reading.left_out
    deadline, count, warning = monotonic() + timeout, 0, ""
    waiting = [_without(files.targets, set(left_out.files if left_out else ())) or files.targets]
    missed, passed, idle = None, set[str](), set[str]()
    reported_by = defaultdict[str, set[tuple[int, int]]](set)
    while waiting:
        batch = waiting.pop()
        latest, count = _run_once(runs, files, batch, label, max(0, deadline - monotonic())), count + 1
        part, attempt = latest.part, latest.attempt
        if attempt.observation.ending.code is None and monotonic() >= deadline:
            part = part._replace(reason=_out_of_time_reason(runs.control, count, sum(map(len, (batch, *waiting)))))
        if part.outcome is Outcome.MISSED:
            missed = latest._replace(remark=sentences(latest.remark, runs.how_it_was_pushed))
            passed.update(batch)
        elif part.outcome is not Outcome.OK:
            return facts_of(runs, files, part, attempt, batch)
        for path, own in latest.seen.items():
            reported_by[path].update((count, run) for run in own)
        waiting += filter(None, latest.further)
        warning, idle = warning or attempt.warning, idle | latest.idle
    alone = files_to_try_alone(reported_by, runs.control.reading.tool_runs)
    # A file that was the only one in the last run has been tried alone already.
    untried = [path for path in alone if [path] != list(batch)]
    if failure := next(_tried_alone(runs, files, untried, label), None):
        return failure
    if failure := next(_tried_with_fixable_faults(runs, files, alone or sorted(reported_by), label), None):
        return failure
    # Its tests may well run in CI, if they ask for an ignored file that the copy lacks.
    idle = {path for path in idle if not runs.lacks_a_file_named_in(text_in(runs.snapshot, path))}
    last = missed or latest._replace(attempt=attempt._replace(warning=warning))
    return with_blind_files(runs, files, last.part, last.attempt, Found(passed, last.remark, idle))


def _run_once(runs: PlantedRun, files: SweptFiles, batch: Batch, label: str, timeout: float) -> _Run:
    changes = sweep_changes(files.sweep, batch, runs.snapshot)
    attempt, other_tool, listings = runs.attempt(changes, timeout)
    tracer = FileTracer(batch, files.links, runs.context.workdir, runs.control.checker.command.cwd)
    seen = tracer.seen_in(attempt.report.findings)
    ambiguous = set() if seen else tracer.ambiguous_in(attempt.report.findings)

    # Each form of the fault has its own finding. That of one file stands for all, in the judge's sentences.
    control = runs.control._replace(finding=batch[next(iter(seen or batch))].form.finding)
    if control.reading.a_repair_fails_it and not seen and (repaired := runs.copy.differing_from(changes)):
        attempt, control = with_repairs_as_findings(attempt, control, repaired), control._replace(finding=(REWRITTEN,))
        seen, ambiguous = {path: {0} for path in repaired}, set()
    untraced = "" if seen or ambiguous else _untraced_reason(control, attempt.report, batch)
    if attempt.verdict is Verdict.DETECTED:  # The tracer has matched the findings, each with its own file's form.
        control = control._replace(finding=())
    part = judge(control, attempt, label, untraced=untraced, other_tool=other_tool)

    if part.outcome is Outcome.MISSED:
        return _Run(part, attempt, remark=_what_the_pass_shows(attempt.report, tracer))
    if part.outcome in (Outcome.BROKEN, Outcome.WRONG_REASON) and attempt.observation.ending.code and not part.place:
        reason = _tripped_tool_reason(other_tool) if other_tool else part.reason
        return _Run(part._replace(reason=reason, remarks=((Topic.OTHER_FAULTS, other_faults(files.sweep)),)), attempt)
    if ambiguous:  # No file is seen yet, so the two halves each get a run.
        return _Run(part, attempt, further=[_only(batch, ambiguous), _without(batch, ambiguous)])
    idle = idle_files(control, *listings, tracer, lambda path: text_in(runs.snapshot, path)) if listings else set()
    return _Run(part, attempt, seen, [_without(batch, seen)], idle=frozenset(idle & seen.keys()))


def _tried_alone(runs: PlantedRun, files: SweptFiles, paths: Sequence[str], label: str) -> Iterator[Facts]:
    """Yield the failure of each file whose fault does not fail the command by itself."""
    control = runs.control
    for path in paths:
        part, attempt, *_ = _run_once(runs, files, {path: files.targets[path]}, label, control.checker.command.timeout)
        if part.outcome in (Outcome.MISSED, Outcome.BYPASSED):
            reason = sentences(
                f"{_GREEN} The check reported {quote(path)} and failed while other files had the fault too, but it "
                "passed with the fault in that file alone.",
                control.reading.what_hides_a_failure or _advice_on_one_fault(control),
            )
            part = Part(label, Outcome.BYPASSED, reason, control.reading.place)
        if part.outcome is not Outcome.OK:
            yield facts_of(runs, files, part, attempt, [path])


def _tried_with_fixable_faults(
    runs: PlantedRun, files: SweptFiles, paths: Sequence[str], label: str
) -> Iterator[Facts]:
    """Yield a failure for each fault that was repaired while the command passed. A stock fault has no fix."""
    control = runs.control
    if not control.reading.repairs:
        return
    for fault in files.sweep.fixable:
        forms = ((path, fault.form_for(path, text_in(runs.snapshot, path))) for path in paths)
        targets = [(path, files.targets[path]._replace(form=form)) for path, form in forms if form]
        for path, target in targets[: 1 if control.reading.tool_runs.is_one_plain_run else None]:
            changes = sweep_changes(files.sweep, {path: target}, runs.snapshot)
            attempt = runs.attempt(changes, control.checker.command.timeout).attempt
            if attempt.observation.ending.code == 0 and runs.copy.differing_from(changes):
                reason = f"{_GREEN} A fault in {quote(path)} was repaired in the copy, and the check passed."
                part = Part(label, Outcome.BYPASSED, f"{reason} {control.reading.repairs}", control.reading.place)
                yield facts_of(runs, files, part, attempt, [path])._replace(diff=changes.diff())


def _only(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path in paths}


def _without(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path not in paths}


def _advice_on_one_fault(control: Control) -> str:
    if control.reading.tool_runs.asks_what_changed:
        return (
            "It seems to run only if certain files changed. Run it for each of its files, or narrow the sweep to those."
        )
    return (
        "Remove what lets one fault through: a threshold such as `--max-warnings 5` or `fail-under`, or a run of the "
        "tool whose exit code is lost."
    )


def _untraced_reason(control: Control, report: Report, batch: Batch) -> str:
    places = first_few((quote(case.file) for case in report.findings if case.file), most=3)
    return sentences(
        f"The check failed with the fault in {plural(len(batch), 'file')} ({first_few(map(quote, batch), 3)}), but "
        f"its report does not trace {first_few(map(describe, control.finding)) or 'a finding'} to any of them.",
        f"It reported {name_cases(report.findings)}{f' in {places}' if places else ', and named no file'}.",
        _NO_LIST,
        "A finding must name its file or carry its `{n}`.",
    )


def _tripped_tool_reason(other_tool: str) -> str:
    advice = "In `append`, give a fault that only the control's own tool objects to."
    return sentences(f"The fault trips another tool of the step: {other_tool}.", _NO_LIST, advice)


def _out_of_time_reason(control: Control, runs: int, left: int) -> str:
    return sentences(
        f"The sweep timed out after {control.checker.command.timeout:g} s and {plural(runs, 'run')}, with "
        f"{plural(left, 'file')} not yet seen.",
        _NO_LIST,
        "A check that stops at its first failure needs a run for each file. Raise `timeout`, or find what hangs.",
    )


def _what_the_pass_shows(report: Report, tracer: FileTracer) -> str:
    """Say what became of the fault in a run that passed, if its report shows that."""
    said = []
    if noted := tracer.seen_in(report.of_kind(CaseKind.NOTE)):
        said.append(f"In {plural(len(noted), 'file')} it reported the fault, but at a level that does not fail CI.")
    if skipped := tracer.seen_in(report.of_kind(CaseKind.SKIPPED)):
        said.append(f"The planted test was skipped in {first_few(map(quote, skipped), 3)}.")
    elif others := report.of_kind(CaseKind.SKIPPED):
        said.append(f"Some tests were skipped in the copy: {name_cases(others)}.")
    return sentences(*said)
