"""The copies of one gate run. Each job that needs one gets its own, and each is a git repository."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from verdict_gate.core.spec import WorkspaceSettings
from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import choose_contents, walk
from verdict_gate.workspace.copy import Copy
from verdict_gate.workspace.errors import copy_errors_as_not_planted
from verdict_gate.workspace.git import find_git, without_repository_variables
from verdict_gate.workspace.paths import is_within
from verdict_gate.workspace.snapshot import Snapshot


class CopyPool:
    def __init__(self, settings: WorkspaceSettings, context: Context) -> None:
        """Take the snapshot, and add a repository to it. Raise NotPlanted if the tree can't be copied."""
        self._context = context
        self._git = find_git(context)
        self._idle: list[Copy] = []
        with copy_errors_as_not_planted():
            contents = choose_contents(settings, context)
            self.snapshot = Snapshot(contents, context)
            self._github_workspace = _github_workspace(contents.repo_root, context.env)
            if self._git:
                first = self._new_copy()
                first.reset()
                self._git.commit_all(first.root, contents.repo_root, [*contents.linked, *contents.copied])
                self.snapshot.add(first.root, walk(first.root, ".git"))
                self._idle.append(first)
            # This comes after the commit, so that the copy does not track what the user's repository ignores.
            self.snapshot.add_ignored(contents)

    @contextmanager
    def lend(self, changes: Mapping[str, bytes | None]) -> Iterator[Copy]:
        """Lend a clean copy for one run, with `changes` applied and staged."""
        try:
            copy = self._idle.pop()
        except IndexError:
            copy = self._new_copy()
        with copy_errors_as_not_planted():
            copy.reset()
            copy.apply(changes)
            if self._git:
                self._git.stage(copy.root, changes)
        yield copy
        self._idle.append(copy)

    def environment(self, copy: Copy) -> dict[str, str]:
        """Return the user's environment, changed so that what led to the user's tree leads to the copy."""
        repo_root = self.snapshot.repo_root
        env = without_repository_variables(self._context.env)
        env.pop("UV_PROJECT_ENVIRONMENT", None)  # With it, `uv run` would install the copy into the user's environment.
        for name, value in env.items():
            if name.endswith("PATH") and repo_root in value:
                env[name] = os.pathsep.join(self._folder_in_copy(folder, copy) for folder in value.split(os.pathsep))
        workspace = os.path.join(copy.root, os.path.relpath(self._github_workspace, repo_root))
        return env | {"GITHUB_WORKSPACE": os.path.normpath(workspace)}

    def _folder_in_copy(self, folder: str, copy: Copy) -> str:
        """Return the copy's counterpart of one of the user's folders, or the same folder if it was not copied."""
        if is_within(folder, self.snapshot.repo_root):
            path = self.snapshot.to_repo_path(folder)
            if path == "." or path in self.snapshot.folders:
                return os.path.normpath(os.path.join(copy.root, path))
        return folder

    def _new_copy(self) -> Copy:
        # The folder keeps its name, since some tools take the project's name from it.
        name = os.path.relpath(self.snapshot.repo_root, os.path.dirname(self._github_workspace))
        root = os.path.normpath(os.path.join(self._context.new_path("copy"), name))
        return Copy(self.snapshot, root, self._context)


def _github_workspace(repo_root: str, env: Mapping[str, str]) -> str:
    """Return the repository's root, or the folder above it if actions/checkout was given a `path`."""
    workspace = os.path.realpath(env.get("GITHUB_WORKSPACE") or repo_root)
    return workspace if is_within(repo_root, workspace) else repo_root
