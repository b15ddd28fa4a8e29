"""Listing a folder of installed things, such as node_modules. It is not stored, so a copy reads the originals."""

import os
import stat
from collections.abc import Callable

from verdict_gate.core.limits import MIB
from verdict_gate.workspace.paths import is_link, is_within, joined
from verdict_gate.workspace.tree import Tree, TreeEntry, link_entry

_LONGEST_SCRIPT = MIB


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
