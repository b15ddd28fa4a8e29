"""What is known of tools and commands. All of it is data, in this package's TOML files.

`built_in/NAME.toml` has all that is known of one built-in. Its top and its `[console]` hold the keys of a
`[checker.NAME]` table, its `[tool]` those of a Tool, its `[sweep]` the stock faults, and its `[junit]` what that
reader must know. With `fork-of`, it has that built-in's keys wherever it has none of its own. Otherwise another
tool's file names it only where the two must be told apart. A test runner with no `[sweep]` needs only an `end` that
counts its tests.

`other/NAME.toml` has only the `[tool]`, for one that has no built-in but has settings. `shared.toml` has the remaining
tools, and explains the patterns for commands. `spacing.toml` says how formatters want a fault spaced. `compare` reads
`loosening.toml`, for the names of settings, and `marks.toml`, for the suppressions and skips in source files.

A built-in's command uses the project's own configuration, and adds only the flags that its report needs. A `pattern`
must read any text in linear time, and in the console it must pass over the lines of other tools. To keep a repeated
group from giving anything back, write `(?>(?:...)*)`, since Python misreads `(?:...)*+` before 3.11.5.
"""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from fnmatch import translate
from functools import cache
from typing import Any, NamedTuple

_FOLDER = os.path.dirname(__file__)
_PLACES = {"": slice(None), "first": slice(0, 1), "second": slice(1, 2), "last": slice(-1, None)}


class Effect(StrEnum):
    FIXES = "fixes"  # The tool repairs what it finds, and exits 0.
    NEVER_FAILS = "never-fails"  # It reports what it finds, and exits 0.
    ONLY_PRINTS = "only-prints"  # It does the same, which is fine if the script looks at the output.
    ACCEPTS_NOTHING = "accepts-nothing"  # It exits 0 if it finds no test.


class Hazard(NamedTuple):
    """Something that keeps a tool from failing on a fault."""

    effect: Effect
    when: str  # The conditions on the arguments.
    advice: str
    setting: str = ""  # If there is one, it must also be true in the tool's configuration.
    is_certain: bool = True  # It is not if something else may well block the change on these findings.
    built_in_warning: str = ""  # If the built-in's command fails all the same, this is what its control says.


class Configuration(NamedTuple):
    """Where a tool finds its settings. In its texts, `|` separates alternatives."""

    files: Mapping[str, str]  # The names that it tries in each folder, in its order, each with its table's dotted path.
    flag: str = ""  # The flag that names another file, or gives a setting.
    extend_key: str = ""  # The setting that names a file to build on.
    cascading: Sequence[str] = ()  # A file with such a name builds on the nearest one above it, unless it is a `root`.


class KnownThreshold(NamedTuple):
    """A coverage threshold is a check of its own, although another tool's command enforces it."""

    within: Sequence[str]  # The patterns for those commands.
    of: str  # The tool that has it among its settings.
    setting: str  # A glob for the names of those.


class KnownAction(NamedTuple):
    """What an action does. Its texts may hold GitHub's expressions, which can read its `inputs`."""

    run: str = ""  # A command that does the same. In a file, this text may stand for the whole table.
    never_fails_if: str = ""
    advice: str = ""  # What to do if that is true.
    defaults: Mapping[str, str] = {}  # The inputs that its texts read, each with its value if it is not given.
    folder: str = "."
    # With these keys, a control can name it. It must do nothing but run that command, and leave the tool on PATH.
    versions: Sequence[int] = ()  # The last two major ones.
    other_inputs: Sequence[str] = ()  # They have no bearing on the command.
    refuses: Mapping[str, str] = {}  # By input, a regular expression for the values with which it does something else.
    env: Mapping[str, str] = {}

    def inputs_with(self, given: Mapping[str, str]) -> dict[str, str]:
        return {**self.defaults, **{name.lower(): text for name, text in given.items()}}


class Tool(NamedTuple):
    name: str  # If there is a built-in checker for it, this is its name.
    commands: Sequence[str]  # The patterns for the commands that run it. The default is its name.
    hazards: Sequence[Hazard]  # Each is a `hazard` in the file.
    configuration: Configuration | None
    threshold: KnownThreshold | None
    hooks: Mapping[str, str] = {}  # By the id of a pre-commit hook, its command. The default is that id.
    actions: Mapping[str, Any] = {}  # By the name of an action, the keys of a KnownAction.
    roles: Sequence[str] = ()  # Such as "Python linter". A tool may take the place of another that shares one.
    replaces: Sequence[str] = ()  # The tools and hooks whose work it can do too, although it does not share their role.
    settings: Mapping[str, Any] = {}  # What loosens it. loosening.toml explains the keys.
    builds_when: str = ""  # With such arguments, it is no check in a step that is named for building.
    checks_as_it_builds: bool = False  # With this it is a check even there, if no other run of it checks that folder.
    other_uses: Mapping[str, str] = {}  # By the arguments with which it may rightly pass a stock fault, why it does.
    passes_without_tests: bool = False  # If it counts none and exits 0, it found none. Another may have skipped them.
    built_by: Sequence[str] = ()  # The programs that make what it finds its tests in.
    builds_into: str = ""  # `init` writes a `keep` for this folder.
    build_folders: Sequence[str] = ()  # The variables that name its cache, of which each copy needs its own.
    counts_findings_when: str | None = None  # With such arguments, or with any if it is empty, it may allow a few.
    last_line: str = ""  # A regular expression for the line that ends the output of one run of it.
    # If it fails on what a formatter has rewritten: by a glob, the patterns for the commands that format such files.
    finds_repairs: Mapping[str, Sequence[str]] = {}

    @property
    def runs_tests(self) -> bool:
        return any(role.endswith("test runner") for role in self.roles)

    def why_it_may_pass(self, arguments: Sequence[str]) -> str:
        return next((why for when, why in self.other_uses.items() if fits(when, arguments)), "")

    @property
    def is_formatter(self) -> bool:
        return bool(self.roles) and all(role.endswith("formatter") for role in self.roles)


class CommandPatterns:
    """Patterns for commands, each with a name."""

    def __init__(self, named: Iterable[tuple[str, Iterable[str]]]) -> None:
        self._by_program: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, pattern in ((name, pattern) for name, patterns in named for pattern in patterns):
            programs, _, conditions = pattern.partition(" ")
            for program in programs.split("|"):
                self._by_program[program].append((name, conditions))

    def names_for(self, words: Sequence[str]) -> list[str]:
        candidates = self._by_program.get(words[0], ())
        return list(dict.fromkeys(name for name, conditions in candidates if fits(conditions, words[1:])))


class Catalog(NamedTuple):
    tools: Mapping[str, Tool]
    checks: CommandPatterns
    within: CommandPatterns
    outside: CommandPatterns  # Each is named for its kind.
    outside_effects: Mapping[str, str]  # By that kind, what such a command does.
    signs: CommandPatterns
    actions: Mapping[str, Any]
    build_folders: frozenset[str]
    build_files: frozenset[str]
    hooks: Mapping[str, str]
    launchers: Mapping[str, list[tuple[str, ...]]]  # By their program.
    value_flags: frozenset[str]
    own_value_flags: Mapping[str, Sequence[str]]  # By the launcher's program.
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
    usual_folders: frozenset[str]
    usual_marks: frozenset[str]
    committing_actions: tuple[str, ...]
    script_inputs: tuple[str, ...]
    artifact_actions: re.Pattern[str]
    publishing_actions: re.Pattern[str]

    def stand_ins_for(self, name: str) -> list[str]:
        """List the other tools that share a role with this one."""
        roles = set(self.tools[name].roles)
        return [other for other, tool in self.tools.items() if other != name and roles & set(tool.roles)]

    def action(self, name: str) -> KnownAction | None:
        """A table for `OWNER/*` holds the keys that all of that owner's actions share."""
        if (own := self.actions.get(name)) is None:
            return None
        shared = self.actions.get(f"{name.partition('/')[0]}/*", {})
        return KnownAction(**as_fields({**shared, **({"run": own} if isinstance(own, str) else own)}))


def fits(conditions: str, arguments: Sequence[str]) -> bool:
    """Whether the arguments meet the part of a pattern that follows the program."""
    return all(any(map(matches, arguments[place])) == is_wanted for is_wanted, place, matches in _compiled(conditions))


@cache
def _compiled(conditions: str) -> list[tuple[bool, slice, Callable[[str], object]]]:
    """For each condition: whether a match is wanted, the arguments that it looks at, and its test for one of them."""
    found = re.findall(r"(!?)(?:(first|second|last):)?(\S+)", conditions)
    return [
        (not negation, _PLACES[place], re.compile("|".join(map(translate, globs.split("|")))).match)
        for negation, place, globs in found
    ]


@cache
def built_in_names() -> tuple[str, ...]:
    return _names_in("built_in")


def _names_in(folder: str) -> tuple[str, ...]:
    names = os.listdir(os.path.join(_FOLDER, folder))
    return tuple(sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml")))


def built_in_file(name: str) -> Mapping[str, Any]:
    own = dict(data_file(f"built_in/{name}.toml"))
    if not (original := own.pop("fork-of", "")):
        return own
    shared = built_in_file(original)
    return {**shared, **own, "console": shared["console"] | own["console"]}


@cache
def built_in_tool(name: str) -> Tool:
    """This reads one file, where the whole catalog reads them all."""
    return _tool(name, built_in_file(name).get("tool", {}))


@cache
def data_file(path: str) -> Mapping[str, Any]:
    with open(os.path.join(_FOLDER, path), "rb") as file:
        return tomllib.load(file)


@cache
def catalog() -> Catalog:
    shared = data_file("shared.toml")
    others: dict[str, Any] = {name: {} for name in shared["plain-tools"]} | shared["tool"]
    for role, names in shared["roles"].items():
        others |= {name: {**others[name], "roles": [role]} for name in names}
    others |= {name: data_file(f"other/{name}.toml")["tool"] for name in _names_in("other")}
    tools = [*map(built_in_tool, built_in_names()), *(_tool(name, table) for name, table in others.items())]
    launchers = [tuple(launcher.split()) for launcher in shared["launchers"]]
    return Catalog(
        tools={tool.name: tool for tool in tools},
        checks=CommandPatterns({tool.name: tool.commands for tool in tools}.items()),
        within=CommandPatterns((tool.name, tool.threshold.within) for tool in tools if tool.threshold),
        outside=CommandPatterns((kind, own["commands"]) for kind, own in shared["outside"].items()),
        outside_effects={kind: own["effect"] for kind, own in shared["outside"].items()},
        signs=CommandPatterns(shared["signs"].items()),
        actions=shared["actions"] | {name: keys for tool in tools for name, keys in tool.actions.items()},
        build_folders=frozenset(shared["build-folders"]).union(*(tool.build_folders for tool in tools)),
        build_files=frozenset(shared["build-files"]),
        hooks={hook: command for tool in tools for hook, command in tool.hooks.items()},
        launchers={program: [words for words in launchers if words[0] == program] for program, *_ in launchers},
        value_flags=frozenset(shared["value-flags"]),
        own_value_flags={one: own for names, own in shared["own-value-flags"].items() for one in names.split("|")},
        unread_runners=tuple(shared["unread-runners"]),
        asks_about_itself=shared["asks-about-itself"],
        check_names=re.compile(shared["check-names"]),
        other_names=re.compile(shared["other-names"]),
        benchmark_names=re.compile(shared["benchmark-names"]),
        check_titles=re.compile(shared["check-titles"]),
        event_names=re.compile(shared["event-names"]),
        check_actions=re.compile(shared["check-actions"]),
        check_arguments=shared["check-arguments"],
        everyday_programs=frozenset(shared["everyday-programs"]),
        usual_folders=frozenset(shared["usual-folders"]),
        usual_marks=frozenset(shared["usual-marks"]),
        committing_actions=tuple(shared["committing-actions"]),
        script_inputs=tuple(shared["script-inputs"]),
        artifact_actions=re.compile(shared["artifact-actions"]),
        publishing_actions=re.compile(shared["publishing-actions"]),
    )


def _tool(name: str, table: Mapping[str, Any]) -> Tool:
    fields = {"commands": [name], **as_fields(table)}
    hazards = [Hazard(**as_fields(one))._replace(effect=Effect(one["effect"])) for one in fields.pop("hazard", ())]
    configuration = Configuration(**as_fields(fields.pop("configuration"))) if "configuration" in fields else None
    threshold = KnownThreshold(**fields.pop("threshold")) if "threshold" in fields else None
    return Tool(name, hazards=hazards, configuration=configuration, threshold=threshold, **fields)


def as_fields(table: Mapping[str, Any]) -> dict[str, Any]:
    """Spell a table's keys as the fields of a record."""
    return {key.replace("-", "_"): value for key, value in table.items()}
