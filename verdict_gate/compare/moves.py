"""Which files have moved. Git can't say that of a file that is not yet tracked, so it is worked out here."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from zlib import crc32

from verdict_gate.core import limits
from verdict_gate.workspace.revisions import Revision

_SAMPLE_LINES = 64
_MOST_OWNERS = 8  # A line that more files share says nothing about any of them.


def find_moves(old: Revision, new: Revision) -> dict[str, str]:
    """Map each old path to its new one. The same contents count first, and then half of the lines."""
    gone = dict.fromkeys(path for path in old.entries if path not in new.entries)
    added = dict.fromkeys(path for path in new.entries if path not in old.entries)
    moves: dict[str, str] = {}

    def take(pairs: Iterable[tuple[str, str]]) -> None:
        for before, after in list(pairs):
            if before in gone and after in added:
                moves[before] = after
                del gone[before], added[after]

    def alike(key: Callable[[Revision, str], Hashable]) -> Iterator[tuple[str, str]]:
        by_key: dict[Hashable, list[str]] = defaultdict(list)
        for path in reversed(gone):
            by_key[key(old, path)].append(path)
        return ((same.pop(), path) for path in added if (same := by_key.get(key(new, path))))

    take(alike(lambda tree, path: (tree.entries[path].id, posixpath.basename(path))))
    take(alike(lambda tree, path: tree.entries[path].id if tree.entries[path].size else (tree, path)))
    if gone and added:
        take(_by_their_lines(dict(_samples(old, list(gone))), _samples(new, list(added))))
    return moves


def _by_their_lines(
    gone: dict[str, tuple[int, ...]], added: Iterable[tuple[str, tuple[int, ...]]]
) -> list[tuple[str, str]]:
    """The best pairs come first."""
    owners: dict[int, list[str]] = defaultdict(list)
    for path, lines in gone.items():
        for line in lines[: _SAMPLE_LINES // 4]:
            owners[line].append(path)
    ranked = []
    for path, lines in added:
        votes = Counter(one for line in lines if len(own := owners.get(line, ())) <= _MOST_OWNERS for one in own)
        for before, _ in votes.most_common(3):
            share = len({*lines} & {*gone[before]}) / max(len(lines), len(gone[before]))
            if share >= 1 / 2:
                ranked.append((-share, posixpath.basename(before) != posixpath.basename(path), before, path))
    return [(before, after) for *_, before, after in sorted(ranked)]


def _samples(tree: Revision, paths: Sequence[str]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The lines with the smallest checksums stand for a file, so two alike files have alike samples."""
    for path, data in tree.stream(path for path in paths if tree.entries[path].size <= limits.WORKFLOW_CHARS):
        lines = {crc32(line) for line in map(bytes.strip, data.splitlines()) if line}
        yield path, tuple(sorted(lines)[:_SAMPLE_LINES])
