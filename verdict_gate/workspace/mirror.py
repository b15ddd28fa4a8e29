"""A folder that can be made equal to a stored tree. It is changed in place, which is far quicker than a new one."""

import os
import stat
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from typing import BinaryIO

from verdict_gate.core.limits import MIB
from verdict_gate.process.context import Context
from verdict_gate.workspace.paths import is_link, is_real_folder, joined, status_of
from verdict_gate.workspace.removal import remove
from verdict_gate.workspace.tree import Entry, Tree, link_entry, store_file
from verdict_gate.workspace.user_tree import walk_all

_Fingerprint = tuple[int, int, int, int]


class Mirror:
    def __init__(self, root: str, context: Context) -> None:
        self.root = root
        self._context = context
        self._archive = context.new_path("kept")
        # Each file and link that is known to be as an entry describes it, for as long as it has this fingerprint.
        self._known: dict[str, tuple[Entry, _Fingerprint]] = {}

    def restore(self, tree: Tree) -> None:
        """Make the folder equal to `tree`, whatever has been rewritten, added or removed in it."""
        intact: set[str] = set()
        self._remove_changes("", tree, intact)
        for folder in sorted(tree.folders.keys() - intact):
            os.mkdir(f"{self.root}/{folder}")
        with ExitStack() as open_files:
            open_archive = cache(lambda path: open_files.enter_context(open(path, "rb")))
            for path, entry in tree.entries.items():
                if path in intact:
                    continue
                self._context.raise_if_cancelled()
                full = f"{self.root}/{path}"
                if entry.link_target:
                    os.symlink(entry.link_target, full, entry.links_to_folder)
                else:
                    _write_file(full, entry, open_archive(entry.archive))
                self._known[path] = entry, _fingerprint(os.lstat(full))
        for folder, entry in tree.folders.items():
            status = os.lstat(full := f"{self.root}/{folder}")
            if (stat.S_IMODE(status.st_mode), status.st_mtime_ns) != (entry.mode, entry.modified_ns):
                set_mode_and_date(full, entry.mode, entry.modified_ns)

    def store(self, folders: Iterable[str], tree: Tree) -> None:
        """Add the folders to `tree` as they are now. A file that was stored before is not stored again."""
        with open(self._archive, "ab") as archive:
            for path in (path for folder in folders for path in walk_all(self.root, folder)):
                self._context.raise_if_cancelled()
                status = os.lstat(full := f"{self.root}/{path}")
                entry, fingerprint = self._known.get(path, (Entry(), None))
                if is_real_folder(status):
                    tree.add_folder(self.root, path)
                    continue
                if is_link(status):
                    entry = link_entry(full, os.readlink(full))
                elif not stat.S_ISREG(status.st_mode):  # A socket is of no use once its server has ended.
                    continue
                elif not _is_unchanged(full, status, entry, fingerprint):
                    entry = store_file(full, status, archive)
                tree.add(self.root, path, entry)
                self._known[path] = entry, _fingerprint(status)

    def forget(self, path: str) -> None:
        """Have this file written again next time, even if a change to it leaves no trace in its fingerprint."""
        self._known.pop(path, None)

    def _remove_changes(self, folder: str, tree: Tree, intact: set[str]) -> None:
        """Remove all below `folder` that differs from `tree`, and add the rest to `intact`."""
        self._context.raise_if_cancelled()
        full = f"{self.root}/{folder}" if folder else self.root
        if not (status := status_of(full)) or not is_real_folder(status):
            remove(full)
            os.mkdir(full)
        elif status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(full, stat.S_IRWXU)
        with os.scandir(full) as listing:
            children = list(listing)
        for child in children:
            path = joined(folder, child.name)
            entry, fingerprint = self._known.get(path, (None, None))
            if path in tree.folders:
                self._remove_changes(path, tree, intact)
            elif (
                entry is None
                or entry != tree.entries.get(path)
                or not _is_unchanged(child.path, child.stat(follow_symlinks=False), entry, fingerprint)
            ):
                remove(child.path)
                continue
            intact.add(path)


def _is_unchanged(full: str, status: os.stat_result, entry: Entry, known: _Fingerprint | None) -> bool:
    if _fingerprint(status) != known:
        return False
    if os.name != "nt" or entry.link_target:
        return True
    # On Windows, Python gives the time of creation in place of the change time. Only the content can tell.
    with open(full, "rb") as file, open(entry.archive, "rb") as archive:
        archive.seek(entry.offset)
        return all(chunk == archive.read(len(chunk)) for chunk in iter(lambda: file.read(MIB), b""))


def _fingerprint(status: os.stat_result) -> _Fingerprint:
    """Sum up a file's state. The change time shows a rewrite even if the checker restored the size and the date."""
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _write_file(path: str, entry: Entry, archive: BinaryIO) -> None:
    archive.seek(entry.offset)
    with open(path, "xb") as file:
        for done in range(0, entry.size, MIB):
            file.write(archive.read(min(MIB, entry.size - done)))
    set_mode_and_date(path, entry.mode, entry.modified_ns)


def set_mode_and_date(path: str, mode: int, modified_ns: int) -> None:
    os.utime(path, ns=(modified_ns, modified_ns))
    os.chmod(path, mode)
