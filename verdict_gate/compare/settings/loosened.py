"""How one setup of a tool is looser than another, for the files that were there before."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, Difference, Kind, Level, any_weaker, some_files, unreadable, weaker_if
from verdict_gate.compare.settings.formats import UnreadableFile
from verdict_gate.compare.settings.knowledge import Direction, rank_in
from verdict_gate.compare.settings.loosening import NO_OLD_FILE, SWITCHED_ON, CallSite, Loosening
from verdict_gate.compare.settings.selection import Cause
from verdict_gate.compare.settings.setting import Scope, folder_of
from verdict_gate.compare.settings.setup import Setup
from verdict_gate.compare.settings.strictness import loosenings, terms_gained
from verdict_gate.core import limits
from verdict_gate.core.globs import path_matches
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, quote, sentences


def checked_a_file(setup: Setup, change: Change) -> bool:
    """Whether a setup of the base checked any file that is still there."""
    return any(setup.checks(old) for old, _ in change.existing(setup.knowledge.files_for()))


class Comparison:
    def __init__(self, before: Setup, after: Setup, change: Change, site: CallSite) -> None:
        self._before, self._after, self._change, self._site = before, after, change, site

    def differences(self, beside: Sequence[Setup] = ()) -> list[Difference]:
        """`beside` holds the tool's other runs that this change adds, which may take a share of the work."""
        before, after, change = self._before, self._after, self._change
        if before.usage == after.usage and not any(map(change.has_changed, before.looked_at | after.looked_at)):
            return list(self._of_files(beside)) if change.moves else []
        if before.unreadable or after.unreadable:
            by_flags = Comparison(before.without_its_files(), after.without_its_files(), change, self._site)
            return [*self._unreadable(), *by_flags.differences(beside)]
        if before.usage == after.usage and before.settings == after.settings:
            return [*(self._of_files(beside) if change.moves else ()), *self._of_what_is_not_read()]
        found = [*self._of_files(beside), *self._of_strictness(beside), *self._of_what_is_not_read()]
        return self._with_its_fate(found, fate) if (fate := self._fate_of_its_file()) else found

    def _with_its_fate(self, found: Sequence[Difference], fate: Difference) -> list[Difference]:
        """The loss of the file is the cause of each setting that went with it, or else a difference of its own."""
        files = {fate.place.file, *(self._change.now(path) or path for path, _ in self._before.sources)}

        def explained(one: Difference) -> Difference:
            return one._replace(why=sentences(fate.why, one.why), place=fate.place if fate.is_weaker else one.place)

        unknown = (one for one in self._before.settings if one.origin.file and not one.direction)
        has_lost_more = any(one.fact not in self._after.facts for one in unknown)
        is_worth_saying = (
            fate.is_weaker and has_lost_more and not any_weaker(found) and checked_a_file(self._before, self._change)
        )
        return [*(explained(one) if one.subject in files else one for one in found), *[fate] * is_worth_saying]

    def _difference(self, loosening: Loosening) -> Difference:
        return loosening.as_difference(self._before, self._after, self._change, self._site)

    def _of_a_file(self, level: Level, path: str, before: str, after: str, why: str, place: Place) -> Difference:
        return Difference(level, Kind.SETTING, self._before.usage.tool, path, before, after, why, place)

    def _existing(self, group: str = "") -> list[tuple[str, str]]:
        return self._change.existing(self._before.knowledge.files_for(group))

    def _unreadable(self) -> Iterator[Difference]:
        """A new file that hides the old one is weaker even so."""
        tool = self._before.usage.tool
        yield from (
            unreadable(Kind.SETTING, tool, Place(path, one.line), one.why) for path, one in self._after.unreadable
        )
        if self._after.unreadable and (fate := self._fate_of_its_file()) and fate.is_weaker and fate.after != GONE:
            yield fate
        for path, one in () if self._after.unreadable else self._before.unreadable:
            yield unreadable(Kind.SETTING, tool, Place(path, 1), one.why, at_the_base=True)

    def _fate_of_its_file(self) -> Difference | None:
        """Say if the tool no longer reads its old file, unless the settings have only moved to another."""
        if not self._before.sources:
            return None
        old, now = self._before.sources[0].path, [source.path for source in self._after.sources]
        if (moved := self._change.now(old)) in now:
            return None
        if now and self._after.still_has(moved):
            why = f"{quote(now[0])} is now read in place of {quote(old)}."
            is_new = self._change.has_changed(now[0]) and self._before.usage == self._after.usage
            return self._of_a_file(
                weaker_if(is_new), old, old, now[0], why, Place(now[0], 1) if is_new else self._site.place
            )
        if now and folder_of(now[0]) == folder_of(moved or old):
            return None
        why = f"The tool's settings in {quote(old)} are deleted, or no longer read."
        return self._of_a_file(weaker_if(not now), old, old, GONE, why, self._change.first_edit_of(old))

    def _of_what_is_not_read(self) -> Iterator[Difference]:
        """That is an ignore file that can't be read, and the part of a program that is no literal."""
        for path, table in self._after.ignoring:
            if isinstance(table, UnreadableFile) and self._change.has_changed(path):
                yield unreadable(Kind.SETTING, self._before.usage.tool, Place(path, table.line), table.why)
        old, new = self._before.beside_its_literals, self._after.beside_its_literals
        if self._before.is_a_program and self._after.is_a_program and old != new:
            paths = [source.path for source in self._after.sources]
            path = next(filter(self._change.has_changed, paths), paths[0])
            why = "It is a program, and has changed outside its plain literals, which are all that the gate reads."
            removed, added = " ".join(sorted(old - new)), " ".join(sorted(new - old))
            yield self._of_a_file(Level.NOTED, path, removed, added, why, self._change.first_edit_of(path))

    def _of_files(self, beside: Sequence[Setup]) -> Iterator[Difference]:
        before, after = self._before.selection, self._after.selection
        is_unchanged = self._before.usage == self._after.usage and self._before.facts == self._after.facts
        wholly_lost: set[str] = set()
        for group in sorted(before.groups | after.groups):
            lost: dict[tuple[Cause, bool], list[str]] = defaultdict(list)
            kinds = self._before.knowledge.files_for(group)
            for old, new in self._existing(group):
                if (is_unchanged and old == new) or new in wholly_lost or not before.has(old, group):
                    continue
                # A group's lists say nothing of a file that has moved out of its kinds.
                is_of_the_group = old == new or any(path_matches(glob, new) for glob in kinds)
                cause = after.what_leaves_out(new, group if is_of_the_group else "")
                if cause is None or any(other.selection.has(new, group) for other in beside):
                    continue
                if not self._before.is_silent_on(old):
                    lost[cause, old != new and not before.has(new, group)].append(new)
            for (cause, has_moved_out), paths in lost.items():
                wholly_lost.update(() if group else paths)
                yield self._moved_out(paths) if has_moved_out else self._left_out(paths, cause)
        for one in (one for one in after.exclusions if one.fact not in self._before.facts):
            pattern, is_meant_for_it = (
                one.pattern,
                one.value[:1] not in ("", "!") and not one.origin.file.endswith(".gitignore"),
            )
            if is_meant_for_it and not any(
                pattern.matches(new, self._after.files) for _, new in self._existing(one.group)
            ):
                yield self._difference(Loosening(False, (), [one], NO_OLD_FILE))

    def _moved_out(self, paths: Sequence[str]) -> Difference:
        """If all of its files have, the tool's own paths are stale."""
        old, why = self._change.moved_from[paths[0]], f"After a move, the tool no longer checks {some_files(paths)}."
        is_stale = not any(self._after.checks(new) for _, new in self._existing())
        return self._of_a_file(weaker_if(is_stale), old, old, paths[0], why, Place(paths[0], 1))

    def _left_out(self, paths: Sequence[str], cause: Cause) -> Difference:
        why = f"The tool no longer checks {some_files(paths)}."
        is_for_its_folder = not cause or (
            cause[0].fact in self._before.facts and self._before.usage.folder != self._after.usage.folder
        )
        if not is_for_its_folder:
            name, is_a_list_of_all = cause[0].name, cause[0].direction is Direction.INCLUDES
            was = self._before.in_force().get((name, Direction.INCLUDES), ()) if is_a_list_of_all else ()
            if is_a_list_of_all and not was and not self._before.is_sure_to_check_all(name):
                return self._difference(
                    Loosening(False, (), cause, f"It leaves out {some_files(paths)}, which it may have checked before.")
                )
            return self._difference(Loosening(True, was, cause, why))
        (tool, old, *_), new = self._before.usage, self._after.usage.folder
        place = self._change.place_of([new], self._site.scripts, self._site.place)
        return Difference(Level.WEAKER, Kind.COMMAND, tool, self._site.subject, f"in {old}", f"in {new}", why, place)

    def _of_strictness(self, beside: Sequence[Setup]) -> Iterator[Difference]:
        """The settings that one edit loses, as that of `strict` does, make one difference."""
        lost = defaultdict(set)
        for one in dict.fromkeys(self._in_each_scope()):
            judged = self._unless_nothing_is_lost(one, beside)
            lost[self._difference(judged._replace(why="") if one.lost and judged.is_weaker else judged)].add(one.lost)
        for difference, own in lost.items():
            names = sorted(own - {""})
            why = difference.why or f"It loses {first_few(map(quote, names), 3)}."
            yield difference._replace(why=why, extent=", ".join(names))

    def _in_each_scope(self) -> Iterator[Loosening]:
        """Files that lie in the same scopes have the same settings, so each such class is judged once."""
        before, after = self._before, self._after
        classes: dict[tuple[tuple[Scope, ...], tuple[Scope, ...], bool], None] = {}
        for old, new in self._existing() if before.scopes or after.scopes else ():
            if before.checks(old) and after.checks(new):
                classes[before.scopes_of(old), after.scopes_of(new), old != new] = None
        for old_scopes, new_scopes, has_moved in classes or [((), (), False)]:
            for one in self._judged(old_scopes, new_scopes):
                is_an_edit = not (
                    {own.fact for own in one.after} <= before.facts and {own.fact for own in one.before} <= after.facts
                )
                yield from [one] if is_an_edit or not has_moved else ()
        for scope in dict.fromkeys(one.scope for one in after.settings if one.scope and one.fact not in before.facts):
            for one in (
                () if any(scope.holds(new, after.files) for _, new in self._existing()) else self._judged((), (scope,))
            ):
                if any(own.scope and own.fact not in before.facts for own in one.after):
                    yield one.only_noted(NO_OLD_FILE)

    def _judged(self, old_scopes: Sequence[Scope], new_scopes: Sequence[Scope]) -> Iterator[Loosening]:
        before, after = self._before, self._after
        old, new = before.in_force(old_scopes), after.in_force(new_scopes)
        for one in loosenings(
            old, new, before.knowledge, became_a_program=after.is_a_program and not before.is_a_program
        ):
            yield one._replace(before=tuple(one.before), after=tuple(one.after))

    def _unless_nothing_is_lost(self, loosening: Loosening, beside: Sequence[Setup]) -> Loosening:
        """A rule may be off for some files from the start. A choice of tests may leave out only new ones."""
        setting = loosening.setting
        if setting.direction is Direction.LEVEL and not loosening.before and self._is_newly_on(setting.name):
            return loosening.only_noted(SWITCHED_ON)
        if not loosening.after or setting.direction not in (Direction.NARROWS, Direction.SELECTS):
            return loosening
        if not loosening.before and setting.name in setting.origin.knowledge.first_is_noted:
            return loosening.only_noted("It may leave out some of what was checked before.")
        others = (one for setup in beside for one in setup.settings if one.name == setting.name and one.written)
        if not setting.origin.file and any(one.value != setting.value and not one.origin.file for one in others):
            return loosening.only_noted("Other runs of the tool that this change adds may take the rest.")
        terms = [" or ".join(map(str, term)) for term in terms_gained(loosening.before, setting)]
        names = [found[1] for term in terms if (found := re.fullmatch(r"(?:not |.*::)(\w+)", term))]
        if setting.name != "tests" and names and len(names) == len(terms) and not self._is_in_the_code(names):
            return loosening.only_noted("It names nothing that was there before.")
        return loosening

    def _is_newly_on(self, name: str) -> bool:
        levels = (rank_in("levels", one.value) or 0 for one in self._after.settings if one.name == name)
        return all(one.name != name for one in self._before.settings) and max(levels) == rank_in("levels", "error")

    def _is_in_the_code(self, names: Sequence[str]) -> bool:
        """Whether any file of the tool's kinds has one of these words now, but for the new files that it checks."""
        change, pattern = self._change, re.compile("|".join(names).encode(), re.IGNORECASE)
        old = {new for _, new in self._existing()}
        added = (path for path in change.added(self._after.knowledge.files_for()) if not self._after.checks(path))
        paths = [path for path in (*old, *added) if change.new.entries[path].size <= limits.SOURCE_BYTES]
        return any(
            pattern.search(data) or pattern.search(path.encode(errors="replace"))
            for path, data in change.new.stream(paths)
        )
