"""The two revisions side by side: which files changed or moved, and on which line of the diff something stands."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from verdict_gate.compare.moves import find_moves
from verdict_gate.core.globs import path_matches
from verdict_gate.core.problem import Place
from verdict_gate.core.text import split_lines
from verdict_gate.process.context import Context
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.revisions import FileKind, Revision

# To align more lines than this could take minutes.
_MOST_ALIGNED_LINES = 3_000
# To fetch these at once saves a process for each.
_LIKELY_READ = re.compile(r"\.github/.*\.ya?ml|[^/]*\.(?:toml|ini|cfg)|\.[^/]*|(?:[^/]*/){0,2}package\.json")


class _Hunk(NamedTuple):
    line: int  # Where it begins in the new file.
    first_old_line: int
    removed: Sequence[str]
    added: Sequence[str]


class Change:
    def __init__(self, context: Context, old: Revision, new: Revision) -> None:
        self.old, self.new = old, new
        for revision in (old, new):
            revision.read_ahead(filter(_LIKELY_READ.fullmatch, revision.entries))
        self.base, self.head = Repository(context, old), Repository(context, new)
        self.changed = {path for path, entry in new.entries.items() if old.entries.get(path, ())[:2] != entry[:2]}
        self.changed |= old.entries.keys() - new.entries.keys()
        self.moves = find_moves(old, new)
        self.moved_from = {after: before for before, after in self.moves.items()}
        self.existing = cache(self._existing)
        self._hunks = cache(self._hunks_of)

    def has_changed(self, path: str) -> bool:
        """A link has changed with the file that it leads to."""
        return not self.changed.isdisjoint((path, self.old.resolved(path), self.new.resolved(path)))

    def now(self, path: str) -> str:
        """Return where a file of the base is now. The result is empty if it is gone."""
        return path if path in self.new.entries else self.moves.get(path, "")

    def _existing(self, globs: tuple[str, ...]) -> list[tuple[str, str]]:
        """List the base's files of some kinds that are still there, each with its old path and its new one."""
        files = (path for path, entry in self.old.entries.items() if entry.kind is FileKind.FILE and self.now(path))
        return [(path, self.now(path)) for path in files if any(path_matches(glob, path) for glob in globs)]

    def has_deleted(self, folder: str) -> bool:
        """Whether a folder of the base is gone, and most of its files did not just move."""
        if not self.base.names_in(folder) or self.head.names_in(folder):
            return False
        files = [path for path in self.changed if path.startswith(f"{folder}/")]
        return sum(path in self.moves for path in files) < len(files) / 2

    def added(self, globs: Sequence[str]) -> list[str]:
        paths = (path for path in self.changed if path not in self.old.entries and path not in self.moved_from)
        return [path for path in paths if any(path_matches(glob, path) for glob in globs)]

    def place_of(self, words: Sequence[str], files: Iterable[str], otherwise: Place) -> Place:
        """Find the line of the diff that adds or removes one of these words. The earlier words are the better ones.

        If no line has one, and `otherwise` is in a file that has not changed, it is the first edit of these files.
        """
        changed = [self.now(path) or path for path in dict.fromkeys(files) if self.has_changed(path)]
        for word in filter(None, words):
            pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
            hunks = [(path, hunk) for path in changed for hunk in self._hunks(path)]
            added = [
                Place(path, hunk.line + offset)
                for path, hunk in hunks
                for offset, text in enumerate(hunk.added)
                if pattern.search(text)
            ]
            removed = [self._at(path, hunk.line) for path, hunk in hunks if any(map(pattern.search, hunk.removed))]
            if places := added or removed:
                return min(
                    places, key=lambda one: (one.file != otherwise.file, abs((one.line or 0) - (otherwise.line or 0)))
                )
        return self.first_edit_of(changed[0]) if changed and not self.has_changed(otherwise.file) else otherwise

    def first_edit_of(self, path: str) -> Place:
        return self._at(path, next((hunk.line for hunk in self._hunks(path)), 1))

    def place_now(self, old: Place) -> Place:
        """Return where a line of the base is, or where it was removed."""
        path, line, shift = self.now(old.file) or old.file, old.line or 1, 0
        for hunk in self._hunks(path):
            if line < hunk.first_old_line:
                break
            if line < hunk.first_old_line + len(hunk.removed):
                return self._at(path, hunk.line)
            shift += len(hunk.added) - len(hunk.removed)
        return self._at(path, line + shift)

    def _at(self, path: str, line: int) -> Place:
        """What was removed from a file's end is shown at its last line."""
        return Place(path, min(line, self.head.text(path).rstrip("\n").count("\n") + 1))

    def _hunks_of(self, path: str) -> list[_Hunk]:
        before, after = split_lines(self.base.text(self.moved_from.get(path, path))), split_lines(self.head.text(path))
        matcher = SequenceMatcher(None, before, after, autojunk=len(after) > _MOST_ALIGNED_LINES)
        return [
            _Hunk(new_start + 1, start + 1, before[start:end], after[new_start:new_end])
            for kind, start, end, new_start, new_end in matcher.get_opcodes()
            if kind != "equal"
        ]
