"""Which files a tool checks, by the lists that include and exclude them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from verdict_gate.compare.settings.knowledge import Direction, Knowledge
from verdict_gate.compare.settings.patterns import FilePattern, lies_below
from verdict_gate.compare.settings.setting import FILES, PATHS, Setting
from verdict_gate.follow.files import Files

# The settings that keep a file from being checked. There are none if it lies outside the tool's folder.
Cause = tuple[Setting, ...]


class _Choice(NamedTuple):
    includes: list[tuple[Cause, list[FilePattern]]]  # Each list must name a file.
    excludes: list[tuple[Setting, FilePattern]]  # The last that matches decides.


class FileSelection:
    """A table such as `format` or `coverage` is a group, which chooses files of its own."""

    def __init__(self, lists: Collection[Sequence[Setting]], knowledge: Knowledge, folder: str, files: Files) -> None:
        self._knowledge, self._folder, self._files = knowledge, folder, files
        parts = sorted({one.origin.part for items in lists for one in items} - {0}) or [0]
        self._choices: dict[str, list[_Choice]] = defaultdict(lambda: [_Choice([], []) for _ in parts])
        self.exclusions = [one for items in lists for one in items if one.direction is Direction.EXCLUDES]
        for items in (items for items in lists if items[0].direction in FILES):
            for part, choice in zip(parts, self._choices[items[0].group], strict=True):
                shared, own = ([one for one in items if one.origin.part == number] for number in (0, part or None))
                if items[0].direction is Direction.EXCLUDES:
                    choice.excludes.extend((one, one.pattern) for one in (*shared, *own))
                elif chosen := own or shared:
                    choice.includes.append((tuple(chosen), [one.pattern for one in chosen]))
        self.groups = {"", *self._choices}

    def has(self, path: str, group: str = "") -> bool:
        return self.what_leaves_out(path, group) is None

    def what_leaves_out(self, path: str, group: str = "") -> Cause | None:
        """If each project leaves it out, an exclusion is the likeliest cause."""
        if group and group not in self._knowledge.checks and (cause := self.what_leaves_out(path)) is not None:
            return cause
        causes = []
        for choice in self._choices[group]:
            if (cause := self._cause_in(choice, path)) is None:
                return None
            causes.append(cause)
        return next((one for one in causes if one and one[0].direction is Direction.EXCLUDES), causes[0])

    def _cause_in(self, choice: _Choice, path: str) -> Cause | None:
        if not lies_below(path, self._folder) and not any(items[0].name == PATHS for items, _ in choice.includes):
            return ()
        for items, patterns in choice.includes:
            if not any(pattern.matches(path, self._files) for pattern in patterns):
                return items
        last = next((one for one, pattern in reversed(choice.excludes) if pattern.matches(path, self._files)), None)
        return (last,) if last and not last.value.startswith("!") else None
