"""`init --wire`: putting the gate's steps into the workflows. Lines are only added, and the result is read again."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.yaml import Table, WorkflowError, read_yaml
from verdict_gate.init.next_steps import GateStep, NextSteps
from verdict_gate.workspace.files import read_regular_file, write_whole_file

_LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"


class WorkflowEdit(NamedTuple):
    path: str  # From the repository's root.
    before: str
    after: str


class Wired(NamedTuple):
    edits: list[WorkflowEdit]
    left: NextSteps  # What could not be put in.
    reasons: list[tuple[str, str]]  # Each file that was left alone, and why.


def wire(wanted: NextSteps, root: str, *, is_dry_run: bool) -> Wired:
    """Each file gets all of its steps, or is left alone."""
    edits, reasons, new = [], [], wanted.workflow
    by_file = defaultdict(list)
    for step in wanted.steps:
        by_file[step.beside and step.beside.workflow.file].append(step)
    left = by_file.pop(None, [])
    for file in [*by_file, *([new.file] if new else [])]:
        path = f"{WORKFLOWS_FOLDER}/{file}"
        full, is_new = os.path.join(root, path), file not in by_file
        try:
            before = "" if is_new and not os.path.lexists(full) else _text_to_edit(full)
            after = new.text if new and is_new and not before else _with_steps(before, by_file[file])
            if not is_dry_run:
                write_whole_file(full, after.encode())
        except (OSError, ValueError, WorkflowError) as error:
            reasons.append(
                (path, f"It can't be edited ({error.strerror})." if isinstance(error, OSError) else str(error))
            )
            left += by_file[file]
        else:
            edits.append(WorkflowEdit(path, before, after))
            new = None if is_new else new
    return Wired(edits, NextSteps(left, new), reasons)


def _text_to_edit(full: str) -> str:
    if os.path.islink(full) or not os.stat(full).st_mode & 0o200:
        raise WorkflowError("It is a link, or it is read-only.")
    text = read_regular_file(full).decode()
    if re.search(r"(?i)\b(?:do not|don't) (?:edit|modify)\b", re.split(r"(?m)^[\w\"']", text, maxsplit=1)[0]):
        raise WorkflowError("Its first comment says that it must not be edited.")
    return text


def _with_steps(text: str, steps: Sequence[GateStep]) -> str:
    for step in steps:
        assert step.beside
        document, job = read_yaml(text), step.beside.job.id
        expected = _with_one_more(document, job, read_yaml("\n".join(step.lines)))
        lines = re.findall(_LINE, text)
        tries = (_inserted(lines, position, step.lines) for position in _positions(lines, document, job, step.lines[0]))
        if not (text := next((one for one in tries if _reads_as(one, expected)), "")):
            raise WorkflowError(f"A step can't be added to {step.job} by adding lines alone.")
    return text


def _with_one_more(document: Any, job: str, steps: list[Any]) -> Any:
    """Another job that shares the steps through an alias must stay as it is."""
    try:
        own = document["jobs"][job]
        return {**document, "jobs": {**document["jobs"], job: {**own, "steps": [*own["steps"], *steps]}}}
    except (LookupError, TypeError):
        raise WorkflowError("It has changed in the meantime.") from None


def _positions(lines: Sequence[str], document: Table, job: str, first_line: str) -> Iterator[int]:
    """Yield the places after a job's last step, the best first. What seems a comment there may be part of a script."""
    jobs = document["jobs"]
    start = jobs[job].lines["steps"]
    keys = (line for table in (document, jobs, jobs[job]) for line in table.lines.values())
    end = first = min((line - 1 for line in keys if line > start), default=len(lines))
    while first > start and re.fullmatch(r"\s*(?:#.*|\.\.\.)?\s*", lines[first - 1]):
        first -= 1
    # A comment that is indented further than a dash belongs to the last step.
    while first < end and re.match(rf" {{{first_line.index('-') + 1},}}#", lines[first]):
        first += 1
    yield from range(first, end + 1)


def _inserted(lines: Sequence[str], position: int, new: Sequence[str]) -> str:
    before, after = "".join(lines[:position]), "".join(lines[position:])
    line_end = (re.findall(r"\r\n?|\n", before) or ["\n"])[-1]
    if before.endswith(line_end):
        return before + "".join(line + line_end for line in new) + after
    return before + "".join(line_end + line for line in new)


def _reads_as(text: str, expected: Any) -> bool:
    try:
        return repr(read_yaml(text)) == repr(expected)
    except WorkflowError:
        return False
