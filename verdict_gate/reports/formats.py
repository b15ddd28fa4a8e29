"""The table of report formats. Everything that depends on the format reads it from here."""

from verdict_gate.core.spec import Format
from verdict_gate.reports import go_test, junit, native, sarif, text

_REPORT_KEYS = ("report", "exit")
_TEXT_KEYS = ("pattern", "end", "levels", "assertions", "min-cases")
_TABLE = (
    Format("native", "native", ".json", native.read, (*_REPORT_KEYS, "min-cases"), is_native=True),
    Format("junit", "JUnit", ".xml", junit.read, (*_REPORT_KEYS, "min-cases", "assertions")),
    Format("sarif", "SARIF", ".sarif", sarif.read, (*_REPORT_KEYS, "levels", "examined")),
    Format(
        "lines",
        "text",
        ".txt",
        text.read,
        (*_REPORT_KEYS, *_TEXT_KEYS),
        required_keys=("pattern",),
        not_inherited=("assertions", "min-cases"),
        has_end_marker=False,
    ),
    Format("console", "console", ".txt", text.read, _TEXT_KEYS, has_end_marker=False, is_console=True),
    Format("go-test", "Go test", ".json", go_test.read, (*_REPORT_KEYS, "min-cases")),
)
FORMATS = {row.name: row for row in _TABLE}
# The keys that some formats take and others do not.
FORMAT_KEYS = tuple(dict.fromkeys(key for row in _TABLE for key in row.keys))
