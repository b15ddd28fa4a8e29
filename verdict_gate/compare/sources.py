"""The suppressions and skips that source files gain, and the tests that they lose."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, Level, unreadable, weaker_if
from verdict_gate.compare.marks import EVERY_RULE, Contents, Mark, language_of, read_source
from verdict_gate.compare.settings.knowledge import is_foreign
from verdict_gate.core import limits
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, likeness, plural, quote
from verdict_gate.workspace.revisions import FileKind, Revision

_ALIKE = 0.8
_DELETED = Contents()
_WHAT_FOLLOWS = {
    "file": "It switches off {} for the whole file.",
    "folder": "It leaves out {}.",
    "only": "Only the tests with this mark run.",
}


def source_differences(change: Change, deselected: Container[str]) -> Iterator[Difference]:
    """`deselected` holds the marks whose tests no step runs."""
    suppressions, tests = _Tally(), _Tally()
    for path, was, now in _changed_sources(change, deselected):
        if isinstance(now, str):
            yield unreadable(Kind.SOURCE, "", Place(path, 1), now)
        elif (was or now).is_generated:
            yield from (one.only_noted() for one in _gained(path, was, now))
        else:
            yield from _gained(path, was, now)
            old, new = ([mark for mark in one.marks if mark.effect == "line"] for one in (was or Contents(), now))
            known = {mark.text for mark in old}
            line = next((mark.line for mark in new if mark.text not in known), new[0].line if new else 1)
            suppressions.add(len(old), len(new), Place(path, line))
            tests.add(len(now.tests), len(was.tests) if was else 0, Place(path, 1))
    if suppressions.gain > 0:
        why = f"The change adds {plural(suppressions.gain, 'suppression')} of single lines more than it removes"
        yield suppressions.difference(suppressions.less, suppressions.more, "suppression", why, suppressions.places[0])
    if tests.gain > 0:
        why = f"The change removes {plural(tests.gain, 'test')} more than it adds"
        yield tests.difference(tests.more, tests.less, "test", why, change.first_edit_of(tests.places[0].file))


def _changed_sources(
    change: Change, deselected: Container[str]
) -> Iterator[tuple[str, Contents | None, Contents | str]]:
    """Yield each path with its old contents, if it is not new, and its new contents or why they can't be read."""
    old, new = change.old, change.new
    # A file that moved is compared once, under its new name.
    pairs = [(change.moved_from.get(path, path), path) for path in sorted(change.changed - change.moves.keys())]
    pairs = [(before, after) for before, after in pairs if language_of(after) or language_of(before)]
    pairs = [(before, after) for before, after in pairs if not is_foreign(before)]
    old_data = old.stream(before for before, _ in pairs if _is_readable(old, before))
    new_data = new.stream(after for _, after in pairs if _is_readable(new, after))
    for before, after in pairs:
        was = read_source(*next(old_data), deselected) if _is_readable(old, before) else None
        if _is_readable(new, after):
            yield after, was, read_source(*next(new_data), deselected) or "It is binary, or in UTF-16."
        elif after in new.entries and new.entries[after].kind is FileKind.FILE:
            yield after, was, f"It is larger than the limit of {limits.SOURCE_BYTES // limits.MIB} MiB."
        else:
            yield after, was, _DELETED


class _Tally:
    """Two sums over the changed files, of which the second should not be the greater."""

    def __init__(self) -> None:
        self.less = self.more = 0
        self.places: list[Place] = []  # One for each file in which it is.

    def add(self, less: int, more: int, place: Place) -> None:
        self.less, self.more = self.less + less, self.more + more
        self.places += [place] if more > less else []

    @property
    def gain(self) -> int:
        return self.more - self.less

    def difference(self, before: int, after: int, noun: str, why: str, place: Place) -> Difference:
        why += f". See {first_few((quote(one.file) for one in self.places), 3)}."
        subject = "the changed files"
        return Difference(Level.NOTED, Kind.SOURCE, "", subject, plural(before, noun), plural(after, noun), why, place)


def _gained(path: str, was: Contents | None, now: Contents) -> Iterator[Difference]:
    old = was or Contents()
    for (effect, text, line), marks in _new_marks(was, now).items():
        targets = [target for mark, _ in marks if (target := mark.target)]
        named, is_weaker = first_few(map(quote, targets), 3), True
        if effect == "skip":
            # A test is often given a longer name as it is skipped.
            renamed = (
                name for name in {*old.tests} - {*now.tests} if likeness(name, targets[0][: len(name)]) >= _ALIKE
            )
            is_weaker = targets[0] in old.tests or any(renamed)
            why = f"The {'' if is_weaker else 'new '}test {named} is skipped without a condition, or may fail."
        else:
            why = _WHAT_FOLLOWS[effect].format(named or "the check")
        mark, count = marks[0]
        extent = ", ".join(targets) + (f" ({count})" if count > 1 else "")
        yield Difference(
            weaker_if(is_weaker), Kind.SOURCE, mark.tool, path, NOT_SET, text, why, Place(path, line), extent
        )
    if not was or now is _DELETED:
        return
    demanded = {mark.target for mark in now.marks if mark.effect == "demands"}
    for mark in (mark for mark in old.marks if mark.effect == "demands" and mark.target not in demanded):
        why = f"The file no longer makes {quote(mark.target)} an error. Another setting may."
        yield Difference(Level.NOTED, Kind.SOURCE, mark.tool, path, mark.text, GONE, why, Place(path, mark.line))


def _new_marks(was: Contents | None, now: Contents) -> dict[tuple[str, str, int], list[tuple[Mark, int]]]:
    """Group them by where they stand. Several tests may have one name, so each says which of its kind it is."""
    for_the_file = {(mark.tool, mark.target) for mark in (was or Contents()).marks if mark.effect == "file"}
    had, has = Counter((mark.effect, mark.target) for mark in (was or Contents()).marks), Counter[tuple[str, str]]()
    found = defaultdict(list)
    for mark in (mark for mark in now.marks if mark.effect in ("skip", *_WHAT_FOLLOWS)):
        has[key := (mark.effect, mark.target)] += 1
        if mark.effect == "file":  # A new file may suppress what it likes in itself.
            is_new = was is not None and for_the_file.isdisjoint([(mark.tool, mark.target), (mark.tool, EVERY_RULE)])
        else:
            is_new = has[key] > had[key]
        if is_new:
            found[mark.effect, mark.text, mark.line].append((mark, has[key]))
    return found


def _is_readable(revision: Revision, path: str) -> bool:
    entry = revision.entries.get(path)
    return bool(entry and entry.kind is FileKind.FILE and entry.size <= limits.SOURCE_BYTES)
