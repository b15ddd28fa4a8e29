"""Choosing which of the user's files belong in the copy."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.core.globs import is_path_glob
from verdict_gate.core.spec import WorkspaceSettings
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context
from verdict_gate.workspace.environments import active_environments, editable_folders
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.files import walk_glob
from verdict_gate.workspace.git import Git, Listing, find_git
from verdict_gate.workspace.paths import find_repo_root, is_real_folder, joined, lies_in, relative_path
from verdict_gate.workspace.user_tree import CONDA_MARK, VENV_MARK, UserTree, is_conda, is_venv, walk_all
from verdict_gate.workspace.variables import content_named_by

_CREATE_OR_REMOVE = "Create it before the gate runs, or remove the entry."


class CopyContents(NamedTuple):
    """The paths are relative to the root of the user's tree."""

    user: UserTree
    # The top of the tree, whose folder is "", then its submodules and other repositories. Without git there are none.
    repositories: dict[str, Listing]
    files: list[str]  # What git tracks or does not ignore.
    copied: list[str]  # What `workspace.copy` or a variable names.
    packages: list[str]  # The node_modules folders that are not linked.
    environments: list[str]  # The virtual environments that are not linked.
    asked_for: frozenset[str]  # What `workspace.copy` names of those environments, which is copied at any size.


def choose_contents(
    settings: WorkspaceSettings, variables: Sequence[tuple[str, str]], context: Context
) -> CopyContents:
    """List what the copy needs. `variables` are all those that a command in it will get."""
    root, repositories, listed = _list_tree(context)
    user = UserTree(root, context.workdir, context.scratch)
    listed += [user.to_repo_path(path) for path in context.unwritten if user.holds(path)]
    user = user._replace(linked=frozenset(_named_path("link", path, user) for path in settings.link))
    copied = [path for entry in settings.copy for path in _to_copy(entry, user) if not lies_in(path, user.linked)]
    asked_for = frozenset(_marked_environments(copied, user))
    apart = {*asked_for, *_marked_environments(listed, user), *_ignored_environments(repositories, user, context)}
    apart |= set(_node_modules(listed, user))
    left_out = {*user.linked, *apart}
    if user.holds(os.path.dirname(user.scratch)):  # git may not ignore the gate's own folder.
        left_out.add(user.to_repo_path(user.scratch))
    files = [path for path in listed if "__pycache__/" not in path and not (left_out and lies_in(path, left_out))]
    # An editable install names the sources as PYTHONPATH would, so the ignored files that were built there come along.
    environments = [*filter(is_venv, map(user.full, apart)), *active_environments(variables, root)]
    editable = [("PYTHONPATH", folder) for environment in environments for folder in editable_folders(environment)]
    named = content_named_by([*variables, *editable], user, files)
    # Only a folder of tools has a link to an environment of conda. Beside the sources, it would invite an install.
    conda = {path for path in named.apart if is_conda(user.full(path)) and path not in apart}
    own = sorted(path for path in {*apart, *named.apart} if not lies_in(path, user.linked))
    return CopyContents(
        user._replace(linked=user.linked | conda),
        repositories,
        files,
        [path for path in (*copied, *named.paths) if not lies_in(path, apart)],
        [path for path in own if os.path.basename(path) == "node_modules" and path not in files],
        [path for path in own if is_venv(user.full(path))],
        asked_for,
    )


def _list_tree(context: Context) -> tuple[str, dict[str, Listing], list[str]]:
    """Return the folder to copy, its repositories, and the paths in it."""
    workdir, git = context.workdir, find_git(context)
    root = find_repo_root(workdir) or workdir
    if git is None:
        paths, apart = UserTree(root, workdir, context.scratch).walk("")
        return root, {}, [*paths, *(f"{folder}/{VENV_MARK}" for folder in apart if is_venv(os.path.join(root, folder)))]
    repositories = dict(_list_repositories(root, "", git))
    in_workdir = relative_path(workdir, root) + "/"
    if root != workdir and not any(path.startswith(in_workdir) for path in _paths_in(repositories)):
        # The repository ignores the working directory, so that folder is copied on its own.
        root, repositories = workdir, dict(_list_repositories(workdir, "", git))
    return root, repositories, _paths_in(repositories)


def _list_repositories(root: str, folder: str, git: Git) -> Iterator[tuple[str, Listing]]:
    listing = git.list_files(os.path.join(root, folder))
    yield folder, listing
    for path in (*listing.submodules, *listing.untracked_repositories):
        nested = os.path.join(root, folder, path)
        if os.path.exists(os.path.join(nested, ".git")) and is_real_folder(os.lstat(nested)):
            yield from _list_repositories(root, joined(folder, path), git)


def _paths_in(repositories: dict[str, Listing]) -> list[str]:
    return [
        joined(folder, path)
        for folder, listing in repositories.items()
        for path in (*listing.tracked, *listing.untracked)
    ]


def _marked_environments(files: Iterable[str], user: UserTree) -> Iterator[str]:
    """Yield the environments whose files are among these, as they are if git does not ignore them."""
    for path in files:
        for mark in (f"/{VENV_MARK}", f"/{CONDA_MARK}"):
            if path.endswith(mark) and user.is_installed(path.removesuffix(mark)):
                yield path.removesuffix(mark)
        if "env" in os.path.basename(path) and is_venv(user.full(path)):  # This is a link to one.
            yield path


def _ignored_environments(repositories: Iterable[str], user: UserTree, context: Context) -> Iterator[str]:
    """Yield each one that is an ignored folder, as `.venv` is, or that lies directly in one, as those of tox do."""
    for repository in repositories:
        for ignored in Git(context).list_ignored(user.full(repository)):
            full = user.full(path := joined(repository, ignored))
            if is_venv(full) or is_conda(full):
                yield path
            elif os.path.isdir(full) and os.access(full, os.R_OK) and user.holds(os.path.realpath(full)):
                yield from (f"{path}/{name}" for name in os.listdir(full) if is_venv(os.path.join(full, name)))


def _node_modules(files: list[str], user: UserTree) -> list[str]:
    """Find the node_modules folders: in the working directory, at the root, and beside each package.json.

    A package's own folder does not count if it is part of the tree, as a test fixture is.
    """
    packages = [path.removesuffix("package.json") for path in files if path.endswith("/package.json")]
    part_of_the_tree = {path.partition("node_modules/")[0] for path in files if "node_modules/" in path}
    candidates = [user.to_repo_path("node_modules"), "node_modules"]
    for package in packages:
        if package not in part_of_the_tree and "node_modules/" not in package:
            candidates.append(f"{package}node_modules")
    return [path for path in candidates if os.path.isdir(user.full(path))]


def _to_copy(entry: str, user: UserTree) -> list[str]:
    """List what one entry of `workspace.copy` names. A glob does not look into an installed or a linked folder."""
    if not is_path_glob(entry) or os.path.lexists(os.path.join(user.workdir, entry)):
        paths = walk_all(user.root, _named_path("copy", entry, user))
        return [path for path in paths if ".git" not in path.split("/") and user.holds(user.full(path))]

    def is_own(full: str) -> bool:
        path = user.to_repo_path(full)
        is_apart = path in user.linked or (path != "." and user.is_installed(path))
        return user.holds(full) and not is_apart and ("__pycache__" in entry or os.path.basename(path) != "__pycache__")

    found = walk_glob(user.workdir, entry, lambda full: is_own(full) and not os.path.islink(full))
    matches = {user.to_repo_path(full) for full in found if is_own(full)}
    if not matches:
        raise NotPlanted(f"`workspace.copy` names {quote(entry)}, which matches nothing. {_CREATE_OR_REMOVE}")
    outermost = (path for path in matches if not lies_in(path.rpartition("/")[0], matches))
    return [path for match in outermost for path in user.walk(match).paths]


def _named_path(key: str, path: str, user: UserTree) -> str:
    """Check a path in one key of `[workspace]`, and make it relative to the repository's root."""
    if ".git" in path.lower().split("/"):
        raise NotPlanted(f"`workspace.{key}` names `.git`, but the copy has its own. Remove that entry.")
    if not os.path.lexists(os.path.join(user.workdir, path)):
        raise NotPlanted(f"`workspace.{key}` names {quote(path)}, which does not exist. {_CREATE_OR_REMOVE}")
    return user.to_repo_path(path)
