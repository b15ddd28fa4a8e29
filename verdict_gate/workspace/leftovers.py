"""What a job's steps have left in the tree and git does not list: empty folders, and small ignored files.

Either can switch a check off, as a folder named like a target of make does, or an ignored configuration.
"""

import os
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import chain

from verdict_gate.core.limits import KIB, MIB
from verdict_gate.workspace.contents import CopyContents
from verdict_gate.workspace.paths import ancestors, is_real_folder, joined, status_of
from verdict_gate.workspace.tree import Allowance, TooLarge, list_installed
from verdict_gate.workspace.user_tree import UserTree, is_a_cache

# These limits are for one file or folder, and for all of them. Each file counts as the third number of bytes more.
_MOST_BYTES, _MOST_BYTES_IN_ALL, _FOR_EACH_FILE = MIB, 50 * MIB, 4 * KIB


def list_leftovers(contents: CopyContents, present: Container[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each one that is not `present` yet, with the paths below it. A folder that is too large has none."""
    user, room = contents.user, _MOST_BYTES_IN_ALL
    apart = {*user.linked, *contents.packages, *contents.environments}
    apart.update(*map(ancestors, tuple(apart)))
    folders = {"", *chain(*map(ancestors, contents.files))}
    for path in sorted(joined(folder, name) for folder in folders for name in _names_in(user.full(folder))):
        full = user.full(path)
        if (
            path in present
            or path in apart
            or not _is_the_trees_own(full, user)
            or user.is_installed(path)
            or is_a_cache(full)
        ):
            continue
        allowance, status = Allowance(min(room, _MOST_BYTES), _FOR_EACH_FILE), status_of(full)
        if status and is_real_folder(status):
            below = []
            with suppress(TooLarge):
                tree = list_installed(full, is_left_out=lambda inner: inner.endswith(".pyc"), allowance=allowance)
                below = [f"{path}/{inner}" for inner in (*tree.folders, *tree.entries)]
                room -= min(room, _MOST_BYTES) - allowance.bytes
            yield path, [inner for inner in below if _is_the_trees_own(user.full(inner), user)]
        elif status and status.st_size + _FOR_EACH_FILE <= allowance.bytes:
            room -= status.st_size + _FOR_EACH_FILE
            yield path, []


def _is_the_trees_own(full: str, user: UserTree) -> bool:
    """Through a link that leads out of the tree, or a socket, a planted run would write to the real thing."""
    return user.holds(os.path.realpath(full)) and (os.path.isfile(full) or os.path.isdir(full))


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):  # git also lists the files of a folder that is gone.
        return set(os.listdir(folder)) - {".git"}
    return set()
