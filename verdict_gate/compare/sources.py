"""The suppressions and skips that source files gain, and the tests that they lose."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import NOT_SET, Difference, Kind, Level, unreadable, weaker_if
from verdict_gate.compare.marks import EVERY_RULE, Contents, language_of, read_source
from verdict_gate.compare.settings.knowledge import is_foreign
from verdict_gate.core import limits
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.workspace.revisions import Kind as FileKind
from verdict_gate.workspace.revisions import Revision


def source_differences(change: Change) -> Iterator[Difference]:
    suppressions, tests = _Tally(), _Tally()
    for path, was, now in _changed_sources(change):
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


def _changed_sources(change: Change) -> Iterator[tuple[str, Contents | None, Contents | str]]:
    """Yield each path with its old contents, if it is not new, and its new contents or why they can't be read."""
    old, new = change.old, change.new
    # A file that moved is compared once, under its new name.
    pairs = [(change.moved_from.get(path, path), path) for path in sorted(change.changed - change.moves.keys())]
    pairs = [(before, after) for before, after in pairs if language_of(after) or language_of(before)]
    pairs = [(before, after) for before, after in pairs if not is_foreign(before)]
    old_data = old.stream(before for before, _ in pairs if _is_readable(old, before))
    new_data = new.stream(after for _, after in pairs if _is_readable(new, after))
    for before, after in pairs:
        was = read_source(*next(old_data)) if _is_readable(old, before) else None
        if _is_readable(new, after):
            yield after, was, read_source(*next(new_data)) or "It is binary, or in UTF-16."
        elif after in new.entries and new.entries[after].kind is FileKind.FILE:
            yield after, was, f"It is larger than the limit of {limits.SOURCE_BYTES // limits.MIB} MiB."
        else:
            yield after, was, Contents()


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
    """A new file may suppress what it likes in itself."""
    had = Counter(
        (mark.effect, mark.tool if mark.effect == "file" else "", mark.target) for mark in (was or Contents()).marks
    )
    found = defaultdict(list)
    for mark in (mark for mark in now.marks if mark.effect != "line"):
        if mark.effect == "file":
            is_new = was and not had["file", mark.tool, mark.target] and not had["file", mark.tool, EVERY_RULE]
        else:  # Several tests may have one name.
            had[mark.effect, "", mark.target] -= 1
            is_new = had[mark.effect, "", mark.target] < 0
        if is_new:
            found[mark.effect, mark.text, mark.line].append(mark)
    for (effect, text, line), marks in found.items():
        targets = [mark.target for mark in marks if mark.target]
        named, is_weaker = first_few(map(quote, targets), 3), True
        if effect == "skip":
            is_weaker = was is not None and targets[0] in was.tests
            why = f"The {'' if is_weaker else 'new '}test {named} is skipped without a condition, or may fail."
        elif effect == "only":
            why = "Only the tests with this mark run."
        elif effect == "folder":
            why = f"It leaves out {named}."
        else:
            why = f"It switches off {named or 'the check'} for the whole file."
        yield Difference(
            weaker_if(is_weaker),
            Kind.SOURCE,
            marks[0].tool,
            path,
            NOT_SET,
            text,
            why,
            Place(path, line),
            ", ".join(targets),
        )


def _is_readable(revision: Revision, path: str) -> bool:
    entry = revision.entries.get(path)
    return bool(entry and entry.kind is FileKind.FILE and entry.size <= limits.SOURCE_BYTES)
