"""What every reader of a task runner is given and returns."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from verdict_gate.follow.files import Files
from verdict_gate.follow.shell import Strictness


class Task(NamedTuple):
    """One script that a runner starts."""

    script: str
    folder: str
    strictness: Strictness = Strictness()
    hidden_by: str = ""  # A clause that says why the runner ignores its failure.
    has_own_environment: bool = False  # Whether `pip install` there fills an environment that the runner made.
    fails_on_a_change: bool = False  # Whether the runner fails if the script changed a file.
    file: str = ""  # Its path, if it is a script of the repository.
    is_an_action: bool = False  # Whether it only stands for an action, which does the same.
    advice_on_an_input: str = ""  # It is there if an input keeps that action from failing.
    is_in_a_branch: bool = False  # Whether an `if` or a `case` decides that it is started.
    is_steered: bool = False  # Whether code that is not read, such as Python's, may decide if and how often it runs.


class Arguments(NamedTuple):
    names: list[str]  # The words that are no flag and no flag's value, such as the tasks.
    flags: dict[str, list[str]]  # Each flag with its values. One that takes none has an empty list.
    rest: list[str]  # What follows `--`.

    def values(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, ())]

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def folder(self, start: str, *flags: str) -> str:
        """Go from `start` to the folder that one of these flags names."""
        return posixpath.normpath(posixpath.join(start, *self.values(*flags)))


# It takes the runner's arguments and its folder. It returns None if the task can't be followed.
Runner = Callable[[Sequence[str], str, Files], list[Task] | None]


def parse_arguments(words: Sequence[str], flags_with_value: Collection[str]) -> Arguments:
    arguments, remaining = Arguments([], {}, []), iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if word == "--":
            arguments.rest.extend(remaining)
        elif not word.startswith("-"):
            arguments.names.append(word)
        elif word[:2] in flags_with_value and len(word) > 2:
            arguments.flags.setdefault(word[:2], []).append(word[2:].removeprefix("="))
        else:
            values = [value] if equals else [next(remaining, "")] if flag in flags_with_value else []
            arguments.flags.setdefault(flag, []).extend(values)
    return arguments


def table_at(value: Any, *keys: str) -> dict[str, Any]:
    """Go down through the tables of a configuration. The result is empty if it has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
