"""Where a path lies, and spelling a file from the repository's root, as GitHub needs it in an annotation."""

import os
import stat
from collections.abc import Container, Iterator, Mapping

from verdict_gate.core.problem import Place, Problem
from verdict_gate.process.context import Context

_JUNCTION_TAG = 0xA0000003


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders that lead to a relative path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def relative_path(path: str, folder: str) -> str:
    """Spell `path` from `folder`, with forward slashes on every platform."""
    return os.path.relpath(path, folder).replace(os.sep, "/")


def lies_in(path: str, folders: Container[str]) -> bool:
    """Whether a relative path is one of the folders, or below one."""
    return path in folders or any(folder in folders for folder in ancestors(path))


def joined(folder: str, name: str) -> str:
    """Join the parts of a relative path, of which either may be empty."""
    return f"{folder}/{name}" if folder and name else folder or name


def is_link(status: os.stat_result) -> bool:
    """Whether `status` is a symbolic link's, or a Windows junction's, which calls itself a folder."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def is_real_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def status_of(path: str) -> os.stat_result | None:
    """Describe `path` without following a link. The result is None if nothing is there."""
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def find_repo_root(folder: str) -> str | None:
    """Find the root of the git repository that holds `folder`, if there is one."""
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def github_workspace(repo_root: str, env: Mapping[str, str]) -> str:
    """Return the repository's root, or the folder above it if actions/checkout was given a `path`."""
    workspace = os.path.realpath(env.get("GITHUB_WORKSPACE") or repo_root)
    return workspace if is_within(repo_root, workspace) else repo_root


def repository_root(context: Context) -> str:
    """Find the root of the checkout. Without git that is the job's workspace, or else the working directory."""
    workdir, workspace = context.workdir, context.env.get("GITHUB_WORKSPACE")
    candidates = [find_repo_root(workdir), workspace and os.path.realpath(workspace)]
    return max((folder for folder in candidates if folder and is_within(workdir, folder)), key=len, default=workdir)


def path_from_root(full: str, root: str) -> str:
    """Spell an absolute path from the repository's root, if it lies there."""
    real = os.path.realpath(full)
    return relative_path(real, root) if is_within(real, root) else real.replace(os.sep, "/")


def from_repo_root(place: Place, context: Context) -> Place:
    """Convert a place whose file is absolute, or relative to the working directory."""
    return place._replace(file=path_from_root(os.path.join(context.workdir, place.file), repository_root(context)))


def problems_from_repo_root(problems: tuple[Problem, ...], context: Context) -> tuple[Problem, ...]:
    return tuple(
        problem._replace(place=from_repo_root(problem.place, context)) if problem.place else problem
        for problem in problems
    )


def with_full_path(place: Place, context: Context) -> Place:
    """Undo `from_repo_root`, for a UsageError, whose places are converted as it is published."""
    return place._replace(file=os.path.join(repository_root(context), place.file))
