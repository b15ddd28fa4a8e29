"""Which of a sweep's files a report shows that the checker saw."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property

from verdict_gate.core.matcher import NUMBER, matches, numbers_matched, numbers_within
from verdict_gate.core.observation import Case
from verdict_gate.core.spec import Matcher
from verdict_gate.faults.swept_files import Target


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
