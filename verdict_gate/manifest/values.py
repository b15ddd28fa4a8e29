"""General types for the values of a TOML or JSON document. Each one checks a value, and describes it as JSON Schema."""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from verdict_gate.core.spec import KeyPath
from verdict_gate.core.text import quote, sentences, suggestion, suggestion_or_list


class KeyProblem(NamedTuple):
    path: KeyPath
    message: str  # The rest of a sentence that begins with the key's name, such as "must be a table."

    def under(self, *path: str | int) -> "KeyProblem":
        return KeyProblem((*path, *self.path), self.message)


class Invalid(Exception):
    """A value is wrong. The path of each problem starts at that value."""

    def __init__(self, *problems: str | KeyProblem) -> None:
        super().__init__(*problems)
        self.problems = [KeyProblem((), problem) if isinstance(problem, str) else problem for problem in problems]


class Type(NamedTuple):
    parse: Callable[[Any], Any]  # It returns the value as the records hold it, or raises Invalid.
    json_schema: Mapping[str, Any]

    def then(self, convert: Callable[[Any], Any], **more_schema: Any) -> "Type":
        """Make a narrower type, which passes each valid value on to `convert` for a further check."""
        return Type(lambda value: convert(self.parse(value)), {**self.json_schema, **more_schema})


class Key(NamedTuple):
    name: str
    type: Type
    doc: str = ""  # An editor shows this, through the JSON Schema.
    default: Any = None  # It is spelt as a user would write it. None means that there is no default.
    required: bool = False
    applies_to: str = ""  # If only some controls use the key, this names their kind.


Keys = Mapping[str, Key]


def by_name(*keys: Key) -> dict[str, Key]:
    return {key.name: key for key in keys}


def defaults(keys: Keys) -> dict[str, Any]:
    return {name: key.type.parse(key.default) for name, key in keys.items() if key.default is not None}


def dotted(path: KeyPath) -> str:
    """Spell a path as people do, such as `plant[1].file`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def _of_python_type(kind: type, complaint: str, json_type: str) -> Type:
    def parse(value: object) -> object:
        if not isinstance(value, kind):
            raise Invalid(complaint)
        return value

    return Type(parse, {"type": json_type})


def _usable_in_a_command(text: str) -> str:
    if re.search(r"[\x00\ud800-\udfff]", text):
        raise Invalid("holds a NUL character or half of a surrogate pair. Remove it.")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise Invalid("must not be empty.")
    return text


def _not_empty(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if not items:
        raise Invalid("must not be empty.")
    return items


ANY_TABLE = _of_python_type(dict, "must be a table.", "object")
ANY_ARRAY = _of_python_type(list, "must be an array, in square brackets.", "array")
BOOLEAN = _of_python_type(bool, "must be true or false, without quotes.", "boolean")
STRING = _of_python_type(str, "must be text in quotes.", "string")
TEXT_OR_EMPTY = STRING.then(_usable_in_a_command)
TEXT = TEXT_OR_EMPTY.then(_not_blank, minLength=1)


def integer(lowest: int, highest: int) -> Type:
    def parse(value: object) -> int:
        if type(value) is not int or not lowest <= value <= highest:
            raise Invalid(f"must be a whole number from {lowest:,} to {highest:,}, without quotes.")
        return value

    return Type(parse, {"type": "integer", "minimum": lowest, "maximum": highest})


def choice(options: Mapping[str, object]) -> Type:
    """One of the names in `options`, in any letter case. It is parsed to the value of that name."""

    def look_up(text: str) -> object:
        word = text.strip().lower()
        if word not in options:
            names = ", ".join(map(quote, options))
            raise Invalid(sentences(f"must be one of {names}, not {quote(word)}.", suggestion(word, options)))
        return options[word]

    # An editor completes the names from `enum`. The pattern lets it accept the other spellings that the gate does.
    any_case = (re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", name) for name in options)
    return TEXT.then(look_up, anyOf=[{"enum": list(options)}, {"pattern": rf"^\s*({'|'.join(any_case)})\s*$"}])


def member_of(enum: type[StrEnum]) -> Type:
    return choice({str(member): member for member in enum})


def array(item: Type) -> Type:
    return ANY_ARRAY.then(lambda items: tuple(_parse_each(item, enumerate(items)).values()), items=item.json_schema)


def mapping(item: Type) -> Type:
    """A table whose keys the user chooses."""
    return ANY_TABLE.then(lambda table: _parse_each(item, table.items()), additionalProperties=item.json_schema)


def either(first: Type, second: Type, is_second: Callable[[object], bool]) -> Type:
    """One of two types. `is_second` tells which of them the user meant, so that the message can be exact."""
    return Type(
        lambda value: (second if is_second(value) else first).parse(value),
        {"anyOf": [first.json_schema, second.json_schema]},
    )


def one_or_more(item: Type, *, may_be_empty: bool = False) -> Type:
    """An array of items, or one item without the brackets. Both are parsed to a tuple."""
    many = array(item) if may_be_empty else array(item).then(_not_empty, minItems=1)
    return either(item.then(lambda one: (one,)), many, lambda value: isinstance(value, list))


def table(keys: Keys) -> Type:
    """A table with known keys. It is parsed to a dictionary of those that are present."""

    def parse(value: object) -> dict[str, Any]:
        parsed, problems = check_table(value, keys)
        if problems:
            raise Invalid(*problems)
        return parsed

    required = [name for name, key in keys.items() if key.required]
    properties = {name: _key_schema(key) for name, key in keys.items()}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return Type(parse, schema | {"required": required} if required else schema)


def check_table(value: object, keys: Keys) -> tuple[dict[str, Any], list[KeyProblem]]:
    """Parse the keys of a table that are right, and list the problems with the rest."""
    if not isinstance(value, dict):
        return {}, [KeyProblem((), "must be a table.")]
    parsed: dict[str, Any] = {}
    problems: list[KeyProblem] = []
    for name, item in value.items():
        try:
            if name not in keys:
                raise Invalid(f"is an unknown key. {suggestion_or_list(name, keys)}")
            parsed[name] = keys[name].type.parse(item)
        except Invalid as invalid:
            problems += [problem.under(name) for problem in invalid.problems]
    missing = [name for name, key in keys.items() if key.required and name not in value]
    return parsed, problems + [KeyProblem((name,), "is required.") for name in missing]


def _key_schema(key: Key) -> dict[str, Any]:
    default = {} if key.default is None else {"default": key.default}
    return {"description": key.doc, **default, **key.type.json_schema}


def _parse_each(item: Type, entries: Iterable[tuple[Any, object]]) -> dict[Any, Any]:
    """Parse every entry, so that one error can list the problems with all of them."""
    parsed = {}
    problems: list[KeyProblem] = []
    for step, value in entries:
        try:
            parsed[step] = item.parse(value)
        except Invalid as invalid:
            problems += [problem.under(step) for problem in invalid.problems]
    if problems:
        raise Invalid(*problems)
    return parsed
