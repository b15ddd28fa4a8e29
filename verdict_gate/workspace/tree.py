"""A stored tree of files. Their contents lie end to end in archives.

That costs far less than another folder, and a checker that walks the tree does not meet it.
"""

import os
import shutil
import stat
import time
from collections.abc import Callable, Container
from typing import BinaryIO, NamedTuple

from verdict_gate.core.limits import MIB
from verdict_gate.workspace.paths import ancestors, is_link, is_within, joined, lies_in

_LONGEST_SCRIPT = MIB


class TreeEntry(NamedTuple):
    """A file, a symbolic link or a folder, as it was when it was stored."""

    mode: int = 0o644
    modified_ns: int = 0
    archive: str = ""
    offset: int = 0  # Where its content begins in the archive.
    size: int = 0
    link_target: str = ""
    links_to_folder: bool = False
    original: str = ""  # A file that is in no archive is read from here.
    # Whether its content or its target may name the user's folders, where a copy has its own.
    names_paths: bool = False


class Tree(NamedTuple):
    """Its paths are relative, with forward slashes. Every folder that leads to one of them is in `folders`."""

    entries: dict[str, TreeEntry]  # The files and the links.
    folders: dict[str, TreeEntry]

    def obstacle(self, path: str) -> str | None:
        """Find the file or link that stands where one of the path's folders would be, if there is one."""
        if path.rpartition("/")[0] in self.folders:
            return None
        return next((folder for folder in ancestors(path) if folder in self.entries), None)

    def read(self, path: str) -> bytes | None:
        """Return a file's content or, as git does, a link's target."""
        if (entry := self.entries.get(path)) is None:
            return None
        if entry.link_target:
            return os.fsencode(entry.link_target)
        with open(entry.original or entry.archive, "rb") as archive:
            archive.seek(entry.offset)
            return archive.read(entry.size)

    def add_folder(self, root: str, path: str) -> None:
        """Add a folder and those that lead to it, as they are below `root`."""
        if path not in ("", ".") and path not in self.folders:
            self.add_folder(root, path.rpartition("/")[0])
            self.folders[path] = folder_entry(os.path.join(root, path))

    def add(self, root: str, path: str, entry: TreeEntry) -> None:
        self.entries[path] = entry
        self.add_folder(root, path.rpartition("/")[0])

    def add_new_file(self, path: str, content: bytes, archive_path: str) -> None:
        """Add a file that is on no disk, with the folders that it lacks."""
        self.entries[path] = store_content(content, TreeEntry(0o644, time.time_ns()), archive_path)
        for folder in ancestors(path):
            self.folders.setdefault(folder, TreeEntry(0o755, time.time_ns()))

    def insert(self, path: str, inner: "Tree", entry: TreeEntry) -> None:
        """Add a whole tree as the folder `path`. `entry` describes that, and any new folder that leads to it."""
        if path not in self.entries and not self.obstacle(path):
            moved = inner.moved_into(path, entry)
            self.entries.update(moved.entries)
            self.folders.update({folder: own for folder, own in moved.folders.items() if folder not in self.folders})

    def without(self, folders: Container[str]) -> "Tree":
        return Tree(*({path: own for path, own in part.items() if not lies_in(path, folders)} for part in self))

    def only(self, folders: Container[str]) -> "Tree":
        """Keep these folders with all that is in them, and the folders that lead to them."""
        entries, inner = ({path: own for path, own in part.items() if lies_in(path, folders)} for part in self)
        leading = {folder: self.folders[folder] for path in (*entries, *inner) for folder in ancestors(path)}
        return Tree(entries, inner | leading)

    def overlaid(self, other: "Tree") -> "Tree":
        """Add another tree. Where the two have a file or a link at the same path, the other's wins."""
        entries = {path: own for path, own in self.entries.items() if path not in other.folders}
        below = Tree(entries, self.folders).without(other.entries) if other.entries else self
        return Tree(below.entries | other.entries, below.folders | other.folders)

    def moved_into(self, folder: str, entry: TreeEntry) -> "Tree":
        """Put the whole tree into `folder`. That, and each folder that leads to it, is described by `entry`."""
        entries, folders = ({f"{folder}/{path}": own for path, own in part.items()} for part in self)
        return Tree(entries, dict.fromkeys((folder, *ancestors(folder)), entry) | folders)


def folder_entry(path: str) -> TreeEntry:
    """Describe a folder. Its owner may always write to it, as in any checkout."""
    status = os.stat(path)
    return TreeEntry(stat.S_IMODE(status.st_mode) | stat.S_IRWXU, status.st_mtime_ns)


def store_file(path: str, status: os.stat_result, archive: BinaryIO) -> TreeEntry:
    offset = archive.tell()
    with open(path, "rb", buffering=0) as file:
        shutil.copyfileobj(file, archive)
    return TreeEntry(stat.S_IMODE(status.st_mode), status.st_mtime_ns, archive.name, offset, archive.tell() - offset)


def store_content(content: bytes, like: TreeEntry, archive_path: str) -> TreeEntry:
    """Store a file that has this content, and the mode and the date of another."""
    with open(archive_path, "ab") as archive:
        offset = archive.tell()
        archive.write(content)
    return TreeEntry(like.mode, like.modified_ns, archive_path, offset, len(content))


def link_entry(path: str, target: str) -> TreeEntry:
    """Describe a link to `target` that stands for `path`. Windows needs to know whether that is a folder."""
    return TreeEntry(link_target=target, links_to_folder=os.path.isdir(path))


class Allowance:
    """How much may still be copied of things that could be shared instead."""

    def __init__(self, total: int, for_each_file: int) -> None:
        self.bytes = total
        self.for_each_file = for_each_file  # A file counts as this many bytes more than it has.


class TooLarge(Exception):
    """The folder does not fit the allowance, which is left as it was."""


def list_installed(
    root: str,
    *,
    names_paths: Callable[[str], object] = lambda path: False,
    is_left_out: Callable[[str], object] = lambda path: False,
    allowance: Allowance | None = None,
) -> Tree:
    """List all below `root` that can be read. The two functions are asked about paths from there."""
    tree, waiting, cost = Tree({}, {}), [""], 0
    while waiting:
        folder = waiting.pop()
        for child in _children(os.path.join(root, folder)):
            if is_left_out(path := joined(folder, child.name)):
                continue
            try:
                status = child.stat(follow_symlinks=False)
            except FileNotFoundError:  # A running program has removed its temporary file.
                continue
            mode, size = stat.S_IMODE(status.st_mode), status.st_size
            if is_link(status):
                tree.entries[path] = _link(child.path, root)
            elif stat.S_ISDIR(status.st_mode):
                tree.folders[path] = TreeEntry(mode | stat.S_IRWXU, status.st_mtime_ns)
                waiting.append(path)
            elif not stat.S_ISREG(status.st_mode):  # A socket or a pipe can't be copied.
                tree.entries[path] = link_entry(child.path, child.path)
            elif mode & stat.S_IROTH or os.access(child.path, os.R_OK):
                is_script = size <= _LONGEST_SCRIPT and bool(names_paths(path))
                tree.entries[path] = TreeEntry(mode, status.st_mtime_ns, "", 0, size, "", False, child.path, is_script)
            cost += size + (allowance.for_each_file if allowance else 0)
        if allowance and cost > allowance.bytes:
            raise TooLarge
    if allowance:
        allowance.bytes -= cost
    return tree


def _link(link: str, root: str) -> TreeEntry:
    """A relative link that stays in the folder works anywhere. Any other is spelt in full, for each copy to move."""
    target = os.readlink(link)
    full = os.path.normpath(os.path.join(os.path.dirname(link), target))
    if not os.path.isabs(target) and is_within(full, root):
        return link_entry(link, target)
    return link_entry(link, full)._replace(names_paths=True)


def _children(folder: str) -> list[os.DirEntry[str]]:
    """A folder that only root may read, as a container leaves one, is as good as empty."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return []
    with os.scandir(folder) as listing:
        return list(listing)
