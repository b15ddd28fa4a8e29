"""Evaluating an expression by GitHub's rules, where some values are unknown.

Whatever is decided here holds for every value that an unknown one could have, unless GitHub would fail on that value.
"""

import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.text import quote
from verdict_gate.core.yaml_scalars import as_text
from verdict_gate.workflow.expression_syntax import (
    CONTEXT,
    EVERY,
    INDEX,
    LITERAL,
    ExpressionError,
    Node,
    number_in,
    parse_text,
)

# A value is what JSON can hold, or one of the two records below. A truth is None where it is unknown.
Value = Any
Truth = bool | None


class Unknown(NamedTuple):
    """A value of which only this much is known."""

    truth: Truth = None
    begins: str = ""  # With one of these two, it is a text.
    ends: str = ""
    label: str = ""  # By this a caller can tell that an expression has only passed the value on.


class Fields(NamedTuple):
    """An object whose fields are worked out when they are asked for."""

    get: Callable[[str], Value]
    names: Sequence[str] | None = None  # It is None if they can't be listed.


class _Every(list[Value]):
    """The result of `.*`. A field of it is that field of each item."""


UNKNOWN = Unknown()
_CONTEXT_NAMES = "github env vars secrets job steps runner strategy matrix needs inputs hashfiles()"
UNKNOWN_CONTEXTS = dict.fromkeys(_CONTEXT_NAMES.split(), UNKNOWN)
_SOME_LIST = Unknown(truth=True)


def evaluate(tree: Node, contexts: Mapping[str, Value]) -> Value:
    """Raise ExpressionError where GitHub would. `contexts` also holds the value of a function such as `success()`."""
    kind, operands = tree.kind, tree.operands
    if kind == LITERAL:
        return tree.value
    if kind == CONTEXT or kind in contexts:
        if (name := as_text(tree.value) or kind) not in contexts:
            raise ExpressionError(f"There is no context {quote(name)}.")
        return contexts[name]
    if kind in ("&&", "||"):
        return _first_that_is(kind == "||", operands, contexts)
    if kind == "case()":
        return _case(operands, contexts)
    if kind not in _FUNCTIONS:
        raise ExpressionError(f"There is no function {quote(kind)}.")
    function, fewest, most = _FUNCTIONS[kind]
    if not fewest <= len(operands) <= most:
        raise ExpressionError(f"{quote(kind)} has too {'few' if len(operands) < fewest else 'many'} arguments.")
    return function(*[evaluate(operand, contexts) for operand in operands])


def value_of(text: str, contexts: Mapping[str, Value]) -> Value:
    """Evaluate a text with expressions in it. What needs a context that is not given, or is in error, is unknown."""
    try:
        return evaluate(parse_text(text), {**UNKNOWN_CONTEXTS, **contexts}) if "${{" in text else text
    except ExpressionError:
        return UNKNOWN


def truth(value: Value) -> Truth:
    if isinstance(value, Unknown):
        return True if value.begins or value.ends else value.truth
    return _is_object(value) or (bool(value) and not (isinstance(value, float) and math.isnan(value)))


def of_truth(known: Truth) -> Value:
    return UNKNOWN if known is None else known


def opposite(known: Truth) -> Truth:
    return None if known is None else not known


def all_of(truths: Iterable[Truth]) -> Truth:
    seen = set(truths)
    return False if False in seen else None if None in seen else True


def any_of(truths: Iterable[Truth]) -> Truth:
    return opposite(all_of(map(opposite, truths)))


def equals(left: Value, right: Value) -> Truth:
    if isinstance(right, Unknown):
        left, right = right, left
    if isinstance(left, Unknown):
        if not isinstance(right, str):
            return None
        could_be = _starts(right, left.begins) and _ends(right, left.ends) and (right or not truth(left))
        return None if could_be else False
    if _is_object(left) or _is_object(right):
        return left is right
    return _compare(operator.eq, left, right) is True


def field(owner: Value, key: Value) -> Value:
    if isinstance(key, str) and (isinstance(owner, Fields) or (isinstance(owner, dict) and key in owner)):
        return owner.get(key)
    if isinstance(owner, Unknown) or isinstance(key, Unknown):
        return UNKNOWN
    if isinstance(owner, _Every):
        # An item that is unknown may lack the field, and then the list is shorter.
        if any(isinstance(item, Unknown) for item in owner):
            return UNKNOWN
        return _Every(value for item in owner for value in _field_if_any(item, key))
    return next(_field_if_any(owner, key), None)


def _field_if_any(owner: Value, key: Value) -> Iterator[Value]:
    if _is_object(key):
        return
    if isinstance(owner, Fields):
        yield owner.get(as_text(key))
    elif isinstance(owner, dict):
        name = as_text(key).lower()
        yield from [value for other, value in owner.items() if other.lower() == name][-1:]
    elif isinstance(owner, list) and 0 <= (index := _number(key)) < len(owner):
        yield owner[int(index)]


def _every(owner: Value) -> Value:
    found = _Every()
    for item in owner if isinstance(owner, _Every) else [owner]:
        if isinstance(item, Unknown) or (isinstance(item, Fields) and item.names is None):
            return _SOME_LIST
        if isinstance(item, Fields):
            found += map(item.get, item.names or ())
        elif _is_object(item):
            found += item.values() if isinstance(item, dict) else item
    return found


def _first_that_is(wanted: bool, operands: Sequence[Node], contexts: Mapping[str, Value]) -> Value:
    """`||` gives its first true operand and `&&` its first false one, or else the last."""
    may_have_ended = False
    for operand in operands:
        try:
            value = evaluate(operand, contexts)
        except ExpressionError:
            if may_have_ended:
                return UNKNOWN
            raise
        if truth(value) is wanted:
            return Unknown(truth=wanted) if may_have_ended else value
        may_have_ended = may_have_ended or truth(value) is None
    return UNKNOWN if may_have_ended else value


def _case(operands: Sequence[Node], contexts: Mapping[str, Value]) -> Value:
    if len(operands) < 3 or len(operands) % 2 == 0:
        raise ExpressionError("`case()` needs pairs of a test and a value, and then a default.")
    for test, result in zip(operands[::2], operands[1::2], strict=False):
        holds = evaluate(test, contexts)
        if not isinstance(holds, bool | Unknown):
            raise ExpressionError("A test of `case()` must be true or false.")
        if truth(holds) is not False:
            return evaluate(result, contexts) if truth(holds) else UNKNOWN
    return evaluate(operands[-1], contexts)


def _is_object(value: Value) -> bool:
    return isinstance(value, dict | list | Fields)


def _number(value: Value) -> float:
    if isinstance(value, str):
        return number_in(value.strip() or "0")
    return math.nan if _is_object(value) else float(value or 0)


def _text(value: Value) -> str:
    return ("Array" if isinstance(value, list) else "Object") if _is_object(value) else as_text(value)


def _without_case(text: str) -> str:
    """GitHub maps each letter to one capital, and leaves the dotless i alone."""
    if text.isascii():
        return text.upper()
    return "".join(letter.upper() if len(letter.upper()) == 1 and letter != "\u0131" else letter for letter in text)


def _compare(holds: Callable[[Any, Any], bool], left: Value, right: Value) -> Value:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return UNKNOWN
    if isinstance(left, str) and isinstance(right, str):
        return holds(_without_case(left), _without_case(right))
    return holds(_number(left), _number(right))


def _or_equal(holds: Callable[[Any, Any], bool], left: Value, right: Value) -> Value:
    return of_truth(any_of([truth(_compare(holds, left, right)), equals(left, right)]))


def _starts(text: str, part: str) -> bool:
    return _without_case(text).startswith(_without_case(part))


def _ends(text: str, part: str) -> bool:
    return _without_case(text).endswith(_without_case(part))


def _has_at_an_end(has: Callable[[str, str], bool], text: Value, part: Value) -> Value:
    if _is_object(text) or _is_object(part):
        return False
    if isinstance(part, Unknown):
        return UNKNOWN
    if not isinstance(text, Unknown):
        return has(_text(text), _text(part))
    known = text.begins if has is _starts else text.ends
    return True if known and has(known, _text(part)) else UNKNOWN if has(_text(part), known) else False


def _contains(whole: Value, part: Value) -> Value:
    if isinstance(whole, list):
        return of_truth(any_of(equals(item, part) for item in whole))
    if isinstance(whole, Unknown) or isinstance(part, Unknown):
        return UNKNOWN
    return not _is_object(whole) and not _is_object(part) and _without_case(_text(part)) in _without_case(_text(whole))


def _joined(pieces: Sequence[Value]) -> Value:
    """Of a text with unknown pieces, what stands before the first of them and after the last is known."""
    unknown = [index for index, piece in enumerate(pieces) if isinstance(piece, Unknown)]
    texts = ["" if isinstance(piece, Unknown) else _text(piece) for piece in pieces]
    if sum(map(len, texts)) > limits.EXPRESSION_VALUE_CHARS:
        raise ExpressionError("Its value is too long.")
    if not unknown:
        return "".join(texts)
    first, last = unknown[0], unknown[-1]
    begins, ends = "".join(texts[:first]) + pieces[first].begins, pieces[last].ends + "".join(texts[last:])
    return Unknown(any(texts) or None, begins, ends)


def _format(pattern: Value, *arguments: Value) -> Value:
    def piece(text: str) -> Value:
        if text in ("{{", "}}") or text[0] not in "{}":
            return text[0] if text[0] in "{}" else text
        if not text[1:] or int(text[1:-1]) >= len(arguments):
            raise ExpressionError(f"{quote(text)} in the text of `format()` names no argument.")
        return arguments[int(text[1:-1])]

    if isinstance(pattern, Unknown):
        return UNKNOWN
    return _joined([piece(text) for text in re.findall(r"\{\{|\}\}|\{[0-9]{1,9}\}|[^{}]+|.", _text(pattern))])


def _join(items: Value, separator: Value = ",") -> Value:
    if not isinstance(items, list):
        return UNKNOWN if isinstance(items, Unknown) else "" if _is_object(items) else _text(items)
    if isinstance(separator, Unknown):
        separator = UNKNOWN  # If it is an object, a comma takes its place.
    return _joined([piece for item in items for piece in ("," if _is_object(separator) else separator, item)][1:])


def _to_json(value: Value) -> Value:
    def plain(inner: Value) -> Value:
        if isinstance(inner, Unknown | Fields):
            raise LookupError
        if isinstance(inner, dict):
            return {name: plain(item) for name, item in inner.items()}
        if isinstance(inner, list):
            return list(map(plain, inner))
        return json.loads(as_text(inner)) if isinstance(inner, float) else inner

    try:
        return _joined([json.dumps(plain(value), indent=2, ensure_ascii=False)])
    except LookupError:
        return Unknown(truth=True)
    except RecursionError:
        raise ExpressionError("The value of `toJSON()` is nested too deep.") from None


def _from_json(text: Value) -> Value:
    if isinstance(text, Unknown):
        return UNKNOWN
    try:
        return json.loads(_text(text), parse_int=float)
    except (ValueError, RecursionError):
        raise ExpressionError(f"`fromJSON()` is given {quote(_text(text))}, which is not JSON.") from None


# Each has the fewest and the most operands that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., Value], int, float]] = {
    INDEX: (field, 2, 2),
    EVERY: (_every, 1, 1),
    "!": (lambda value: of_truth(opposite(truth(value))), 1, 1),
    "==": (lambda left, right: of_truth(equals(left, right)), 2, 2),
    "!=": (lambda left, right: of_truth(opposite(equals(left, right))), 2, 2),
    "<": (partial(_compare, operator.lt), 2, 2),
    ">": (partial(_compare, operator.gt), 2, 2),
    "<=": (partial(_or_equal, operator.lt), 2, 2),
    ">=": (partial(_or_equal, operator.gt), 2, 2),
    "contains()": (_contains, 2, 2),
    "startswith()": (partial(_has_at_an_end, _starts), 2, 2),
    "endswith()": (partial(_has_at_an_end, _ends), 2, 2),
    "format()": (_format, 1, math.inf),
    "join()": (_join, 1, 2),
    "tojson()": (_to_json, 1, 1),
    "fromjson()": (_from_json, 1, 1),
}
