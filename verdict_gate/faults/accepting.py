"""Choosing the entries of `except` that accept some blind files, and the next files of their kind."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from verdict_gate.faults.swept_files import as_glob, matching
from verdict_gate.tools.catalog import catalog
from verdict_gate.workspace.paths import ancestors


def entries_to_accept(blind: Collection[str], seen: Iterable[str]) -> list[str]:
    """Name each blind file by the pattern that most of them follow, unless a seen file fits that too."""
    partly_seen = {glob for path in seen for glob, _ in _patterns(path)}
    blind_in = Counter(glob for path in blind for glob, _ in _patterns(path))

    def entry(path: str) -> str:
        fitting = (glob for glob, is_usual in _patterns(path) if is_usual or blind_in[glob] > 1)
        return max(
            (glob for glob in fitting if glob not in partly_seen), key=blind_in.__getitem__, default=as_glob(path)
        )

    return list(dict.fromkeys(map(entry, blind)))


def renewed_entries(old: Sequence[str], offered: Sequence[str], unproved: Collection[str]) -> tuple[str, ...]:
    """Keep the old entries that a file still needs, and add the offered ones for the files that they leave."""
    files_of = {glob: set(matching(glob, unproved)) for glob in (*old, *offered)}
    accepted = {path for glob in old for path in files_of[glob]}
    added = [glob for glob in offered if files_of[glob] - accepted]
    newly_accepted = {path for glob in added for path in files_of[glob]}
    return *(glob for glob in old if files_of[glob] - newly_accepted), *added


def _patterns(path: str) -> Iterator[tuple[str, bool]]:
    """Yield each pattern that the path follows, and whether it is a usual one. The one to prefer comes first."""
    known, name = catalog(), path.rpartition("/")[2]
    # Of the folders that hold the same files, the innermost accepts the least besides.
    folders = {folder: folder.rpartition("/")[2] for folder in ancestors(path)}
    yield from ((f"{as_glob(folder)}/**", own in known.usual_folders) for folder, own in folders.items())
    yield from ((f"**/{own}/**", False) for own in dict.fromkeys(folders.values()) if own in known.usual_folders)
    if folder := path.rpartition("/")[0]:  # The check may see only some of its subfolders.
        yield f"{as_glob(folder)}/*", folders[folder] in known.usual_folders
    _, *parts = name.split(".")
    for count in range(2, len(parts) + 1):
        yield f"**/*{as_glob('.'.join(['', *parts[-count:]]))}", parts[-count] in known.usual_marks
    if parts and name.startswith("test_"):
        yield f"**/test_*.{as_glob(parts[-1])}", True
    if ending := re.search(r"_(?:test|spec|pb2)\.\w+$", name):
        yield f"**/*{ending[0]}", True
