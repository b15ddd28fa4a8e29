"""The user's tree as it was when the run began, from which every copy is made and mended.

Contents lie end to end in one file. That costs far less than a second copy, and no checker can come across it.
"""

import os
import posixpath
import shutil
import stat
from collections.abc import Iterable, Iterator
from threading import Event
from typing import NamedTuple

from verdict_gate.execution.files import is_within
from verdict_gate.execution.launch import stop_if_set


class Entry(NamedTuple):
    mode: int = 0o644
    modified_ns: int = 0
    offset: int = 0
    size: int = 0
    link: str = ""  # the target, for a symbolic link
    links_folder: bool = False


def ancestors(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


class Snapshot:
    """Paths are relative to `top`, with forward slashes."""

    def __init__(self, top: str, root: str, archive: str, stop: Event) -> None:
        self.top, self.root, self.archive = top, root, archive
        self.entries: dict[str, Entry] = {}
        self.folders: set[str] = set()
        self._stop = stop
        self._copied = {"."}  # all that is the copy's own, not a link to an original
        self.add_folder(self.from_root("."))

    def from_root(self, path: str) -> str:
        """A path of the manifest, which is relative to the working directory."""
        return posixpath.normpath(os.path.relpath(os.path.join(self.root, path), self.top).replace(os.sep, "/"))

    def add_folder(self, path: str) -> None:
        if path not in ("", ".") and path not in self.folders:
            self.folders.update((path, *ancestors(path)))

    def add(self, source: str, paths: Iterable[str]) -> None:
        with open(self.archive, "ab") as archive:
            for path in sorted(paths):  # a link comes before what lies behind it
                stop_if_set(self._stop)
                if path in self.entries or self.obstacle(path):
                    continue
                full = os.path.join(source, path)
                try:
                    status = os.lstat(full)
                except (FileNotFoundError, NotADirectoryError):  # tracked, but deleted since
                    continue
                self._copied.add(path)
                if path.rpartition("/")[0] not in self._copied:
                    self._copied.update(ancestors(path))
                if stat.S_ISDIR(status.st_mode):
                    self.add_folder(path)
                elif stat.S_ISLNK(status.st_mode):
                    self._enter(path, Entry(link=self._target_in_copy(full), links_folder=os.path.isdir(full)))
                elif stat.S_ISREG(status.st_mode):
                    offset = archive.tell()
                    with open(full, "rb", buffering=0) as file:
                        shutil.copyfileobj(file, archive)
                    size = archive.tell() - offset
                    self._enter(path, Entry(stat.S_IMODE(status.st_mode), status.st_mtime_ns, offset, size))

    def add_link_to_original(self, path: str, depth: int = 2) -> None:
        """Where the folder links back into the tree, as npm's workspaces do, its entries are linked one by one.

        Otherwise a test would reach the user's unplanted package through it.
        """
        original = os.path.join(self.top, path)
        if self.obstacle(path) or path in self.folders:
            return
        if os.path.islink(original) and self._leads_back(original, 0):
            self._enter(path, Entry(link=self._target_in_copy(original), links_folder=os.path.isdir(original)))
        elif self._leads_back(original, depth):
            for name in os.listdir(original):
                self.add_link_to_original(f"{path}/{name}", depth - 1)
        else:
            self._enter(path, Entry(link=original, links_folder=os.path.isdir(original)))

    def obstacle(self, path: str) -> str | None:
        """A file or link that stands where one of the path's folders would be."""
        if path.rpartition("/")[0] in self.folders:
            return None
        return next((folder for folder in ancestors(path) if folder in self.entries), None)

    def read(self, path: str) -> bytes | None:
        if (entry := self.entries.get(path)) is None:
            return None
        with open(self.archive, "rb") as archive:
            archive.seek(entry.offset)
            return archive.read(entry.size)

    def _leads_back(self, path: str, depth: int) -> bool:
        """Whether `path`, or something at most `depth` levels below it, is a link to a part of the copy."""
        if os.path.islink(path):
            real = os.path.realpath(path)
            return is_within(real, self.top) and self.from_root(real) in self._copied
        names = os.listdir(path) if depth and os.path.isdir(path) else []
        return any(self._leads_back(os.path.join(path, name), depth - 1) for name in names)

    def _enter(self, path: str, entry: Entry) -> None:
        self.entries[path] = entry
        self.add_folder(path.rpartition("/")[0])

    def _target_in_copy(self, link: str) -> str:
        """A link into the tree must lead into the copy, and a link out of it must still find its target."""
        folder, target = os.path.dirname(link), os.readlink(link)
        if not os.path.isabs(target) and is_within(os.path.normpath(os.path.join(folder, target)), self.top):
            return target
        real = os.path.realpath(link)
        return os.path.relpath(real, folder) if is_within(real, self.top) else real
