"""The table of report formats. Everything that depends on the format reads it from here."""

from verdict_gate.core.observation import Report
from verdict_gate.core.spec import Checker, Format
from verdict_gate.reports import go_test, lines, native


def _read_junit(data: bytes, checker: Checker) -> Report:
    """Load the JUnit reader only when it is needed, since the XML modules are slow to import."""
    from verdict_gate.reports import junit

    return junit.read(data, checker)


def _read_sarif(data: bytes, checker: Checker) -> Report:
    """Load the SARIF reader only when it is needed, since the URL modules are slow to import."""
    from verdict_gate.reports import sarif

    return sarif.read(data, checker)


_TABLE = (
    Format("native", "native", ".json", native.read, keys=("min-cases",), is_native=True),
    Format("junit", "JUnit", ".xml", _read_junit, keys=("min-cases", "assertions")),
    Format("sarif", "SARIF", ".sarif", _read_sarif, keys=("levels", "examined")),
    Format(
        "lines", "text", ".txt", lines.read, ("levels", "pattern"), required_keys=("pattern",), has_end_marker=False
    ),
    Format("go-test", "Go test", ".json", go_test.read, keys=("min-cases",)),
)
FORMATS = {row.name: row for row in _TABLE}
# The keys that some formats take and others do not.
FORMAT_KEYS = tuple(dict.fromkeys(key for row in _TABLE for key in row.keys))
