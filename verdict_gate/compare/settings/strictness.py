"""Which of the settings in force for one file have become looser. This judges only, and reads nothing."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

from verdict_gate.compare.difference import RETRIED
from verdict_gate.compare.settings.knowledge import Direction, Knowledge, rank_in
from verdict_gate.compare.settings.loosening import SWITCHED_ON, Loosening, without_versions
from verdict_gate.compare.settings.rules import rules_switched_off
from verdict_gate.compare.settings.setting import PATHS, PRESETS, RULES, Setting
from verdict_gate.compare.settings.setup import InForce, is_true
from verdict_gate.core.text import likeness, quote

# All the terms of a condition must hold, and each is a set of alternatives.
Term = frozenset[Hashable]

_WARNING, _ERROR = 2, 3  # Their ranks among the levels.
_ALIKE = 0.9
# What it means if a value falls, and the strength of one that is not set.
_MEANINGS: dict[Direction | None, tuple[str, float | None]] = {
    Direction.STRICT: ("The check is less strict.", 0),
    Direction.LAX: ("The check lets more pass.", 0),
    Direction.FLOOR: ("The number is lower or gone, so more passes.", -math.inf),
    Direction.CEILING: ("The limit is higher, or gone.", -math.inf),
    Direction.LEVEL: ("The rule is off, or has a lower level.", 0),
    Direction.SEVERITY: ("Only graver findings fail the check.", 0),
    Direction.MEASURES: ("Nothing is measured, so the thresholds hold nothing back.", 0),
    Direction.TASTE: ("The check allows more.", None),
    Direction.RETRIES: (RETRIED, 0),
}


def loosenings(before: InForce, after: InForce, knowledge: Knowledge, *, became_a_program: bool) -> Iterator[Loosening]:
    old, new = ([one for own in in_force.values() for one in own] for in_force in (before, after))
    known = {one.value for one in old if _is_unread(one)}
    unread = [one for one in new if _is_unread(one) and one.value not in known]
    switches_on = any(one.name in ("", PRESETS) for one in unread) or _has_a_higher_group(before, after, knowledge)
    found = (
        *_of_values(before, after, knowledge),
        *rules_switched_off(before, after, knowledge),
        *_of_lists(before, after),
    )
    for one in found:
        if one.is_weaker and not any(own.written for own in one.after):
            yield _unless_it_lives_on(one, old, new, unread, became_a_program)
        elif one.is_weaker and not one.before and one.setting.direction in (Direction.LEVEL, *RULES):
            yield one.only_noted(SWITCHED_ON) if switches_on else _unless_a_plugin_has_it(one, new)
        elif one.is_weaker and one.setting.direction is Direction.LEVEL:
            yield _unless_a_plugin_has_it(one, new)
        else:
            yield one


def _has_a_higher_group(before: InForce, after: InForce, knowledge: Knowledge) -> bool:
    def rank(in_force: InForce, name: str) -> int:
        return next((rank_in("levels", one.value) or 0 for one in in_force.get((name, Direction.LEVEL), ())), 0)

    return any(rank(after, name) > max(rank(before, name), _WARNING - 1) for name in knowledge.rule_groups)


def _is_unread(setting: Setting) -> bool:
    """Whether it brings in settings that the gate can't see."""
    return setting.direction is Direction.UNREAD or setting.name == PRESETS


def _unless_it_lives_on(
    gone: Loosening, old: Sequence[Setting], new: Sequence[Setting], unread: Sequence[Setting], became_a_program: bool
) -> Loosening:
    """A setting that is gone from a file may have another name now, or stand in something that is new and unread."""
    was = gone.before[0]
    if was.name == PRESETS:  # One preset is no stand-in for another, unless only a run would show which it is.
        may_be_elsewhere = became_a_program or any(one.direction is Direction.UNREAD for one in unread)
    else:
        above = ("", PRESETS) if was.origin.file else ()
        may_be_elsewhere = any(one.name in above or f"{was.name}.".startswith(f"{one.name}.") for one in unread)
    if may_be_elsewhere:
        return gone.only_noted("It may now be set in a place that the gate can't read.")
    is_a_warning = was.direction is Direction.LEVEL and rank_in("levels", was.value) == _WARNING
    on_warnings = (one for one in new if one.written and "warn" in one.name and one.direction is not Direction.LEVEL)
    if is_a_warning and any(map(_is_unread, new)) and not any(on_warnings):  # Such as `--max-warnings`.
        return gone.only_noted("A warning failed nothing, and the rule now has the level that a preset gives it.")
    old_names = {one.name for one in old}
    alike = (one for one in new if one.direction is was.direction is Direction.LEVEL and one.value == was.value)
    for other in alike:
        last_names = (re.split(r"[./]", one.name)[-1] for one in (was, other))
        if other.name not in old_names and likeness(*last_names) >= _ALIKE:
            return gone.only_noted(f"The rule seems to be called {quote(other.written)} now.")
    return gone


def _unless_a_plugin_has_it(loosening: Loosening, new: Sequence[Setting]) -> Loosening:
    """A rule must be off for a plugin's rule of the same name to work."""
    own = loosening.setting.name.rpartition(".")[2]
    errors = (one for one in new if one.direction is Direction.LEVEL and rank_in("levels", one.value) == _ERROR)
    other = next((one for one in errors if one.name.endswith(f"/{own}")), None)
    return loosening.only_noted(f"{quote(other.written)} takes its place.") if other else loosening


def _of_values(before: InForce, after: InForce, knowledge: Knowledge) -> Iterator[Loosening]:
    """Judge the switches, the numbers and the levels."""
    has_a_floor = any(direction is Direction.FLOOR for _, direction in before)
    for name, direction in dict.fromkeys([*before, *after]):
        if (
            direction in _MEANINGS
            and name not in knowledge.implies
            and (has_a_floor or direction is not Direction.MEASURES)
        ):
            old, new = before.get((name, direction), ()), after.get((name, direction), ())
            if (is_weaker := _has_fallen(direction, old, new, knowledge)) is not None:
                lost = name if any(one.cause for one in (*old, *new)) else ""
                yield Loosening(is_weaker, old, new, _MEANINGS[direction][0], lost)


def _has_fallen(
    direction: Direction | None, old: Sequence[Setting], new: Sequence[Setting], knowledge: Knowledge
) -> bool | None:
    """The result is None if it has not, and false if that is only to be noted."""
    was, now = (_strength(direction, own[-1].value) if own else None for own in (old, new))
    unset, usual = _MEANINGS[direction][1], rank_in("levels", knowledge.usual_level)
    is_weaker = direction not in (Direction.TASTE, Direction.RETRIES)
    if was is None and now is not None:  # Nothing says what the tool's default was.
        if direction is Direction.LEVEL:
            was, is_weaker = usual or _ERROR, bool(usual or not now)
        elif direction is Direction.STRICT:
            was, is_weaker = 1, False
        elif direction is Direction.TASTE and new[-1].value == "true":
            was = 0
    elif direction is Direction.LEVEL and (was, now, usual) == (_WARNING, None, _ERROR):
        return None
    was, now = unset if was is None else was, unset if now is None else now
    return is_weaker if was is not None and now is not None and now < was else None


def _strength(direction: Direction | None, value: str) -> float | None:
    """The higher, the stricter. It is None for a value that says nothing of that."""
    if direction in (Direction.STRICT, Direction.MEASURES):
        return is_true(value)
    if direction is Direction.LAX or (direction is Direction.TASTE and value in ("true", "false")):
        return -is_true(value)
    if direction is Direction.LEVEL:
        return rank_in("levels", value)
    if direction is Direction.SEVERITY:
        return None if (rank := rank_in("severities", value)) is None else -rank
    if not re.fullmatch(r"-?(?:\d+\.?\d*|Infinity)%?", value):
        return None
    number = float(value.removesuffix("%"))
    if direction is Direction.FLOOR:
        return number or -math.inf
    return -number if number >= 0 else -math.inf  # A limit below zero is none.


def _of_lists(before: InForce, after: InForce) -> Iterator[Loosening]:
    for (name, direction), items in after.items():
        old = before.get((name, direction), ())
        if direction is Direction.ALLOWS:
            known = {without_versions(one.value) for one in old}
            added = (one for one in items if one.value and without_versions(one.value) not in known)
            yield from (Loosening(False, (), [one], "It is one more exception.") for one in added)
        elif direction is Direction.UNREAD and name == PATHS and not old:
            yield Loosening(
                False, before.get((name, Direction.INCLUDES), ()), items, "The gate can't tell which files these are."
            )
        elif direction is Direction.NARROWS:
            replaced = [one for one in old if all(one.value != kept.value for kept in items)]
            for one in (one for one in items if one.value and terms_gained(old, one)):
                yield Loosening(True, replaced, [one], "It leaves out more than before.")


def new_terms(before: Sequence[Term], after: Iterable[Term]) -> list[Term]:
    """List the terms that don't follow from an old one. One that has only gained alternatives does."""
    return [term for term in after if not any(old <= term for old in before)]


def terms_gained(old: Sequence[Setting], new: Setting) -> list[Term]:
    """A selection of tests may be an expression, such as `not slow and not network`, or a list to skip."""
    separator = " and |," if new.name.endswith("skip") else " and "

    def terms(text: str) -> list[Term]:
        return [frozenset(map(str.strip, part.strip(" ()").split(" or "))) for part in re.split(separator, text)]

    return new_terms([term for one in old for term in terms(one.value)], terms(new.value))
