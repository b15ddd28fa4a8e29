"""From the key `sweep` to a whole Sweep, with what the control's built-in supplies."""

from collections.abc import Iterator, Mapping
from typing import Any

from verdict_gate.core.matcher import NUMBER, numbered
from verdict_gate.core.spec import Control, Expect, KeyPath, Matcher
from verdict_gate.core.sweep import Form, Sweep
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest.stock import Stock, spacings, stock_of
from verdict_gate.manifest.values import Invalid, KeyProblem


def with_sweep(control: Control, given: Mapping[str, Any]) -> Control:
    """Give the control its sweep, and the findings of all its forms. Raise Invalid if the keys do not fit together."""
    stock, control = stock_of(control.checker.built_in), control._replace(finding=numbered(control.finding))
    if problems := [KeyProblem(*problem) for problem in _problems(control, given, stock)]:
        raise Invalid(*problems)
    sweep = Sweep(given.get("files", ()), tuple(dict.fromkeys(given.get("except", ()))), ())
    if stock and not sweep.files:
        sweep = sweep._replace(files=stock.files, also=stock.also, has_default_files=True)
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
