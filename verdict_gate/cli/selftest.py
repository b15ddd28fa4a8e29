"""`--selftest`: small real programs, run and judged as any checker is."""

import json
import os
import sys
from threading import Event

from verdict_gate.core.result import ExitCode
from verdict_gate.core.spec import Checker, Control, Expect
from verdict_gate.core.verdict import Verdict, classify
from verdict_gate.execution.files import scratch_folder
from verdict_gate.gate.observe import Observer, Site
from verdict_gate.output.console import write


def _reporting(code: int, *cases: object, final: bool = True) -> str:
    report = json.dumps({"final": final, "cases": cases})
    writing = f"pathlib.Path(os.environ['VERDICT_REPORT']).write_text({report!r})"
    return f"import os, pathlib, sys; {writing}; sys.exit({code})"


_CLEAN = {"id": "a", "ok": True}
_VIOLATION = {"id": "a", "ok": False, "violation": "drift"}
_PROGRAMS = (
    ("clean cases, exit 0", _reporting(0, _CLEAN), Verdict.PASS),
    ("a violation, exit 3", _reporting(3, _VIOLATION), Verdict.DETECTED),
    ("a violation, exit 1", _reporting(1, _VIOLATION), Verdict.CRASHED),
    ("an import error", "import no_such_module", Verdict.CRASHED),
    ("sys.exit with text", "raise SystemExit('failed')", Verdict.CRASHED),
    ("no report, exit 3", "raise SystemExit(3)", Verdict.CRASHED),
    ("no report, exit 0", "pass", Verdict.CRASHED),
    ("an unfinished report, exit 3", _reporting(3, _VIOLATION, final=False), Verdict.CRASHED),
    ("only an error, exit 3", _reporting(3, {"id": "a", "ok": False, "error": "KeyError"}), Verdict.INCONSISTENT),
    ("a violation, exit 0", _reporting(0, _VIOLATION), Verdict.INCONSISTENT),
    ("no cases, exit 0", _reporting(0), Verdict.INCONSISTENT),
    ("an argparse error", "import argparse; argparse.ArgumentParser().parse_args(['-x'])", Verdict.USAGE),
)


def selftest(stop: Event) -> ExitCode:
    wrong = 0
    with scratch_folder() as scratch:
        observer, site = Observer(scratch, stop), Site(scratch, dict(os.environ))
        for name, source, expected in _PROGRAMS:
            checker = Checker((sys.executable, "-I", "-c", source), timeout=60)
            verdict = classify(observer.observe(Control(name, Expect.DETECTED, checker), site), checker.exit).verdict
            wrong += verdict is not expected
            write(
                sys.stdout,
                f"ok    {name}: {verdict}\n" if verdict is expected else f"WRONG {name}: {verdict}, not {expected}\n",
            )
    write(sys.stdout, "fail\n" if wrong else "pass\n")
    return ExitCode.ERROR if wrong else ExitCode.PASS
