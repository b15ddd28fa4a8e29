"""Building the gate's own records, for the tests that call its functions directly."""

from samples import PATTERN
from support import native

from verdict_gate.core.observation import Ending, NoReport, Observation
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Expect
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import classify
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.manifest.keys import CHECKER_KEYS
from verdict_gate.manifest.values import table
from verdict_gate.reports.console import ConsoleReport
from verdict_gate.reports.parsing import interpret, parse
from verdict_gate.results.record import Result


def make_checker(built_in=None, **keys):
    """The keys are a manifest's, with `_` in place of `-`."""
    given = table(CHECKER_KEYS).parse({"run": ["check"]} | {key.replace("_", "-"): keys[key] for key in keys})
    return to_checker(merge([*(layers_of(built_in, {}) if built_in else []), Layer(given)]))


def observed(code, *cases, **top):
    """What the gate sees of a checker that wrote a native report and exited with `code`."""
    return Observation(Ending(code), parse(native(*cases, **top).encode(), make_checker()))


def read_report(format_name, data, **keys):
    checker = make_checker(format=format_name, **{"pattern": PATTERN} | keys)
    report = parse(data.encode() if isinstance(data, str) else data, checker)
    return report if isinstance(report, NoReport) else interpret(report, checker, (), "/repo")


def read_console(output, built_in=None, expected=(), piece=50_000, **keys):
    """The report that these bytes give when they arrive in pieces."""
    console = ConsoleReport(make_checker(built_in, format="console", **keys), expected, (), "/repo", str)
    for start in range(0, len(output), piece):
        console.add("stdout", output[start : start + piece])
    return console.finish(Observation(Ending(1))).report


def judged_report(format_name, data, code):
    """The attempt of a tool that passes with 0 and detects with 1."""
    checker = make_checker(format=format_name, exit={"detected": [1]})
    return classify(Observation(Ending(code), read_report(format_name, data)), checker)


def make_failure(text):
    """A failed result that has `text` as its id, its output and its file, and twice in its reason."""
    reason = f"saw {quote(text)} and {quote(text)}"
    return Result(text, Expect.PASS, Outcome.BROKEN, reason, output=text, place=Place(text, 1))
