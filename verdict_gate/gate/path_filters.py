"""Holding the files of a control's fault against the path filters of its workflow. `run` and `audit` both ask here."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from verdict_gate.core.spec import Control, EditKind, LeftOut, Sweep
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.faults.patch import parse_patch
from verdict_gate.faults.swept_files import Candidates, resolve_sweep
from verdict_gate.faults.text_edits import BadEdit
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import wiring_of
from verdict_gate.workflow.stops import adding
from verdict_gate.workflow.triggers import PathFilter
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.files import read_regular_file
from verdict_gate.workspace.paths import relative_path


def what_filters_leave_out(control: Control, repository: Repository, workdir: str) -> LeftOut | None:
    """A plant is one change, so one of its files is enough to start a run. In a sweep, each file must do that."""
    if not (name := control.checker.step) or not (wiring := wiring_of(name, repository)).filters:
        return None
    prefix = _prefix(repository, workdir)
    if sweep := control.sweep:
        left_out, started = _divided(wiring.filters, repository, prefix)
        files = _swept(sweep, left_out, workdir)
        are_all = bool(files) and not _swept(sweep, started, workdir)
    else:
        files = list(_planted(control, prefix, repository))
        are_all = not any(_starts_a_run(prefix + path, wiring.filters) for path in files)
    if not files or not (are_all or (sweep and not sweep.is_for_a_threshold)):
        return None
    own, place = wiring.filters[0]
    named = first_few(map(quote, files), 3)
    which = f"{plural(len(files), 'file')} of the sweep ({named})" if sweep else f"the plant's {named}"
    reason = sentences(
        f"The filter {quote(own.key)} at {quote(str(place))} leaves out {which}, so a change there starts no run.",
        "Correct that filter.",
        f"If it is meant so, accept it by {adding(*wiring.otherwise)}." if are_all and wiring.otherwise else "",
    )
    return LeftOut(tuple(files), are_all, reason, place)


def files_of_the_fault(control: Control, repository: Repository, workdir: str) -> list[str]:
    """List those that its plant or its sweep changes, from the working directory."""
    prefix = _prefix(repository, workdir)
    if not control.sweep:
        return list(_planted(control, prefix, repository))
    return _swept_of_all(control.sweep, repository, workdir)


@lru_cache(maxsize=64)
def _swept_of_all(sweep: Sweep, repository: Repository, workdir: str) -> list[str]:
    return _swept(sweep, _divided((), repository, _prefix(repository, workdir))[0], workdir)


def _prefix(repository: Repository, workdir: str) -> str:
    return f"{relative_path(workdir, repository.root)}/".removeprefix("./")


def _starts_a_run(path: str, filters: Iterable[PathFilter]) -> bool:
    return any(one.filter.admits(path) for one in filters)


@lru_cache(maxsize=64)
def _divided(filters: tuple[PathFilter, ...], repository: Repository, prefix: str) -> tuple[list[str], list[str]]:
    """Return the working directory's files that the filters leave out, and the others."""
    divided: tuple[list[str], list[str]] = [], []
    for path in repository.paths:
        if path.startswith(prefix):
            divided[_starts_a_run(path, filters)].append(path.removeprefix(prefix))
    return divided


def _swept(sweep: Sweep, paths: Iterable[str], workdir: str) -> list[str]:
    def full(path: str) -> str:
        return os.path.join(workdir, path)

    def read(path: str) -> bytes:
        with suppress(OSError):
            return read_regular_file(full(path))
        return b""

    regular = {path for path in paths if os.path.isfile(full(path)) and not os.path.islink(full(path))}
    with suppress(NotPlanted):
        return list(resolve_sweep(sweep, Candidates(regular, read, lambda path: os.path.getsize(full(path)))).targets)
    return []


def _planted(control: Control, prefix: str, repository: Repository) -> Iterator[str]:
    for edit in control.plant:
        if edit.kind is not EditKind.PATCH:
            yield edit.file
            continue
        with suppress(BadEdit):  # The run will say what is wrong with it.
            patches = parse_patch(repository.text(prefix, edit.file).encode())
            yield from (patch.path.removeprefix(prefix) for patch in patches)
