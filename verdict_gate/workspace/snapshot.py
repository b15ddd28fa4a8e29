"""The user's tree as it was when the gate began. Every copy is made from it, and reset to it.

The files' contents lie end to end in one archive. That costs far less than another folder, and a checker that
walks the tree does not meet it.
"""

import os
import shutil
import stat
from collections.abc import Iterable
from typing import NamedTuple

from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import Contents, walk
from verdict_gate.workspace.paths import ancestors, is_within, relative_path

# npm puts a link to a workspace's package at node_modules/NAME or node_modules/@SCOPE/NAME.
_PACKAGE_DEPTH = 2


class Entry(NamedTuple):
    """A file or a symbolic link in the snapshot."""

    mode: int = 0o644
    modified_ns: int = 0
    offset: int = 0  # Where its content begins in the archive.
    size: int = 0
    link_target: str = ""
    links_to_folder: bool = False


class Snapshot:
    """Its paths are relative to `repo_root`, with forward slashes."""

    def __init__(self, contents: Contents, context: Context) -> None:
        """Store the files that git does not ignore. `add_ignored` stores the rest."""
        self.repo_root, self.workdir = contents.repo_root, context.workdir
        self.archive = context.new_path("snapshot")
        self.entries: dict[str, Entry] = {}
        self.folders: set[str] = set()
        self._context = context
        self._stored = {"."}  # Every path that the copy has for itself, and not as a link to the user's.
        self._add_folder(self.to_repo_path("."))
        self.add(self.repo_root, contents.files)

    def to_repo_path(self, path: str) -> str:
        """Convert a path of the manifest, which is relative to the working directory."""
        return relative_path(os.path.join(self.workdir, path), self.repo_root)

    def add_ignored(self, contents: Contents) -> None:
        """Store the links and the files that `[workspace]` asks for."""
        for path in contents.linked:
            self._add_link_to_original(path, _PACKAGE_DEPTH)
        self.add(self.repo_root, (path for copied in contents.copied for path in walk(self.repo_root, copied)))

    def add(self, source: str, paths: Iterable[str]) -> None:
        """Store `paths` as they are in the folder `source`."""
        with open(self.archive, "ab") as archive:
            for path in sorted(paths):  # In this order, a link comes before what lies behind it.
                self._context.raise_if_cancelled()
                if path in self.entries or self.obstacle(path):
                    continue
                full = os.path.join(source, path)
                try:
                    status = os.lstat(full)
                except (FileNotFoundError, NotADirectoryError):  # git tracks it, but it has been deleted.
                    continue
                self._stored.update((path, *ancestors(path)))
                if stat.S_ISDIR(status.st_mode):
                    self._add_folder(path)
                elif stat.S_ISLNK(status.st_mode):
                    self._add_link(path, full, self._target_in_copy(full))
                elif stat.S_ISREG(status.st_mode):
                    offset = archive.tell()
                    with open(full, "rb", buffering=0) as file:
                        shutil.copyfileobj(file, archive)
                    size = archive.tell() - offset
                    self._add_entry(path, Entry(stat.S_IMODE(status.st_mode), status.st_mtime_ns, offset, size))

    def obstacle(self, path: str) -> str | None:
        """Find the file or link that stands where one of the path's folders would be, if there is one."""
        if path.rpartition("/")[0] in self.folders:
            return None
        return next((folder for folder in ancestors(path) if folder in self.entries), None)

    def read(self, path: str) -> bytes | None:
        if (entry := self.entries.get(path)) is None:
            return None
        with open(self.archive, "rb") as archive:
            archive.seek(entry.offset)
            return archive.read(entry.size)

    def _add_link_to_original(self, path: str, depth: int) -> None:
        """Store a link to the user's own file or folder.

        A folder that holds links back into the tree, as npm's workspaces make, has its entries linked one by one.
        Otherwise a test would reach the user's unplanted package through it.
        """
        original = os.path.join(self.repo_root, path)
        if self.obstacle(path) or path in self.folders:
            return
        if not self._leads_into_tree(original, depth):
            self._add_link(path, original, original)
        elif os.path.islink(original):
            self._add_link(path, original, self._target_in_copy(original))
        else:
            for name in os.listdir(original):
                self._add_link_to_original(f"{path}/{name}", depth - 1)

    def _leads_into_tree(self, path: str, depth: int) -> bool:
        """Whether `path`, or something at most `depth` levels below it, is a link to a path that the copy has."""
        if os.path.islink(path):
            real = os.path.realpath(path)
            return is_within(real, self.repo_root) and self.to_repo_path(real) in self._stored
        names = os.listdir(path) if depth and os.path.isdir(path) else []
        return any(self._leads_into_tree(os.path.join(path, name), depth - 1) for name in names)

    def _target_in_copy(self, link: str) -> str:
        """Choose a link's target, so that a link into the tree leads into the copy and any other still works."""
        folder, target = os.path.dirname(link), os.readlink(link)
        if not os.path.isabs(target) and is_within(os.path.normpath(os.path.join(folder, target)), self.repo_root):
            return target
        real = os.path.realpath(link)
        return os.path.relpath(real, folder) if is_within(real, self.repo_root) else real

    def _add_link(self, path: str, original: str, target: str) -> None:
        self._add_entry(path, Entry(link_target=target, links_to_folder=os.path.isdir(original)))

    def _add_entry(self, path: str, entry: Entry) -> None:
        self.entries[path] = entry
        self._add_folder(path.rpartition("/")[0])

    def _add_folder(self, path: str) -> None:
        if path not in ("", ".") and path not in self.folders:
            self.folders.update((path, *ancestors(path)))
