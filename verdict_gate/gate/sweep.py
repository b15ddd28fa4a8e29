"""A sweep's runs. The fault goes into every file, and then again into those not yet seen, until a run passes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property
from posixpath import normpath
from time import monotonic
from typing import NamedTuple

from verdict_gate.core.judge import judge, judge_among_neighbours, what_a_neighbour_reported
from verdict_gate.core.matcher import NUMBER, describe, matches, numbers_matched, numbers_within
from verdict_gate.core.observation import Case, CaseKind, Report
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.spec import Control, Matcher, Sweep
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, name_cases
from verdict_gate.faults.swept_files import SweptFiles, Target, as_glob, sweep_changes, sweep_warnings
from verdict_gate.gate.recorder import Recorder
from verdict_gate.results.record import Result
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.paths import ancestors
from verdict_gate.workspace.snapshot import Snapshot

# The files that have the fault in one run.
Batch = Mapping[str, Target]

_NO_LIST = "So the sweep can't tell which files are blind."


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


class _Run(NamedTuple):
    part: Part
    attempt: Attempt
    further: Sequence[Batch] = ()  # What is still to be planted. The last of them comes first.
    remark: str = ""  # What the report of a run that passed says of the fault.


class SweepRunner(NamedTuple):
    control: Control
    files: SweptFiles
    snapshot: Snapshot
    recorder: Recorder
    # It plants the changes and runs the check with a timeout. The first attempt is the control's own, and the rest
    # are those of the step's other tools, as in `in_baseline`.
    attempt: Callable[[Changes, float], Sequence[Attempt]]
    in_baseline: Sequence[Attempt]
    known_cause: str  # Why the check may pass wherever the fault is. It may be empty.

    def run(self, label: str) -> Result:
        deadline, runs, warning = monotonic() + self.control.checker.command.timeout, 0, ""
        waiting, passed, blind = [self.files.targets], None, set[str]()
        while waiting:
            batch = waiting.pop()
            latest, runs = self._run_once(batch, label, max(0, deadline - monotonic())), runs + 1
            part, attempt = latest.part, latest.attempt
            if attempt.observation.ending.code is None and monotonic() >= deadline:
                part = part._replace(reason=out_of_time_reason(self.control, runs, sum(map(len, (batch, *waiting)))))
            if part.outcome is Outcome.MISSED:
                passed = latest
                blind.update(batch)
            elif part.outcome is not Outcome.OK:
                return self._result(part, attempt, batch)
            waiting += filter(None, latest.further)
            warning = warning or attempt.warning
        return self._with_list(passed or latest._replace(attempt=attempt._replace(warning=warning)), sorted(blind))

    def _run_once(self, batch: Batch, label: str, timeout: float) -> _Run:
        attempt, *other_tools = self.attempt(self._changes(batch), timeout)
        tracer = FileTracer(batch, self.files.targets, self.files.links, normpath(self.control.checker.command.cwd))
        seen = tracer.seen_in(attempt.report.findings)
        ambiguous = set() if seen else tracer.ambiguous_in(attempt.report.findings)
        control = self.control._replace(finding=batch[next(iter(seen or batch))].form.finding)
        part = judge_run(control, attempt, label, list(batch), shows_a_file=bool(seen or ambiguous))
        part = self._among_neighbours(part, control, attempt, other_tools)
        if part.outcome is Outcome.MISSED:
            return _Run(part, attempt, remark=what_the_pass_shows(attempt.report, tracer))
        if ambiguous:
            return _Run(part, attempt, [_only(batch, ambiguous), _without(batch, ambiguous)])
        # A lost failure is that of an earlier run of the tool, whose files come first. If a later run reports some
        # of the same files, the last may be the earlier run's alone.
        alone = [seen[-1], seen[0]] if len(seen) > 1 and control.may_lose_a_failure else []
        return _Run(part, attempt, [_without(batch, set(seen)), *(_only(batch, [path]) for path in alone)])

    def _among_neighbours(self, part: Part, control: Control, attempt: Attempt, other_tools: Sequence[Attempt]) -> Part:
        part = judge_among_neighbours(part, control, attempt, other_tools, self.in_baseline)
        has_failed = part.outcome in (Outcome.BROKEN, Outcome.WRONG_REASON) and attempt.observation.ending.code
        if not has_failed or part.place:
            return part
        if neighbour := what_a_neighbour_reported(control, attempt, other_tools, self.in_baseline):
            return part._replace(reason=tripped_neighbour_reason(neighbour, self.files.sweep))
        return part._replace(reason=sentences(part.reason, other_faults(self.files.sweep)))

    def _with_list(self, last: _Run, blind: list[str]) -> Result:
        """Make the result of a sweep that came to its end, and so knows of each file whether it is seen."""
        why = sentences(why_blind(self.files, blind, last.remark), self.known_cause) if blind else ""
        reason = sentences(what_is_seen(self.control, self.files, blind), why, what_is_excepted(self.files))
        seen = self.files.targets.keys() - blind
        # An `except` for every file would leave nothing to prove.
        entries = [*self.files.sweep.excepted, *entries_to_accept(blind, seen)] if blind and seen else []
        result = self._result(last.part._replace(reason=reason), last.attempt, blind)
        return result._replace(blind=self.recorder.paths(blind), to_accept=self.recorder.paths(entries))

    def _result(self, part: Part, attempt: Attempt, planted: Collection[str]) -> Result:
        result = self.recorder.result(self.control, part, attempt)
        result = result._replace(swept=len(self.files.targets), unmatched_globs=tuple(self.files.unmatched_globs))
        if result.failed:
            changes = self._changes(_only(self.files.targets, [next(iter(planted))]))
            result = result._replace(diff=self.recorder.excerpt(changes.diff()))
        return self.recorder.warned(result, sweep_warnings(self.files))

    def _changes(self, batch: Batch) -> Changes:
        return sweep_changes(self.files.sweep, batch, self.snapshot)


def _only(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path in paths}


def _without(batch: Batch, paths: Container[str]) -> Batch:
    return {path: target for path, target in batch.items() if path not in paths}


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


def entries_to_accept(blind: Collection[str], seen: Iterable[str]) -> list[str]:
    """Name the blind files. A folder of several, in which no file was seen, becomes one glob."""
    partly_seen = {folder for path in seen for folder in ancestors(path)}
    blind_in = Counter(folder for path in blind for folder in ancestors(path))

    def entry(path: str) -> str:
        whole = [folder for folder in ancestors(path) if folder not in partly_seen and blind_in[folder] > 1]
        # Of the folders that hold the same files, the innermost accepts the least besides.
        return f"{as_glob(max(whole, key=blind_in.__getitem__))}/**" if whole else as_glob(path)

    return list(dict.fromkeys(map(entry, blind)))
