"""Choosing the matrix leg that a control pins, and the fewest values that name it."""

import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress

from verdict_gate.workflow.bypass import conditions_that_may_bypass, is_soft_on
from verdict_gate.workflow.contents import Contents
from verdict_gate.workflow.expressions import THIS_SYSTEM, Contexts, bare
from verdict_gate.workflow.matrix import Leg, may_be
from verdict_gate.workflow.model import Entry, Located
from verdict_gate.workflow.step_script import Refused, StepScript, step_script, system_of

_VALUE = r"(?P<name>matrix\.[\w.-]+|runner\.os)"
_COMPARISON = rf"{_VALUE}\s*(?P<operator>[!=]=)\s*(?:'(?P<text>[^']*)'|(?P<number>\d+(?:\.\d+)?))"
_CALL = rf"(?P<negated>!?)\s*(?P<function>startswith|contains)\(\s*{_VALUE}\s*,\s*'(?P<text>[^']*)'\s*\)"
_UNSTABLE = r"nightly|beta|alpha|dev\b|pypy|latest-"


def system_of_leg(located: Located, leg: Leg) -> str:
    """An operator in `runs-on` is not evaluated, so then the leg's own values say which system is meant."""
    job, contexts = located.job, Contexts(leg, True, {}, {})
    has_an_operator = re.search(r"\|\||&&|\(", job.runs_on)
    return system_of(job._replace(runs_on=" ".join(leg.values())) if has_an_operator else job, contexts)


def can_run_here(located: Located, leg: Leg) -> bool:
    """A job for Linux is usually portable, while one for another system was put there for a reason."""
    return system_of_leg(located, leg) in (THIS_SYSTEM, "Linux")


def is_skipped_on(leg: Leg, condition: Entry, located: Located) -> bool:
    """Whether an `if` is surely false on the leg. A part that is not understood counts as true."""
    values = {f"matrix.{name}": text.lower() for name, text in leg.items()}
    values["runner.os"] = system_of_leg(located, leg).lower()
    text = bare(condition.text).lower()
    if condition not in located.step.conditions or condition.key != "if" or re.search(r"!\s*\(|\)\s*[!=]=", text):
        return False
    if any("${{" in value for value in values.values()):
        return False
    return all(any(_is_false(term.strip(), values) for term in part.split("&&")) for part in text.split("||"))


def _is_false(term: str, values: dict[str, str]) -> bool:
    if found := re.fullmatch(_COMPARISON, term):
        value = values.get(found["name"], "")
        is_equal = value == found["text"]
        with suppress(ValueError, TypeError):
            is_equal = float(value or 0) == float(found["number"])
        return is_equal == (found["operator"] == "!=")
    if found := re.fullmatch(_CALL, term):
        value = values.get(found["name"], "")
        holds = value.startswith(found["text"]) if found["function"] == "startswith" else found["text"] in value
        return found["name"] in values and holds == bool(found["negated"])
    if (found := re.fullmatch(rf"(?P<negated>!?)\s*{_VALUE}", term)) and found["name"] != "runner.os":
        if any(name.startswith(f"{found['name']}.") for name in values):
            return False
        return (values.get(found["name"], "") not in ("", "false", "0")) == bool(found["negated"])
    return False


def preference(located: Located, leg: Leg, contents: Contents, search_path: str | None) -> tuple[int, ...]:
    """Rank a leg, the best first: CI must fail with it, and this machine should be like it."""
    conditions = [condition for _, condition in conditions_that_may_bypass(located)]
    values, python = " ".join(leg.values()).lower(), f"{sys.version_info.major}.{sys.version_info.minor}"
    programs = {found.path for found in contents.commands if found.path in leg.values()}
    return (
        any(is_skipped_on(leg, condition, located) for condition in conditions),
        any(is_soft_on(leg, condition) for condition in conditions),
        not can_run_here(located, leg),
        system_of_leg(located, leg) != THIS_SYSTEM,
        sum(not shutil.which(program, path=search_path) for program in programs),
        bool(re.search(_UNSTABLE, values)),
        not {python, f"py{python}", f"py{python.replace('.', '')}", "stable"} & set(leg.values()),
    )


def values_to_pin(located: Located, leg: Leg, legs: Sequence[Leg]) -> dict[str, str]:
    """Keep the values that the step uses, and those that tell the leg from the others. Each more could go stale."""

    def script(values: Leg) -> StepScript | None:
        with suppress(Refused):
            return step_script(located, Contexts(values, False, {}, {}), {})
        return None

    def meaning(values: Leg) -> tuple[StepScript | None, int]:
        return script(values), sum(may_be(other, values) for other in legs)

    pinned = {name: leg.get(name, "") for one in (leg, *legs) for name in one if "${{" not in leg.get(name, "")}
    whole = meaning(pinned)
    for name in reversed(list(pinned)):
        fewer = {other: text for other, text in pinned.items() if other != name}
        pinned = fewer if meaning(fewer) == whole else pinned
    return pinned
