"""Globs. Every key of the manifest that holds a path has the same dialect, and an id is matched as one name."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import product
from math import prod

_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_ANY_FOLDER = "(?:[^/]*+/)"


def has_wildcard(glob: str) -> bool:
    return "*" in glob or "?" in glob


def name_matches(glob: str, name: str) -> bool:
    """Match an id or the like. Only `*` and `?` are special, so that `test_total[1]` matches itself."""
    return fnmatchcase(name, glob.replace("[", "[[]")) if has_wildcard(glob) else name == glob


def is_path_glob(path: str) -> bool:
    return has_wildcard(path) or bool(_CHOICE.search(path))


def path_matches(glob: str, path: str) -> bool:
    """`*` and `?` stop at `/`, `**` stands for any folders, and `{js,ts}` for each of its parts.

    A plain path may also name a whole folder.
    """
    pattern = _compiled(glob)
    return path == glob or (bool(pattern.fullmatch(f"{path}/")) if pattern else path.startswith(f"{glob}/"))


def count_choices(glob: str) -> int:
    return prod(choice.count(",") + 1 for choice in _CHOICE.findall(glob))


def without_choices(glob: str) -> list[str]:
    """Spell the glob out, once for each way to choose from its braces."""
    pieces = (piece.split(",") if index % 2 else [piece] for index, piece in enumerate(_CHOICE.split(glob)))
    return ["".join(chosen) for chosen in product(*pieces)]


@lru_cache(maxsize=4096)
def _compiled(glob: str) -> re.Pattern[str] | None:
    """The pattern is for a path with a slash after its last name too."""
    return re.compile("|".join(map(_path_pattern, without_choices(glob)))) if is_path_glob(glob) else None


def _path_pattern(glob: str) -> str:
    runs = [""]  # The patterns for the names between one `**` and the next.
    for name in re.sub(r"(?<![^/])\*\*$", "**/*", glob).split("/"):
        if name == "**":
            runs.append("")
        else:
            runs[-1] += _name_pattern(name)
    return _joined(runs, _ANY_FOLDER)


def _name_pattern(name: str) -> str:
    runs = ["[^/]".join(map(re.escape, run.split("?"))) for run in f"{name}/".split("*")]
    return f"(?>{_joined(runs, '[^/]')})"


def _joined(runs: list[str], filler: str) -> str:
    """Put any number of `filler` between the runs.

    Each run has a fixed length, so the first place where an inner one fits is as good as any later. It is never given
    back, and so no glob takes exponential time.
    """
    first, *rest = runs
    return first + "".join(f"(?>{filler}*?{run})" for run in rest[:-1]) + (f"{filler}*{rest[-1]}" if rest else "")
