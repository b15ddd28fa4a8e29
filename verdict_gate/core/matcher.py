"""Matching a case of a report against what the manifest says."""

import re
from fnmatch import fnmatchcase

from verdict_gate.core.observation import Case
from verdict_gate.core.spec import Matcher
from verdict_gate.core.text import quote

# A test's parameters follow its name as `[1-2]`, and a subtest's as ` (n=1)`.
_WITH_PARAMETERS = r"(?s)(?=.*[\])]$)(?>(.*?)(?: ?(\[)| \((?:\w+=|<subtest>)))(?(2).*\](?: \(\w+=.*\))?|.*\))"


def has_wildcard(glob: str) -> bool:
    return "*" in glob or "?" in glob


def glob_matches(glob: str, text: str) -> bool:
    """Match `text` against a glob in which only `*` and `?` are special, so that `test_total[1]` matches itself."""
    return fnmatchcase(text, glob.replace("[", "[[]"))


def path_glob(glob: str) -> re.Pattern[str]:
    """Compile a glob for whole paths. `*` and `?` stop at `/`, and `**` stands for any number of folders."""
    meanings = {"**/": "(?:[^/]+/)*", "**": ".+", "*": "[^/]*", "?": "[^/]"}
    pieces = re.findall(r"(?s)(?<![^/])\*\*(?:/|$)|.", glob)
    return re.compile("".join(meanings.get(piece) or re.escape(piece) for piece in pieces), re.DOTALL)


def matches(matcher: Matcher, case: Case) -> bool:
    return (
        (not matcher.id or any(glob_matches(matcher.id, name) for name in _names(case)))
        and (not matcher.file or glob_matches(matcher.file, case.file))
        and (not matcher.type or glob_matches(matcher.type, case.type))
        and matcher.message in case.message
        and matcher.body in case.body
    )


def matches_any(matchers: tuple[Matcher, ...], case: Case) -> bool:
    return any(matches(matcher, case) for matcher in matchers)


def is_assertion(assertions: tuple[Matcher, ...], failure: Case) -> bool:
    """Whether a test's failure is a finding. With no `assertions`, every failure is."""
    return not assertions or matches_any(assertions, failure)


def describe(matcher: Matcher) -> str:
    """Put the matcher into words, for a reason."""
    details = [f"{field} {quote(value)}" for field, value in matcher._asdict().items() if value and field != "id"]
    subject = quote(matcher.id) if matcher.id else "a finding"
    return f"{subject} with {' and '.join(details)}" if details else subject


def _names(case: Case) -> list[str]:
    """List the ids that match a case. A test's name counts with or without its parameters and its class."""
    if case.suite is None:
        return [case.id]
    with_parameters = re.fullmatch(_WITH_PARAMETERS, case.id)
    names = [case.id, with_parameters[1]] if with_parameters else [case.id]
    if "::" in names[-1]:  # Rust puts the module before the name.
        names.append(names[-1].rpartition("::")[2])
    return names + [f"{case.suite}.{name}" for name in names]
