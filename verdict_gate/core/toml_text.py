"""Writing the user's text as TOML, for the lines that the gate offers for a manifest."""

import re
from collections.abc import Iterable

# Beyond what TOML forbids, these are the characters that a log or a summary would replace or break a line at.
_NOT_PLAIN = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"


def toml_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(_NOT_PLAIN, lambda found: f"\\u{ord(found[0]):04X}", escaped) + '"'


def toml_array(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(toml_string, texts))}]"
