"""Tracing the cases of a report back to the files that had the fault in that run."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property

from verdict_gate.core.matcher import NUMBER, matches, numbers_matched, numbers_within
from verdict_gate.core.observation import Case
from verdict_gate.core.spec import Matcher
from verdict_gate.faults.swept_files import Target


class FileTracer:
    def __init__(self, planted: Mapping[str, Target], links: Mapping[str, str], workdir: str, cwd: str) -> None:
        """`workdir` is a full path, and `cwd` leads from there to the command's folder."""
        self._planted = planted
        self._links = links
        self._workdir = workdir.replace("\\", "/")
        self._cwd = posixpath.normpath(cwd)
        self._by_number = {target.number: path for path, target in planted.items() if NUMBER in target.form.append}
        self._expected = {wanted for form in {target.form for target in planted.values()} for wanted in form.finding}

    def seen_in(self, cases: Sequence[Case]) -> dict[str, set[int]]:
        """Find the files for which the cases hold every expected finding, each with the runs that reported it."""
        runs, named = defaultdict[tuple[str, Matcher], set[int]](set), self._names_in(cases)
        for case in cases:
            for wanted in self._expected:
                for path in self._files_behind(case, wanted, named):
                    runs[path, wanted].add(case.run)
        findings = {path: self._planted[path].form.finding for path, _ in runs}
        return {
            path: set().union(*(runs[path, wanted] for wanted in finding))
            for path, finding in findings.items()
            if all((path, wanted) in runs for wanted in finding)
        }

    def ambiguous_in(self, cases: Sequence[Case]) -> set[str]:
        """Where a case may mean any of several files, list all but the first. They need a run of their own."""
        named = self._names_in(cases)
        return {path for name, run in named for path in self.files_called(name, run, named)[1:]}

    def files_called(self, name: str, run: int = 0, named: Container[tuple[str, int]] = ()) -> list[str]:
        """List the planted files that a tool may mean. After `cd web`, it spells its paths from a folder of its own.

        `named` holds the report's other names. A file that the same run names in full is not meant by a shorter one.
        """
        path = self._links.get(name, name)
        spelt = posixpath.relpath(posixpath.join(self._workdir, name), posixpath.join(self._workdir, self._cwd))
        ending = spelt.rpartition("../")[2]
        longer = [other for other in self._by_ending.get(ending, ()) if other != path and (other, run) not in named]
        return [path, *longer] if path in self._planted else longer

    def with_numbers_in(self, case: Case) -> list[str]:
        return self._with_numbers(numbers_within(f"{case.id} {case.message}"))

    def _names_in(self, cases: Iterable[Case]) -> set[tuple[str, int]]:
        expected = (case for case in cases if case.file and any(matches(wanted, case) for wanted in self._expected))
        return {(case.file, case.run) for case in expected}

    def _files_behind(self, case: Case, wanted: Matcher, named: set[tuple[str, int]]) -> list[str]:
        """A number is better evidence than a name, since a tool may name the file that imports the faulty one."""
        if wanted.is_numbered:
            return self._with_numbers(numbers_matched(wanted, case))
        if not matches(wanted, case):
            return []
        if numbered := self.with_numbers_in(case):
            return numbered
        paths = self.files_called(case.file, case.run, named) if case.file else []
        return paths if len(paths) == 1 else []

    def _with_numbers(self, numbers: Iterable[int]) -> list[str]:
        return [self._by_number[number] for number in numbers if number in self._by_number]

    @cached_property
    def _by_ending(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for path in self._planted:
            ending = path
            while ending:
                paths[ending].append(path)
                ending = ending.partition("/")[2]
        return paths
