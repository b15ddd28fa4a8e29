"""What a copy has besides the tree: stand-ins for the Python environments, a hook for Python, and a RUNNER_TEMP."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from verdict_gate.core.limits import KIB, MIB
from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import CopyContents
from verdict_gate.workspace.environments import StandIn, active_environments, stand_in
from verdict_gate.workspace.files import runner_temp
from verdict_gate.workspace.managers import managers_in_use
from verdict_gate.workspace.paths import is_within, joined, relative_path
from verdict_gate.workspace.tree import Allowance, TooLarge, Tree, TreeEntry, folder_entry, link_entry, list_installed
from verdict_gate.workspace.user_tree import UserTree, is_conda, is_venv
from verdict_gate.workspace.variables import Moves

# This folder, beside the tree's copy, takes the place of all that lies outside the user's tree.
PRIVATE = ".private"
_TEMP, _HOOK = f"{PRIVATE}/temp", f"{PRIVATE}/python"
# Copying this much takes about a second, if each file counts as the second number of bytes more.
_ROOM_FOR_ENVIRONMENTS = 500 * MIB, 40 * KIB

# The runner reads a step's outputs from the first, actions/checkout keeps its token in the second, and
# the third is a gate's scratch folder.
_NOT_FOR_A_STEP = r"_runner_file_commands|git-credentials-.*|verdict-gate-.*"
# This goes for each file and folder at the top. Setup actions leave whole toolchains there.
_MOST_BYTES = 100 * MIB


class Around(NamedTuple):
    """Where those things are for one copy."""

    moves: Moves
    temp: str
    hook_folder: str  # On PYTHONPATH, it makes any Python import the project from the copy.
    sites: list[str]  # The stand-ins' folders of packages.
    variables: dict[str, str]  # These lead each manager to the stand-ins for its environments.


class Surroundings:
    def __init__(
        self, contents: CopyContents, variables: Sequence[tuple[str, str]], copy_root: str, context: Context
    ) -> None:
        """Find and list them, once for all copies. `copy_root` is the tree in the first of those."""
        self._user = user = contents.user
        self._managed = list(managers_in_use(contents, dict(variables), copy_root, context))
        self.temp = list_job_temp(runner_temp(context.env), user)
        # By the real path of each environment, its path in the tree or in the temporary folder.
        self._in_tree = {os.path.realpath(user.full(path)): path for path in sorted(contents.environments, key=len)}
        self._in_temp = {
            os.path.realpath(os.path.join(self.temp.folder, path)): path for path in self.temp.environments
        }
        managed = (os.path.realpath(path) for one in self._managed for path in one.environments)
        # Those that are likeliest to be used come first, while there is room to copy them whole.
        found = dict.fromkeys([*active_environments(variables, user.root), *managed, *self._in_tree, *self._in_temp])
        shared = [os.path.realpath(user.full(path)) for path in user.linked]
        allowance = Allowance(*_ROOM_FOR_ENVIRONMENTS)
        self._stand_ins = [
            stand_in(real, None if self._in_tree.get(real) in contents.asked_for else allowance)
            for real in found
            if not is_within(user.root, real) and not any(is_within(real, folder) for folder in shared)
        ]

    def add_to(self, state: Tree, top: str, copy_root: str, archive: str) -> Around:
        """Add them to the state of the folder `top`, in which the tree's copy lies."""

        def full(path: str) -> str:
            return os.path.normpath(os.path.join(top, path))

        state.insert(_TEMP, self.temp.tree, TreeEntry(0o700))
        places = self._places(relative_path(copy_root, top), copy_root)
        for one in self._stand_ins:
            state.insert(places[one.original], one.tree, folder_entry(one.original))
            for site in one.sites:
                line = _start_up_line(full(_HOOK), one.borrowed(site))
                state.add_new_file(f"{places[one.original]}/{site}/0-verdict-gate.pth", line, archive)
        state.add_new_file(f"{_HOOK}/sitecustomize.py", _hook(self._user, copy_root, self._stand_ins), archive)
        homes = {managed.manager.variable: f"{PRIVATE}/{managed.manager.variable}" for managed in self._managed}
        for managed, home in zip(self._managed, homes.values(), strict=True):
            if choices := managed.with_keys_for(copy_root, managed.choices):
                state.add_new_file(f"{home}/{managed.manager.choices}", choices.encode(), archive)
        moves = {self._user.scratch: self._user.scratch, self._user.root: copy_root}
        moves |= {self.temp.folder: full(_TEMP)} if self.temp.folder else {}
        moves = {one.made_at: full(places[one.original]) for one in self._stand_ins} | moves
        moves |= {one.original: full(places[one.original]) for one in self._stand_ins}
        sites = [full(f"{places[one.original]}/{site}") for one in self._stand_ins for site in one.sites]
        return Around(Moves(moves), full(_TEMP), full(_HOOK), sites, {name: full(home) for name, home in homes.items()})

    def _places(self, tree: str, copy_root: str) -> dict[str, str]:
        """Choose where each stand-in lies, by the real path of its original. A later rule outranks an earlier one."""
        places = {
            one.original: f"{PRIVATE}/environments/{number}/{os.path.basename(one.original)}"
            for number, one in enumerate(self._stand_ins)
        }
        places |= {real: f"{_TEMP}/{path}" for real, path in self._in_temp.items() if not self.temp.tree.obstacle(path)}
        for managed in self._managed:
            for path in managed.environments:
                name = managed.with_keys_for(copy_root, os.path.basename(path))
                places[os.path.realpath(path)] = f"{PRIVATE}/{managed.manager.variable}/{name}"
        return places | {real: f"{tree}/{path}" for real, path in self._in_tree.items()}


def _start_up_line(hook_folder: str, borrowed: str) -> bytes:
    """Write the `.pth` file by which a stand-in finds the hook, even if PYTHONPATH is cleared, and what it borrows."""
    line = f"import sys; sys.path.insert(0, {hook_folder!a})"
    # The borrowed folder has a plain line, which a type checker that runs no Python reads too.
    return os.fsencode(f"{line}; sys.dont_write_bytecode = True\n{borrowed}\n" if borrowed else f"{line}\n")


def _hook(user: UserTree, copy_root: str, stand_ins: list[StandIn]) -> bytes:
    borrowed = tuple(one.borrowed(site) for one in stand_ins if one.borrows for site in one.sites)
    call = f"start({user.root!a}, {Path(user.root).as_uri()!a}, {copy_root!a}, {user.scratch!a}, {borrowed!a})\n"
    source = Path(__file__).with_name("python_hook.py").read_text(encoding="utf-8") + call
    # Code that has no file is not measured by coverage, where it would lower the project's figure.
    return f"exec(compile({source!a}, '<verdict-gate>', 'exec'))\n".encode()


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
