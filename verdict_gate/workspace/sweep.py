"""Working out what a sweep changes. Nothing is written here, so a dry run can use it too."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping

from verdict_gate.core import limits
from verdict_gate.core.changes import Changes
from verdict_gate.core.matcher import FIRST_NUMBER
from verdict_gate.core.sweep import Sweep, Target, as_text, with_fault
from verdict_gate.core.sweep_files import SweptFiles, matching
from verdict_gate.core.sweep_judge import sweep_warnings
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.paths import relative_path
from verdict_gate.workspace.snapshot import Snapshot


def resolve_sweep(sweep: Sweep, snapshot: Snapshot) -> SweptFiles:
    """Choose the files, and give each its number. Raise NotPlanted if none of them can take the fault."""
    chosen, unmatched_globs = _choose(sweep, snapshot)
    if not chosen:
        raise NotPlanted(
            f"No file matches {first_few(map(quote, sweep.files))}, leaving aside links and ignored files. "
            "Give `files` globs from the working directory. `*` stops at `/`, and `**/` stands for any folders."
        )
    excepted = {glob: matching(glob, chosen) for glob in sweep.excepted}
    chosen.difference_update(*excepted.values())
    if not chosen:
        raise NotPlanted("`except` leaves out every file of the sweep. Narrow it, or remove the control.")
    if len(chosen) > limits.SWEPT_FILES:
        raise NotPlanted(f"The sweep has more than {limits.SWEPT_FILES:,} files. Split it with `files`.")
    targets: dict[str, Target] = {}
    files, prefix = SweptFiles(sweep, targets, excepted, _links(snapshot), [], [], unmatched_globs), _prefix(snapshot)
    for path in sorted(chosen):
        if (text := as_text(_read(snapshot, prefix + path))) is None:
            files.not_text.append(path)
        elif form := sweep.form_for(path, text):
            targets[path] = Target(FIRST_NUMBER + len(targets), form)
        else:
            files.without_form.append(path)
    if not targets:
        raise NotPlanted(sentences("No file of the sweep can take the fault.", *sweep_warnings(files)))
    return files


def sweep_changes(sweep: Sweep, targets: Mapping[str, Target], snapshot: Snapshot) -> Changes:
    prefix = _prefix(snapshot)

    def planted(in_repository: str) -> bytes:
        path = in_repository.removeprefix(prefix)
        return with_fault(path, _read(snapshot, in_repository), targets[path], sweep.spacings)

    paths = [prefix + path for path in targets]
    return Changes(_OnDemand(paths, snapshot.tree.read), _OnDemand(paths, planted))


def _choose(sweep: Sweep, snapshot: Snapshot) -> tuple[set[str], list[str]]:
    """Return the files that `files` names, and the user's globs that name none."""
    prefix, entries = _prefix(snapshot), snapshot.tree.entries
    candidates = {
        path.removeprefix(prefix)
        for path in snapshot.contents.files
        if path.startswith(prefix) and path in entries and not entries[path].link_target
    }
    by_glob = {glob: matching(glob, candidates) for glob in sweep.files}
    chosen = {path for paths in by_glob.values() for path in paths}
    if also := sweep.also:
        named = (path for path in candidates if also.may_pick(path) and entries[prefix + path].size <= limits.MIB)
        chosen.update(path for path in named if also.picks(path, as_text(_read(snapshot, prefix + path)) or ""))
    unmatched = [glob for glob, paths in by_glob.items() if not paths and not sweep.has_default_files]
    return chosen, unmatched


def _links(snapshot: Snapshot) -> dict[str, str]:
    user, entries = snapshot.contents.user, snapshot.tree.entries
    links = (user.full(path) for path in snapshot.contents.files if path in entries and entries[path].link_target)
    return {relative_path(link, user.workdir): relative_path(os.path.realpath(link), user.workdir) for link in links}


def _prefix(snapshot: Snapshot) -> str:
    """Return what stands before a path from the working directory, to make it one from the repository's root."""
    return f"{snapshot.contents.user.to_repo_path('.')}/".removeprefix("./")


def _read(snapshot: Snapshot, path: str) -> bytes:
    return snapshot.tree.read(path) or b""


class _OnDemand(Mapping[str, bytes | None]):
    """The contents of some files, which are made one at a time, since a whole tree may not fit in memory."""

    def __init__(self, paths: Collection[str], content_of: Callable[[str], bytes | None]) -> None:
        self._paths = paths
        self._content_of = content_of

    def __getitem__(self, path: str) -> bytes | None:
        return self._content_of(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
