"""Writing the user's text as TOML, for a manifest and for the lines that the gate offers for one."""

import re
import textwrap
from collections.abc import Iterable, Mapping

# Beyond what TOML forbids, these are the characters that a log or a summary would replace or break a line at.
_NOT_PLAIN = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"


def toml_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(_NOT_PLAIN, lambda found: f"\\u{ord(found[0]):04X}", escaped) + '"'


def toml_array(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(toml_string, texts))}]"


def toml_table(values: Mapping[str, str]) -> str:
    """Write an inline table. The values must be TOML already."""
    keys = (key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_string(key) for key in values)
    return f"{{ {', '.join(f'{key} = {value}' for key, value in zip(keys, values.values(), strict=True))} }}"


def toml_prose(text: str, width: int) -> str:
    """Write a string that may be long. It is wrapped at spaces, and reads back as one line."""
    escaped = toml_string(" ".join(text.split()))[1:-1]
    lines = textwrap.wrap(escaped, width, break_long_words=False, break_on_hyphens=False) or [""]
    return f'"{lines[0]}"' if len(lines) == 1 else '"""\\\n  ' + " \\\n  ".join(lines) + '"""'
