"""One throw-away copy of the tree, with the folders around it that belong to it alone."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.core.changes import Changes
from verdict_gate.core.folders import ancestors
from verdict_gate.process.context import Context
from verdict_gate.workspace.mirror import Mirror, set_mode_and_date
from verdict_gate.workspace.paths import is_within, lies_in, relative_path
from verdict_gate.workspace.plant_dates import PlantDates
from verdict_gate.workspace.removal import remove
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.tree import Entry, Tree, folder_entry
from verdict_gate.workspace.variables import build_folders, build_path_in_tree, is_build_variable, redirected

# This folder, beside the copy, takes the place of the build folders that lie outside the user's tree.
_PRIVATE = ".private"


class Kept(NamedTuple):
    """The state of one copy after a baseline: the snapshot, but with the kept folders as the baseline left them."""

    tree: Tree
    newest_ns: int  # The latest date in the kept folders.
    is_empty: bool  # Whether the baseline made none of them.


class Copy:
    def __init__(self, snapshot: Snapshot, github_workspace: str, context: Context) -> None:
        self._snapshot = snapshot
        self._user = user = snapshot.contents.user
        self._mirror = Mirror(context.new_path("copy"), context)
        # The folders keep their names, since some tools take the project's name from them.
        self._name = relative_path(user.root, os.path.dirname(github_workspace))
        self.root = os.path.normpath(os.path.join(self._mirror.root, self._name))
        self.workdir = os.path.normpath(os.path.join(self.root, user.to_repo_path(".")))
        self.github_workspace = os.path.join(self._mirror.root, os.path.basename(github_workspace))
        self._ever_kept = Tree({}, {})  # Each folder as the last baseline that kept it left it.

    def clean_state(self, variables: Iterable[tuple[str, str]] = ()) -> Tree:
        """Return what `restore` needs in order to make the copy equal to the snapshot, with nothing around it.

        A build folder that one of the variables names is there, but empty, if the user's is there.
        """
        root = folder_entry(self._user.root)
        state = self._snapshot.tree.moved_into(self._name, root)
        state.folders[_PRIVATE] = root
        for name, value in build_folders(variables):
            if os.path.isabs(value) and os.path.isdir(value):
                path = relative_path(self._redirected(name, value, "."), self._mirror.root)
                if path not in state.entries and not state.obstacle(path):
                    state.folders.update({new: root for new in (path, *ancestors(path)) if new not in state.folders})
        return state

    def restore(self, state: Tree) -> None:
        self._mirror.restore(state)

    def with_earlier_builds(self, clean: Tree, folders: list[str]) -> Tree:
        """Add to the clean state what earlier baselines built in these folders, so that it is built only once."""
        paths = self._inner_paths(folders)
        return clean.overlaid(self._ever_kept.only(paths))

    def keep(self, clean: Tree, folders: list[str]) -> Kept:
        """Store the folders as they are now, and return the state that has them."""
        paths, stored = self._inner_paths(folders), Tree({}, {})
        self._mirror.store(paths, stored)
        self._ever_kept = self._ever_kept.without(paths).overlaid(stored)
        newest = max((entry.modified_ns for entry in stored.entries.values()), default=0)
        return Kept(clean.without(paths).overlaid(stored), newest, is_empty=not stored.entries)

    def apply(self, changes: Changes, dates: PlantDates, after_ns: int) -> None:
        """Write the plant. Its files get dates later than `after_ns`, and later than those that they replace."""
        for path, content in changes.after.items():
            full = os.path.join(self.root, path)
            # `resolve_edits` has checked this by name, but on a disk that ignores case a link has more names.
            if not is_within(os.path.realpath(os.path.dirname(full)), self.root):
                raise OSError(0, "It lies behind a link", path)
            self._mirror.forget(f"{self._name}/{path}")
            remove(full)
            if content is None:
                self._remove_empty_folders(path)
                continue
            os.makedirs(os.path.dirname(full), exist_ok=True)
            with open(full, "xb") as file:
                file.write(content)
            entry = self._snapshot.tree.entries.get(path, Entry())
            mode = 0o755 if path in changes.executables else entry.mode
            set_mode_and_date(full, mode, dates.choose(path, content, max(after_ns, entry.modified_ns)))

    def redirect(self, variables: Iterable[tuple[str, str]], cwd: str) -> dict[str, str]:
        """Change the variables of a command, so that they lead to the copy. `cwd` is the manifest's key."""
        return {name: self._redirected(name, value, cwd) for name, value in variables}

    def to_user_paths(self, text: str) -> str:
        """Replace the copy's path in `text` by the user's, so that findings name files that the user has."""
        ours, theirs = self.root, self._user.root
        # On Windows, tools also write paths with forward slashes.
        return text.replace(ours, theirs).replace(ours.replace(os.sep, "/"), theirs.replace(os.sep, "/"))

    def _redirected(self, name: str, value: str, cwd: str) -> str:
        if not is_build_variable(name, value):
            return redirected(name, value, self._user, self.root, self._snapshot.tree.folders)
        if value.startswith("{report}"):  # That path is fresh for each run.
            return value
        user = self._user
        path = build_path_in_tree(value.replace("{root}", user.workdir), os.path.join(user.workdir, cwd), user)
        place = os.path.join(self.root, path) if path else os.path.join(self._mirror.root, _PRIVATE, name)
        return os.path.normpath(place)

    def _inner_paths(self, folders: list[str]) -> set[str]:
        """Spell the folders from the mirror's root. One that lies behind a link is not the copy's own."""
        own = (folder for folder in folders if os.path.realpath(os.path.dirname(folder)) == os.path.dirname(folder))
        paths = {relative_path(folder, self._mirror.root) for folder in own}
        return {path for path in paths if not lies_in(path.rpartition("/")[0], paths)}

    def _remove_empty_folders(self, path: str) -> None:
        """Remove the folders that a deletion leaves empty, since a checkout has none."""
        with suppress(OSError):
            for folder in (os.path.join(self.root, folder) for folder in ancestors(path)):
                if not is_within(self.workdir, os.path.normpath(folder)):
                    os.rmdir(folder)
