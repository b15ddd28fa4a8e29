"""The stock faults and default files of the built-ins, which stand under `[sweep]` in each one's file.

A stock fault does nothing when it is executed, has no automatic fix, and trips no other tool of its language. Where it
can, its finding carries `{n}`. Each `instead` is another form of it, for the files that its own keys pick.
"""

import os
import tomllib
from functools import cache
from typing import Any, NamedTuple

from verdict_gate.core.matcher import numbered
from verdict_gate.core.sweep import Filter, Form, Spacing
from verdict_gate.manifest.built_in import built_in_settings
from verdict_gate.manifest.keys import CONTROL_KEYS
from verdict_gate.manifest.values import TEXT, TEXT_OR_EMPTY, Key, array, by_name, integer, table


class Stock(NamedTuple):
    files: tuple[str, ...]
    also: Filter | None
    faults: dict[str, tuple[Form, ...]]
    other_files: tuple[str, ...]  # `init` tries these if a check sees none of the default files.


def _filter(given: dict[str, Any]) -> Filter:
    return Filter(given.get("files", ()), given.get("containing", ""))


def _named_forms(fault: dict[str, Any]) -> tuple[str, tuple[Form, ...]]:
    written = [*fault.get("instead", ()), fault]
    forms = (Form(one["append"], numbered(one.get("finding", fault["finding"])), _filter(one)) for one in written)
    return fault["name"], tuple(forms)


_FILTER_KEYS = by_name(Key("files", array(TEXT)), Key("containing", TEXT))
_FORM_KEYS = _FILTER_KEYS | by_name(Key("append", TEXT_OR_EMPTY, required=True), CONTROL_KEYS["finding"])
_FAULT_KEYS = _FORM_KEYS | by_name(
    Key("name", TEXT, required=True),
    CONTROL_KEYS["finding"]._replace(required=True),
    Key("instead", array(table(_FORM_KEYS))),
)
_STOCK = table(
    by_name(
        Key("files", array(TEXT), required=True),
        Key("other-files", array(TEXT)),
        Key("also", table(_FILTER_KEYS).then(_filter)),
        Key("fault", array(table(_FAULT_KEYS).then(_named_forms)), required=True),
    )
).then(lambda given: Stock(given["files"], given.get("also"), dict(given["fault"]), given.get("other-files", ())))
_SPACING = table(_FILTER_KEYS | by_name(Key("blank-lines", integer(0, 2), required=True), Key("before", TEXT))).then(
    lambda given: Spacing(given["blank-lines"], _filter(given), given.get("before", ""))
)


@cache
def stock_of(built_in: str) -> Stock | None:
    """Return what the built-in with this name brings to a sweep. The name may be empty."""
    written = built_in and built_in_settings(built_in).get("sweep")
    return _STOCK.parse(written) if written else None


@cache
def spacings() -> tuple[Spacing, ...]:
    with open(os.path.join(os.path.dirname(__file__), "spacing.toml"), "rb") as file:
        return tuple(map(_SPACING.parse, tomllib.load(file)["spacing"]))
