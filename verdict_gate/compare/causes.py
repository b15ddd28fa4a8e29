"""Naming the setting or the line that keeps a tool from a file, once a run has shown that it missed a fault there.

This reads one tree with the readers that `compare` uses for two. It only adds to a reason, and decides nothing.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from verdict_gate.compare.checks.side import Side
from verdict_gate.compare.marks import EVERY_RULE, read_source
from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.knowledge import Direction
from verdict_gate.compare.settings.loosening import as_text, words_to_find
from verdict_gate.compare.settings.setting import PATHS, Setting
from verdict_gate.compare.settings.setup import Setup, is_true
from verdict_gate.core import limits
from verdict_gate.core.outcome import Topic
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Control
from verdict_gate.core.text import first_few, quote, sentences, split_lines
from verdict_gate.gate.facts import Facts
from verdict_gate.gate.path_filters import files_of_the_fault
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import locate
from verdict_gate.workspace.paths import relative_path

_MOST_CAUSES = 3
_MOST_FILES = 500
_WEAKENS = "weakens the check for"
_MEND = "Change that, so that the check can fail there."


class _Cause(NamedTuple):
    noun: str
    text: str  # Much as the user wrote it.
    place: Place | None  # It is None for a word of the command.
    verb: str

    def sentence(self, paths: Sequence[str], *, are_all: bool) -> str:
        where = f"at {quote(str(self.place))}" if self.place else "in the command"
        files = first_few(map(quote, paths), limits.NAMED_FILES)
        if are_all or (self.place and self.place.file in paths):
            files = "those files" if len(paths) > 1 else "that file"
        return f"The {self.noun} {quote(self.text)} {where} {self.verb} {files}."


def with_its_causes(facts: Facts, repository: Repository, workdir: str) -> Facts:
    """The facts are those of a control that missed its fault. Its annotation then points at the first cause."""
    control, part, folder = facts.control, facts.part, relative_path(workdir, repository.root)
    missed = (facts.sweep.blind or ()) if control.sweep else files_of_the_fault(control, repository, workdir)
    if not (missed and control.checker.built_in):
        return facts

    def from_the_root(path: str) -> str:
        return posixpath.normpath(posixpath.join(folder, path))

    setups, seen = _setups_of(control, repository), list(map(from_the_root, facts.sweep.seen[:_MOST_FILES]))
    by_cause = defaultdict(list)
    for path in missed[:_MOST_FILES]:
        own = from_the_root(path)
        found = chain(_settings_for(own, control, setups, seen), _marks_in(own, control, repository, seen))
        if cause := next(found, None):
            by_cause[cause].append(path)
    if not (causes := list(by_cause)[:_MOST_CAUSES]):
        return facts
    is_all_explained = sum(len(by_cause[cause]) for cause in causes) == len(missed)
    remarks = ((topic, _MEND if topic is Topic.MEND and is_all_explained else text) for topic, text in part.remarks)
    said = (one.sentence(by_cause[one], are_all=bool(control.sweep) and by_cause[one] == [*missed]) for one in causes)
    explained = part._replace(
        reason=sentences(part.reason, *said),
        place=causes[0].place or part.place,
        remarks=tuple(remarks),
    )
    return facts._replace(part=explained)


def _setups_of(control: Control, repository: Repository) -> list[Setup]:
    """List those of each run of the control's tool in its step."""
    if not control.checker.step:
        return []
    located, side = locate(control.checker.step, repository), Side(repository, Documents(repository, repository))
    runs = side.by_tool.get(control.checker.built_in, ())
    return [side.setup(run) for run in runs if run.step and run.step.located == located]


def _settings_for(path: str, control: Control, setups: Sequence[Setup], seen: Sequence[str]) -> Iterator[_Cause]:
    """What switches rules off counts only if it names the expected one, or if it holds for no file that is seen."""
    checking = [setup for setup in setups if setup.checks(path)]
    for setup in () if checking else setups:
        if (settings := setup.selection.what_leaves_out(path)) and settings[0].written:
            yield _at_its_line(settings, "leaves out", setup)
    for setup in checking:
        for one in _what_loosens(setup, path):
            is_only_here = seen and one.scope and not any(one.scope.holds(other, setup.files) for other in seen)
            if is_only_here or (one.direction is Direction.DISABLES and _expects(control, one.value)):
                yield _at_its_line([one.as_written._replace(scope=None)], _WEAKENS, setup)


def _marks_in(path: str, control: Control, repository: Repository, seen: Sequence[str]) -> Iterator[_Cause]:
    """A comment for some rules counts only if it names the expected one, or if other files are seen."""
    contents = read_source(path, repository.text(path).encode(), ())
    for mark in contents.marks if contents else ():
        is_for_the_file = mark.effect == "file" and mark.tool == control.checker.built_in
        if is_for_the_file and (seen or mark.target == EVERY_RULE or _expects(control, mark.target)):
            yield _Cause("line", mark.text, Place(path, mark.line), _WEAKENS)


def _expects(control: Control, rule: str) -> bool:
    return bool(rule) and any(wanted.id.startswith(rule) for wanted in control.finding)


def _at_its_line(settings: Sequence[Setting], verb: str, setup: Setup) -> _Cause:
    if file := settings[0].origin.file:
        return _Cause("setting", as_text(settings), Place(file, _line_of(settings, setup.files.text(file))), verb)
    paths = " ".join(one.value for one in settings)
    return _Cause("argument", paths if settings[0].name == PATHS else as_text(settings), None, verb)


def _what_loosens(setup: Setup, path: str) -> Iterator[Setting]:
    """Yield what switches rules off for a file. A setting that makes the whole tool lax is the likelier cause."""
    settings = [one for own in setup.in_force(setup.scopes_of(path)).values() for one in own if one.written]
    yield from (one for one in settings if one.direction is Direction.LAX and is_true(one.value))
    yield from (one for one in settings if one.direction is Direction.DISABLES)


def _line_of(settings: Sequence[Setting], text: str) -> int | None:
    """Find the line in a file that may configure other tools too. In doubt the result is None."""
    lines = split_lines(text)
    for word in filter(None, words_to_find((), settings)):
        pattern = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
        numbers = [number for number, line in enumerate(lines, 1) if pattern.search(line.partition("#")[0])]
        if len(numbers) == 1:
            return numbers[0]
    return None
