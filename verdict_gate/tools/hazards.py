"""Whether a tool's hazard applies to one run of it, by its arguments and its configuration."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import iglob
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.command import Command
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import Hazard, Tool, built_in_tool, fits
from verdict_gate.tools.configuration import Reader, Source, sources, values_of_the_flag


def hazards_met(tool: Tool, args: Sequence[str], folder: str, read: Reader) -> Iterator[tuple[Hazard, str]]:
    """Yield each hazard that applies in the folder, with the file that causes it. That is empty for an argument."""
    hazards = [hazard for hazard in tool.hazards if fits(hazard.when, args)]
    found = []
    if tool.configuration and any(hazard.setting for hazard in hazards):
        values = values_of_the_flag(tool.configuration, args)
        found = [*(Source("", _parsed(value)) for value in values), *sources(tool.configuration, values, folder, read)]
    for hazard in hazards:
        having = (source for source in found if isinstance(source.table, dict) and hazard.setting in source.table)
        path, settings = next(having, Source("", {}))
        if not hazard.setting or settings.get(hazard.setting) is True:
            yield hazard, path


def cause_of(hazard: Hazard, path: str) -> str:
    if not hazard.setting:
        return f"The command has {quote(hazard.when)}."
    return f"{quote(path) if path else 'The command'} sets {quote(f'{hazard.setting} = true')}."


def built_in_warnings(checker: Checker, workdir: str) -> Iterator[str]:
    """Warn where a built-in's command fails on a fault, although the tool's plain command in CI may not."""
    cwd = os.path.normpath(os.path.join(workdir, checker.command.cwd))
    if checker.has_built_in_command:
        args = [word.replace("{root}", workdir.replace(os.sep, "/")) for word in checker.command.args]
        for hazard, path in hazards_met(built_in_tool(checker.built_in), args, cwd.replace(os.sep, "/"), _read_toml):
            if hazard.built_in_warning:
                name = path and os.path.relpath(path, workdir).replace(os.sep, "/")
                yield f"{cause_of(hazard, name)} {hazard.built_in_warning}"
    yield from _glob_warnings(checker.command, cwd)


def _glob_warnings(command: Command, cwd: str) -> Iterator[str]:
    """Warn of a `**` that the tool expands here, since a shell takes it for a single `*` once that matches a file."""
    for word in (word for word in command.args if "**" in word and not word.startswith("-")):
        if next(iglob(word, root_dir=cwd), None):
            yield (
                f"The tool gets the glob {quote(word)} as it is. Unless your CI quotes it, the shell expands it there, "
                "and to fewer files. Copy CI's very line into a string `run`."
            )


def _read_toml(path: str) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= limits.REPORT_BYTES:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return _parsed(file.read())
    return None


def _parsed(text: str) -> dict[str, Any]:
    """Parse TOML. If it is broken, the tool itself will say so."""
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(text)
    return {}
