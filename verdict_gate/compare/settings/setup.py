"""All the settings with which a tool runs: its defaults, its configuration, its variables and its flags."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.flags import settings_of_words
from verdict_gate.compare.settings.formats import UnreadableFile
from verdict_gate.compare.settings.knowledge import Direction, knowledge_of, rank_in
from verdict_gate.compare.settings.patterns import lies_below
from verdict_gate.compare.settings.programs import Program
from verdict_gate.compare.settings.selection import FileSelection
from verdict_gate.compare.settings.setting import (
    FILES,
    PATHS,
    PRESETS,
    RULES,
    Origin,
    Scope,
    Setting,
    folder_of,
)
from verdict_gate.compare.settings.tables import settings_in
from verdict_gate.core.globs import path_matches
from verdict_gate.follow.runners.task import as_list, table_at
from verdict_gate.tools.configuration import Finder, Source, sources, values_of_the_flag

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


class Setup:
    def __init__(self, usage: Usage, documents: Documents, *, reads_files: bool = True) -> None:
        self.usage, self.knowledge, self.files = usage, knowledge_of(usage.tool), documents.files
        self._documents = documents
        self.looked_at: set[str] = set()  # The paths that could change it, also those that are not there.
        self.sources: list[Source] = []
        self.ignoring: list[Source] = []  # Its ignore files.
        if reads_files and (configuration := self.knowledge.configuration):
            named = values_of_the_flag(configuration, usage.arguments)
            self.sources = sources(configuration, named, usage.folder, self._read, documents.in_a_package)
            paths = {
                posixpath.normpath(f"{folder}/{name}")
                for folder in (".", usage.folder)
                for name in self.knowledge.ignore_files
            }
            self.ignoring = [Source(path, table) for path in sorted(paths) if (table := self._read(path))]

    @property
    def unreadable(self) -> list[tuple[str, UnreadableFile]]:
        return [(path, table) for path, table in self.sources if isinstance(table, UnreadableFile)]

    def still_has(self, path: str) -> bool:
        """Whether a file, which need not be one that it reads, holds settings for the tool."""
        configuration = self.knowledge.configuration
        return bool(path and configuration and Finder(configuration, self._documents.read).at(path))

    def without_its_files(self) -> "Setup":
        return Setup(self.usage, self._documents, reads_files=False)

    @cached_property
    def settings(self) -> list[Setting]:
        """The weakest comes first."""
        knowledge, usage = self.knowledge, self.usage
        home = folder_of(self.sources[0].path) if self.sources and PATHS in knowledge.defaults else usage.folder
        command_line = Origin(usage.tool, "", usage.folder, COMMAND_LINE)
        flags = list(settings_of_words(usage.arguments, command_line, self._is_a_path))
        overridden = {one.name for one in flags if one.direction is Direction.ARGUMENTS}
        settings = list(settings_in(dict(knowledge.defaults), Origin(usage.tool, "", home, 0)))
        for rank, (path, table) in enumerate((*reversed(self.sources), *self.ignoring), 1):
            # A file that lies elsewhere was named by a flag, and most tools then read its paths from where they run.
            is_at_home = PATHS in knowledge.defaults or lies_below(f"{usage.folder}/", folder_of(path))
            origin = Origin(usage.tool, path, folder_of(path) if is_at_home else usage.folder, rank)
            own = () if isinstance(table, UnreadableFile) else settings_in(table, origin)
            settings += self._with_their_flags(
                [one for one in own if one.name not in overridden and not self._is_followed(one)]
            )
        return [*settings, *self._with_their_flags(usage.given), *self._with_their_flags(flags)]

    def _is_followed(self, setting: Setting) -> bool:
        """Whether it only names a file of the repository to build on."""
        return setting.name == PRESETS and bool(
            setting.value.startswith(".") or self._documents.in_a_package(setting.value)
        )

    def _with_their_flags(self, settings: Sequence[Setting]) -> Iterator[Setting]:
        """A setting such as `addopts` holds flags."""
        yield from settings
        for origin, own in groupby(
            (one for one in settings if one.direction is Direction.ARGUMENTS), lambda one: one.origin
        ):
            yield from settings_of_words([one.value for one in own], origin, lambda *_: False)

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
    def beside_its_literals(self) -> Counter[str]:
        """The words of its programs that are in no plain literal."""
        documents = (self._read(source.path) for source in self.sources)
        return sum((one.rest for one in documents if isinstance(one, Program)), Counter())

    @property
    def is_a_program(self) -> bool:
        return any(isinstance(self._read(source.path), Program) for source in self.sources)

    def scopes_of(self, path: str) -> tuple[Scope, ...]:
        return tuple(scope for scope in self.scopes if scope.holds(path, self.files))

    def in_force(self, scopes: Collection[Scope] = ()) -> InForce:
        """Work out what holds for a file that lies in these scopes."""
        found: dict[tuple[str, Direction | None], list[Setting]] = defaultdict(list)
        general = (one for one in self.settings if not one.scope)
        for one in (*general, *(one for one in self.settings if one.scope in scopes)):
            own = found[one.name, one.direction]
            is_from_above = one.direction in _REPLACING and any(old.origin.rank != one.origin.rank for old in own[-1:])
            if is_from_above or (one.direction not in _ADDING_UP and one.name not in self.knowledge.parts):
                own.clear()
            own.append(one)
        for one in self._implied(found):
            own = found[one.name, one.direction]
            if one.direction in _ADDING_UP:
                own.insert(0, one)
            elif not own or not own[-1].written:
                own[:] = [one]
        return dict(found)

    def _implied(self, found: InForce) -> Iterator[Setting]:
        """One that is implied may imply another, so `found` is read again for each."""
        for condition, implied in self.knowledge.implies.items():
            name, _, wanted = condition.partition("=")
            cause = next((own[-1] for (other, _), own in found.items() if other == name), None)
            if cause and (cause.value == wanted if wanted else is_true(cause.value)):
                table = implied if isinstance(implied, dict) else dict.fromkeys(implied, True)
                yield from (one._replace(cause=cause) for one in settings_in(table, cause.origin))

    @cached_property
    def selection(self) -> FileSelection:
        return FileSelection(self.in_force().values(), self.knowledge, self.usage.folder, self.files)

    def checks(self, path: str) -> bool:
        return self.selection.has(path)

    def is_silent_on(self, path: str) -> bool:
        """Whether a setting switches all of its rules off for the file, and no other switches one on again."""
        silencing = self.knowledge.silencing
        if not any(one.name in silencing for one in self.settings):
            return False
        last = [own[-1] for own in self.in_force(self.scopes_of(path)).values() if own]
        is_on = (one.direction is Direction.ENABLES or rank_in("levels", one.value) for one in last if _is_a_rule(one))
        return any(silencing.get(one.name) == one.value.lower() for one in last) and not any(is_on)

    def is_sure_to_check_all(self, name: str) -> bool:
        """Whether it checks every file of its kinds where this list that chooses some is not set."""
        is_unread = any(one.name == name and one.direction is Direction.UNREAD for one in self.settings)
        has_no_kinds = name == PATHS and not self.knowledge.checks.get("")
        return not (is_unread or has_no_kinds or name in self.knowledge.first_is_noted)

    def projects(self) -> Iterator[Usage]:
        """Yield the tool's runs for the configurations that this one lists, if it is told to check those too."""
        flags, key = self.knowledge.projects["flag"].split("|"), self.knowledge.projects["key"]
        for path, table in self.sources[:1] if {*flags} & {*self.usage.arguments} else ():
            for named in (table_at(one).get("path") for one in as_list(table_at(table).get(key))):
                own = posixpath.normpath(posixpath.join(folder_of(path), str(named)))
                yield self.usage._replace(folder=".", arguments=(flags[0], own))

    def _read(self, path: str) -> Any:
        document = self._documents.read(path)
        self.looked_at.update(self._documents.with_its_imports(path))
        return document

    def _is_a_path(self, word: str, follows_a_flag: bool) -> bool:
        """A glob counts by the folder before its first wildcard. A file of another kind may be a flag's value."""
        start = re.split(r"[^/]*(?:\*|\{[^{}]*,)|\.\.\.$", word)[0]
        path = posixpath.normpath(posixpath.join(self.usage.folder, start))
        if not word or " " in word or "$" in word or path in self.looked_at or not self._documents.knows(path):
            return False
        is_of_its_kinds = any(path_matches(glob, path) for glob in self.knowledge.files_for())
        return not follows_a_flag or is_of_its_kinds or bool(self.files.names_in(path))


def _is_a_rule(setting: Setting) -> bool:
    return setting.direction in (Direction.LEVEL, Direction.ENABLES)


def is_true(value: str) -> bool:
    return value.lower() in _TRUE
