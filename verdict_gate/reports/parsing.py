"""What the readers share: decoding, strict JSON, and the error for a report that can't be used."""

import json
import re
from collections.abc import Callable
from typing import Any

from verdict_gate.core.text import is_utf16, quote


class UnreadableFile(Exception):
    """A file proves nothing. The message is the rest of a sentence about it, such as "has no `runs`"."""


def decode_text(data: bytes) -> str:
    """Decode a text report. It is UTF-8, unless a byte order mark says that it is UTF-16."""
    return data.decode("utf-16" if is_utf16(data) else "utf-8-sig", "replace")


def decode_json(data: bytes) -> str:
    """Decode JSON as `json.loads` would. JSON begins with ASCII, so its first bytes show the encoding for certain."""
    return data.decode(json.detect_encoding(data), "replace")


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, refusing a repeated key, because its later value could hide a finding."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise UnreadableFile(f"repeats the key {quote(key)}")
        table[key] = value
    return table


_NOT_SPACE = re.compile(r"\S")


def json_documents(data: bytes, make_object: Callable[[list[tuple[str, Any]]], object] = unique_keys) -> list[Any]:
    """Parse every JSON value in `data`, one after another."""
    text, decoder = decode_json(data), json.JSONDecoder(object_pairs_hook=make_object)
    documents, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise UnreadableFile(f"is not JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except RecursionError:
        raise UnreadableFile("is nested too deeply") from None
    except ValueError:
        raise UnreadableFile("holds a number that is too long to read") from None
    return documents


def json_object(data: bytes) -> dict[str, Any]:
    documents = json_documents(data)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise UnreadableFile("is not a single JSON object")
    return documents[0]


def line_number(value: object) -> int | None:
    """Read a report's line number, which may be a number or text. Anything else gives None."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        value = int(value)
    return value if type(value) is int and value > 0 else None
