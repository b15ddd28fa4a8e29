"""From the key `sweep` to a whole Sweep, with the stock faults and default files under a built-in's `[sweep]`.

A stock fault does nothing when it is executed, and trips no other tool of its language. A linter has no fix for it.
Where it can, its finding carries `{n}`. Each `instead` is another form of it, for the files that its own keys pick.
With `after`, a form stands behind the lines that this regular expression matches, and not at the file's end.
Each `fixable` is a fault that the tool can repair, which is tried only where it is told to.

A test runner has two more keys. `holds-tests` picks a file with tests whatever its name, or names a table of
tools/shared.toml that does. `listing` has patterns for what its console says of a file's tests, with these ids: `ran`
and `skipped` for one of its own, and `listed` for a line that only shows the file to have been run. One with no `file`
belongs to the planted test whose id is matched next.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from verdict_gate.core.matcher import NUMBER, numbered
from verdict_gate.core.spec import CasePatterns, Control, Expect, Filter, Form, KeyPath, Matcher, Spacing, Sweep
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest.keys import CONTROL_KEYS
from verdict_gate.manifest.value_types import PATTERN
from verdict_gate.manifest.values import TEXT, TEXT_OR_EMPTY, Invalid, Key, KeyProblem, array, by_name, integer, table
from verdict_gate.tools.catalog import built_in_file, built_in_tool, data_file

ONLY_A_COUNT = "That shows that tests ran, and not that a failed one fails the step. Only a `plant` can show that."


class Stock(NamedTuple):
    files: tuple[str, ...]
    also: Filter | None
    faults: dict[str, tuple[Form, ...]]
    other_files: tuple[str, ...]  # `init` tries these if a check sees none of the default files.
    fixable: tuple[Sweep, ...]
    holds_tests: Filter | None
    listing: CasePatterns | None


def _filter(given: dict[str, Any]) -> Filter:
    return Filter(given.get("files", ()), given.get("containing", ""), given.get("but", ()))


def _forms(fault: dict[str, Any]) -> tuple[Form, ...]:
    shared = {"finding": fault.get("finding", ()), "after": fault.get("after", "")}
    written = (shared | one for one in (*fault.get("instead", ()), fault))
    return tuple(Form(one["append"], numbered(one["finding"]), _filter(one), one["after"]) for one in written)


def _stock(given: dict[str, Any]) -> Stock:
    faults = {fault["name"]: _forms(fault) for fault in given["fault"]}
    fixable = tuple(Sweep((), (), _forms(fault)) for fault in given.get("fixable", ()))
    of_tests = given.get("holds-tests"), given.get("listing")
    return Stock(given["files"], given.get("also"), faults, given.get("other-files", ()), fixable, *of_tests)


_FILTER_KEYS = by_name(Key("files", array(TEXT)), Key("containing", TEXT), Key("but", array(TEXT)))
_FORM_KEYS = _FILTER_KEYS | by_name(
    Key("append", TEXT_OR_EMPTY, required=True), Key("after", TEXT), CONTROL_KEYS["finding"]
)
_FIXABLE_KEYS = _FORM_KEYS | by_name(Key("instead", array(table(_FORM_KEYS))))
_FAULT_KEYS = _FIXABLE_KEYS | by_name(Key("name", TEXT, required=True), CONTROL_KEYS["finding"]._replace(required=True))
_STOCK = table(
    by_name(
        Key("files", array(TEXT), required=True),
        Key("other-files", array(TEXT)),
        Key("also", table(_FILTER_KEYS).then(_filter)),
        Key("holds-tests", table(_FILTER_KEYS).then(_filter)),
        Key("listing", PATTERN),
        Key("fault", array(table(_FAULT_KEYS)), required=True),
        Key("fixable", array(table(_FIXABLE_KEYS))),
    )
).then(_stock)
_SPACING = table(_FILTER_KEYS | by_name(Key("blank-lines", integer(0, 2), required=True), Key("before", TEXT))).then(
    lambda given: Spacing(given["blank-lines"], _filter(given), given.get("before", ""))
)


@cache
def stock_of(built_in: str) -> Stock | None:
    """Return what the built-in with this name brings to a sweep. The name may be empty."""
    written = built_in_file(built_in).get("sweep", {}) if built_in else {}
    if isinstance(name := written.get("holds-tests"), str):
        written = written | {"holds-tests": data_file("shared.toml")["holds-tests"][name]}
    return _STOCK.parse(written) if written else None


def is_only_counted(built_in: str) -> bool:
    """Whether this is a test runner with no stock fault. The name may be empty."""
    return bool(built_in and built_in_tool(built_in).runs_tests and not stock_of(built_in))


def only_counts_tests(control: Control) -> bool:
    """Whether it shows just that a step's tests ran, which is all that `init` can do where there is no stock fault."""
    checker = control.checker
    is_a_count = control.expect is Expect.PASS and checker.min_cases and checker.step and not control.is_planted
    return bool(is_a_count and is_only_counted(checker.built_in))


@cache
def spacings() -> tuple[Spacing, ...]:
    return tuple(map(_SPACING.parse, data_file("spacing.toml")["spacing"]))


def with_sweep(control: Control, given: Mapping[str, Any]) -> Control:
    """Give the control its sweep, and the findings of all its forms. Raise Invalid if the keys do not fit together."""
    stock, control = stock_of(control.checker.built_in), control._replace(finding=numbered(control.finding))
    if problems := [KeyProblem(*problem) for problem in _problems(control, given, stock)]:
        raise Invalid(*problems)
    sweep = Sweep(given.get("files", ()), tuple(dict.fromkeys(given.get("except", ()))), ())
    if stock and not sweep.files:
        sweep = sweep._replace(files=stock.files, also=stock.also, has_default_files=True)
    if stock:
        sweep = sweep._replace(fixable=stock.fixable, holds_tests=stock.holds_tests, listing=stock.listing)
        sweep = sweep._replace(usual_names=Filter(stock.files))
    if "append" in given or not stock:
        # A native checker needs no `finding`. An empty matcher accepts any.
        form = Form(given["append"], control.finding or (Matcher(),))
        return control._replace(sweep=sweep._replace(forms=(form,)))
    name = given.get("fault", next(iter(stock.faults)))
    forms = tuple(form._replace(finding=control.finding or form.finding) for form in stock.faults[name])
    others = tuple(other for other in stock.faults if other != name)
    sweep = sweep._replace(forms=forms, spacings=spacings(), fault=name, other_faults=others)
    finding = tuple(dict.fromkeys(wanted for form in forms for wanted in form.finding))
    return control._replace(sweep=sweep, finding=finding)


def _problems(control: Control, given: Mapping[str, Any], stock: Stock | None) -> Iterator[tuple[KeyPath, str]]:
    built_in = control.checker.built_in
    if control.plant:
        yield ("sweep",), "does not go with `plant`. Remove one of the two, or use two controls."
    if control.expect is not Expect.DETECTED:
        yield ("sweep",), 'needs `expect = "detected"`, since only a finding can show that a file is seen.'
    if not stock:
        lacking = f"the built-in {quote(built_in)} has no stock fault" if built_in else "the checker is no built-in"
        if missing := [f"`{key}`" for key in ("files", "append") if key not in given]:
            yield ("sweep",), f"needs {' and '.join(missing)}, because {lacking}."
    if "fault" in given and "append" in given:
        yield ("sweep", "fault"), "does not go with `append`. Choose a stock fault, or give your own."
    elif stock and "fault" in given and given["fault"] not in stock.faults:
        advice = suggestion_or_list(given["fault"], stock.faults)
        yield ("sweep", "fault"), f"names no stock fault of {quote(built_in)}. {advice}"
    if NUMBER not in given.get("append", NUMBER) and any(wanted.is_numbered for wanted in control.finding):
        yield ("finding",), "has `{n}`, but `append` does not. Put it into the fault too."
    elif control.checker.seeks_messages and not all(wanted.is_numbered for wanted in control.finding):
        yield (
            ("finding",),
            "can't show which file was seen, since there is no `pattern`. Put `{n}` into `append` and into the "
            "message, or give a `pattern` with a group `file`.",
        )
