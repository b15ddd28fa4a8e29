"""Matching a case of a report against what the manifest says."""

import re

from verdict_gate.core.globs import name_matches, path_matches
from verdict_gate.core.observation import Case
from verdict_gate.core.spec import Matcher
from verdict_gate.core.text import quote

# A test's parameters follow its name as `[1-2]`, and a subtest's as ` (n=1)`.
_WITH_PARAMETERS = r"(?s)(?=.*[\])]$)(?>(.*?)(?: ?(\[)| \((?:\w+=|<subtest>)))(?(2).*\](?: \(\w+=.*\))?|.*\))"
# In a sweep, this stands for each file's number. All numbers have six digits, so that none is a part of another, and
# they begin far from the round ones that a message might hold anyway.
NUMBER = "{n}"
FIRST_NUMBER = 730_001
_ANY_NUMBER = r"(?<!\d)\d{6}(?!\d)"


def matches(matcher: Matcher, case: Case) -> bool:
    if matcher.is_numbered:
        return bool(numbers_matched(matcher, case))
    return (
        (not matcher.id or any(name_matches(matcher.id, name) for name in _names(case)))
        and (not matcher.file or _file_matches(matcher.file, case.file))
        and (not matcher.type or name_matches(matcher.type, case.type))
        and matcher.message in case.message
        and matcher.body in case.body
    )


def matches_any(matchers: tuple[Matcher, ...], case: Case) -> bool:
    return any(matches(matcher, case) for matcher in matchers)


def numbered(matchers: tuple[Matcher, ...]) -> tuple[Matcher, ...]:
    """Let `{n}` stand for a number in a sweep's matchers. Anywhere else it is plain text."""
    return tuple(one._replace(is_numbered=any(NUMBER in text for text in one.texts.values())) for one in matchers)


def numbers_within(text: str) -> set[int]:
    return set(map(int, re.findall(_ANY_NUMBER, text)))


def numbers_matched(matcher: Matcher, case: Case) -> list[int]:
    """List the numbers with which a sweep's matcher matches the case."""
    texts = matcher.texts
    candidates = numbers_within(" ".join(getattr(case, field) for field in texts if NUMBER in texts[field]))

    def with_number(number: int) -> Matcher:
        return Matcher._make([*(text.replace(NUMBER, str(number)) for text in texts.values()), False])

    return [number for number in candidates if matches(with_number(number), case)]


def messages_within(matcher: Matcher, text: str) -> list[str]:
    """Find the matcher's message in a text. One with `{n}` is found for each number."""
    if matcher.is_numbered:
        return re.findall(_ANY_NUMBER.join(map(re.escape, matcher.message.split(NUMBER))), text)
    return [matcher.message] if matcher.message in text else []


def is_assertion(assertions: tuple[Matcher, ...], failure: Case) -> bool:
    """Whether a test's failure is a finding. With no `assertions`, every failure is."""
    return not assertions or matches_any(assertions, failure)


def describe(matcher: Matcher) -> str:
    """Put the matcher into words, for a reason."""
    details = [f"{field} {quote(value)}" for field, value in matcher.texts.items() if value and field != "id"]
    subject = quote(matcher.id) if matcher.id else "a finding"
    return f"{subject} with {' and '.join(details)}" if details else subject


def _file_matches(glob: str, file: str) -> bool:
    """A tool may spell its paths from a folder that the gate does not know, so a first `*` stands for that too."""
    return path_matches(f"**/{glob}" if glob.startswith("*") else glob, file)


def _names(case: Case) -> list[str]:
    """List the ids that match a case. A test's name counts with or without its parameters and its class."""
    if case.suite is None:
        return [case.id]
    with_parameters = re.fullmatch(_WITH_PARAMETERS, case.id)
    names = [case.id, with_parameters[1]] if with_parameters else [case.id]
    if "::" in names[-1]:  # Rust puts the module before the name.
        names.append(names[-1].rpartition("::")[2])
    return names + [f"{case.suite}.{name}" for name in names]
