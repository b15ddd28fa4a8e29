"""The folders of a relative path with forward slashes."""

from collections.abc import Iterator


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders that lead to a relative path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path
