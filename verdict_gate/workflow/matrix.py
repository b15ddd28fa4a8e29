"""The legs of a job's matrix, and the pins by which a control names some of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeVar

from verdict_gate.core import limits
from verdict_gate.core.yaml_scalars import as_text, typed
from verdict_gate.workflow.evaluator import UNKNOWN, Fields, Truth, Unknown, Value, all_of, equals, field, value_of

# Some values of a leg, as the runner spells them. A name is flat and in lower case, such as `config.os`.
Pin = Mapping[str, str]
_Result = TypeVar("_Result")


class Leg(NamedTuple):
    values: Value  # What `matrix` is in an expression. A part that an expression makes is unknown.
    texts: Pin = {}  # The values that are known.
    unknown: tuple[str, ...] = ()  # The names of the others, each with a dot after it.
    is_sure: bool = True  # It is not if an expression decides whether the job has this leg.
    is_of_a_call: bool = False  # Whether it has the inputs of a reusable workflow among its values.

    def knows(self, name: str) -> bool:
        return not f"{name}.".startswith(self.unknown)

    def may_have(self, pin: Pin) -> bool:
        """A value that the leg lacks is empty."""
        return all(self.texts.get(name, "") == text or not self.knows(name) for name, text in pin.items())

    def surely_has(self, pin: Pin) -> bool:
        return self.is_sure and self.may_have(pin) and all(map(self.knows, pin))


NO_MATRIX = Leg(None)
_ANY_LEG = Leg(UNKNOWN, unknown=("",), is_sure=False)


def leg_with(values: Mapping[str, Value], *, is_sure: bool = True) -> Leg:
    leaves = [(".".join(map(str, path)).lower(), value) for path, value in _leaves(values)]
    texts = {name: as_text(value) for name, value in leaves if not isinstance(value, Unknown)}
    return Leg(dict(values), texts, tuple(f"{name}." for name, _ in leaves if name not in texts), is_sure)


def legs_of(written: Any) -> tuple[Leg, ...]:
    """List the legs of a matrix, given as the YAML has it. A job with no matrix has one leg, with no values."""
    if written is None:
        return (NO_MATRIX,)
    if not isinstance(matrix := _evaluated(written), dict):
        return (_ANY_LEG,)
    axes = {key: values if isinstance(values, list) else [values] for key, values in matrix.items()}
    includes, excludes = ([one for one in axes.pop(key, []) if one] for key in ("include", "exclude"))
    if not all(isinstance(entry, dict) for entry in includes) or prod(map(len, axes.values())) > limits.COMBINATIONS:
        return (_ANY_LEG,)
    combinations = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    removals = [(values, {_matches(values, entry) for entry in excludes}) for values in combinations]
    kept = [(values, None not in removed) for values, removed in removals if True not in removed]
    added, names = [], {key.lower() for key in axes}
    for entry in includes:
        # An entry extends each leg of which it changes no original value. If there is none, it is a leg of its own.
        original = {key: value for key, value in entry.items() if key.lower() in names}
        matches = [_matches(values, original) for values, _ in kept]
        for (values, _), is_match in zip(kept, matches, strict=True):
            if is_match is not False:
                values |= {key: value if is_match else UNKNOWN for key, value in entry.items() if key not in original}
        added += [] if True in matches else [(entry, None not in matches)]
    return tuple(leg_with(values, is_sure=is_sure) for values, is_sure in (*kept, *added))


def shared_values(legs: Sequence[Leg], pin: Pin) -> Value:
    """Return what `matrix` is on all of these legs. Where they differ or are unknown, only the pin can tell."""
    return _with_pin(_shared([leg.values for leg in legs]), pin)


def with_pin(leg: Leg, pin: Pin) -> Leg:
    """Give the pin's values to a leg in which they are unknown."""
    return leg._replace(values=_with_pin(leg.values, pin)) if leg.unknown else leg


def once_for_alike(legs: Sequence[Leg], work: Callable[[Value], _Result]) -> Iterator[_Result]:
    """Give `work` the `matrix` of each leg, but pass over one that is like an earlier leg in all that was read."""
    done: dict[tuple[str, ...], set[str]] = defaultdict(set)  # By the names that were read, their values.

    def read(values: Value, names: dict[str, None], name: str) -> Value:
        names[name] = None
        return field(values, name)

    for leg in legs[: limits.LEGS] or [NO_MATRIX]:
        if not any(repr([field(leg.values, name) for name in names]) in seen for names, seen in done.items()):
            names_read: dict[str, None] = {}
            yield work(Fields(partial(read, leg.values, names_read)))
            if not names_read:
                return
            done[tuple(names_read)].add(repr([field(leg.values, name) for name in names_read]))


def describe(pin: Pin) -> str:
    return ", ".join(f"{name}: {text}" for name, text in pin.items())


def _evaluated(written: Any) -> Value:
    if isinstance(written, dict):
        return {key: _evaluated(inner) for key, inner in written.items()}
    if isinstance(written, list):
        return list(map(_evaluated, written))
    return value_of(written, {}) if isinstance(written, str) else written


def _matches(values: Mapping[str, Value], entry: Value) -> Truth:
    """GitHub compares with `==`, so `3.10` matches `"3.10"`, and case is ignored."""
    if not isinstance(entry, dict):
        return None
    return all_of(equals(reduce(field, path, values), wanted) for path, wanted in _leaves(entry))


def _leaves(value: Value, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Value]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def _shared(values: Sequence[Value]) -> Value:
    if all(isinstance(value, dict) for value in values):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: _shared([value.get(key) for value in values]) for key in keys}
    return values[0] if len(set(map(repr, values))) == 1 else UNKNOWN


def _with_pin(value: Value, pin: Pin) -> Value:
    """A pin is text, so its type is taken to be the one that YAML would give it."""

    def inner(name: str, own: Value = UNKNOWN) -> Value:
        prefix = f"{name.lower()}."
        if (text := pin.get(name.lower())) is not None and isinstance(own, Unknown):
            return typed(text) if as_text(typed(text)) == text else text
        return _with_pin(own, {key.removeprefix(prefix): text for key, text in pin.items() if key.startswith(prefix)})

    if pin and isinstance(value, dict):
        return {key: inner(key, own) for key, own in value.items()}
    return Fields(inner) if pin and isinstance(value, Unknown) else value
