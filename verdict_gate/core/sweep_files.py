"""A sweep's files: those that its globs choose, and the entries of `except` that would accept the blind ones."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from verdict_gate.core.folders import ancestors
from verdict_gate.core.globs import any_path_glob
from verdict_gate.core.sweep import Sweep, Target

# A glob can't spell these, so `?` stands in for each.
_NOT_IN_A_GLOB = r"[*\\\x00-\x1f\ud800-\udfff]|\{(?=[^{}]*,)|^\s|(?<=^[A-Za-z]):"


class SweptFiles(NamedTuple):
    """Their paths are relative to the working directory."""

    sweep: Sweep
    targets: Mapping[str, Target]
    excepted: Mapping[str, list[str]]  # The files that each entry of `except` leaves out.
    links: Mapping[str, str]  # Where each link leads, since a tool may name a file by a link to it.
    not_text: list[str]
    without_form: list[str]  # No form of the stock fault fits these.
    unmatched_globs: list[str]  # The entries of `files` that match nothing.


def matching(glob: str, paths: Collection[str]) -> list[str]:
    """List the paths that match an entry of `files` or `except`. A plain path may also name a whole folder."""
    if re.search(r"[*?{]", glob):
        return list(filter(any_path_glob((glob,)).fullmatch, paths))
    return [glob] if glob in paths else [path for path in paths if path.startswith(f"{glob}/")]


def entries_to_accept(blind: Collection[str], seen: Iterable[str]) -> list[str]:
    """Name the blind files. A folder of several, in which no file was seen, becomes one glob."""
    partly_seen = {folder for path in seen for folder in ancestors(path)}
    blind_in = Counter(folder for path in blind for folder in ancestors(path))

    def entry(path: str) -> str:
        whole = [folder for folder in ancestors(path) if folder not in partly_seen and blind_in[folder] > 1]
        # Of the folders that hold the same files, the innermost accepts the least besides.
        return f"{as_glob(max(whole, key=blind_in.__getitem__))}/**" if whole else as_glob(path)

    return list(dict.fromkeys(map(entry, blind)))


def as_glob(path: str) -> str:
    return re.sub(_NOT_IN_A_GLOB, "?", path)
