"""Writing the results file. It is itself a native report, so the gate can be a checker under another gate."""

import json
from typing import Any

from verdict_gate.core.gate_run import RESULTS_VERSION, GateExit, GateRun
from verdict_gate.core.outcome import Category
from verdict_gate.core.result import Result
from verdict_gate.core.spec import StepName
from verdict_gate.output.wording import with_place


def render(run: GateRun, exit_code: GateExit, cases: list[dict[str, Any]]) -> str:
    provenance = run.provenance
    document = {
        "final": True,
        "version": RESULTS_VERSION,
        "exit": exit_code,
        "problems": [problem.message for problem in run.problems],
        "coverage": [with_place(warning) for warning in run.warnings],
        "not_checked": run.not_checked,
        "shard": {"number": provenance.shard.number, "of": provenance.shard.of},
        "manifest": provenance.manifest_checksum,
        "commit": provenance.commit,
        "directory": provenance.directory,
        "attempt": provenance.workflow_attempt,
        "planned": dict(provenance.planned),
        "cases": cases,
    }
    return json.dumps(document, ensure_ascii=False) + "\n"


def as_case(result: Result) -> dict[str, Any]:
    failure = f"{result.outcome}: {result.reason}"
    always = {
        "id": result.id,
        "ok": not result.failed,
        "violation": failure if result.category is Category.VIOLATION else None,
        "error": failure if result.category is Category.ERROR else None,
        "expect": result.expect,
        "verdict": result.verdict,
        "outcome": result.outcome,
        "exit": result.exit,
        "reason": result.reason,
        "seconds": result.seconds,
    }
    unless_empty = {
        "skipped": result.reason if result.category is Category.SKIPPED else "",
        "description": result.description,
        "warning": result.warning,
        "file": result.place and result.place.file,
        "line": result.place and result.place.line,
        "step": result.step and _step(result.step, result.is_for_another_leg),
        "findings": result.findings,
        "output": result.output,
        "diff": result.diff,
        "command": result.command,
        "reproduce": result.reproduce,
    }
    of_a_sweep = {"swept": result.swept, "blind": result.blind, "to_accept": result.to_accept or None}
    return (
        always
        | {key: value for key, value in unless_empty.items() if value}
        | {key: value for key, value in of_a_sweep.items() if value is not None}
    )


def _step(step: StepName, is_for_another_leg: bool) -> dict[str, Any]:
    named = {"workflow": step.workflow, "job": step.job, "name": step.name, "matrix": dict(step.matrix)}
    return named | {"another_leg": is_for_another_leg}
