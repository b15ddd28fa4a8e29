"""A sweep's files, and the text that each of them gets. Nothing is written here, so a dry run can use it too."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.globs import is_path_glob, path_matches
from verdict_gate.core.matcher import FIRST_NUMBER, NUMBER
from verdict_gate.core.secrets import MASK
from verdict_gate.core.spec import Filter, Form, Spacing, Sweep
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.faults import text_edits
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.paths import relative_path
from verdict_gate.workspace.snapshot import Snapshot

# A glob can't spell these, so `?` stands in for each.
_NOT_IN_A_GLOB = r"[*\\\x00-\x1f\ud800-\udfff]|\{(?=[^{}]*,)|^\s|(?<=^[A-Za-z]):"
_ABSENT = (
    "git tracks {}, but the checkout lacks that, as it does if it is sparse or a step removes files. Keep it there."
)
_NOT_TEXT = "The fault can't go into {}, as that is binary or in UTF-16. Save it in UTF-8."
_WITHOUT_FORM = "No form of the fault fits {}. Give the sweep a fault of your own."


class Target(NamedTuple):
    """A file that takes the fault."""

    number: int
    form: Form


def decoded(content: bytes) -> str | None:
    """Read a file with LF line ends. The result is None if it is binary or in UTF-16, as a fault would damage it."""
    return None if b"\0" in content else content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def text_in(snapshot: Snapshot, path: str) -> str:
    return decoded(_read(snapshot, _prefix(snapshot) + path)) or ""


def with_fault(path: str, content: bytes, target: Target, spacings: tuple[Spacing, ...]) -> bytes:
    fault, text = target.form.append.replace(NUMBER, str(target.number)), decoded(content) or ""
    if target.form.after and (before := re.search(target.form.after, text, re.MULTILINE)):
        rest = content.split(b"\n", text.count("\n", 0, before.end()))[-1].removeprefix(BOM_UTF8)
        at_the_end = target._replace(form=target.form._replace(after=""))
        return with_fault(path, content.removesuffix(rest), at_the_end, spacings) + rest
    if not text.strip():  # No formatter wants blank lines at the top. A byte order mark stays.
        return content.rstrip() + text_edits.with_line_ends_of(fault.encode(), content)
    fitting = (one for one in spacings if re.match(one.before, fault) and one.filter.picks(path, text))
    wanted = next((one.blank_lines for one in fitting), 0)
    line_ends = "\n" * (wanted + 1 - text.count("\n", len(text.rstrip())))
    return text_edits.append(content, (line_ends + fault if wanted else fault).encode())


class SweptFiles(NamedTuple):
    """Their paths are relative to the working directory."""

    sweep: Sweep
    targets: Mapping[str, Target]
    excepted: Mapping[str, list[str]]  # The files that each entry of `except` leaves out.
    links: Mapping[str, str]  # Where each link leads, since a tool may name a file by a link to it.
    unplanted: Mapping[str, str]  # The files that can't take the fault, each with the cause.
    strays: frozenset[str]  # These hold tests, although their names do not say so.
    unmatched_globs: list[str]  # The entries of `files` that match nothing.

    @property
    def accepted(self) -> set[str]:
        return {path for paths in self.excepted.values() for path in paths}


class Candidates(NamedTuple):
    """The files from which a sweep chooses. Their paths are relative to the working directory."""

    paths: Collection[str]
    read: Callable[[str], bytes]
    size: Callable[[str], int]
    links: Mapping[str, str] = {}
    absent: Collection[str] = ()  # These are tracked, but the checkout lacks them.


def candidates_in(snapshot: Snapshot) -> Candidates:
    prefix, entries = _prefix(snapshot), snapshot.tree.entries
    paths = {
        path.removeprefix(prefix)
        for path in snapshot.contents.files
        if path.startswith(prefix) and path in entries and not entries[path].link_target
    }
    return Candidates(
        paths,
        lambda path: _read(snapshot, prefix + path),
        lambda path: entries[prefix + path].size,
        _links(snapshot),
        {path.removeprefix(prefix) for path in snapshot.absent if path.startswith(prefix)},
    )


def matching(glob: str, paths: Collection[str]) -> list[str]:
    if glob in paths and not is_path_glob(glob):  # `except` may name thousands of files one by one.
        return [glob]
    return [path for path in paths if path_matches(glob, path)]


def as_glob(path: str) -> str:
    return re.sub(_NOT_IN_A_GLOB, "?", path)


def resolve_sweep(sweep: Sweep, candidates: Candidates) -> SweptFiles:
    """Choose the files, and give each its number. Raise NotPlanted if none of them can take the fault."""
    if masked := [glob for glob in sweep.excepted if MASK in glob]:
        raise NotPlanted(
            f"In `except`, {first_few(map(quote, masked))} has three stars, as a masked secret does. "
            "As a glob it would accept other files too. Write the real path."
        )
    chosen, unmatched_globs = _choose(sweep, candidates)
    strays = frozenset(_strays(sweep, candidates, chosen))
    chosen |= strays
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
    targets, unplanted = dict[str, Target](), dict[str, str]()
    files = SweptFiles(sweep, targets, excepted, candidates.links, unplanted, strays, unmatched_globs)
    for path in sorted(chosen):
        if path in candidates.absent:
            unplanted[path] = _ABSENT
        elif (text := decoded(candidates.read(path))) is None:
            unplanted[path] = _NOT_TEXT
        elif form := sweep.form_for(path, text):
            targets[path] = Target(FIRST_NUMBER + len(targets), form)
        else:
            unplanted[path] = _WITHOUT_FORM
    if not targets:
        raise NotPlanted(sentences("No file of the sweep can take the fault.", *why_unplanted(files)))
    return files


def sweep_changes(sweep: Sweep, targets: Mapping[str, Target], snapshot: Snapshot) -> Changes:
    prefix = _prefix(snapshot)

    def planted(in_repository: str) -> bytes:
        path = in_repository.removeprefix(prefix)
        return with_fault(path, _read(snapshot, in_repository), targets[path], sweep.spacings)

    paths = [prefix + path for path in targets]
    return Changes(_OnDemand(paths, snapshot.tree.read), _OnDemand(paths, planted))


def _choose(sweep: Sweep, candidates: Candidates) -> tuple[set[str], list[str]]:
    """Return the files that `files` names, and the user's globs that name none."""
    tracked = {*candidates.paths, *candidates.absent}
    by_glob = {glob: matching(glob, tracked) for glob in sweep.files}
    chosen = {path for paths in by_glob.values() for path in paths}
    if sweep.also:
        chosen.update(_picked(sweep.also, candidates.paths, candidates))
    unmatched = [glob for glob, paths in by_glob.items() if not paths and not sweep.has_default_files]
    return chosen, unmatched


def _strays(sweep: Sweep, candidates: Candidates, chosen: Container[str]) -> Iterator[str]:
    """Yield the files below the folders of `files` that hold tests under an unusual name, as a renamed one does."""
    if sweep.holds_tests:
        globs = ["*"] if sweep.has_default_files else filter(is_path_glob, sweep.files)
        folders = tuple(re.sub(r"[^/]*[*?{].*", "", glob) for glob in globs)
        others = (path for path in candidates.paths if path not in chosen and path.startswith(folders))
        yield from (
            one for one in _picked(sweep.holds_tests, others, candidates) if not sweep.usual_names.may_pick(one)
        )


def _picked(by: Filter, paths: Iterable[str], candidates: Candidates) -> Iterator[str]:
    named = (path for path in paths if by.may_pick(path) and candidates.size(path) <= limits.MIB)
    return (path for path in named if by.picks(path, decoded(candidates.read(path)) or ""))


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


def what_is_excepted(files: SweptFiles) -> str:
    in_use = ((glob, paths) for glob, paths in files.excepted.items() if paths)
    entries = [quote(glob) + ("" if paths == [glob] else f" ({plural(len(paths), 'file')})") for glob, paths in in_use]
    return f"`except` leaves out {first_few(entries, 20)}." if entries else ""


def sweep_warnings(files: SweptFiles) -> Iterator[str]:
    if idle := [glob for glob, paths in files.excepted.items() if not paths]:
        yield f"In `except`, {first_few(map(quote, idle))} matches none of the sweep's files. Correct or remove it."
    if files.unmatched_globs:
        yield f"In `files`, {first_few(map(quote, files.unmatched_globs))} matches no file. Correct or remove it."


def why_unplanted(files: SweptFiles) -> Iterator[str]:
    for cause in dict.fromkeys(files.unplanted.values()):
        yield cause.format(first_few((quote(path) for path, own in files.unplanted.items() if own == cause), 3))
