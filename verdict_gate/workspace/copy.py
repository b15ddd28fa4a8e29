"""One throw-away copy of the tree. Between runs it is reset in place, which is far quicker than making it again."""

import os
import stat
import time
from collections.abc import Mapping

from verdict_gate.core.limits import MIB
from verdict_gate.process.context import Context
from verdict_gate.workspace.paths import is_within
from verdict_gate.workspace.removal import is_real_folder, remove
from verdict_gate.workspace.snapshot import Entry, Snapshot

_SECOND_NS = 1_000_000_000
_Fingerprint = tuple[int, int, int, int]


class Copy:
    def __init__(self, snapshot: Snapshot, root: str, context: Context) -> None:
        self.root = root
        self.workdir = os.path.normpath(os.path.join(root, snapshot.to_repo_path(".")))
        self._snapshot = snapshot
        self._context = context
        self._written: dict[str, _Fingerprint] = {}  # Each file and link as `reset` left it.
        self._latest_dates: dict[str, int] = {}  # Only a file that has had a plant is in here.

    def reset(self) -> None:
        """Make the copy equal to the snapshot, whatever the last checker rewrote, added or removed."""
        intact: set[str] = set()
        self._remove_changes("", intact)
        for folder in sorted(self._snapshot.folders - intact):
            os.mkdir(os.path.join(self.root, folder))
        with open(self._snapshot.archive, "rb") as archive:
            for path, entry in self._snapshot.entries.items():
                if path in intact:
                    continue
                self._context.raise_if_cancelled()
                full = os.path.join(self.root, path)
                if entry.link_target:
                    os.symlink(entry.link_target, full, entry.links_to_folder)
                else:
                    archive.seek(entry.offset)
                    with open(full, "xb") as file:
                        for done in range(0, entry.size, MIB):
                            file.write(archive.read(min(MIB, entry.size - done)))
                    date = self._new_date(path, entry) if path in self._latest_dates else entry.modified_ns
                    _set_mode_and_date(full, entry.mode, date)
                self._written[path] = _fingerprint(os.lstat(full))

    def apply(self, changes: Mapping[str, bytes | None]) -> None:
        """Give each path its new content, or remove it where the content is None."""
        for path, content in changes.items():
            full = os.path.join(self.root, path)
            # `resolve_edits` has checked this by name, but on a disk that ignores case a link has more names.
            if not is_within(os.path.realpath(os.path.dirname(full)), self.root):
                raise OSError(0, "It lies behind a link", path)
            entry = self._snapshot.entries.get(path, Entry())
            self._written.pop(path, None)
            remove(full)
            if content is not None:
                os.makedirs(os.path.dirname(full), exist_ok=True)
                with open(full, "xb") as file:
                    file.write(content)
                _set_mode_and_date(full, entry.mode, self._new_date(path, entry))

    def to_user_paths(self, text: str) -> str:
        """Replace the copy's path in `text` by the user's, so that findings name files that the user has."""
        ours, theirs = self.root, self._snapshot.repo_root
        # On Windows, tools also write paths with forward slashes.
        return text.replace(ours, theirs).replace(ours.replace(os.sep, "/"), theirs.replace(os.sep, "/"))

    def _new_date(self, path: str, entry: Entry) -> int:
        """Choose a date at least a second past the file's last, as caches outside the copy go by whole seconds."""
        last = self._latest_dates.get(path, entry.modified_ns)
        self._latest_dates[path] = max(time.time_ns(), last + _SECOND_NS)
        return self._latest_dates[path]

    def _remove_changes(self, folder: str, intact: set[str]) -> None:
        """Remove all below `folder` that differs from what `reset` wrote, and add the rest to `intact`."""
        self._context.raise_if_cancelled()
        full = os.path.join(self.root, folder) if folder else self.root
        if not os.path.lexists(full) or not is_real_folder(status := os.lstat(full)):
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
                self._remove_changes(path, intact)
            elif self._written.get(path) != _fingerprint(child.stat(follow_symlinks=False)):
                remove(child.path)
                continue
            intact.add(path)


def _fingerprint(status: os.stat_result) -> _Fingerprint:
    """Sum up a file's state. The change time shows a rewrite even if the checker restored the size and the date."""
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _set_mode_and_date(path: str, mode: int, modified_ns: int) -> None:
    os.utime(path, ns=(modified_ns, modified_ns))
    os.chmod(path, mode)
