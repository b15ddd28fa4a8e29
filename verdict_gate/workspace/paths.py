"""Questions about where a path lies."""

import os
import stat
from collections.abc import Container, Mapping

from verdict_gate.core.folders import ancestors

_JUNCTION_TAG = 0xA0000003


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
