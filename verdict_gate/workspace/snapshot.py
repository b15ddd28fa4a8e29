"""The user's tree as it was when the gate began. Every copy is made from it, and reset to it."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from itertools import chain

from verdict_gate.process.context import Context, is_in_ci
from verdict_gate.workspace.contents import CopyContents
from verdict_gate.workspace.leftovers import list_leftovers
from verdict_gate.workspace.paths import ancestors, is_link, is_real_folder, is_within, joined, lies_in, status_of
from verdict_gate.workspace.tree import Tree, folder_entry, link_entry, list_installed, store_file
from verdict_gate.workspace.user_tree import walk_all

# A link to one of the user's own packages lies at FOLDER/NAME or FOLDER/@SCOPE/NAME.
_PACKAGE_DEPTH = 2
# In node_modules, these folders hold packages or links to them, as an @SCOPE does.
_FOLDERS_OF_PACKAGES = (".bin", ".pnpm", ".store", ".bun", ".deno", "node_modules")
# An installer writes full paths into its own records at the top of node_modules, and into the scripts in each `.bin`.
_NAMES_PATHS = re.compile(r"^[^/]+$|\.bin/[^/]+$")


class Snapshot:
    def __init__(self, contents: CopyContents, context: Context) -> None:
        """Store the files that git does not ignore. `add_ignored` stores the rest."""
        self.contents = contents
        self.tree = Tree({}, {})
        self.redirected_links: set[str] = set()  # The links that needed another target in order to work in a copy.
        self.leftovers: set[str] = set()  # The files and folders that only a step's own job gives it.
        self._user = contents.user
        self._archive = context.new_path("snapshot")
        self._context = context
        self._stored = {"."}  # Every path that the copy has for itself, and not as a link to the user's.
        self.tree.add_folder(self._user.root, self._user.to_repo_path("."))
        self._tracked = {joined(folder, path) for folder, own in contents.repositories.items() for path in own.tracked}
        # A project may commit its packages. They are never swept, but git must see if a step changes them.
        packages = (path for path in self._tracked if "node_modules/" in path and lies_in(path, contents.packages))
        self.add(self._user.root, [*contents.files, *packages])
        for path in filter(self._user.holds, context.unwritten):
            self.tree.add_new_file(self._user.to_repo_path(path), context.unwritten[path], self._archive)

    @property
    def absent(self) -> list[str]:
        """List the tracked files that the checkout lacks. On the user's own machine, one may just have been deleted."""
        repositories = self.contents.repositories.items()
        sparse = {joined(folder, path) for folder, listing in repositories for path in listing.unwatched}
        wanted = self._tracked if is_in_ci(self._context.env) else sparse
        unstored = (path for path in self.contents.files if path in wanted and path not in self.tree.entries)
        return [path for path in unstored if not os.path.lexists(self._user.full(path))]

    def add_ignored(self) -> None:
        """Store the ignored files that the copy needs all the same, and the links to those that stay."""
        for folder in self.contents.packages:
            self._add_installed(folder)
        self.add(self._user.root, [*self.contents.copied, *self._behind_package_links()])
        for path in sorted(self._user.linked):
            if os.path.basename(path) == "node_modules" and os.path.isdir(self._user.full(path)):
                self._link_packages(path)
            else:
                self._add_link_to_original(path, _PACKAGE_DEPTH)

    def add_leftovers(self) -> None:
        """Store what the job's steps have left. A build may have written the tree's own path into those files."""
        found = dict(list_leftovers(self.contents, {*self.tree.entries, *self.tree.folders}))
        paths = [*found, *chain(*found.values())]
        self.leftovers = set(paths)
        self.add(self._user.root, paths)
        stored = ((path, self.tree.entries[path]) for path in paths if path in self.tree.entries)
        self.tree.entries.update({path: own._replace(names_paths=True) for path, own in stored if own.archive})

    def add(self, source: str, paths: Iterable[str]) -> None:
        """Store `paths` as they are in the folder `source`."""
        with open(self._archive, "ab") as archive:
            for path in sorted(paths):  # In this order, a link comes before what lies behind it.
                self._context.raise_if_cancelled()
                full = os.path.join(source, path)
                # git also lists a file that it tracks but that has been deleted.
                if path in self.tree.entries or self.tree.obstacle(path) or not (status := status_of(full)):
                    continue
                self._stored.update((path, *ancestors(path)))
                if stat.S_ISREG(status.st_mode):
                    # A container may have left a file that only root can read, and so no step can.
                    if path in self._tracked or os.access(full, os.R_OK):
                        self.tree.add(source, path, store_file(full, status, archive))
                elif is_link(status):
                    self._add_link(path)
                elif is_real_folder(status):
                    self.tree.add_folder(source, path)
                else:  # A socket or a pipe can't be copied.
                    self.tree.add(source, path, link_entry(full, full))

    def _add_installed(self, folder: str) -> None:
        real = os.path.realpath(self._user.full(folder))
        self.tree.add_folder(self._user.root, folder.rpartition("/")[0])
        self.tree.insert(folder, list_installed(real, names_paths=_NAMES_PATHS.search), folder_entry(real))

    def _behind_package_links(self) -> Iterator[str]:
        """Yield what a package's link leads to in the tree and git ignores, such as a workspace's built program."""
        links = (path for path, entry in self.tree.entries.items() if entry.link_target and path not in self._stored)
        for real in {os.path.realpath(self._user.full(link)) for link in links}:
            path = self._user.to_repo_path(real) if self._user.holds(real) else "."
            if path not in self._stored and not lies_in(path, self.contents.packages):
                yield from self._user.walk(path).paths

    def _link_packages(self, folder: str) -> None:
        """Store a node_modules folder that `workspace.link` names, in which each package is a link of its own.

        An installer that empties or replaces the folder then removes only those links. The rest of the folder is
        copied, since tools write their caches there.
        """
        if self.tree.obstacle(folder) or folder in self.tree.entries:
            return
        self.tree.add_folder(self._user.root, folder)
        copied: list[str] = []
        for name in os.listdir(self._user.full(folder)):
            path = f"{folder}/{name}"
            status = os.lstat(self._user.full(path))
            if is_real_folder(status) and (name.startswith("@") or name in _FOLDERS_OF_PACKAGES):
                self._link_packages(path)
            elif is_link(status) or (is_real_folder(status) and not name.startswith(".")):
                self._add_link_to_original(path, 0)
            else:
                copied += walk_all(self._user.root, path)
        self.add(self._user.root, copied)

    def _add_link_to_original(self, path: str, depth: int) -> None:
        """Store a link to the user's own file or folder.

        A folder that holds links back into the tree, as workspaces of packages do, has its entries linked one by one.
        Otherwise a test would reach the user's unplanted package through it.
        """
        original = self._user.full(path)
        if self.tree.obstacle(path) or path in self.tree.entries:
            return
        if path not in self.tree.folders and not self._leads_into_tree(original, depth):
            self.tree.add(self._user.root, path, link_entry(original, original))
        elif is_link(os.lstat(original)):
            self._add_link(path)
        else:
            for name in os.listdir(original):
                self._add_link_to_original(f"{path}/{name}", max(0, depth - 1))

    def _leads_into_tree(self, path: str, depth: int) -> bool:
        """Whether `path`, or something at most `depth` levels below it, is a link to a path that the copy has."""
        if is_link(os.lstat(path)):
            real = os.path.realpath(path)
            return is_within(real, self._user.root) and self._user.to_repo_path(real) in self._stored
        names = os.listdir(path) if depth and os.path.isdir(path) else []
        return any(self._leads_into_tree(os.path.join(path, name), depth - 1) for name in names)

    def _add_link(self, path: str) -> None:
        link = self._user.full(path)
        target = self._target_in_copy(link)
        if target != os.readlink(link):
            self.redirected_links.add(path)
        self.tree.add(self._user.root, path, link_entry(link, target))

    def _target_in_copy(self, link: str) -> str:
        """Choose a link's target, so that a link into the tree leads into the copy and any other still works."""
        folder, target, root = os.path.dirname(link), os.readlink(link), self._user.root
        next_step = os.path.normpath(os.path.join(folder, target))
        if is_within(next_step, root):
            if self._user.lies_in_conda(self._user.to_repo_path(next_step)):
                return next_step
            if not os.path.isabs(target):
                return target
        real = os.path.realpath(link)
        return os.path.relpath(real, folder) if is_within(real, root) else real
