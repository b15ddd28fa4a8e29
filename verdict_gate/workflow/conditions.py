"""Whether an `if` or a `continue-on-error` is true on a matrix leg. Only the plain forms are understood."""

import re
from collections.abc import Mapping

from verdict_gate.workflow.expressions import bare
from verdict_gate.workflow.matrix import Leg

_NUMBER = r"\d+(?:\.\d+)?"
_VALUE = r"(?P<name>matrix\.[\w.-]+|runner\.os)"
_COMPARISON = rf"{_VALUE}\s*(?P<operator>[!=]=)\s*(?:'(?P<text>[^']*)'|(?P<number>{_NUMBER})|(?P<flag>true|false))"
_CALL = rf"(?P<negated>!?)\s*(?P<function>startswith|contains)\(\s*{_VALUE}\s*,\s*'(?P<text>[^']*)'\s*\)"
_ALONE = rf"(?P<negated>!?)\s*{_VALUE}"
_GROUP = r"(?<!\w)\("
_FLAGS = {"true": True, "false": False}


def truth_on(leg: Leg, condition: str, system: str = "") -> bool | None:
    """The result is None if the leg does not decide it. `system` is the value of `runner.os`, if that is known."""
    text = bare(condition).lower()
    if re.search(_GROUP, text):
        return None
    values = {f"matrix.{name}": value.lower() for name, value in leg.items()} | {"runner.os": system.lower()}
    choices = [[_truth_of(term.strip(), values) for term in choice.split("&&")] for choice in text.split("||")]
    if any(map(all, choices)):
        return True
    return False if all(False in terms for terms in choices) else None


def _truth_of(term: str, values: Mapping[str, str]) -> bool | None:
    found = re.fullmatch(_COMPARISON, term) or re.fullmatch(_CALL, term) or re.fullmatch(_ALONE, term)
    if not found:
        return _FLAGS.get(term)
    name, value = found["name"], values.get(found["name"], "")
    if any("${{" in text and f"{name}.".startswith(f"{other}.") for other, text in values.items()):
        return None  # An expression makes this value, or the table that holds it.
    # A list or a table has no one text.
    if any(other.startswith(f"{name}.") for other in values) or (name == "runner.os" and not value):
        return None
    if "operator" in found.groupdict():
        is_equal = _is_equal(value, found)
        return None if is_equal is None else is_equal == (found["operator"] == "==")
    if "function" in found.groupdict():
        holds = value.startswith(found["text"]) if found["function"] == "startswith" else found["text"] in value
    else:
        holds = value not in ("", "false", "0")
    return holds != bool(found["negated"])


def _is_equal(value: str, comparison: re.Match[str]) -> bool | None:
    """The runner compares values of different types as numbers, but a leg has lost its values' types."""
    other = comparison["number"] or comparison["flag"] or comparison["text"]
    if value == other:
        return True
    if comparison["text"] is None:
        return _as_number(value) == _as_number(other)
    return None if _as_number(value) == _as_number(other) else False


def _as_number(text: str) -> float:
    return float(text if re.fullmatch(_NUMBER, text) else {"": 0, **_FLAGS}.get(text, "nan"))
