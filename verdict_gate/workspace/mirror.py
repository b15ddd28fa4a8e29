"""A folder that can be made equal to a stored tree. It is changed in place, which is far quicker than a new one.

Each file that differs in mode, size or times is written again, which git could not do for ignored files and links. The
snapshot holds the copy's `.git` too, so the same reset undoes a commit or a tag.
"""

import os
import stat
from collections.abc import Iterable

from verdict_gate.core.limits import MIB
from verdict_gate.process.context import Context
from verdict_gate.workspace.files import remove, remove_what_can_be
from verdict_gate.workspace.paths import is_link, is_real_folder, joined, status_of
from verdict_gate.workspace.tree import Tree, TreeEntry, link_entry, store_file
from verdict_gate.workspace.user_tree import walk_all

Fingerprint = tuple[int, int, int, int]
_BINARY = getattr(os, "O_BINARY", 0)


class Mirror:
    def __init__(self, root: str, context: Context) -> None:
        self.root = root
        self._context = context
        self._archive = context.new_path("kept")
        # Each file and link that is known to be as an entry describes it, for as long as it has this fingerprint.
        self._known: dict[str, tuple[TreeEntry, Fingerprint]] = {}

    def restore(self, tree: Tree) -> None:
        """Make the folder equal to `tree`, whatever has been rewritten, added or removed in it."""
        try:
            self._restore(tree)
        except PermissionError:
            # A container has left a folder that root owns. The whole is given up, and made again at the same path.
            os.rename(self.root, given_up := self._context.new_path("given-up"))
            remove_what_can_be(given_up)
            self._restore(tree)

    def _restore(self, tree: Tree) -> None:
        intact: set[str] = set()
        self._remove_changes("", tree, intact)
        for folder in sorted(tree.folders.keys() - intact):
            os.mkdir(f"{self.root}/{folder}")
        for path, entry in tree.entries.items():
            if path not in intact:
                self._write(path, entry)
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
                entry, fingerprint = self._known.get(path, (TreeEntry(), None))
                if is_real_folder(status):
                    tree.add_folder(self.root, path)
                    continue
                if is_link(status):
                    entry = link_entry(full, os.readlink(full))
                elif not stat.S_ISREG(status.st_mode) or not os.access(full, os.R_OK):
                    continue  # A socket is of no use once its server has ended, and nor is a file that only root reads.
                elif not _is_unchanged(full, status, entry, fingerprint):
                    entry = store_file(full, status, archive)
                tree.add(self.root, path, entry)
                self._known[path] = entry, fingerprint_of(status)

    def forget(self, path: str) -> None:
        """Have this file written again next time, even if a change to it leaves no trace in its fingerprint."""
        self._known.pop(path, None)

    def _write(self, path: str, entry: TreeEntry) -> None:
        self._context.raise_if_cancelled()
        full = f"{self.root}/{path}"
        if entry.link_target:
            os.symlink(entry.link_target, full, entry.links_to_folder)
            self._known[path] = entry, fingerprint_of(os.lstat(full))
        elif status := _write_file(full, entry):
            self._known[path] = entry, fingerprint_of(status)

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


def _is_unchanged(full: str, status: os.stat_result, entry: TreeEntry, known: Fingerprint | None) -> bool:
    if fingerprint_of(status) != known:
        return False
    if os.name != "nt" or entry.link_target:
        return True
    # On Windows, Python gives the time of creation in place of the change time. Only the content can tell.
    with open(full, "rb") as file, open(entry.original or entry.archive, "rb") as archive:
        archive.seek(entry.offset)
        return all(chunk == archive.read(len(chunk)) for chunk in iter(lambda: file.read(MIB), b""))


def fingerprint_of(status: os.stat_result) -> Fingerprint:
    """Sum up a file's state. The change time shows a rewrite even if the checker restored the size and the date."""
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _write_file(path: str, entry: TreeEntry) -> os.stat_result | None:
    """Return None if its original is gone, as a running program's temporary file may be.

    This is most of the time that a copy takes, so it makes as few system calls as it can.
    """
    try:
        source = os.open(entry.original or entry.archive, os.O_RDONLY | _BINARY)
    except FileNotFoundError:
        if entry.original:
            return None
        raise
    try:
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, entry.mode)
        try:
            if entry.offset:
                os.lseek(source, entry.offset, os.SEEK_SET)
            left = os.fstat(source).st_size if entry.original else entry.size
            while left and (data := os.read(source, min(MIB, left))):
                left -= len(data)
                while data:
                    data = data[os.write(file, data) :]
            if os.name != "nt":
                set_mode_and_date(file, entry.mode, entry.modified_ns)
                return os.fstat(file)
        finally:
            os.close(file)
    finally:
        os.close(source)
    set_mode_and_date(path, entry.mode, entry.modified_ns)  # Windows can't set those through an open file.
    return os.lstat(path)


def set_mode_and_date(path: str | int, mode: int, modified_ns: int) -> None:
    os.utime(path, ns=(modified_ns, modified_ns))
    os.chmod(path, mode)
