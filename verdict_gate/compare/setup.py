"""All the settings with which a tool runs: its defaults, its configuration, its variables and its flags."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from verdict_gate.compare.formats import Unreadable, read_document
from verdict_gate.compare.knowledge import Direction, Knowledge
from verdict_gate.compare.patterns import Pattern, lies_below
from verdict_gate.compare.programs import Program
from verdict_gate.compare.settings import FILES, PATHS, RULES, Origin, Scope, Setting, folder_of
from verdict_gate.follow.files import Files
from verdict_gate.tools.configuration import Finder, Source, sources, values_of_the_flag
from verdict_gate.workspace.revisions import Revision

COMMAND_LINE = 1_000  # Its rank, which is above that of any file.
_ADDING_UP = (Direction.ARGUMENTS, *RULES, *FILES, Direction.ALLOWS, Direction.NARROWS, Direction.UNREAD)
_REPLACING = (Direction.SELECTS, Direction.INCLUDES)
_TRUE = ("true", "1", "yes", "on")

# The values of each setting that hold for one file. Of a setting that is no list there is one.
InForce = Mapping[tuple[str, Direction | None], Sequence[Setting]]


class Usage(NamedTuple):
    """How a tool is started. Two that are equal check the same, if the files that they read are equal too."""

    tool: str
    folder: str
    arguments: tuple[str, ...] = ()
    given: tuple[Setting, ...] = ()  # By a variable, an action's input or a hook's key.


class Documents:
    """The configuration files of one revision. Each is parsed once."""

    def __init__(self, revision: Revision, files: Files, other: Files) -> None:
        self.files = files
        self._revision, self._other = revision, other
        self._parsed: dict[str, Any] = {}

    def read(self, path: str) -> Any:
        if path not in self._parsed:
            self._parsed[path] = read_document(self._revision, path)
        return self._parsed[path]

    def is_unreadable(self, path: str) -> bool:
        return isinstance(self.read(path), Unreadable)

    def knows(self, path: str) -> bool:
        """Both revisions must agree on which words are paths."""
        return self.files.has(path) or self._other.has(path)


class Setup:
    def __init__(self, usage: Usage, knowledge: Knowledge, documents: Documents, *, reads_files: bool = True) -> None:
        self.usage, self.knowledge, self.files = usage, knowledge, documents.files
        self._documents = documents
        self.looked_at: set[str] = set()  # The paths that could change it, also those that are not there.
        self.sources: list[Source] = []
        self._ignoring: list[Source] = []
        if reads_files and knowledge.configuration:
            named = values_of_the_flag(knowledge.configuration, usage.arguments)
            self.sources = sources(knowledge.configuration, named, usage.folder, self._read)
            paths = (posixpath.join(folder, name) for folder in {".", usage.folder} for name in knowledge.ignore_files)
            self._ignoring = [
                Source(path, table) for path in sorted(map(posixpath.normpath, paths)) if (table := self._read(path))
            ]

    @property
    def unreadable(self) -> list[tuple[str, Unreadable]]:
        return [(path, table) for path, table in (*self.sources, *self._ignoring) if isinstance(table, Unreadable)]

    def still_has(self, path: str) -> bool:
        """Whether a file, which need not be one that it reads, holds settings for the tool."""
        configuration = self.knowledge.configuration
        return bool(path and configuration and Finder(configuration, self._documents.read).at(path))

    def without_its_files(self) -> "Setup":
        return Setup(self.usage, self.knowledge, self._documents, reads_files=False)

    @cached_property
    def settings(self) -> list[Setting]:
        """The weakest comes first."""
        knowledge, usage = self.knowledge, self.usage
        home = folder_of(self.sources[0].path) if self.sources and PATHS in knowledge.defaults else usage.folder
        settings = list(Origin(usage.tool, "", home, 0).of_table(dict(knowledge.defaults)))
        for rank, (path, table) in enumerate((*reversed(self.sources), *self._ignoring), 1):
            # A file that lies elsewhere was named by a flag, and most tools then read its paths from where they run.
            is_at_home = PATHS in knowledge.defaults or lies_below(f"{usage.folder}/", folder_of(path))
            origin = Origin(usage.tool, path, folder_of(path) if is_at_home else usage.folder, rank)
            own = origin.of_table(table) if not isinstance(table, Unreadable) else ()
            settings += (one for one in own if not (one.name == "extends" and one.value.startswith((".", "/"))))
        command_line = Origin(usage.tool, "", usage.folder, COMMAND_LINE)
        return [*settings, *usage.given, *command_line.of_words(usage.arguments, self._is_a_path)]

    @property
    def more_arguments(self) -> list[str]:
        """Those that its settings add to the command line."""
        return [one.value for one in self.settings if one.direction is Direction.ARGUMENTS]

    @cached_property
    def facts(self) -> set[tuple[object, ...]]:
        return {one.fact for one in self.settings}

    @cached_property
    def scopes(self) -> list[Scope]:
        return list(dict.fromkeys(one.scope for one in self.settings if one.scope))

    @property
    def programs(self) -> Counter[str]:
        """The words of its programs that are in no plain literal."""
        documents = (self._read(source.path) for source in self.sources)
        return sum((one.rest for one in documents if isinstance(one, Program)), Counter())

    @property
    def is_a_program(self) -> bool:
        return any(isinstance(self._read(source.path), Program) for source in self.sources)

    def in_force(self, scopes: Collection[Scope] = ()) -> InForce:
        """Work out what holds for a file that lies in these scopes."""
        found: dict[tuple[str, Direction | None], list[Setting]] = defaultdict(list)
        for one in sorted(
            (one for one in self.settings if not one.scope or one.scope in scopes), key=lambda one: bool(one.scope)
        ):
            own = found[one.name, one.direction]
            if one.direction not in _ADDING_UP or (
                one.direction in _REPLACING and own and own[-1].origin.rank != one.origin.rank
            ):
                own.clear()
            own.append(one)
        for condition, implied in self.knowledge.implies.items():
            name, _, wanted = condition.partition("=")
            cause = next((own[-1] for (other, _), own in found.items() if other == name), None)
            if cause and (cause.value == wanted if wanted not in ("", "true") else is_true(cause.value)):
                for one in cause.origin.of_table(
                    implied if isinstance(implied, dict) else dict.fromkeys(implied, True)
                ):
                    own = found[one.name, one.direction]
                    if one.direction in _ADDING_UP:
                        own.insert(0, one._replace(cause=cause))
                    elif not own or not own[-1].written:
                        own[:] = [one._replace(cause=cause)]
        return dict(found)

    def what_leaves_out(self, path: str, group: str = "") -> tuple[Setting, ...] | None:
        """Return the settings that keep a file from being checked, or none if it is its folder. If it is checked, None."""
        has_own_files = bool(group) and group in self.knowledge.checks
        if group and not has_own_files and (cause := self.what_leaves_out(path)) is not None:
            return cause
        includes, excludes = self.choosing.get(group, ([], []))
        if not any(own[0].name == PATHS for own in includes) and not lies_below(path, self.usage.folder):
            return ()
        if last := next((one for one, pattern in reversed(excludes) if pattern.matches(path, self.files)), None):
            if not last.value.startswith("!"):
                return (last,)
        return next((own for own in includes if not any(one.pattern.matches(path, self.files) for one in own)), None)

    def checks(self, path: str, group: str = "") -> bool:
        return self.what_leaves_out(path, group) is None

    @cached_property
    def choosing(self) -> dict[str, tuple[list[tuple[Setting, ...]], list[tuple[Setting, Pattern]]]]:
        """By their table, the lists of which each must name a file, and the exclusions."""
        groups: dict[str, tuple[list[tuple[Setting, ...]], list[tuple[Setting, Pattern]]]] = defaultdict(
            lambda: ([], [])
        )
        for (_, direction), own in self.in_force().items():
            if direction is Direction.INCLUDES:
                groups[own[0].group][0].append(tuple(own))
            elif direction is Direction.EXCLUDES:
                groups[own[0].group][1].extend((one, one.pattern) for one in own)
        return dict(groups)

    def projects(self) -> Iterator[Usage]:
        """Yield the tool's runs for the configurations that this one lists, if it is told to check those too."""
        flags, key = self.knowledge.projects.get("flag", "").split("|"), self.knowledge.projects.get("key")
        if self.sources and isinstance(table := self.sources[0].table, dict) and {*flags} & {*self.usage.arguments}:
            listed = table.get(key) if isinstance(table.get(key), list) else []
            for path in (one["path"] for one in listed if isinstance(one, dict) and isinstance(one.get("path"), str)):
                yield self.usage._replace(folder=folder_of(self.sources[0].path), arguments=(flags[0], path))

    def _read(self, path: str) -> Any:
        self.looked_at.add(path)
        return self._documents.read(path)

    def _is_a_path(self, word: str) -> bool:
        """A glob counts by the folder before its first wildcard. A file of the tool's own is nothing to check."""
        start = re.split(r"[^/]*[*{]|\.\.\.$", word)[0]
        path = posixpath.normpath(posixpath.join(self.usage.folder, start))
        return (
            bool(word)
            and " " not in word
            and "$" not in word
            and path not in self.looked_at
            and self._documents.knows(path)
        )


def is_true(value: str) -> bool:
    return value.lower() in _TRUE
