"""Reading results files back, for `merge`. Nothing in one is trusted until it has been checked."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from verdict_gate.core import limits
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.result import Problem, Provenance, Result, Run, Shard
from verdict_gate.core.spec import Expect
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Verdict
from verdict_gate.execution.files import read_regular
from verdict_gate.output import results
from verdict_gate.reports.source import Unreadable, json_object

T = TypeVar("T")


def load_all(paths: Sequence[str]) -> tuple[list[tuple[str, Run]], list[Problem]]:
    found, problems = [], []
    for path in _files(paths):
        try:
            found.append((path, _run(json_object(read_regular(path)))))
        except (OSError, Unreadable, MemoryError) as error:
            why = error.strerror if isinstance(error, OSError) else str(error) or "it is too large"
            problems.append(Problem(f"{quote(path)} is unreadable as a shard's results ({why}): run that shard again"))
    return found, problems


def _files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
        inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
        yield from sorted(file for file in inside if file.lower().endswith(".json"))


def _run(document: dict[str, Any]) -> Run:
    if document.get("final") is not True:
        raise Unreadable("it is unfinished: `final` is not true")
    if _field(document, "version", int) != results.VERSION:
        raise Unreadable("another version of verdict-gate wrote it")
    split = _field(document, "shard", dict)
    shard = Shard(_field(split, "number", int), _field(split, "of", int))
    if not 1 <= shard.number <= shard.of <= limits.CONTROLS:
        raise Unreadable("its shard number is impossible")
    try:
        planned = tuple((name, Expect(expect)) for name, expect in _field(document, "planned", dict).items())
        cases = tuple(map(_result, _field(document, "cases", list)))
    except (ValueError, OverflowError) as error:
        raise Unreadable(quote(str(error))) from None
    digest, commit = _field(document, "manifest", str), _field(document, "commit", str)
    provenance = Provenance(shard, planned, digest, commit, _field(document, "attempt", int))
    problems = tuple(map(Problem, _texts(document, "problems")))
    return Run(cases, provenance, problems, _texts(document, "coverage"), _texts(document, "not_checked"))


def _result(row: Any) -> Result:
    name, expect, outcome, reason = (_field(row, key, str) for key in ("id", "expect", "outcome", "reason"))
    texts: dict[str, Any] = {
        key: _field(row, key, str) for key in results.OPTIONAL if key in row and key not in ("line", "findings")
    }
    result = Result(
        name,
        Expect(expect),
        Outcome(outcome),
        reason,
        verdict=None if row.get("verdict") is None else Verdict(row["verdict"]),
        exit=None if row.get("exit") is None else _field(row, "exit", int),
        seconds=float(row["seconds"]) if type(row.get("seconds")) is int else _field(row, "seconds", float),
        line=_field(row, "line", int) if "line" in row else None,
        findings=_texts(row, "findings") if "findings" in row else (),
        **texts,
    )
    implied = results.case(result)
    if any(bool(row.get(key)) != bool(implied[key]) for key in ("ok", "violation", "error")):
        raise Unreadable(f"case {quote(name)} contradicts its outcome")
    return result


def _field(table: object, key: str, kind: type[T]) -> T:
    value = table.get(key) if isinstance(table, dict) else None
    if not isinstance(value, kind) or isinstance(value, bool):
        raise Unreadable(f"`{key}` is missing or of the wrong type")
    return value


def _texts(table: object, key: str) -> tuple[str, ...]:
    return tuple(_field({key: item}, key, str) for item in _field(table, key, list))
