"""Masking secrets in text. It must come before any cutting or escaping, after which a secret can't be recognised."""

import re
from collections.abc import Iterable, Iterator

from verdict_gate.core import limits
from verdict_gate.core.observation import Observation
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import quote, shorten, split_lines, split_quoted

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|PRIVATE_?KEY|AUTHORIZATION|COOKIE|WEBHOOK|CONNECTION_?STRING"
    r"|(?:^|_)(?:KEY|PASS|PAT|AUTH|DSN)(?:_|$)|_PWD$"
)
# A URL's password, or a long token that stands in for the user's name.
_URL_SECRET = re.compile(r"://(?:[^/:\s]*:([^/\s]+)|([^/:\s]{16,}))@")
# Switches such as TOKENIZERS_PARALLELISM=false, and very short values, would mask ordinary words.
_NOT_SECRET = ("true", "false", "none", "null")
_PLAIN_SETTING = r"[a-z]{0,7}|[A-Z]{0,7}|[\d.]{0,5}"
_SHORTEST_SECRET = 4
MASK = "***"


class Redactor:
    """Masks the values of variables whose names look secret, the passwords in URLs, and whatever it is told to."""

    def __init__(self, variables: Iterable[tuple[str, str]]) -> None:
        self._secrets: list[str] = []
        self.add_variables(variables)

    def add_variables(self, variables: Iterable[tuple[str, str]]) -> None:
        self.add(_secrets_in(variables))

    def add(self, secrets: Iterable[str]) -> None:
        """Mask these too from now on. Each line is a secret, as a key's lines may be printed apart."""
        lines = (line.strip() for secret in secrets for line in split_lines(secret))
        spellings = {spelling for line in lines for spelling in _spellings(line)}.difference(self._secrets)
        self._secrets += [
            text for text in spellings if len(text) >= _SHORTEST_SECRET and text.lower() not in _NOT_SECRET
        ]

    def mask(self, text: str) -> str:
        """Replace each secret in `text`. All are found first, as masking one could break up another that overlaps."""
        spans = sorted(found.span() for secret in self._secrets for found in re.finditer(re.escape(secret), text))
        kept, position = [], 0
        for start, end in spans:
            if start >= position:
                kept += [text[position:start], MASK]
            position = max(position, end)
        return "".join(kept) + text[position:]

    def mask_output(self, observation: Observation) -> str:
        """If the output's beginning was cut off, more of it is dropped, since the cut may lie inside a secret."""
        masked = self.mask(observation.output)
        return "…" + masked[max(map(len, self._secrets), default=0) :] if observation.output_was_cut else masked

    def mask_message(self, message: str) -> str:
        """Mask what one of the gate's messages quotes, and only then shorten that.

        The rest is the gate's own words. A mask among them would give away a secret such as "test".
        """
        if len(message) <= limits.QUOTE_CHARS and self.mask(message) == message:
            return message
        return "".join(
            quote(shorten(self.mask(text), limits.QUOTE_CHARS)) if quoted else text
            for text, quoted in split_quoted(message)
        )

    def mask_problem(self, problem: Problem) -> Problem:
        return problem._replace(message=self.mask_message(problem.message), traceback=self.mask(problem.traceback))


def secrets_of_dotenv(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Any value there may be one, but a short word or number such as `dev` or `8080` only under a secret's name."""
    for name, value in variables:
        yield from _secrets_in([(name, value)])
        if not re.fullmatch(_PLAIN_SETTING, value):
            yield value


def _secrets_in(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in variables:
        if _SECRET_NAME.search(name.upper()):
            yield value
        yield from (password or token for password, token in _URL_SECRET.findall(value))


def _spellings(secret: str) -> list[str]:
    """List the secret as it is, and as JSON and Python's repr show it."""
    escaped = secret.replace("\\", "\\\\")
    return [secret, escaped.replace('"', '\\"'), escaped.replace("'", "\\'")]
