"""The files that `init` found a check blind to, in few words. A path is masked before it is cut into parts."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.core.text import first_few, one_line, plural, quote
from verdict_gate.init.draft import Draft
from verdict_gate.workspace.paths import ancestors

_MOST_FOLDERS = 20
_MOST_PLACES = 3


class BlindFiles(NamedTuple):
    """The files to which just these controls are blind."""

    controls: Sequence[str]
    paths: Sequence[str]
    seen: Sequence[str]  # The files that these controls do see.

    def by_folder(self) -> list[str]:
        """A folder in which no file is seen takes one line, with all that lies below it."""
        partly_seen = {folder for path in self.seen for folder in ancestors(path)}
        names = defaultdict(list)
        for path in self.paths:
            folder = min(set(ancestors(path)) - partly_seen, key=len, default=posixpath.dirname(path))
            names[f"{folder or '.'}/"].append(path.removeprefix(f"{folder}/"))
        lines = [one_line(f"{folder} ({len(own):,}): {first_few(own)}") for folder, own in sorted(names.items())]
        rest = len(lines) - _MOST_FOLDERS
        return [*lines[:_MOST_FOLDERS], f"and {plural(rest, 'more folder')}"] if rest > 0 else lines


def blind_files(drafts: Sequence[Draft], mask: Callable[[str], str]) -> Iterator[BlindFiles]:
    """Each file is in one group, even if several controls are blind to it."""
    seen = {draft.id: draft.facts.sweep.seen for draft in drafts if draft.is_open and draft.facts}
    controls_of, paths_of = defaultdict(list), defaultdict(list)
    for draft in drafts:
        for path in set(draft.blind) if draft.id in seen else ():
            controls_of[path].append(draft.id)
    for path, controls in sorted(controls_of.items()):
        paths_of[tuple(controls)].append(mask(path))
    for ids, paths in paths_of.items():
        yield BlindFiles(ids, paths, [mask(path) for name in ids for path in seen[name]])


def in_a_phrase(groups: Sequence[BlindFiles]) -> str:
    """Count the files, and name the entries of the top folder that hold the most. With no file the result is empty."""
    tops = Counter("".join(path.partition("/")[:2]) for group in groups for path in group.paths)
    places = [quote(top) for top, _ in tops.most_common()]
    if not places:
        return ""
    if 1 < len(places) <= _MOST_PLACES:
        where = f"{', '.join(places[:-1])} and {places[-1]}"
    else:
        where = first_few(places, _MOST_PLACES)
    return f"{plural(tops.total(), 'file')} that a check can't see, in {where}"
