"""Writing the user's text as TOML, for a manifest and for the lines that the gate offers for one."""

import re
from collections.abc import Iterable, Mapping

# Beyond what TOML forbids, these are the characters that a log or a summary would replace or break a line at.
_NOT_PLAIN = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
_WIDTH = 95


def toml_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(_NOT_PLAIN, lambda found: f"\\u{ord(found[0]):04X}", escaped) + '"'


def toml_value(value: object, *, may_wrap: bool = False) -> str:
    """Write a text, a boolean, or an array or a table of those. With `may_wrap`, a long array has an item a line."""
    if isinstance(value, Mapping):
        return f"{{ {', '.join(toml_pair([key], inner) for key, inner in value.items())} }}"
    if not isinstance(value, list | tuple):
        return toml_string(value) if isinstance(value, str) else str(value).lower()
    items = list(map(toml_value, value))
    line = f"[{', '.join(items)}]"
    return "\n".join(["[", *(f"  {item}," for item in items), "]"]) if may_wrap and len(line) > _WIDTH else line


def toml_pair(keys: Iterable[str], value: object, *, may_wrap: bool = False) -> str:
    dotted = ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_string(key) for key in keys)
    return f"{dotted} = {toml_value(value, may_wrap=may_wrap)}"
