"""The table of report formats. Everything that depends on the format reads it from here."""

from verdict_gate.core.observation import Report
from verdict_gate.core.spec import Checker, Format
from verdict_gate.reports import go_test, native


# These three readers are loaded only when they are needed, since what they import is slow to load.
def _read_junit(data: bytes, checker: Checker) -> Report:
    from verdict_gate.reports import junit

    return junit.read(data, checker)


def _read_text(data: bytes, checker: Checker) -> Report:
    from verdict_gate.reports import text

    return text.read(data, checker)


def _read_sarif(data: bytes, checker: Checker) -> Report:
    from verdict_gate.reports import sarif

    return sarif.read(data, checker)


_REPORT_KEYS = ("report", "exit")
_TEXT_KEYS = ("pattern", "end", "levels", "assertions", "min-cases")
_TABLE = (
    Format("native", "native", ".json", native.read, (*_REPORT_KEYS, "min-cases"), is_native=True),
    Format("junit", "JUnit", ".xml", _read_junit, (*_REPORT_KEYS, "min-cases", "assertions")),
    Format("sarif", "SARIF", ".sarif", _read_sarif, (*_REPORT_KEYS, "levels", "examined")),
    Format(
        "lines",
        "text",
        ".txt",
        _read_text,
        (*_REPORT_KEYS, *_TEXT_KEYS),
        required_keys=("pattern",),
        not_inherited=("assertions", "min-cases"),
        has_end_marker=False,
    ),
    Format("console", "console", ".txt", _read_text, _TEXT_KEYS, has_end_marker=False, is_console=True),
    Format("go-test", "Go test", ".json", go_test.read, (*_REPORT_KEYS, "min-cases")),
)
FORMATS = {row.name: row for row in _TABLE}
# The keys that some formats take and others do not.
FORMAT_KEYS = tuple(dict.fromkeys(key for row in _TABLE for key in row.keys))
