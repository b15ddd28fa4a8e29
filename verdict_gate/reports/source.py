"""What the readers share: decoding, strict JSON, and the error for a report that is no evidence."""

import json
from typing import Any

from verdict_gate.core.text import quote


class Unreadable(Exception):
    """The report proves nothing. The message says what is wrong with it, and where."""


def decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key could hide a violation behind a later value."""
    table = dict(pairs)
    if len(table) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise Unreadable(f"the key {quote(key)} is repeated")
            seen.add(key)
    return table


_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys)


def json_documents(data: bytes) -> list[Any]:
    """Every JSON value in `data`, one after another."""
    text = decode(data).rstrip()
    documents, position = [], 0
    try:
        while position < len(text):
            while text[position].isspace():
                position += 1
            document, position = _DECODER.raw_decode(text, position)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    except ValueError:
        raise Unreadable("it holds a number too long to read") from None
    return documents


def json_object(data: bytes) -> dict[str, Any]:
    documents = json_documents(data)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise Unreadable("it is not one JSON object")
    return documents[0]


def line_number(value: object) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        value = int(value)
    return value if type(value) is int and value > 0 else None
