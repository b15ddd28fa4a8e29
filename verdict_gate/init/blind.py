"""The files that `init` found a check blind to, in few words. A path is masked before it is cut into parts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.init.draft import Draft

_MOST_PLACES = 3


class BlindFiles(NamedTuple):
    """The files to which just these controls are blind."""

    controls: Sequence[str]
    paths: Sequence[str]
    entries: Container[str]  # Those of `except`, in the first of the controls.


def blind_files(drafts: Sequence[Draft], mask: Callable[[str], str]) -> Iterator[BlindFiles]:
    """Each file is in one group, even if several controls are blind to it."""
    proved = {draft.id: draft for draft in drafts if draft.is_open and draft.facts}
    controls_of, paths_of = defaultdict(list), defaultdict(list)
    for draft in proved.values():
        for path in set(draft.blind):
            controls_of[path].append(draft.id)
    for path, controls in sorted(controls_of.items()):
        paths_of[tuple(controls)].append(mask(path))
    for ids, paths in paths_of.items():
        yield BlindFiles(ids, paths, set(map(mask, proved[ids[0]].excepted)))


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
