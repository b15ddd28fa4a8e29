"""The files of a commit, or of the working tree, behind one interface. Nothing is checked out, run or written."""

import hashlib
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.text import quote
from verdict_gate.workspace.files import read_regular_file
from verdict_gate.workspace.git import Git, GitError
from verdict_gate.workspace.paths import ancestors, is_link, is_real_folder, status_of

_BATCH_BYTES = 4 * limits.MIB
_MOST_LINKS = 20
_PARTIAL = (
    "This is a partial clone, which lacks the contents of {}. "
    "Clone it in full. In a workflow, give the checkout no `filter` and no `sparse-checkout`."
)


class FileKind(Enum):
    FILE = auto()
    LINK = auto()
    SUBMODULE = auto()
    CLOSED = auto()  # A file on the disk that can't be opened.


_KINDS = {"120000": FileKind.LINK, "160000": FileKind.SUBMODULE}


class Entry(NamedTuple):
    kind: FileKind
    id: str  # Git's name for its contents.
    size: int
    is_on_disk: bool = False  # Whether only the working tree has these contents.


class Revision:
    """Its paths are from the root, with forward slashes. A link is followed only while it stays inside."""

    def __init__(self, git: Git, root: str, entries: Mapping[str, Entry], kept: dict[str, bytes]) -> None:
        """`kept` holds the contents that were read, by their id. Two revisions share most of theirs."""
        self.entries = entries
        self._git, self._root, self._kept = git, root, kept
        self._links = {path for path, entry in entries.items() if entry.kind is FileKind.LINK}

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders: dict[str, set[str]] = defaultdict(set)
        for path in self.entries:
            while path:
                path, _, name = path.rpartition("/")
                if name in folders[path or "."]:
                    break
                folders[path or "."].add(name)
        return dict(folders)

    def names_in(self, folder: str) -> list[str]:
        return sorted(self._folders.get(self.resolved(folder), ()))

    def has(self, path: str) -> bool:
        real = self.resolved(path)
        return real in self.entries or real in self._folders or path in self.entries

    def resolved(self, path: str) -> str:
        """Follow the links on the way to a path."""
        path = posixpath.normpath(path)
        for _ in range(_MOST_LINKS if self._links else 0):
            if not (link := next((one for one in (path, *ancestors(path)) if one in self._links), "")):
                break
            target = os.fsdecode(self._contents_of(link))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(link), target) + path[len(link) :])
        return path

    def read(self, path: str, most: int) -> bytes:
        """Raise OSError unless it is a file of at most that many bytes."""
        path, real = posixpath.normpath(path), self.resolved(path)
        entry = self.entries.get(real)
        if entry and entry.kind is FileKind.FILE and entry.size <= most:
            return self._contents_of(real)
        if path not in self.entries and not entry:
            raise FileNotFoundError(0, "There is no such file")
        if not entry or entry.kind is FileKind.LINK:
            why = "It is a link to no file of the repository"
        elif entry.kind is FileKind.SUBMODULE:
            why = "It is a submodule"
        elif entry.kind is FileKind.CLOSED:
            why = "It can't be opened"
        else:
            why = f"It is larger than the limit of {most // limits.MIB} MiB"
        raise OSError(0, why)

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Fetch the small ones of these files with one process, in place of one for each."""
        entries = ((path, self.entries.get(path)) for path in paths)
        wanted = [path for path, entry in entries if entry and entry.size <= limits.WORKFLOW_CHARS]
        self._kept |= {self.entries[path].id: data for path, data in self.stream(wanted)}

    def stream(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield files with their contents, in order. Only a few are in memory at a time."""
        batch, size = list[str](), 0
        for path in paths:
            batch.append(path)
            if (size := size + self.entries[path].size) > _BATCH_BYTES:
                yield from self._fetch(batch)
                batch, size = [], 0
        yield from self._fetch(batch)

    def _contents_of(self, path: str) -> bytes:
        if (name := self.entries[path].id) not in self._kept:
            ((_, self._kept[name]),) = self._fetch([path])
        return self._kept[name]

    def _fetch(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        entries = [self.entries[path] for path in paths]
        in_git = (one.id for one in entries if not one.is_on_disk and one.kind is not FileKind.SUBMODULE)
        fetched = self._git.contents(self._root, [name for name in dict.fromkeys(in_git) if name not in self._kept])
        for path, entry in zip(paths, entries, strict=True):
            if entry.kind in (FileKind.SUBMODULE, FileKind.CLOSED):
                yield path, b""
            elif entry.is_on_disk:
                yield path, _read_from_disk(os.path.join(self._root, path), entry.kind)
            elif (data := self._kept.get(entry.id, fetched.get(entry.id))) is not None:
                yield path, data
            else:
                raise GitError(_PARTIAL.format(quote(path)))


def entries_of_commit(git: Git, root: str, commit: str) -> dict[str, Entry]:
    try:
        listing = git.run(root, "ls-tree", "-r", "-l", "-z", "--full-tree", commit)
    except GitError:
        if git.ask(root, "config", "--get-regexp", r"^remote\..*\.promisor$"):
            raise GitError(_PARTIAL.format("some files")) from None
        raise
    entries = {}
    for line in listing.split("\0")[:-1]:
        details, _, path = line.partition("\t")
        mode, _, name, size = details.split()
        entries[path] = Entry(_KINDS.get(mode, FileKind.FILE), name, int(size) if size.isdigit() else 0)
    return entries


def entries_of_working_tree(git: Git, root: str, commit: str) -> dict[str, Entry]:
    """List what a commit of all changes would hold. `commit` is the one that is checked out."""
    entries = entries_of_commit(git, root, commit)
    # To compare a file, git would start the filter that the user has set up for it, and that may write.
    filters = {key.rpartition(".")[0] for key in git.ask(root, "config", "--name-only", "-l").splitlines()}
    settings = [
        f"{name}.{key}=" for name in filters if name.startswith("filter.") for key in ("clean", "process", "required")
    ]
    without_filters = [word for setting in settings for word in ("-c", setting)]
    lines = git.run(root, *without_filters, "diff-index", "-z", "--ignore-submodules=dirty", commit).split("\0")[:-1]
    listing = git.list_files(root)
    algorithm = "sha1" if len(commit) == hashlib.sha1().digest_size * 2 else "sha256"
    for details, path in (*zip(lines[::2], lines[1::2], strict=True), *(("", path) for path in listing.untracked)):
        _, mode, _, name, state = details.split() or ("", "", "", "", "A")
        entries.pop(path, None)
        if _KINDS.get(mode) is FileKind.SUBMODULE or path in listing.untracked_repositories:
            entries[path] = Entry(FileKind.SUBMODULE, name, 0)
        elif state != "D" and (entry := _entry_on_disk(os.path.join(root, path), algorithm)):
            entries[path] = entry
    return entries


def _entry_on_disk(full: str, algorithm: str) -> Entry | None:
    if not (status := status_of(full)) or is_real_folder(status):
        return None
    kind = FileKind.LINK if is_link(status) else FileKind.FILE
    if status.st_size > limits.REPORT_BYTES:  # It is too large to be read, and so its contents need no name.
        return Entry(kind, full, status.st_size, is_on_disk=True)
    try:
        data = _read_from_disk(full, kind)
    except OSError:
        return Entry(FileKind.CLOSED, full, 0, is_on_disk=True)
    return Entry(
        kind, hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest(), len(data), is_on_disk=True
    )


def _read_from_disk(full: str, kind: FileKind) -> bytes:
    return os.fsencode(os.readlink(full)) if kind is FileKind.LINK else read_regular_file(full)
