"""The reader for JUnit XML. It counts the elements, because the totals in a header are often wrong."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from verdict_gate.core import limits
from verdict_gate.core.globs import name_matches
from verdict_gate.core.matcher import is_assertion
from verdict_gate.core.observation import Case, CaseKind, Report, counted
from verdict_gate.core.spec import Checker, JunitHabits
from verdict_gate.core.text import is_utf16, quote
from verdict_gate.reports.parsing import UnreadableFile, line_number

_NOT_RUN = ("disabled", "notrun", "skipped")
# Runners write a colour code's ESC as it is or as a reference, which XML both forbids, or they spell it as `#x1B`.
_COLOUR = rb"(?:\x1b|&#27;|&#x1[Bb];|#x1B)\[[0-9;]*m"


def read(data: bytes, checker: Checker) -> Report:
    root = _parse(data)
    if root.tag not in ("testsuites", "testsuite"):
        raise UnreadableFile(f"has the root element {quote(root.tag)}, not `testsuites`")
    return counted(tuple(_cases(root, checker, 1)))


def _parse(data: bytes) -> Element:
    def refuse_entity(*_declaration: object) -> None:
        raise UnreadableFile("declares an XML entity, which could expand without bound")

    builder = TreeBuilder()
    # A report redirected by PowerShell is UTF-16, although its declaration still says UTF-8.
    parser = expat.ParserCreate("utf-16" if is_utf16(data) else None)
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(re.sub(_COLOUR, b"", data), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UnreadableFile(f"is not well-formed XML ({quote(str(error))})") from None
    return builder.close()


def _cases(parent: Element, checker: Checker, depth: int) -> Iterator[Case]:
    if depth > limits.NESTING:
        raise UnreadableFile(f"is nested more than {limits.NESTING} levels deep")
    for element in parent:
        if element.tag == "testcase":
            yield _case(element, parent, checker)
        elif element.tag in ("error", "failure") and parent.tag != "testcase":
            yield _with_evidence(Case(CaseKind.ERROR, parent.get("name", "testsuite")), element)
        if len(element):
            yield from _cases(element, checker, depth + 1)


def _case(element: Element, parent: Element, checker: Checker) -> Case:
    name, line, suite = element.get("name", ""), line_number(element.get("line")), element.get("classname", "")
    # Some runners name both the suite and the class after the test's file, and give no other sign of it.
    is_named_after_file = suite == parent.get("name") and re.search(r"\.[a-z]{1,4}$", suite)
    file = element.get("file", suite if is_named_after_file else "")
    case = Case(CaseKind.CLEAN, name, file=file, line=line, suite=suite)
    error, skipped = element.find("error"), element.find("skipped")
    if not name.strip():
        return case._replace(kind=CaseKind.ERROR, message="a test case has no name, so the run was cut short")
    if error is not None:
        return _with_evidence(case._replace(kind=CaseKind.ERROR), error)
    # A "todo" test is allowed to fail. Retries (flakyFailure, rerunFailure) never change a case's kind.
    if skipped is None or skipped.get("type") != "todo":
        failures = [_with_evidence(case._replace(kind=CaseKind.FINDING), found) for found in element.findall("failure")]
        for failure in failures:
            if not is_assertion(checker.assertions, failure) or _is_from_a_hook(failure, checker.junit):
                return failure._replace(kind=CaseKind.ERROR)
        if failures:
            return failures[0]
    if skipped is not None or element.get("status") in _NOT_RUN:
        return case._replace(kind=CaseKind.SKIPPED, message=_why_skipped(skipped))
    if _is_an_empty_file(case, checker.junit):
        return case._replace(kind=CaseKind.SKIPPED, message="the file ran no test")
    return case


def _why_skipped(skipped: Element | None) -> str:
    return "" if skipped is None else skipped.get("message") or skipped.text or ""


def _is_from_a_hook(failure: Case, habits: JunitHabits) -> bool:
    """Whether the stack lacks the test's method. A name in ordinary words is no method's, and so tells nothing."""
    method = re.match(r"\w++(?![^(\[{])", failure.id) if habits.blames_tests_for_hooks else None
    return method is not None and not re.search(rf"[.$]{method[0]}[($]", failure.body)


def _is_an_empty_file(case: Case, habits: JunitHabits) -> bool:
    is_own_file = not case.file or case.file.endswith(case.id)
    return is_own_file and any(name_matches(glob, case.id) for glob in habits.lists_empty_files)


def _with_evidence(case: Case, element: Element) -> Case:
    """Add the message, body and type of a <failure> or an <error> to the case.

    The body stands in for a missing message. The message's first word, an exception's name, stands in for the type.
    """
    body = "".join(element.itertext()).strip()
    message = element.get("message", "").strip() or body
    first_word = message.split(maxsplit=1)[0].rstrip(":") if message else ""
    return case._replace(message=message, body=body, type=element.get("type") or first_word)
