"""The copies of one run: one for each job that needs one, each a git repository of its own."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from threading import Event

from verdict_gate.core.spec import Workspace
from verdict_gate.core.text import quote
from verdict_gate.execution import git
from verdict_gate.execution.copy import Copy
from verdict_gate.execution.files import is_within
from verdict_gate.execution.listing import list_tree, walk
from verdict_gate.execution.plant import NotPlanted
from verdict_gate.execution.snapshot import Snapshot


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except git.GitError as error:
        raise NotPlanted(f"the tree could not be copied, as {error}: repair the repository") from None
    except OSError as error:
        where = f" at {quote(str(error.filename))}" if error.filename else ""
        raise NotPlanted(
            f"the tree could not be copied ({error.strerror}{where}): check its files and TMPDIR"
        ) from None


class Copies:
    def __init__(self, root: str, workspace: Workspace, scratch: str, stop: Event) -> None:
        """Take the snapshot now, before any control can change the tree."""
        self._scratch, self._stop = scratch, stop
        self._git = git.Git(stop) if git.is_installed() else None
        self._numbers = count(1)
        self._idle: list[Copy] = []
        with _explained():
            top, paths = list_tree(root, scratch, self._git)
            self.snapshot = Snapshot(top, root, os.path.join(scratch, "snapshot"), stop)
            links, extras = self._links(workspace, paths), self._existing("copy", workspace.copy)
            linked = tuple(f"{link}/" for link in links)
            self.snapshot.add(top, (path for path in paths if not f"{path}/".startswith(linked)))
            if self._git:
                first = self._new_copy()
                first.reset()
                self._git.commit_all(first.top, top, [*links, *extras])
                self.snapshot.add(first.top, walk(first.top, ".git"))
                self._idle.append(first)
            # After the commit, so that what the user's repository ignores is not tracked in the copy either.
            for link in links:
                self.snapshot.add_link_to_original(link)
            self.snapshot.add(top, (path for extra in extras for path in walk(top, extra)))

    @contextmanager
    def clean(self, plant: Mapping[str, bytes | None]) -> Iterator[Copy]:
        """A copy for one run, with `plant` applied and staged."""
        try:
            copy = self._idle.pop()
        except IndexError:
            copy = self._new_copy()
        with _explained():
            copy.reset()
            copy.apply(plant)
            if self._git:
                self._git.stage(copy.top, plant)
        yield copy
        self._idle.append(copy)

    def environment(self, copy: Copy, env: Mapping[str, str]) -> dict[str, str]:
        """`env` with what points at the user's tree pointing at the copy."""
        workspace = os.path.join(copy.top, os.path.relpath(self._workspace(), self.snapshot.top))
        moved = git.detached(env) | {"GITHUB_WORKSPACE": os.path.normpath(workspace)}
        moved.pop("UV_PROJECT_ENVIRONMENT", None)  # `uv run` would install the copy into the user's environment
        for name, value in env.items():
            if name.endswith("PATH") and self.snapshot.top in value:
                moved[name] = os.pathsep.join(self._moved(folder, copy) for folder in value.split(os.pathsep))
        return moved

    def _moved(self, folder: str, copy: Copy) -> str:
        if not is_within(folder, self.snapshot.top):
            return folder
        path = self.snapshot.from_root(folder)
        return (
            os.path.normpath(os.path.join(copy.top, path)) if path == "." or path in self.snapshot.folders else folder
        )

    def _new_copy(self) -> Copy:
        # The folder keeps its name, from which some tools take the project's.
        name = os.path.relpath(self.snapshot.top, os.path.dirname(self._workspace()))
        top = os.path.normpath(os.path.join(self._scratch, f"copy-{next(self._numbers)}", name))
        return Copy(self.snapshot, top, self._stop)

    def _workspace(self) -> str:
        """The tree's top, or the folder above it where the repository was checked out with `path:`."""
        workspace = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or self.snapshot.top)
        return workspace if is_within(self.snapshot.top, workspace) else self.snapshot.top

    def _links(self, workspace: Workspace, paths: list[str]) -> list[str]:
        if workspace.link is not None:
            return self._existing("link", workspace.link)
        # Each package of a monorepo may have its own; one that is part of the tree, as a fixture is, gets copied.
        packages = (path.removesuffix("package.json") for path in paths if path.endswith("/package.json"))
        in_tree = {path.partition("node_modules/")[0] for path in paths if "node_modules/" in path}
        nested = (
            f"{package}node_modules"
            for package in packages
            if package not in in_tree and "node_modules/" not in package
        )
        usual = dict.fromkeys([self.snapshot.from_root("node_modules"), "node_modules", *nested])
        return [path for path in usual if os.path.isdir(os.path.join(self.snapshot.top, path))]

    def _existing(self, key: str, paths: tuple[str, ...]) -> list[str]:
        for path in paths:
            if ".git" in path.lower().split("/"):
                raise NotPlanted(f"`workspace.{key}` may not name `.git`, as the copy has its own: remove it")
            if not os.path.lexists(os.path.join(self.snapshot.root, path)):
                raise NotPlanted(f"`workspace.{key}` names {quote(path)}, which does not exist: create or remove it")
        return [self.snapshot.from_root(path) for path in paths]
