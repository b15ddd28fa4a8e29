"""Which files a tool checks, by the lists that include and exclude them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from verdict_gate.compare.settings.knowledge import Direction, Knowledge
from verdict_gate.compare.settings.patterns import Pattern, lies_below
from verdict_gate.compare.settings.reading import PATHS, Setting
from verdict_gate.follow.files import Files

# The settings that keep a file from being checked. There are none if it lies outside the tool's folder.
Cause = tuple[Setting, ...]


class Selection:
    """A table such as `format` or `coverage` is a group, which chooses files of its own."""

    def __init__(self, lists: Iterable[Sequence[Setting]], knowledge: Knowledge, folder: str, files: Files) -> None:
        self._knowledge, self._folder, self._files = knowledge, folder, files
        self._includes: dict[str, list[tuple[Cause, list[Pattern]]]] = defaultdict(list)
        self.excludes: dict[str, list[tuple[Setting, Pattern]]] = defaultdict(list)
        for items in lists:
            if items[0].direction is Direction.INCLUDES:
                self._includes[items[0].group].append((tuple(items), [one.pattern for one in items]))
            elif items[0].direction is Direction.EXCLUDES:
                self.excludes[items[0].group] += ((one, one.pattern) for one in items)
        self.groups = {"", *self._includes, *self.excludes}

    def has(self, path: str, group: str = "") -> bool:
        return self.what_leaves_out(path, group) is None

    def what_leaves_out(self, path: str, group: str = "") -> Cause | None:
        """The last exclusion that matches decides, and each list of inclusions must name the file."""
        if group and group not in self._knowledge.checks and (cause := self.what_leaves_out(path)) is not None:
            return cause
        includes = self._includes[group]
        if not lies_below(path, self._folder) and not any(items[0].name == PATHS for items, _ in includes):
            return ()
        last = next(
            (one for one, pattern in reversed(self.excludes[group]) if pattern.matches(path, self._files)), None
        )
        if last and not last.value.startswith("!"):
            return (last,)
        return next((items for items, own in includes if not any(one.matches(path, self._files) for one in own)), None)
