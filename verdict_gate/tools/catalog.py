"""What is known of commands and actions, which is all in tools.toml. That file explains its patterns."""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

_PLACES = {"first": slice(0, 1), "second": slice(1, 2), "last": slice(-1, None)}


class Tool(NamedTuple):
    name: str  # If there is a built-in checker for it, this is its name.
    fixes: tuple[str, ...] = ()
    never_fails: tuple[str, ...] = ()
    only_prints: tuple[str, ...] = ()
    accepts_nothing: tuple[str, ...] = ()
    advice: str = ""
    is_formatter: bool = False
    also_builds: bool = False
    builds_into: str = ""


class CommandPatterns:
    """Patterns for commands, each with a name."""

    def __init__(self, named: Iterable[tuple[str, str]]) -> None:
        self._by_program: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, pattern in named:
            programs, _, conditions = pattern.partition(" ")
            for program in programs.split("|"):
                self._by_program[program].append((name, conditions))

    def names_for(self, words: Sequence[str]) -> list[str]:
        candidates = self._by_program.get(words[0], ())
        return list(dict.fromkeys(name for name, conditions in candidates if fits(conditions, words[1:])))


class Catalog(NamedTuple):
    tools: Mapping[str, Tool]
    checks: CommandPatterns
    outside: CommandPatterns  # Each is named for what the command does.
    actions: Mapping[str, str]
    hooks: Mapping[str, str]
    launchers: Mapping[str, list[tuple[str, ...]]]  # By their program.
    value_flags: frozenset[str]
    unread_runners: tuple[str, ...]
    asks_about_itself: str
    check_names: re.Pattern[str]
    other_names: re.Pattern[str]
    benchmark_names: re.Pattern[str]
    check_titles: re.Pattern[str]
    event_names: re.Pattern[str]
    check_actions: re.Pattern[str]
    check_arguments: str
    everyday_programs: frozenset[str]
    committing_actions: tuple[str, ...]
    script_inputs: tuple[str, ...]
    artifact_actions: re.Pattern[str]


def fits(conditions: str, arguments: Sequence[str]) -> bool:
    """Whether the arguments meet the part of a pattern that follows the program."""
    return all(_meets(condition, arguments) for condition in conditions.split())


def _meets(condition: str, arguments: Sequence[str]) -> bool:
    if condition.startswith("!"):
        return not _meets(condition[1:], arguments)
    place, _, globs = condition.partition(":")
    words, globs = (arguments[_PLACES[place]], globs) if place in _PLACES else (arguments, condition)
    return any(fnmatchcase(word, glob) for glob in globs.split("|") for word in words)


@cache
def catalog() -> Catalog:
    with open(os.path.join(os.path.dirname(__file__), "shared.toml"), "rb") as file:
        data: Any = tomllib.load(file)
    commands = {name: [name] for name in data["plain-tools"]} | data["commands"]
    habits = {name: {key.replace("-", "_"): value for key, value in own.items()} for name, own in data["tool"].items()}
    launchers = [tuple(launcher.split()) for launcher in data["launchers"]]
    return Catalog(
        {name: Tool(name, **habits.get(name, {})) for name in commands},
        CommandPatterns((name, pattern) for name, patterns in commands.items() for pattern in patterns),
        CommandPatterns((kind, pattern) for kind, patterns in data["outside"].items() for pattern in patterns),
        data["actions"],
        data["hooks"],
        {program: [words for words in launchers if words[0] == program] for program, *_ in launchers},
        frozenset(data["value-flags"]),
        tuple(data["unread-runners"]),
        data["asks-about-itself"],
        re.compile(data["check-names"]),
        re.compile(data["other-names"]),
        re.compile(data["benchmark-names"]),
        re.compile(data["check-titles"]),
        re.compile(data["event-names"]),
        re.compile(data["check-actions"]),
        data["check-arguments"],
        frozenset(data["everyday-programs"]),
        tuple(data["committing-actions"]),
        tuple(data["script-inputs"]),
        re.compile(data["artifact-actions"]),
    )
