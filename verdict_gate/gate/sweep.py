"""Running and judging a sweep. The fault goes into every file, and then into those not yet seen, until a run passes.

So a file is blind only after the check has passed with a fault in it, or if a change to it starts no run. If the script
may lose a failure, two files that were seen are also tried alone. The sweep is `missed` if a file is blind, and `ok` if
none is. A run with any other outcome ends it, with that outcome and no list. faults/swept_files.py chooses the files.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property
from posixpath import normpath
from time import monotonic
from typing import NamedTuple

from verdict_gate.core.judge import judge
from verdict_gate.core.matcher import NUMBER, describe, matches, numbers_matched, numbers_within
from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.outcome import Outcome, Part, Topic
from verdict_gate.core.spec import UPDATE, Control, Matcher, Sweep
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, name_cases
from verdict_gate.faults.accepting import entries_to_accept
from verdict_gate.faults.swept_files import SweptFiles, Target, sweep_changes, sweep_warnings, what_is_excepted
from verdict_gate.gate.facts import Facts, SweepFacts
from verdict_gate.gate.plant import PlantedRun

# The files that have the fault in one run.
Batch = Mapping[str, Target]

_NO_LIST = "So the sweep can't tell which files are blind."


class _Run(NamedTuple):
    part: Part
    attempt: Attempt
    further: Sequence[Batch] = ()  # What is still to be planted. The last of them comes first.
    remark: str = ""  # What the report of a run that passed says of the fault.


def run_sweep(runs: PlantedRun, files: SweptFiles, label: str) -> Facts:
    deadline, count, warning = monotonic() + runs.control.checker.command.timeout, 0, ""
    left_out = runs.control.reading.left_out
    started = _without(files.targets, set(left_out.files if left_out else ()))
    waiting, missed, blind = [started or files.targets], None, set[str]()
    while waiting:
        batch = waiting.pop()
        latest, count = _run_once(runs, files, batch, label, max(0, deadline - monotonic())), count + 1
        part, attempt = latest.part, latest.attempt
        if attempt.observation.ending.code is None and monotonic() >= deadline:
            part = part._replace(reason=_out_of_time_reason(runs.control, count, sum(map(len, (batch, *waiting)))))
        if part.outcome is Outcome.MISSED:
            missed = latest
            blind.update(batch)
        elif part.outcome is not Outcome.OK:
            return _facts(runs, files, part, attempt, batch)
        waiting += filter(None, latest.further)
        warning = warning or attempt.warning
    last = missed or latest._replace(attempt=attempt._replace(warning=warning))
    return _with_blind_files(runs, files, last, sorted(blind))


def _run_once(runs: PlantedRun, files: SweptFiles, batch: Batch, label: str, timeout: float) -> _Run:
    attempt, other_tool = runs.attempt(sweep_changes(files.sweep, batch, runs.snapshot), timeout)
    tracer = FileTracer(batch, files.targets, files.links, normpath(runs.control.checker.command.cwd))
    seen = tracer.seen_in(attempt.report.findings)
    ambiguous = set() if seen else tracer.ambiguous_in(attempt.report.findings)

    # Each form of the fault has its own finding. That of one file stands for all, in the judge's sentences.
    control = runs.control._replace(finding=batch[next(iter(seen or batch))].form.finding)
    untraced = "" if seen or ambiguous else _untraced_reason(control, attempt.report, batch)
    if attempt.verdict is Verdict.DETECTED:  # The tracer has matched the findings, each with its own file's form.
        control = control._replace(finding=())
    part = judge(control, attempt, label, untraced=untraced, other_tool=other_tool)

    if part.outcome is Outcome.MISSED:
        return _Run(part, attempt, remark=_what_the_pass_shows(attempt.report, tracer))
    if part.outcome in (Outcome.BROKEN, Outcome.WRONG_REASON) and attempt.observation.ending.code and not part.place:
        reason = _tripped_tool_reason(other_tool) if other_tool else part.reason
        return _Run(part._replace(reason=reason, remarks=((Topic.OTHER_FAULTS, _other_faults(files.sweep)),)), attempt)
    if ambiguous:  # No file is seen yet, so the two halves each get a run.
        return _Run(part, attempt, [_only(batch, ambiguous), _without(batch, ambiguous)])
    # The script may heed only one run of the tool. So the first and the last file must each fail it by themselves.
    alone = [seen[-1], seen[0]] if len(seen) > 1 and control.reading.may_lose_a_failure else []
    return _Run(part, attempt, [_without(batch, set(seen)), *(_only(batch, [path]) for path in alone)])


def _with_blind_files(runs: PlantedRun, files: SweptFiles, last: _Run, blind: list[str]) -> Facts:
    """Sum up a sweep that came to its end, and so knows of each file whether it is seen."""
    reason, part = _why_blind(files, blind, last.remark), last.part
    if (left_out := runs.control.reading.left_out) and (unstarted := files.targets.keys() & left_out.files):
        blind, reason = sorted({*blind, *unstarted}), sentences(left_out.reason, reason)
        part = part._replace(outcome=Outcome.MISSED, place=left_out.place)
    seen = files.targets.keys() - blind
    reason = sentences(_what_is_seen(runs.control, files, blind), reason)
    remarks = (
        (Topic.OTHER_FAULTS, "" if seen else _other_faults(files.sweep)),
        (Topic.HISTORY, runs.why_history_hides_it if blind else ""),
        (Topic.EXCEPTED_FILES, what_is_excepted(files)),
    )
    part = part._replace(
        reason=reason, remarks=remarks, init_flags=UPDATE if blind and (seen or files.sweep.other_faults) else ()
    )
    facts = _facts(runs, files, part, last.attempt, blind)
    # An `except` for every file would leave nothing to prove.
    in_use = (glob for glob, paths in files.excepted.items() if paths)
    entries = (*in_use, *entries_to_accept(blind, seen)) if blind and seen else ()
    return facts._replace(sweep=facts.sweep._replace(blind=tuple(blind), to_accept=entries))


def _facts(runs: PlantedRun, files: SweptFiles, part: Part, attempt: Attempt, paths: Collection[str]) -> Facts:
    """A failure shows the fault in the first of the paths."""
    shown = _only(files.targets, [next(iter(paths))]) if part.outcome.is_a_failure else {}
    return Facts(
        runs.control,
        part,
        attempt,
        warnings=tuple(sweep_warnings(files)),
        diff=sweep_changes(files.sweep, shown, runs.snapshot).diff(),
        sweep=SweepFacts(len(files.targets), tuple(files.unmatched_globs), (*files.not_text, *files.without_form)),
    )


class FileTracer:
    """Traces cases back to the files that had the fault in one run."""

    def __init__(
        self, planted: Mapping[str, Target], swept: Container[str], links: Mapping[str, str], cwd: str
    ) -> None:
        self._planted = planted
        self._swept = swept
        self._links = links
        self._prefix = f"{cwd}/"
        self._by_number = {target.number: path for path, target in planted.items() if NUMBER in target.form.append}
        self._expected = {wanted for form in {target.form for target in planted.values()} for wanted in form.finding}

    def seen_in(self, cases: Iterable[Case]) -> list[str]:
        """List the files for which the cases hold every expected finding, in the order of the cases."""
        shown = dict.fromkeys(
            (path, wanted) for case in cases for wanted in self._expected for path in self._files_behind(case, wanted)
        )
        return [
            path
            for path in dict.fromkeys(path for path, _ in shown)
            if path in self._planted and all((path, wanted) in shown for wanted in self._planted[path].form.finding)
        ]

    def ambiguous_in(self, cases: Iterable[Case]) -> set[str]:
        """Where a case may mean any of several files, list all but the first. They need a run of their own."""
        names = {case.file: case for case in cases if any(matches(wanted, case) for wanted in self._expected)}
        return {path for case in names.values() for path in self._ending_as(case)[1:]}

    def _files_behind(self, case: Case, wanted: Matcher) -> list[str]:
        """A number is better evidence than a name, since a tool may name the file that imports the faulty one."""
        if wanted.is_numbered:
            return self._with_numbers(numbers_matched(wanted, case))
        if not matches(wanted, case):
            return []
        if numbered := self._with_numbers(numbers_within(f"{case.id} {case.message}")):
            return numbered
        if (path := self._links.get(case.file, case.file)) in self._swept:
            return [path]
        ending_so = self._ending_as(case)
        return ending_so if len(ending_so) == 1 else []

    def _with_numbers(self, numbers: Iterable[int]) -> list[str]:
        return [self._by_number[number] for number in numbers if number in self._by_number]

    def _ending_as(self, case: Case) -> list[str]:
        """After `cd web`, a tool spells its paths from a folder that the gate does not know."""
        return self._by_ending.get(case.file.removeprefix(self._prefix), [])

    @cached_property
    def _by_ending(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for path in self._planted:
            ending = path
            while ending := ending.partition("/")[2]:
                paths[ending].append(path)
        return paths


def _only(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path in paths}


def _without(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path not in paths}


def _untraced_reason(control: Control, report: Report, batch: Batch) -> str:
    places = first_few((quote(case.file) for case in report.findings if case.file), most=3)
    return sentences(
        f"The check failed with the fault in {plural(len(batch), 'file')} ({first_few(map(quote, batch), 3)}), but "
        f"its report does not trace {first_few(map(describe, control.finding)) or 'a finding'} to any of them.",
        f"It reported {name_cases(report.findings)}{f' in {places}' if places else ', and named no file'}.",
        _NO_LIST,
        "A finding must name its file or carry its `{n}`. If the check runs in several folders, sweep each by itself.",
    )


def _tripped_tool_reason(other_tool: str) -> str:
    advice = "In `append`, give a fault that only the control's own tool objects to."
    return sentences(f"The fault trips another tool of the step: {other_tool}.", _NO_LIST, advice)


def _what_is_seen(control: Control, files: SweptFiles, blind: Sequence[str]) -> str:
    name = control.checker.built_in or (quote(control.checker_name) if control.checker_name else "The checker")
    return f"{name} sees {len(files.targets) - len(blind):,} of {plural(len(files.targets), 'file')}."


def _why_blind(files: SweptFiles, blind: Sequence[str], remark: str) -> str:
    if not blind:
        return ""
    advice = "Make the check cover them, or accept them in `except`."
    if len(blind) == len(files.targets):
        advice = "Check that the command covers these files, and that its configuration leaves this rule or test on."
    return sentences(f"It passed with the fault in {first_few(map(quote, blind), 3)}.", remark, advice)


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


def _other_faults(sweep: Sweep) -> str:
    choices = " or ".join(quote(f'sweep.fault = "{name}"') for name in sweep.other_faults)
    return choices and f"If the fault {quote(sweep.fault)} does not suit this project, try {choices}."
