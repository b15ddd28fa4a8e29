"""Checks for single values. Each returns the value as the records hold it, or raises Invalid."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from typing import Any, TypeVar

from verdict_gate.core.spec import KeyPath
from verdict_gate.core.text import quote, suggestion

T = TypeVar("T")
E = TypeVar("E", bound=StrEnum)
Check = Callable[[Any], Any]
Complaint = tuple[KeyPath, str]


class Invalid(Exception):
    """One or more complaints, each with the path below the checked value that it is about."""

    def __init__(self, *complaints: str | Complaint) -> None:
        super().__init__(*complaints)
        self.complaints: list[Complaint] = [((), one) if isinstance(one, str) else one for one in complaints]

    def under(self, *path: str | int) -> Iterator[Complaint]:
        return (((*path, *below), message) for below, message in self.complaints)


def any_text(value: object) -> str:
    if not isinstance(value, str):
        raise Invalid("must be text in quotes")
    if not value.isprintable() and re.search(r"[\x00\ud800-\udfff]", value):
        raise Invalid("must not hold a NUL character or half of a surrogate pair")
    return value


def text(value: object) -> str:
    checked = any_text(value)
    if not checked.strip():
        raise Invalid("must not be empty")
    return checked


def reason(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Invalid("must be the reason, as text; remove the key to run the control")
    return text(value)


def path(value: object) -> str:
    checked = text(value)
    if re.search(r"[\x01-\x1f]", checked):
        raise Invalid(r"holds a control character, as `\t` or `\n` gives in double quotes; write the path with `/`")
    return checked.replace("\\", "/")


def inner_path(value: object) -> str:
    checked = path(value)
    parts = [part for part in checked.split("/") if part not in ("", ".")]
    if re.match(r"/|[A-Za-z]:", checked) or ".." in parts or not parts:
        raise Invalid("must be a path inside the working directory: relative, and without `..`")
    return "/".join(parts)


def flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise Invalid("must be true or false, without quotes")
    return value


def whole(lowest: int, highest: int) -> Callable[[object], int]:
    def check(value: object) -> int:
        if type(value) is not int or not lowest <= value <= highest:
            raise Invalid(f"must be a whole number from {lowest:,} to {highest:,}, without quotes")
        return value

    return check


def choice(options: type[E]) -> Callable[[object], E]:
    def check(value: object) -> E:
        word = text(value).strip().lower()
        try:
            return options(word)
        except ValueError:
            names = ", ".join(map(quote, options))
            raise Invalid(f"must be one of {names}, not {quote(word)}{suggestion(word, options)}") from None

    return check


def array(check: Callable[[Any], T], *, may_be_empty: bool = True) -> Callable[[object], tuple[T, ...]]:
    def check_array(value: object) -> tuple[T, ...]:
        if not isinstance(value, list):
            raise Invalid("must be an array, in square brackets")
        if not value and not may_be_empty:
            raise Invalid("must not be empty")
        return tuple(_check_all((index, check, item) for index, item in enumerate(value)).values())

    return check_array


def one_or_more(check: Callable[[Any], T], *, may_be_empty: bool = False) -> Callable[[object], tuple[T, ...]]:
    many = array(check, may_be_empty=may_be_empty)
    return lambda value: many(value) if isinstance(value, list) else (check(value),)


def mapping(check: Callable[[Any], T]) -> Callable[[object], dict[str, T]]:
    return lambda value: _check_all((key, check, item) for key, item in _as_table(value).items())


def table(value: object, keys: Mapping[str, Check]) -> dict[str, Any]:
    checked, complaints = sift(value, keys)
    if complaints:
        raise Invalid(*complaints)
    return checked


def sift(value: object, keys: Mapping[str, Check]) -> tuple[dict[str, Any], list[Complaint]]:
    """The keys of a table that are right, and complaints about the rest."""
    checked: dict[str, Any] = {}
    complaints: list[Complaint] = []
    for key, item in _as_table(value).items():
        try:
            if key not in keys:
                hint = suggestion(key, keys) or f"; the keys here are {', '.join(map(quote, keys))}"
                raise Invalid(f"is an unknown key{hint}")
            checked[key] = keys[key](item)
        except Invalid as invalid:
            complaints += invalid.under(key)
    return checked, complaints


def _as_table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Invalid("must be a table")
    return value


def _check_all(items: Iterable[tuple[Any, Callable[[Any], T], object]]) -> dict[Any, T]:
    checked, complaints = {}, list[Complaint]()
    for key, check, item in items:
        try:
            checked[key] = check(item)
        except Invalid as invalid:
            complaints += invalid.under(key)
    if complaints:
        raise Invalid(*complaints)
    return checked
