"""The built-in checkers. Each is a file `checkers/NAME.toml` that holds the keys of a `[checker.NAME]` table.

A built-in's command uses the project's own configuration, and adds only the flags that its report needs. Where those
flags make it fail although the plain command would not, the file lists that as a `[[hazard]]`.

A pattern must read any text in linear time, and in the console it must pass over the lines of other tools. To keep a
repeated group from giving anything back, write `(?>(?:...)*)`, since Python misreads `(?:...)*+` before 3.11.5.
"""

import os
import tomllib
from functools import cache
from typing import Any

from verdict_gate.core.spec import Configuration, Hazard, JunitHabits
from verdict_gate.manifest.keys import CHECKER_KEYS
from verdict_gate.manifest.values import (
    ANY_TABLE,
    BOOLEAN,
    TEXT,
    TEXT_OR_EMPTY,
    Key,
    array,
    by_name,
    defaults,
    mapping,
    table,
)

_FOLDER = os.path.join(os.path.dirname(__file__), "../tools/built_in")

_CONFIGURATION_KEYS = by_name(
    Key("files", mapping(TEXT_OR_EMPTY).then(lambda files: tuple(files.items())), required=True),
    Key("flag", TEXT, required=True),
    Key("extend-key", TEXT, required=True),
)
_HAZARD_KEYS = by_name(
    Key("effect", TEXT, required=True),
    Key("advice", TEXT, required=True),
    Key("argument", TEXT_OR_EMPTY, default=""),
    Key("setting", TEXT_OR_EMPTY, default=""),
    Key("unless", array(TEXT), default=[]),
)
_JUNIT_KEYS = by_name(Key("lists-empty-files", array(TEXT)), Key("blames-tests-for-hooks", BOOLEAN))
_BUILT_IN_KEYS = CHECKER_KEYS | by_name(
    Key(
        "configuration",
        table(_CONFIGURATION_KEYS).then(lambda given: Configuration(*map(given.get, _CONFIGURATION_KEYS))),
    ),
    Key("sweep", ANY_TABLE),  # stock.py reads it, if a control needs it.
    Key("hazard", array(table(_HAZARD_KEYS))),
    Key(
        "junit",
        table(_JUNIT_KEYS).then(lambda given: JunitHabits(**{key.replace("-", "_"): given[key] for key in given})),
    ),
)


@cache
def built_in_names() -> tuple[str, ...]:
    return tuple(sorted(name.removesuffix(".toml") for name in os.listdir(_FOLDER) if name.endswith(".toml")))


@cache
def built_in_settings(name: str) -> Any:
    """Read and parse the keys of the built-in with this name."""
    with open(os.path.join(_FOLDER, f"{name}.toml"), "rb") as file:
        settings = table(_BUILT_IN_KEYS).parse(tomllib.load(file))
    shared = defaults(_HAZARD_KEYS) | {"configuration": settings.pop("configuration", None)}
    hazards = tuple(Hazard(**shared | given) for given in settings.pop("hazard", ()))
    return settings | {"hazards": hazards}
