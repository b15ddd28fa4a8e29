"""What a copy has besides the tree: stand-ins for the Python environments, a hook for Python, and a RUNNER_TEMP."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from verdict_gate.core.limits import KIB, MIB
from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import CopyContents
from verdict_gate.workspace.environments import StandIn, active_environments, stand_in
from verdict_gate.workspace.installed import Allowance
from verdict_gate.workspace.job_temp import list_job_temp
from verdict_gate.workspace.managers import managers_in_use
from verdict_gate.workspace.moves import Moves
from verdict_gate.workspace.paths import is_within, relative_path
from verdict_gate.workspace.scratch import runner_temp
from verdict_gate.workspace.tree import Tree, TreeEntry, folder_entry
from verdict_gate.workspace.user_tree import UserTree

# This folder, beside the tree's copy, takes the place of all that lies outside the user's tree.
PRIVATE = ".private"
_TEMP, _HOOK = f"{PRIVATE}/temp", f"{PRIVATE}/python"
# Copying this much takes about a second, if each file counts as the second number of bytes more.
_ROOM_FOR_ENVIRONMENTS = 500 * MIB, 40 * KIB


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
