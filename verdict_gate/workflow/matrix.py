"""The legs of a job's matrix. A leg is flat: each value is text, under a name such as `config.os`."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.yaml_scalars import as_text

Leg = Mapping[str, str]


def flat(values: Mapping[str, Any]) -> dict[str, str]:
    """Make a leg of nested values. The names are in lower case, since expressions ignore case."""
    return {name.lower(): text for key, value in values.items() for name, text in _flattened(key, value)}


def legs_of(matrix: Any) -> list[Leg] | None:
    """List the legs. The result is None if an expression decides which there are."""
    if matrix is None:
        return [{}]
    if not isinstance(matrix, dict):
        return None
    axes = {key: values if isinstance(values, list) else [values] for key, values in matrix.items()}
    includes, excludes = (_entries(axes.pop(key, [])) for key in ("include", "exclude"))
    if not all(isinstance(entry, dict) for entry in includes) or prod(map(len, axes.values())) > limits.COMBINATIONS:
        return None
    removed = [flat(entry) for entry in excludes if isinstance(entry, dict) and entry]
    combinations = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    kept = [leg for leg in combinations if not any(entry.items() <= flat(leg).items() for entry in removed)]
    added = []
    for entry in includes:
        # An entry extends each leg of which it changes no original value. If there is none, it is a leg of its own.
        original = flat({key: entry[key] for key in entry if key in axes})
        extended = [leg for leg in kept if flat({key: leg[key] for key in entry if key in axes}) == original]
        for leg in extended:
            leg.update(entry)
        added += [] if extended else [entry]
    return [flat(leg) for leg in (*kept, *added)]


def may_be(leg: Leg, wanted: Leg) -> bool:
    """Whether the leg has the wanted values. One that it lacks is empty, and an expression could be anything."""
    unknown = tuple(f"{name}." for name, text in leg.items() if "${{" in text)
    return all(leg.get(name, "") == text or f"{name}.".startswith(unknown) for name, text in wanted.items())


def describe(leg: Leg) -> str:
    return ", ".join(f"{name}: {text}" for name, text in leg.items())


def _entries(values: list[Any]) -> list[Any]:
    return [value for value in values if value is not None]


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}.{key}", inner)
    else:
        yield name, as_text(value)
