"""Taking secrets out of text. It must come before any cutting or escaping, after which a secret can't be recognised."""

import re
from collections.abc import Iterable

from verdict_gate.core import limits
from verdict_gate.core.text import pieces, quote, shorten, split_lines

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|PRIVATE_?KEY|AUTHORIZATION|COOKIE|WEBHOOK|CONNECTION_?STRING"
    r"|(?:^|_)(?:KEY|PASS|PAT|AUTH|DSN)(?:_|$)|_PWD$"
)
# Switches such as TOKENIZERS_PARALLELISM=false, and single digits, would blank out ordinary words.
_NOT_SECRET = ("true", "false", "none", "null")
_SHORTEST = 4
MASK = "***"


class Redactor:
    """Masks the values of variables whose names look secret, and passwords in URLs."""

    def __init__(self, variables: Iterable[tuple[str, str]]) -> None:
        found: set[str] = set()
        for name, value in variables:
            if _SECRET_NAME.search(name.upper()):
                # Line by line, because a key's lines reach us apart, joined by spaces, or with other line ends.
                found.update(line.strip() for line in split_lines(value))
            if "://" in value and "@" in value:
                # A password, or a token that stands in for the user's name.
                found.update(map("".join, re.findall(r"://(?:[^/:\s]*:([^/\s]+)|([^/:\s]{16,}))@", value)))
        # As JSON and Python's repr show them.
        found |= {secret.replace("\\", "\\\\").replace(mark, f"\\{mark}") for secret in found for mark in "\"'"}
        kept = (secret for secret in found if len(secret) >= _SHORTEST and secret.lower() not in _NOT_SECRET)
        self._secrets = sorted(kept, key=len, reverse=True)

    def text(self, text: str) -> str:
        if not self._secrets:
            return text
        # All places first, then the masks: masking one secret could break up another that overlaps it.
        present = (secret for secret in self._secrets if secret in text)
        spans = sorted(found.span() for secret in present for found in re.finditer(re.escape(secret), text))
        parts, position = [], 0
        for start, end in spans:
            if start >= position:
                parts += [text[position:start], MASK]
            position = max(position, end)
        return "".join(parts) + text[position:]

    def tail(self, text: str) -> str:
        """For text whose beginning was cut off, perhaps in the middle of a secret."""
        return self.text(text)[len(self._secrets[0]) :] if self._secrets else text

    def sentence(self, sentence: str) -> str:
        """Mask, and only then shorten, what a sentence quotes."""
        masked = self.text(sentence)
        if len(masked) <= limits.QUOTE_CHARS:
            return masked
        parts = pieces(masked)
        return "".join(quote(shorten(part, limits.QUOTE_CHARS)) if quoted else part for part, quoted in parts)
