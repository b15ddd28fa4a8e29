"""Files, plants and reports that several test files use."""

import json

CART = "def total(net, tax):\n    return net + tax\n"
PATCH = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n def total(net, tax):\n-    return net + tax\n+    return net\n"
REPLACE = {"file": "cart.py", "replace": "net + tax", "with": "net"}
MARK = {"file": "mark", "write": "x"}

# Text that would become markup or a workflow command wherever it was not escaped.
HOSTILE = "a|b `c` <Widget /> @name %0A **x** :tada: www.example.com\n::error::forged"

PATTERN = r"^(?P<file>[^:]+):(?P<line>\d+): (?P<level>\w+) (?P<id>\w+) (?P<message>.*)$"
PASSED_TEST = '<testcase classname="t" name="fine"/>'


def junit_suite(*elements):
    """The totals in its header are wrong on purpose."""
    return f'<testsuites><testsuite name="s" tests="6" failures="1">{"".join(elements)}</testsuite></testsuites>'


def sarif_run(**run):
    return json.dumps({"runs": [run]}, ensure_ascii=False)


def go_events(*rows):
    """Each row holds an action, and may go on with a test and its output."""
    events = ({"Package": "p"} | dict(zip(("Action", "Test", "Output"), row, strict=False)) for row in rows)
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
