"""One throw-away copy of the tree. Between runs it is mended, not made again."""

import os
import stat
import time
from collections.abc import Mapping
from threading import Event

from verdict_gate.core.limits import MIB
from verdict_gate.execution.files import is_folder, is_within, remove
from verdict_gate.execution.launch import stop_if_set
from verdict_gate.execution.snapshot import Entry, Snapshot

_SECOND_NS = 1_000_000_000
_Fingerprint = tuple[int, int, int, int]


def _fingerprint(status: os.stat_result) -> _Fingerprint:
    """The change time gives away a checker that rewrites a file and then restores its size and date."""
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Copy:
    def __init__(self, snapshot: Snapshot, top: str, stop: Event) -> None:
        self.top = top
        self.root = os.path.normpath(os.path.join(top, snapshot.from_root(".")))
        self._snapshot, self._stop = snapshot, stop
        self._written: dict[str, _Fingerprint] = {}
        self._stamps: dict[str, int] = {}

    def reset(self) -> None:
        """Make the copy equal to the snapshot, whatever the last checker rewrote, added or removed."""
        intact: set[str] = set()
        self._sweep("", intact)
        for folder in sorted(self._snapshot.folders - intact):
            os.mkdir(os.path.join(self.top, folder))
        with open(self._snapshot.archive, "rb") as archive:
            for path, entry in self._snapshot.entries.items():
                if path in intact:
                    continue
                stop_if_set(self._stop)
                full = os.path.join(self.top, path)
                if entry.link:
                    os.symlink(entry.link, full, entry.links_folder)
                else:
                    archive.seek(entry.offset)
                    with open(full, "xb") as file:
                        for done in range(0, entry.size, MIB):
                            file.write(archive.read(min(MIB, entry.size - done)))
                    _finish(full, entry, self._stamp(path, entry) if path in self._stamps else entry.modified_ns)
                self._written[path] = _fingerprint(os.lstat(full))

    def apply(self, contents: Mapping[str, bytes | None]) -> None:
        """Give each path its new content, or with None remove it."""
        for path, content in contents.items():
            full = os.path.join(self.top, path)
            # The plan has checked this by name, but a file system that ignores case knows more names for a link.
            if not is_within(os.path.realpath(os.path.dirname(full)), self.top):
                raise OSError(0, "It lies behind a link", path)
            entry = self._snapshot.entries.get(path, Entry())
            self._written.pop(path, None)
            remove(full)
            if content is not None:
                os.makedirs(os.path.dirname(full), exist_ok=True)
                with open(full, "xb") as file:
                    file.write(content)
                _finish(full, entry, self._stamp(path, entry))

    def _stamp(self, path: str, entry: Entry) -> int:
        """A date that this file has not had yet. Caches outside the copy go by size and whole seconds."""
        self._stamps[path] = max(time.time_ns(), self._stamps.get(path, entry.modified_ns) + _SECOND_NS)
        return self._stamps[path]

    def _sweep(self, folder: str, intact: set[str]) -> None:
        """Remove all that differs from what we wrote, and note what is still right."""
        stop_if_set(self._stop)
        full = os.path.join(self.top, folder) if folder else self.top
        if not os.path.lexists(full) or not is_folder(status := os.lstat(full)):
            remove(full)
            os.makedirs(full)
        elif status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(full, 0o755)
        prefix = f"{folder}/" if folder else ""
        with os.scandir(full) as listing:
            children = list(listing)
        for child in children:
            path = prefix + child.name
            if path in self._snapshot.folders:
                self._sweep(path, intact)
            elif self._written.get(path) != _fingerprint(child.stat(follow_symlinks=False)):
                remove(child.path)
                continue
            intact.add(path)


def _finish(path: str, entry: Entry, modified_ns: int) -> None:
    os.utime(path, ns=(modified_ns, modified_ns))
    os.chmod(path, entry.mode)
