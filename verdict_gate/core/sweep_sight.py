"""Which of a sweep's files a report shows that the checker saw."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from verdict_gate.core.matcher import NUMBER, matches, numbers_matched, numbers_within
from verdict_gate.core.observation import Case
from verdict_gate.core.spec import Matcher
from verdict_gate.core.sweep import Target


class Sight:
    """Traces cases back to the files that had the fault in one run."""

    def __init__(self, planted: Mapping[str, Target], swept: Container[str], cwd: str) -> None:
        self._planted = planted
        self._swept = swept
        self._prefix = f"{posixpath.normpath(cwd)}/"
        self._by_number = {target.number: path for path, target in planted.items() if NUMBER in target.form.append}

    def seen_in(self, cases: Iterable[Case]) -> list[str]:
        """List the files for which the cases hold every expected finding."""
        files_by_matcher: dict[Matcher, set[str]] = {
            wanted: set() for form in {target.form for target in self._planted.values()} for wanted in form.finding
        }
        for case in cases:
            for wanted, files in files_by_matcher.items():
                files.update(self._files_behind(case, wanted))
        return [
            path
            for path, target in self._planted.items()
            if all(path in files_by_matcher[wanted] for wanted in target.form.finding)
        ]

    def _files_behind(self, case: Case, wanted: Matcher) -> list[str]:
        """A number is better evidence than a name, since a tool may name the file that imports the faulty one."""
        if wanted.is_numbered:
            return self._with_numbers(numbers_matched(wanted, case))
        if not matches(wanted, case):
            return []
        if numbered := self._with_numbers(numbers_within(f"{case.id} {case.message}")):
            return numbered
        if case.file in self._swept:
            return [case.file]
        # After `cd web`, a tool spells its paths from a folder that the gate does not know.
        ending_so = self._by_ending.get(case.file.removeprefix(self._prefix), [])
        return ending_so if len(ending_so) == 1 else []

    def _with_numbers(self, numbers: Iterable[int]) -> list[str]:
        return [self._by_number[number] for number in numbers if number in self._by_number]

    @cached_property
    def _by_ending(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for path in self._planted:
            ending = path
            while ending := ending.partition("/")[2]:
                paths[ending].append(path)
        return paths
