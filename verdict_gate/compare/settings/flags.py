"""Turning a command's arguments into settings. Only the data says which flags take a value."""

import re
from collections.abc import Callable, Iterator, Sequence

from verdict_gate.compare.settings.knowledge import Direction, shared
from verdict_gate.compare.settings.setting import LISTS, PATHS, Origin, Setting
from verdict_gate.compare.settings.tables import settings_in

_SWITCHES = (Direction.STRICT, Direction.LAX, Direction.MEASURES, Direction.NEUTRAL, None)
_LIKE_A_PATH = r"[\w.*{},/-]*[\w*}][/*][\w.*{},/-]*"
_VARIABLE = r"\$(?:\(\)|[@*]|\{?[A-Z_]{2})"


def settings_of_words(
    words: Sequence[str], origin: Origin, is_a_path: Callable[[str, bool], bool]
) -> Iterator[Setting]:
    """`is_a_path` is told whether the word follows an unknown flag, which may take it as its value."""
    waiting, follows_a_flag = list(reversed(words)), False
    while waiting:
        word = waiting.pop()
        if word.startswith("-") and word.strip("-"):
            flag, value, direction = _taken_apart(word, origin)
            if value is None and direction not in _SWITCHES and waiting and not waiting[-1].startswith("-"):
                value = waiting.pop()
            follows_a_flag = value is None and direction is None
            yield from _of_a_flag(flag, value, direction, origin)
            continue
        path, _, test = word.partition("::")
        if is_a_path(path, follows_a_flag) or (not follows_a_flag and re.fullmatch(_LIKE_A_PATH, path)):
            yield Setting(PATHS, Direction.INCLUDES, path, PATHS, origin)
            yield from [Setting("tests", Direction.NARROWS, word, "tests", origin)] if test else ()
        elif re.match(shared()["unread-paths"], word):
            yield Setting(PATHS, Direction.UNREAD, word, PATHS, origin)
        follows_a_flag = False


def _taken_apart(word: str, origin: Origin) -> tuple[str, str | None, Direction | None]:
    """Split `--name=value`, and `-Xvalue` if there is no such name."""
    flag, equals, value = word.partition("=")
    direction = _direction_of(flag, origin)
    if direction is None and word[1] != "-" and (short := _direction_of(word[:2], origin)) not in _SWITCHES:
        return word[:2], word[2:], short
    return flag, value if equals else None, direction


def _direction_of(flag: str, origin: Origin) -> Direction | None:
    """One such as `-Da.b.skip` sets a property, which may be anything."""
    knowledge = origin.knowledge
    return None if re.match(r"-[^-].*\.", flag) else knowledge.direction_of(knowledge.name_of(_keys(flag)))


def _keys(flag: str) -> tuple[str, ...]:
    return tuple(flag.lstrip("-").split("."))


def _of_a_flag(flag: str, value: str | None, direction: Direction | None, origin: Origin) -> Iterator[Setting]:
    name = origin.knowledge.name_of(_keys(flag))
    if direction is Direction.OVERRIDES:
        if pair := re.fullmatch(r"(?s)\s*([\w.@/-]+)\s*[=:](.*)", value or ""):
            keys = (name, pair[1]) if name == "rules" else tuple(pair[1].split("."))
            yield from settings_in(re.sub(r"""[\[\]"']""", "", pair[2]).strip(), origin, keys)
    elif direction is None and flag.startswith("--no-") and _direction_of(flag[5:], origin):
        yield from (one._replace(written=flag) for one in settings_in(False, origin, (flag[5:],)))
    elif direction not in (None, Direction.NARROWS) and re.match(_VARIABLE, value or ""):
        yield Setting(name, Direction.UNREAD, value or "", flag, origin)
    elif direction and (value is not None or direction not in LISTS):
        yield from (
            one._replace(written=flag) for one in settings_in(True if value is None else value, origin, _keys(flag))
        )
