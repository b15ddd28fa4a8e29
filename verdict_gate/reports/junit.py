"""The reader for JUnit XML. It counts the elements, because the totals in a header are often wrong."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from verdict_gate.core import limits
from verdict_gate.core.matcher import matches_any
from verdict_gate.core.observation import Case, CaseKind, Report, counted
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import is_utf16, quote
from verdict_gate.reports.parsing import Unreadable, line_number

_NOT_RUN = ("disabled", "notrun", "skipped")


def read(data: bytes, checker: Checker) -> Report:
    root = _parse(data)
    if root.tag not in ("testsuites", "testsuite"):
        raise Unreadable(f"has the root element {quote(root.tag)}, not `testsuites`")
    return counted(tuple(_cases(root, checker, 1)))


def _parse(data: bytes) -> Element:
    def refuse_entity(*_declaration: object) -> None:
        raise Unreadable("declares an XML entity, which could expand without bound")

    builder = TreeBuilder()
    # A report redirected by PowerShell is UTF-16, although its declaration still says UTF-8.
    parser = expat.ParserCreate("utf-16" if is_utf16(data) else None)
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise Unreadable(f"is not well-formed XML ({quote(str(error))})") from None
    return builder.close()


def _cases(parent: Element, checker: Checker, depth: int) -> Iterator[Case]:
    if depth > limits.NESTING:
        raise Unreadable(f"is nested more than {limits.NESTING} levels deep")
    for element in parent:
        if element.tag == "testcase":
            yield _case(element, checker)
        elif element.tag in ("error", "failure") and parent.tag != "testcase":
            yield _with_evidence(Case(CaseKind.ERROR, parent.get("name", "testsuite")), element)
        if len(element):
            yield from _cases(element, checker, depth + 1)


def _case(element: Element, checker: Checker) -> Case:
    name, line = element.get("name", ""), line_number(element.get("line"))
    case = Case(CaseKind.CLEAN, name, file=element.get("file", ""), line=line, suite=element.get("classname", ""))
    error, skipped = element.find("error"), element.find("skipped")
    if not name.strip():
        return case._replace(kind=CaseKind.ERROR, message="a test case has no name, so the run was cut short")
    if error is not None:
        return _with_evidence(case._replace(kind=CaseKind.ERROR), error)
    # A "todo" test is allowed to fail. Retries (flakyFailure, rerunFailure) never change a case's kind.
    if skipped is None or skipped.get("type") != "todo":
        failures = [_with_evidence(case._replace(kind=CaseKind.FINDING), found) for found in element.findall("failure")]
        for failure in failures:
            if checker.assertions and not matches_any(checker.assertions, failure):
                return failure._replace(kind=CaseKind.ERROR)
        if failures:
            return failures[0]
    if skipped is not None or element.get("status") in _NOT_RUN:
        return case._replace(kind=CaseKind.SKIPPED)
    return case


def _with_evidence(case: Case, element: Element) -> Case:
    """Add the message, body and type of a <failure> or an <error> to the case.

    The body stands in for a missing message. The message's first word, an exception's name, stands in for the type.
    """
    body = "".join(element.itertext()).strip()
    message = element.get("message", "").strip() or body
    first_word = message.split(maxsplit=1)[0].rstrip(":") if message else ""
    return case._replace(message=message, body=body, type=element.get("type") or first_word)
