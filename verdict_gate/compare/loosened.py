"""How one setup of a tool is looser than another, for the files that were there before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, Level, weaker_if
from verdict_gate.compare.knowledge import Direction
from verdict_gate.compare.settings import PATHS, Scope, Setting, describe, folder_of
from verdict_gate.compare.setup import Setup
from verdict_gate.compare.strictness import Loosening, loosenings
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, plural, quote, sentences

_NO_OLD_FILE = "It matches no file that was checked before."


class Comparison:
    """`subject` and `place` are the step's, and `scripts` are the files in which its command may be written."""

    def __init__(
        self, before: Setup, after: Setup, change: Change, subject: str, place: Place, scripts: Sequence[str] = ()
    ) -> None:
        self._before, self._after, self._change = before, after, change
        self._subject, self._place, self._scripts = subject, place, scripts

    def differences(self, beside: Sequence[Setup] = ()) -> list[Difference]:
        """A file is not lost if one of the setups `beside` this one now checks it."""
        before, after, change = self._before, self._after, self._change
        if before.usage == after.usage and not any(map(change.has_changed, before.looked_at | after.looked_at)):
            return list(self._of_files(beside)) if change.moves else []
        if unreadable := list(self._unreadable()):
            bare = Comparison(
                before.without_its_files(), after.without_its_files(), change, self._subject, self._place, self._scripts
            )
            return [*unreadable, *bare.differences()]
        found = [*self._of_files(beside), *self._of_strictness(beside)]
        if fate := self._fate_of_its_file():
            found = [
                one._replace(why=sentences(fate.why, one.why), place=fate.place) if one.kind is Kind.SETTING else one
                for one in found
            ]
            is_lost = any(
                one.origin.file and one.direction is None and one.fact not in after.facts for one in before.settings
            )
            found += [fate] if is_lost and not any(one.is_weaker for one in found) else []
        if before.is_a_program and after.is_a_program and before.programs != after.programs:
            path, why = after.sources[0].path, "It is a program, of which the gate reads only the plain literals."
            words = [
                " ".join(sorted(one.programs - other.programs)) or "nothing"
                for one, other in ((before, after), (after, before))
            ]
            found.append(self._of_a_file(Level.NOTED, path, *words, why, change.first_edit_of(path)))
        return found

    def _unreadable(self) -> Iterator[Difference]:
        fate = self._fate_of_its_file()
        for path, (why, line) in self._after.unreadable:
            yield self._of_a_file(
                Level.NOTED, path, "", "unreadable", f"The gate can't read it. {why}", Place(path, line)
            )
        if self._after.unreadable and fate and self._before.sources[0].path in self._change.new.entries:
            yield fate
        for path, (why, _) in () if self._after.unreadable else self._before.unreadable:
            yield self._of_a_file(
                Level.NOTED, path, "unreadable", "", f"The gate can't read it at the base. {why}", Place(path, 1)
            )

    def _fate_of_its_file(self) -> Difference | None:
        """Say if the tool no longer reads its old file, unless that has only moved to another name."""
        if not self._before.sources:
            return None
        old, now = self._before.sources[0].path, [source.path for source in self._after.sources]
        if self._change.now(old) in now:
            return None
        if now and self._after.still_has(self._change.now(old)):
            why = f"{quote(now[0])} is now read in place of {quote(old)}."
            return self._of_a_file(Level.WEAKER, old, old, now[0], why, Place(now[0], 1))
        if now and folder_of(now[0]) == folder_of(self._change.now(old) or old):
            return None
        why = f"The tool's settings in {quote(old)} are deleted, or no longer read."
        return self._of_a_file(Level.WEAKER, old, old, GONE, why, self._change.first_edit_of(old))

    def _of_a_file(self, level: Level, path: str, before: str, after: str, why: str, place: Place) -> Difference:
        return Difference(level, Kind.SETTING, self._before.knowledge.tool, path, before, after, why, place)

    def _of_files(self, beside: Sequence[Setup]) -> Iterator[Difference]:
        before, after, change = self._before, self._after, self._change
        is_unchanged = before.usage == after.usage and before.facts == after.facts
        lost_before: set[str] = set()
        for group in sorted({"", *before.choosing, *after.choosing}):
            existing = change.existing(before.knowledge.files_for(group))
            lost: dict[tuple[tuple[Setting, ...], bool], list[str]] = defaultdict(list)
            for old, new in existing:
                if (is_unchanged and old == new) or new in lost_before or not before.checks(old, group):
                    continue
                cause = after.what_leaves_out(new, group)
                if cause is not None and not any(other.checks(new, group) for other in beside):
                    lost[cause, old != new and not before.checks(new, group)].append(new)
            for (cause, has_moved_out), paths in lost.items():
                lost_before.update(() if group else paths)
                yield self._lost(cause, paths, has_moved_out)
            for one, pattern in after.choosing.get(group, ([], []))[1]:
                is_new = (
                    one.fact not in before.facts
                    and one.value[:1] not in ("", "!")
                    and not one.origin.file.endswith(".gitignore")
                )
                if is_new and not any(pattern.matches(new, after.files) for _, new in existing):
                    yield self._difference(Loosening(False, (), [one], _NO_OLD_FILE))

    def _lost(self, cause: Sequence[Setting], paths: Sequence[str], has_moved_out: bool) -> Difference:
        named = f"{plural(len(paths), 'file')} ({first_few(map(quote, sorted(paths)), 3)})"
        if has_moved_out:
            old = self._change.moved_from[paths[0]]
            why = f"After a move, the tool no longer checks {named}."
            return self._of_a_file(Level.NOTED, old, old, paths[0], why, Place(paths[0], 1))
        why = f"The tool no longer checks {named}."
        if not cause:
            folders = (f"in {one.usage.folder}" for one in (self._before, self._after))
            tool, place = (
                self._before.knowledge.tool,
                self._change.place_of([self._after.usage.folder], self._scripts, self._place),
            )
            return Difference(Level.WEAKER, Kind.COMMAND, tool, self._subject, next(folders), next(folders), why, place)
        was = (
            self._before.in_force().get((cause[0].name, Direction.INCLUDES), ())
            if cause[0].direction is Direction.INCLUDES
            else ()
        )
        return self._difference(Loosening(True, was, cause, why))

    def _of_strictness(self, beside: Sequence[Setup]) -> Iterator[Difference]:
        """Files that lie in the same scopes have the same settings, so each such class is judged once."""
        before, after = self._before, self._after
        classes: dict[tuple[tuple[Scope, ...], tuple[Scope, ...], bool], None] = {}
        existing = self._change.existing(before.knowledge.files_for()) if before.scopes or after.scopes else []
        for old, new in existing:
            if before.checks(old) and after.checks(new):
                old_scopes = tuple(one for one in before.scopes if one.holds(old, before.files))
                classes[old_scopes, tuple(one for one in after.scopes if one.holds(new, after.files)), old != new] = (
                    None
                )
        found = [
            one
            for *scopes, has_moved in classes or [((), (), False)]
            for one in self._judged(*scopes)
            if not (
                has_moved
                and all(own.fact in before.facts for own in one.after)
                and all(own.fact in after.facts for own in one.before)
            )
        ]
        used = {scope for _, scopes, _ in classes for scope in scopes}
        for scope in (one for one in after.scopes if one not in used):
            own = (
                one
                for one in self._judged((), (scope,))
                if any(new.scope and new.fact not in before.facts for new in one.after)
            )
            found += (one._replace(is_weaker=False, why=_NO_OLD_FILE) for one in own)
        merged: dict[Difference, list[str]] = defaultdict(list)
        for one in found:
            if (
                one.after
                and one.after[0].direction in (Direction.NARROWS, Direction.SELECTS)
                and _is_shared_out(one.after[0], beside)
            ):
                one = one._replace(
                    is_weaker=False, why="Other runs of the tool that this change adds may take the rest."
                )
            merged[self._difference(one._replace(why="" if one.what else one.why))].append(one.what)
        for difference, lost in merged.items():
            names = sorted(set(filter(None, lost)))
            why = difference.why or f"It loses {first_few(map(quote, names), 3)}."
            yield difference._replace(why=why, extent=", ".join(names))

    def _judged(self, old_scopes: Sequence[Scope], new_scopes: Sequence[Scope]) -> Iterator[Loosening]:
        before, after = self._before, self._after
        became_a_program = after.is_a_program and not before.is_a_program
        return loosenings(
            before.in_force(old_scopes), after.in_force(new_scopes), before.knowledge, became_a_program=became_a_program
        )

    def _difference(self, loosening: Loosening) -> Difference:
        """What a setting such as `strict` implies is shown as that setting."""
        before, after = ([one.as_written for one in own] for own in (loosening.before, loosening.after))
        if loosening.before and loosening.before[0].cause and not after:
            after = [
                one
                for one in self._after.settings
                if one.name == before[0].name and one.written and one.scope in (None, *self._after.scopes)
            ][-1:]
        is_new = bool(after) and bool(after[0].written) and any(one.fact not in self._before.facts for one in after)
        origin = (after if is_new or not before else before)[0].origin
        removed = [one.value for one in before if all(one.value != other.value for other in after)]
        added = [one.value for one in after if all(one.value != other.value for other in before)]
        keys = [one.written.rpartition(".")[2] for one in (*after, *before) if one.written != PATHS]
        is_a_list = (after or before)[0].is_an_item
        words = [*added, *removed, *keys] if is_a_list else [*keys, *added, *removed]
        path = self._change.now(origin.file) or origin.file
        fallback = self._change.first_edit_of(path) if path else self._place
        place = self._change.place_of(words, [path] if path else self._scripts, fallback)
        is_the_steps = not path and place.file == self._place.file
        subject = self._subject if is_the_steps else place.file
        kind = Kind.SETTING if path else Kind.COMMAND
        old_text = describe(before)
        new_text = describe(after) if after or old_text == NOT_SET else GONE
        return Difference(
            weaker_if(loosening.is_weaker),
            kind,
            origin.tool if path else self._before.knowledge.tool,
            subject,
            old_text,
            new_text,
            loosening.why,
            place,
        )


def _is_shared_out(setting: Setting, beside: Sequence[Setup]) -> bool:
    """Whether another run chooses otherwise by the same setting, as when tests are split into shards."""
    others = (one for setup in beside for one in setup.settings if one.name == setting.name and not one.origin.file)
    return not setting.origin.file and any(one.value != setting.value and one.written for one in others)
