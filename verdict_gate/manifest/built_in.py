"""The built-in checkers. Each is a file `checkers/NAME.toml` that holds the keys of a `[checker.NAME]` table.

A built-in's command uses the project's own configuration, and adds only the flags that its report needs.
"""

import os
import tomllib
from functools import cache
from typing import Any

from verdict_gate.manifest.keys import CHECKER_KEYS
from verdict_gate.manifest.values import table

_FOLDER = os.path.join(os.path.dirname(__file__), "checkers")


@cache
def built_in_names() -> tuple[str, ...]:
    return tuple(sorted(name.removesuffix(".toml") for name in os.listdir(_FOLDER) if name.endswith(".toml")))


@cache
def built_in_settings(name: str) -> Any:
    """Read and parse the keys of the built-in with this name."""
    with open(os.path.join(_FOLDER, f"{name}.toml"), "rb") as file:
        return table(CHECKER_KEYS).parse(tomllib.load(file))
