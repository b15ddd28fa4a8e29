"""The results file. It is itself a native report, so the gate can be a checker under another gate."""

import json
from typing import Any

from verdict_gate.core.outcome import Standing
from verdict_gate.core.result import Result, Run

VERSION = 1
OPTIONAL = ("description", "warning", "file", "line", "findings", "output", "diff", "command", "reproduce")


def render(run: Run) -> str:
    origin = run.provenance
    document = {
        "final": True,
        "version": VERSION,
        "exit": run.exit_code,
        "problems": [problem.message for problem in run.problems],
        "coverage": run.coverage,
        "not_checked": run.not_checked,
        "shard": {"number": origin.shard.number, "of": origin.shard.of},
        "manifest": origin.manifest,
        "commit": origin.commit,
        "attempt": origin.attempt,
        "planned": dict(origin.planned),
        "cases": [case(result) for result in run.results],
    }
    return json.dumps(document, ensure_ascii=False) + "\n"


def case(result: Result) -> dict[str, Any]:
    standing, text = result.standing, f"{result.outcome}: {result.reason}"
    row = {
        "id": result.id,
        "ok": not result.failed,
        "violation": text if standing is Standing.VIOLATION else None,
        "error": text if standing is Standing.ERROR else None,
        "expect": result.expect,
        "verdict": result.verdict,
        "outcome": result.outcome,
        "exit": result.exit,
        "reason": result.reason,
        "seconds": result.seconds,
    }
    if standing is Standing.NEITHER:
        row["skipped"] = result.reason
    return row | {field: value for field in OPTIONAL if (value := getattr(result, field))}
