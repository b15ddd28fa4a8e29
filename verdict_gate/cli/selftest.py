"""`--selftest`: small real programs, which are run and classified as any checker is."""

import json
import os
import sys
from argparse import Namespace
from threading import Event

from verdict_gate.core.secrets import Redactor
from verdict_gate.core.verdict import Verdict
from verdict_gate.gate.attempt import Reader, attempt_together
from verdict_gate.gate.site import user_tree
from verdict_gate.manifest.inheritance import Layer, merge, to_checker
from verdict_gate.output.log import write
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit
from verdict_gate.workspace.files import scratch_folder


def _reporting(code: int, *cases: object, final: bool = True) -> str:
    """Return the source of a program that writes a native report and exits with `code`."""
    report = json.dumps({"final": final, "cases": cases})
    writing = f"pathlib.Path(os.environ['VERDICT_REPORT']).write_text({report!r})"
    return f"import os, pathlib, sys; {writing}; sys.exit({code})"


_CLEAN = {"id": "a", "ok": True}
_FINDING = {"id": "a", "ok": False, "violation": "drift"}
_PROGRAMS = (
    ("clean cases, exit 0", _reporting(0, _CLEAN), Verdict.PASS),
    ("a finding, exit 3", _reporting(3, _FINDING), Verdict.DETECTED),
    ("a finding, exit 1", _reporting(1, _FINDING), Verdict.CRASHED),
    ("an import error", "import no_such_module", Verdict.CRASHED),
    ("sys.exit with text", "raise SystemExit('failed')", Verdict.CRASHED),
    ("no report, exit 3", "raise SystemExit(3)", Verdict.CRASHED),
    ("no report, exit 0", "pass", Verdict.CRASHED),
    ("an unfinished report, exit 3", _reporting(3, _FINDING, final=False), Verdict.CRASHED),
    ("only an error, exit 3", _reporting(3, {"id": "a", "ok": False, "error": "KeyError"}), Verdict.INCONSISTENT),
    ("a finding, exit 0", _reporting(0, _FINDING), Verdict.INCONSISTENT),
    ("no cases, exit 0", _reporting(0), Verdict.INCONSISTENT),
    ("an argparse error", "import argparse; argparse.ArgumentParser().parse_args(['-x'])", Verdict.USAGE),
)


def execute(_arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    all_right = True
    with scratch_folder(os.environ) as scratch:
        context = Context(scratch, dict(os.environ), scratch, stop, redactor)
        for name, source, expected in _PROGRAMS:
            checker = to_checker(merge([Layer({"run": (sys.executable, "-I", "-c", source), "timeout": 60})]))
            verdict = attempt_together(checker.command, [Reader(checker)], user_tree(context), context)[0].verdict
            if verdict is expected:
                write(sys.stdout, f"ok    {name}: {verdict}\n")
            else:
                write(sys.stdout, f"WRONG {name}: {verdict}, not {expected}\n")
                all_right = False
    write(sys.stdout, "pass\n" if all_right else "fail\n")
    return GateExit.PASS if all_right else GateExit.ERROR
