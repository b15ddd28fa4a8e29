"""One throw-away copy of the tree, with the folders around it that belong to it alone."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from verdict_gate.process.context import Context
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.files import remove
from verdict_gate.workspace.mirror import Mirror, set_mode_and_date
from verdict_gate.workspace.paths import ancestors, is_within, lies_in, relative_path, status_of
from verdict_gate.workspace.python_hook import installed_from_the_tree
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.surroundings import PRIVATE, Surroundings
from verdict_gate.workspace.tree import Tree, TreeEntry, folder_entry, store_content
from verdict_gate.workspace.variables import build_folders, build_path_in_tree, is_build_variable, redirected

_UV_ENVIRONMENT = "UV_PROJECT_ENVIRONMENT"

_SECOND_NS = 1_000_000_000


class Kept(NamedTuple):
    """The state of one copy after a baseline: the snapshot, but with the kept folders as the baseline left them."""

    tree: Tree
    newest_ns: int  # The latest date in the kept folders.
    is_empty: bool  # Whether the baseline made none of them.


class Absent(NamedTuple):
    """What the job has by now, but a run must not find, as its step did not."""

    in_tree: frozenset[str] = frozenset()
    in_temp: frozenset[str] = frozenset()


class PlantDates:
    """Two plants never give one file the same size and the same second, because some caches go by those alone.

    All copies share one of these, since they may share such a cache. A planted file is also newer than every kept file,
    so that a build tool sees it.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._latest: dict[tuple[str, int], tuple[int, int]] = {}  # By path and size: a date, and the content's hash.

    def choose(self, path: str, content: bytes, after_ns: int) -> int:
        """Choose the present, or else the first second after `after_ns` that no other such content has had."""
        with self._lock:
            latest, latest_hash = self._latest.get((path, len(content)), (0, None))
            earliest = latest if hash(content) == latest_hash else _next_second(latest)
            date = max(time.time_ns(), earliest, _next_second(after_ns))
            self._latest[path, len(content)] = date, hash(content)
        return date


def _next_second(date_ns: int) -> int:
    return (date_ns // _SECOND_NS + 1) * _SECOND_NS


class Copy:
    def __init__(self, snapshot: Snapshot, github_workspace: str, context: Context) -> None:
        """Until `surround` is called, it has nothing but the snapshot."""
        self._snapshot = snapshot
        self._user = user = snapshot.contents.user
        self._mirror = Mirror(context.new_path("copy"), context)
        self._archive = context.new_path("moved")
        # The folders keep their names, since some tools take the project's name from them.
        self._name = relative_path(user.root, os.path.dirname(github_workspace))
        self.root = os.path.normpath(os.path.join(self._mirror.root, self._name))
        self.workdir = os.path.normpath(os.path.join(self.root, user.to_repo_path(".")))
        self.github_workspace = os.path.join(self._mirror.root, os.path.basename(github_workspace))
        self._ever_kept = Tree({}, {})  # Each folder as the last baseline that kept it left it.
        self._kept_paths: set[str] = set()

    def write_snapshot(self) -> None:
        """Write the tree alone, so that its repositories can be made."""
        self._mirror.restore(self._snapshot.tree.moved_into(self._name, folder_entry(self._user.root)))

    def surround(self, surroundings: Surroundings, variables: Iterable[tuple[str, str]]) -> None:
        """Work out the clean state: the whole snapshot, with this copy's own environments and temporary folder.

        A build folder that one of the variables names is there, but empty, if the user's is there.
        """
        folder = folder_entry(self._user.root)
        self._clean = state = self._snapshot.tree.moved_into(self._name, folder)
        self.around = surroundings.add_to(state, self._mirror.root, self.root, self._archive)
        for name, value in build_folders(variables):
            if os.path.isabs(value) and os.path.isdir(value):
                state.insert(self._inner(self._redirected(name, value, ".")), Tree({}, {}), folder)
        state.entries.update({path: self._moved(path) for path, entry in state.entries.items() if entry.names_paths})

    def restore(self, kept: Kept | None, absent: Absent) -> None:
        """Undo all that was done in the copy."""
        self._mirror.restore(kept.tree if kept else self._clean_without(absent))

    def restore_with_earlier_builds(self, folders: list[str], absent: Absent) -> None:
        """Keep what earlier baselines built in these folders, so that it is built only once."""
        paths, clean = self._inner_paths(folders) & self._kept_paths, self._clean_without(absent)
        self._mirror.restore(clean.without(paths).overlaid(self._ever_kept.only(paths)) if paths else clean)

    def keep(self, folders: list[str], absent: Absent) -> Kept:
        """Store the folders as they are now, and return the state that has them."""
        paths, stored = self._inner_paths(folders), Tree({}, {})
        self._mirror.store(paths, stored)
        self._ever_kept = self._ever_kept.without(paths).overlaid(stored)
        self._kept_paths |= paths
        newest = max((entry.modified_ns for entry in stored.entries.values()), default=0)
        return Kept(self._clean_without(absent).without(paths).overlaid(stored), newest, is_empty=not stored.entries)

    def apply(self, changes: Changes, dates: PlantDates, after_ns: int) -> None:
        """Write the plant. Its files get dates later than `after_ns`, and later than those that they replace."""
        # uv takes its cached build of the baseline for current until this file has a new change time.
        for path in (path for path in self._snapshot.contents.files if path.endswith("pyproject.toml")):
            if (status := status_of(full := os.path.join(self.root, path))) and stat.S_ISREG(status.st_mode):
                os.chmod(full, status.st_mode)
        sites = filter(os.path.isdir, self.around.sites)
        builds = list(installed_from_the_tree(sites, Path(self._user.root).as_uri(), self.root))
        for path, content in changes.after.items():
            full = os.path.normpath(os.path.join(self.root, path))
            # `resolve_edits` has checked this by name, but on a disk that ignores case a link has more names.
            if not is_within(os.path.realpath(os.path.dirname(full)), self.root):
                raise OSError(0, "It lies behind a link", path)
            entry = self._snapshot.tree.entries.get(path)
            # An earlier step of CI would have installed the fault along with the project.
            installed = (place + full[len(source) :] for place, source in builds if is_within(full, source))
            files = [full, *(file for file in installed if self._is_own(file) and (not entry or os.path.exists(file)))]
            for file in files:
                self._mirror.forget(self._inner(file))
                remove(file)
            if content is None:
                self._remove_empty_folders(path)
                continue
            mode = 0o755 if path in changes.executables else (entry or TreeEntry()).mode
            date = dates.choose(path, content, max(after_ns, (entry or TreeEntry()).modified_ns))
            for file in files:
                os.makedirs(os.path.dirname(file), exist_ok=True)
                Path(file).write_bytes(content)
                set_mode_and_date(file, mode, date)

    def rewrite(self, file: str, change: Callable[[str], str]) -> None:
        """Change the text of a file, if this copy has its own."""
        if self._is_own(file) and (status := status_of(file)) and stat.S_ISREG(status.st_mode):
            self._mirror.forget(self._inner(file))
            Path(file).write_bytes(os.fsencode(change(os.fsdecode(Path(file).read_bytes()))))

    def differing_from(self, changes: Changes) -> list[str]:
        """List the planted files that no longer hold what was planted, from the working directory."""
        files = ((Path(self.root, path), content) for path, content in changes.after.items())
        differing = (file for file, content in files if not file.is_file() or file.read_bytes() != content)
        return [file.relative_to(self.workdir).as_posix() for file in differing]

    def redirect(self, variables: Iterable[tuple[str, str]], cwd: str) -> dict[str, str]:
        """Change the variables of a command, so that they lead to the copy. `cwd` is the manifest's key."""
        redirected = {name: self._redirected(name, value, cwd) for name, value in variables}
        # If this one names something with no stand-in, such as the system's Python, uv would install the copy there.
        if not is_within(os.path.join(self.root, redirected.get(_UV_ENVIRONMENT, "")), self._mirror.root):
            del redirected[_UV_ENVIRONMENT]
        return redirected | {name: value for name, value in self.around.variables.items() if name in redirected}

    def to_user_paths(self, text: str) -> str:
        """Replace the copy's path in `text` by the user's, so that findings name files that the user has."""
        ours, theirs = self.root, self._user.root
        # On Windows, tools also write paths with forward slashes.
        return text.replace(ours, theirs).replace(ours.replace(os.sep, "/"), theirs.replace(os.sep, "/"))

    def _clean_without(self, absent: Absent) -> Tree:
        paths = {f"{self._inner(self.around.temp)}/{path}" for path in absent.in_temp}
        paths.update(f"{self._name}/{path}" for path in absent.in_tree)
        return self._clean.without(paths) if paths else self._clean

    def _is_own(self, file: str) -> bool:
        """Whether the file's folder is in this copy, and not borrowed or behind a link."""
        folder = os.path.dirname(file)
        return os.path.isdir(folder) and is_within(os.path.realpath(folder), self._mirror.root)

    def _inner(self, full: str) -> str:
        return relative_path(full, self._mirror.root)

    def _moved(self, path: str) -> TreeEntry:
        """Make an installed script or link lead to this copy. A link to what the copy lacks is left as it is."""
        entry, moves = self._clean.entries[path], self.around.moves
        if not entry.link_target:
            content = self._clean.read(path) or b""
            moved = moves.of_content(content)
            return entry if moved == content else store_content(moved, entry, self._archive)
        target = moves.of_path(entry.link_target)
        inner = self._inner(target) if is_within(target, self._mirror.root) else ""
        if inner not in self._clean.entries and inner not in self._clean.folders and not self._clean.obstacle(inner):
            return entry
        return entry._replace(link_target=os.path.relpath(target, os.path.dirname(f"{self._mirror.root}/{path}")))

    def _redirected(self, name: str, value: str, cwd: str) -> str:
        if not is_build_variable(name, value):
            return redirected(name, value, self._user, self.root, self._snapshot.tree.folders, self.around.moves)
        if value.startswith("{report}"):  # That path is fresh for each run.
            return value
        user = self._user
        path = build_path_in_tree(value.replace("{root}", user.workdir), os.path.join(user.workdir, cwd), user)
        place = os.path.join(self.root, path) if path else os.path.join(self._mirror.root, PRIVATE, name)
        return os.path.normpath(place)

    def _inner_paths(self, folders: list[str]) -> set[str]:
        """Spell the folders from the mirror's root. One that lies behind a link is not the copy's own."""
        own = (folder for folder in folders if os.path.realpath(os.path.dirname(folder)) == os.path.dirname(folder))
        paths = set(map(self._inner, own))
        return {path for path in paths if not lies_in(path.rpartition("/")[0], paths)}

    def _remove_empty_folders(self, path: str) -> None:
        """Remove the folders that a deletion leaves empty, since a checkout has none."""
        with suppress(OSError):
            for folder in (os.path.join(self.root, folder) for folder in ancestors(path)):
                if not is_within(self.workdir, os.path.normpath(folder)):
                    os.rmdir(folder)
