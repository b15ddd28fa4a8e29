"""Checker tables: the built-in ones, inheritance, and the rules that span several checker keys."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from verdict_gate.core.spec import Checker, Format
from verdict_gate.core.text import quote, suggestion
from verdict_gate.manifest import values
from verdict_gate.manifest.schema import CHECKER_KEYS
from verdict_gate.manifest.values import Complaint, Invalid

Settings = Mapping[str, Any]  # checker keys with checked values

_ONLY_FOR = {
    "pattern": (Format.LINES,),
    "assertions": (Format.JUNIT,),
    "examined": (Format.SARIF,),
    "levels": (Format.SARIF, Format.LINES),
    "min-cases": (Format.NATIVE, Format.JUNIT, Format.GO_TEST),
}


@cache
def builtin_tables() -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "builtins.toml"), "rb") as file:
        return tomllib.load(file)


@cache
def builtin(name: str) -> Settings:
    return values.table(builtin_tables()[name], CHECKER_KEYS)


def overlay(farther: Settings, nearer: Settings) -> Settings:
    """The nearer value replaces the farther one whole, except that `env` merges."""
    return {**farther, **nearer, "env": {**farther.get("env", {}), **nearer.get("env", {})}}


def resolve(name: str, tables: Mapping[str, Settings]) -> Settings:
    """A checker's settings with all that it extends. The user's table wins over a built-in of the same name."""
    settings: Settings = {}
    chain: list[str] = []
    # A table that extends its own name means the built-in.
    while name in tables and chain[-1:] != [name]:
        if name in chain:
            raise Invalid(f"leads in a circle: {' extends '.join(map(quote, [*chain, name]))}")
        chain.append(name)
        settings = overlay(tables[name], settings)
        if "extends" not in tables[name]:
            return settings
        name = tables[name]["extends"]
    if name not in builtin_tables():
        known = [*(other for other in tables if other not in chain), *builtin_tables()]
        hint = suggestion(name, known) or f"; the checkers are {', '.join(map(quote, known))}"
        raise Invalid(f"names an unknown checker {quote(name)}{hint}")
    return overlay(builtin(name), settings)


def to_checker(settings: Settings) -> Checker:
    return Checker(**{key.replace("-", "_"): value for key, value in settings.items() if key in CHECKER_KEYS})


def _takes_args(text: str) -> bool:
    return "{args}" in text.replace("${args}", "")


def contradictions(checker: Checker, settings: Settings) -> Iterator[Complaint]:
    """A key that would be ignored is an error: its author believes that it is checking something."""
    if isinstance(checker.run, str):
        if checker.prefix:
            yield ("prefix",), "needs an array `run`; write the words into the string instead"
        if checker.args and not _takes_args(checker.run):
            yield ("args",), "has no place in the string `run`: write `{args}` where the words belong"
    elif any(word != "{args}" and _takes_args(word) for word in checker.run):
        yield ("run",), "must have `{args}` as a word of its own"
    for key, formats in _ONLY_FOR.items():
        if settings.get(key) and checker.format not in formats:
            yield (key,), f"does not apply to the {checker.format} format, only to {' and '.join(formats)}"
    if checker.format is Format.LINES and checker.pattern is None:
        yield ("pattern",), "is required for the lines format"
    if checker.levels and checker.pattern and "level" not in checker.pattern.groupindex:
        yield ("levels",), "needs a group `level` in `pattern`"
    if checker.format is Format.NATIVE and {0, 1, 2} & set(checker.exit.detected):
        yield (
            ("exit",),
            "may not detect with 0, 1 or 2 in the native format: a pass, a crash and a usage error use them",
        )
