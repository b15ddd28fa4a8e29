"""Whether a tool's hazard applies to one run of it, by its arguments and its configuration."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import iglob
from itertools import pairwise
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.command import Command
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import Configuration, Hazard, Tool, built_in_tool, fits

# A table of settings, with the file that holds it. A setting on the command line has no file.
_Source = tuple[str, dict[str, Any]]


def hazards_met(
    tool: Tool, args: Sequence[str], cwd: str, root: str, already_read: dict[object, Any]
) -> Iterator[tuple[Hazard, str]]:
    """Yield each hazard that applies in the folder `cwd`, with a sentence about its cause, spelt from `root`.

    The configurations are kept in `already_read`, since a matrix may run the tool hundreds of times in one folder.
    """
    hazards = [hazard for hazard in tool.hazards if fits(hazard.when, args)]
    sources: list[_Source] = []
    if tool.configuration and any(hazard.setting for hazard in hazards):
        values = _values_of(tool.configuration.flag, args)
        if (key := (tool.name, values, cwd)) not in already_read:
            already_read[key] = list(_sources(tool.configuration, values, cwd, root))
        sources = already_read[key]
    for hazard in hazards:
        if not hazard.setting:
            yield hazard, f"The command has {quote(hazard.when)}."
        else:
            path, settings = next((source for source in sources if hazard.setting in source[1]), ("", {}))
            if settings.get(hazard.setting) is True:
                source = quote(os.path.relpath(path, root).replace(os.sep, "/")) if path else "The command"
                yield hazard, f"{source} sets {quote(f'{hazard.setting} = true')}."


def built_in_warnings(checker: Checker, workdir: str) -> Iterator[str]:
    """Warn where a built-in's command fails on a fault, although the tool's plain command in CI may not."""
    cwd = os.path.normpath(os.path.join(workdir, checker.command.cwd))
    if checker.has_built_in_command:
        met = hazards_met(built_in_tool(checker.built_in), checker.command.args, cwd, workdir, {})
        yield from (f"{cause} {hazard.built_in_warning}" for hazard, cause in met if hazard.built_in_warning)
    yield from _glob_warnings(checker.command, cwd)


def _glob_warnings(command: Command, cwd: str) -> Iterator[str]:
    """Warn of a `**` that the tool expands here, since a shell takes it for a single `*` once that matches a file."""
    for word in (word for word in command.args if "**" in word and not word.startswith("-")):
        if next(iglob(word, root_dir=cwd), None):
            yield (
                f"The tool gets the glob {quote(word)} as it is. Unless your CI quotes it, the shell expands it there, "
                "and to fewer files. Copy CI's very line into a string `run`."
            )


def _values_of(flag: str, args: Sequence[str]) -> tuple[str, ...]:
    values = [value for word, value in pairwise(args) if word == flag]
    return *values, *(word.removeprefix(f"{flag}=") for word in args if word.startswith(f"{flag}="))


def _sources(configuration: Configuration, values: Sequence[str], cwd: str, root: str) -> Iterator[_Source]:
    """Yield the tables that configure the tool, the strongest first. `values` are those of its flag."""
    yield from (("", _parsed(value)) for value in values)
    named = (os.path.join(cwd, value.replace("{root}", root)) for value in values)
    path, seen = next(filter(os.path.isfile, named), "") or _nearest_file(configuration, cwd), set()
    while path and path not in seen:
        seen.add(path)
        settings = _settings_in(path, configuration) or {}
        yield path, settings
        extended = settings.get(configuration.extend_key)
        path = os.path.normpath(os.path.join(os.path.dirname(path), extended)) if isinstance(extended, str) else ""


def _nearest_file(configuration: Configuration, folder: str) -> str:
    for name in configuration.files:
        if _settings_in(path := os.path.join(folder, name), configuration) is not None:
            return path
    above = os.path.dirname(folder)
    return _nearest_file(configuration, above) if above != folder else ""


def _settings_in(path: str, configuration: Configuration) -> dict[str, Any] | None:
    """Read the tool's table. The result is None if there is no such file, or no such table in it."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > limits.REPORT_BYTES:
            return None
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            table: Any = _parsed(file.read())
    except OSError:
        return None
    for name in filter(None, configuration.files.get(os.path.basename(path), "").split(".")):
        table = table.get(name) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def _parsed(text: str) -> dict[str, Any]:
    """Parse TOML. If it is broken, the tool itself will say so."""
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(text)
    return {}
