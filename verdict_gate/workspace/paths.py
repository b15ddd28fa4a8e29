"""Questions about where a path lies."""

import os
from collections.abc import Iterator


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def relative_path(path: str, folder: str) -> str:
    """Spell `path` from `folder`, with forward slashes on every platform."""
    return os.path.relpath(path, folder).replace(os.sep, "/")


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders that lead to a relative path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def find_repo_root(folder: str) -> str | None:
    """Find the root of the git repository that holds `folder`, if there is one."""
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder
