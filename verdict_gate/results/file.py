"""Writing the results file, and reading a shard's for `merge`, which trusts nothing in it until it is checked.

The file is itself a native report, so the gate can be a checker under another gate.
"""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.outcome import Category, Outcome
from verdict_gate.core.problem import Place, Problem, with_place
from verdict_gate.core.spec import Expect, StepName
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Verdict
from verdict_gate.manifest.values import (
    ANY_TABLE,
    BOOLEAN,
    STRING,
    Invalid,
    Key,
    Type,
    array,
    by_name,
    dotted,
    integer,
    mapping,
    member_of,
    table,
)
from verdict_gate.reports.native import require_final
from verdict_gate.reports.parsing import UnreadableFile, json_object
from verdict_gate.results.checks import Check
from verdict_gate.results.record import RESULTS_VERSION, GateExit, GateRun, Provenance, Result, Shard
from verdict_gate.workspace.files import read_regular_file


def results_text(run: GateRun, exit_code: GateExit, cases: list[dict[str, Any]]) -> str:
    provenance = run.provenance
    document = {
        "final": True,
        "version": RESULTS_VERSION,
        "exit": exit_code,
        "problems": [problem.message for problem in run.problems],
        "coverage": [with_place(warning) for warning in run.warnings],
        "not_checked": [*_lines_of(run.checks), *run.not_checked],
        "shard": {"number": provenance.shard.number, "of": provenance.shard.of},
        "manifest": provenance.manifest_checksum,
        "commit": provenance.commit,
        "directory": provenance.directory,
        "attempt": provenance.workflow_attempt,
        "planned": dict(provenance.planned),
        "cases": cases,
    }
    if run.is_shard and run.checks:  # With these, `merge` can count the checks although it has no workflows.
        document["checks"] = [check._asdict() for check in run.checks]
    return json.dumps(document, ensure_ascii=False) + "\n"


def _lines_of(checks: Sequence[Check]) -> list[str]:
    return [f"{quote(one.name)} {one.where} is not proved, as {one.why_not}." for one in checks if one.why_not]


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
        "if_changed": result.is_spared,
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
        "paste": result.paste,
        "settle": result.settle,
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


class ShardFile(NamedTuple):
    path: str
    run: GateRun


def _record(required: dict[str, Type], optional: dict[str, Type]) -> Type:
    """A JSON object in which null counts as absent. Unknown keys are ignored, as a later release may add some."""
    keys = by_name(*(Key(name, kind, required=name in required) for name, kind in (required | optional).items()))
    parse = table(keys).parse
    return ANY_TABLE.then(lambda row: parse({name: row[name] for name in keys if row.get(name) is not None}))


def _seconds(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**63:
        raise Invalid("must be a number of seconds.")
    return float(value)


def _result(row: dict[str, Any]) -> Result:
    is_ok, is_violation, is_error = (row.pop(name, False) for name in ("ok", "violation", "error"))
    file, line = row.pop("file", ""), row.pop("line", None)
    if step := row.pop("step", None):
        row["is_for_another_leg"] = step.pop("another_leg", False)
        row["step"] = StepName(**step)
    row["is_spared"] = row.pop("if_changed", False) and row["outcome"] is Outcome.SKIPPED
    result = Result(**row, place=Place(file, line) if file else None, log=row.get("output", ""))
    implied = not result.failed, result.category is Category.VIOLATION, result.category is Category.ERROR
    if (is_ok, is_violation, is_error) != implied:
        raise Invalid("contradicts its own `outcome`.")
    return result


def _shard(numbers: dict[str, int]) -> Shard:
    if numbers["number"] > numbers["of"]:
        raise Invalid("has a `number` above its `of`.")
    return Shard(**numbers)


_NUMBER = integer(-(2**63), 2**63)
_SHARD_NUMBER = integer(1, limits.CONTROLS)
_TEXTS = array(STRING)
_EXPECT = member_of(Expect)
_CASE = _record(
    required={
        "id": STRING,
        "expect": _EXPECT,
        "outcome": member_of(Outcome),
        "reason": STRING,
        "seconds": Type(_seconds, {}),
    },
    optional={
        "verdict": member_of(Verdict),
        "exit": _NUMBER,
        "line": _NUMBER,
        "swept": _NUMBER,
        "if_changed": BOOLEAN,
        **dict.fromkeys(("findings", "blind", "to_accept"), _TEXTS),
        "step": _record(
            required=dict.fromkeys(("workflow", "job", "name"), STRING),
            optional={"matrix": mapping(STRING).then(lambda leg: tuple(leg.items())), "another_leg": BOOLEAN},
        ),
        **dict.fromkeys(("ok", "violation", "error"), Type(bool, {})),
        **dict.fromkeys(("description", "warning", "file", "output", "diff", "command"), STRING),
        **dict.fromkeys(("reproduce", "paste", "settle"), STRING),
    },
).then(_result)
_CHECK = _record({"name": STRING, "where": STRING, "controls": _TEXTS, "why_not": STRING}, {}).then(
    lambda row: Check(**row)
)
_VERSION = _record(required={"version": integer(1, 2**63)}, optional={})
_DOCUMENT = _record(
    required={
        "shard": _record({"number": _SHARD_NUMBER, "of": _SHARD_NUMBER}, {}).then(_shard),
        "planned": mapping(_EXPECT),
        "manifest": STRING,
        "commit": STRING,
        "attempt": _NUMBER,
        "problems": _TEXTS,
        "coverage": _TEXTS,
        "not_checked": _TEXTS,
        "cases": array(_CASE),
    },
    optional={"directory": STRING, "checks": array(_CHECK)},
)


def read_shard_files(paths: Sequence[str]) -> tuple[list[ShardFile], list[Problem]]:
    """Read each file, and each `.json` file in each folder. Return them, and a problem for each unreadable one."""
    files, problems = [], []
    for path in _json_files(paths):
        try:
            files.append(ShardFile(path, _read(path)))
        except UnreadableFile as error:
            advice = "Run that shard again, or leave the file out if it is not a shard's."
            problems.append(Problem(f"{quote(path)} is unreadable as a shard's results. It {error}. {advice}"))
    return files, problems


def _json_files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
        inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        yield from sorted(file for file in inside if file.lower().endswith(".json"))


def _read(path: str) -> GateRun:
    try:
        document = json_object(read_regular_file(path))
        require_final(document)
        if _VERSION.parse(document)["version"] > RESULTS_VERSION:
            raise UnreadableFile("was written by a newer version of verdict-gate than this one")
        stored = _DOCUMENT.parse(document)
    except OSError as error:
        raise UnreadableFile(f"can't be opened ({error.strerror})") from None
    except MemoryError:
        raise UnreadableFile("is too large to fit in memory") from None
    except Invalid as invalid:
        key, message = invalid.problems[0]
        raise UnreadableFile(f"is damaged: {quote(dotted(key))} {message.removesuffix('.')}") from None
    planned, checks = tuple(stored["planned"].items()), stored.get("checks", ())
    of_the_checks = set(_lines_of(checks))
    return GateRun(
        results=stored["cases"],
        provenance=Provenance(
            stored["shard"],
            planned,
            stored["manifest"],
            stored["commit"],
            stored["attempt"],
            stored.get("directory", ""),
        ),
        problems=tuple(map(Problem, stored["problems"])),
        warnings=tuple(map(Problem, stored["coverage"])),
        not_checked=tuple(line for line in stored["not_checked"] if line not in of_the_checks),
        checks=checks,
    )
