"""The job's temporary folder, of which each run in a copy has its own version."""

import os
import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from verdict_gate.core.limits import KIB, MIB
from verdict_gate.workspace.installed import Allowance, TooLarge, list_installed
from verdict_gate.workspace.paths import joined
from verdict_gate.workspace.tree import Tree, link_entry
from verdict_gate.workspace.user_tree import UserTree, is_conda, is_venv

# The runner reads a step's outputs from the first, actions/checkout keeps its token in the second, and
# the third is a gate's scratch folder.
_NOT_FOR_A_STEP = r"_runner_file_commands|git-credentials-.*|verdict-gate-.*"
# This goes for each file and folder at the top. Setup actions leave whole toolchains there.
_MOST_BYTES = 100 * MIB


class JobTemp(NamedTuple):
    folder: str  # It is empty if there is none.
    tree: Tree
    environments: list[str]  # The virtual environments there, which need stand-ins and so are not in the tree.


def list_job_temp(folder: str, user: UserTree) -> JobTemp:
    """List what earlier steps put there. A cache, or anything that is too large to copy, is only linked."""
    temp = JobTemp(folder, Tree({}, {}), [])

    def is_left_out(above: str, path: str) -> bool:
        full = os.path.normpath(os.path.join(folder, above, path))
        if is_venv(full):
            temp.environments.append(joined(above, path))
            return True
        return full in (user.scratch, user.root) or bool(re.fullmatch(_NOT_FOR_A_STEP, joined(above, path)))

    if not folder:
        return temp
    top = list_installed(folder, is_left_out=lambda path: "/" in path or is_left_out("", path))
    for name, entry in top.entries.items():
        is_small = entry.size <= _MOST_BYTES
        temp.tree.entries[name] = entry if is_small else link_entry(entry.original, entry.original)
    for name, entry in sorted(top.folders.items()):
        full = os.path.join(folder, name)
        with suppress(TooLarge):
            if not os.path.exists(os.path.join(full, "CACHEDIR.TAG")) and not is_conda(full):
                below = list_installed(
                    full, is_left_out=partial(is_left_out, name), allowance=Allowance(_MOST_BYTES, KIB)
                )
                temp.tree.insert(name, below, entry)
                continue
        temp.tree.entries[name] = link_entry(full, full)
    return temp
