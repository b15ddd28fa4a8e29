"""Which of the settings in force for one file have become looser. This judges only, and reads nothing."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.compare.knowledge import Direction, Knowledge, rank_in
from verdict_gate.compare.settings import ALL_RULES, RULES, Setting
from verdict_gate.compare.setup import InForce, is_true
from verdict_gate.compare.terms import Term, new_terms
from verdict_gate.core.text import quote

_WARNING = 2  # The rank of that level.
_SWITCHED_ON = "It is an exception to rules that this change switches on."
_MAY_BE_ELSEWHERE = "It may now be set in a place that the gate can't read."


class Loosening(NamedTuple):
    is_weaker: bool
    before: Sequence[Setting]
    after: Sequence[Setting]
    why: str
    what: str = ""  # The rule or the setting that is lost, where the values don't say it.


def loosenings(before: InForce, after: InForce, knowledge: Knowledge, *, became_a_program: bool) -> Iterator[Loosening]:
    old_facts = {one.fact for own in before.values() for one in own}
    new = [one for own in after.values() for one in own if one.fact not in old_facts]
    unread = [one.name for one in new if one.direction is Direction.UNREAD or one.name == "extends"]
    presets = [
        one
        for one in new
        if one.name in ("extends", "load-plugins") or (one.direction is Direction.UNREAD and not one.name)
    ]
    found = [*_of_values(before, after, knowledge), *_of_rules(before, after, knowledge), *_of_lists(before, after)]
    for one in found:
        name = (one.before or one.after)[0].name
        is_gone = not one.after or not one.after[0].written
        may_be_elsewhere = any(other in ("", "extends") or f"{name}.".startswith(f"{other}.") for other in unread)
        if (
            one.is_weaker
            and is_gone
            and one.before[0].origin.file
            and (may_be_elsewhere or (became_a_program and name == "extends"))
        ):
            is_swapped = name == "extends" and not became_a_program and not any(other != "extends" for other in unread)
            yield one if is_swapped else one._replace(is_weaker=False, why=_MAY_BE_ELSEWHERE)
        elif one.is_weaker and presets and not one.before and one.after[0].direction in (Direction.LEVEL, *RULES):
            yield one._replace(is_weaker=False, why=_SWITCHED_ON)
        else:
            yield one


def _of_values(before: InForce, after: InForce, knowledge: Knowledge) -> Iterator[Loosening]:
    """Judge the switches, the numbers and the levels."""
    has_a_floor = any(direction is Direction.FLOOR for _, direction in before)
    for name, direction in dict.fromkeys([*before, *after]):
        if name in knowledge.implies or direction not in _REASONS:
            continue
        old, new = before.get((name, direction), ()), after.get((name, direction), ())
        was, now = (_strength(direction, own[-1].value) if own else None for own in (old, new))
        is_weaker = direction not in (Direction.TASTE, Direction.RETRIES)
        if was is None and now is not None and direction in (Direction.STRICT, Direction.LEVEL):
            usual = rank_in("levels", knowledge.usual_level)
            was, is_weaker = (
                (1 if direction is Direction.STRICT else usual or _WARNING + 1),
                direction is Direction.LEVEL and bool(usual or not now),
            )
        elif now is None and direction is Direction.LEVEL and was == _WARNING and knowledge.usual_level == "error":
            continue
        was, now = (_UNSET.get(direction) if one is None else one for one in (was, now))
        if direction is Direction.TASTE and new and new[-1].value == "true":
            was = was or 0
        if was is not None and now is not None and now < was and (has_a_floor or direction is not Direction.MEASURES):
            if direction is not Direction.CEILING or old:
                implied = name if any(one.cause for one in (*old, *new)) else ""
                yield Loosening(is_weaker, old, new, _REASONS[direction], implied)


_REASONS: dict[Direction | None, str] = {
    Direction.STRICT: "The check is less strict.",
    Direction.LAX: "The check lets more pass.",
    Direction.FLOOR: "The threshold is lower, or gone.",
    Direction.CEILING: "The limit is higher, or gone.",
    Direction.LEVEL: "The rule is off, or has a lower level.",
    Direction.SEVERITY: "Only graver findings fail the check.",
    Direction.MEASURES: "Nothing is measured, so the thresholds hold nothing back.",
    Direction.TASTE: "The check allows more.",
    Direction.RETRIES: "A failure is tried again, which can hide a flaky one.",
}
_UNSET: dict[Direction | None, float] = {
    **dict.fromkeys((Direction.STRICT, Direction.LAX, Direction.MEASURES, Direction.RETRIES, Direction.LEVEL), 0),
    **dict.fromkeys((Direction.FLOOR, Direction.CEILING), -math.inf),
}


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
            known = {_without_versions(one.value) for one in old}
            added = (one for one in items if one.value and _without_versions(one.value) not in known)
            yield from (Loosening(False, (), [one], "It is one more exception.") for one in added)
        elif direction is Direction.NARROWS:
            terms = [term for one in old for term in _terms(one.value)]
            for one in (one for one in items if one.value and new_terms(terms, _terms(one.value))):
                replaced = [other for other in old if all(other.value != kept.value for kept in items)]
                yield Loosening(True, replaced, [one], "It leaves out more than before.")


def _terms(text: str) -> list[Term]:
    """A selection of tests may be an expression, such as `not slow and not network`."""
    return [frozenset(map(str.strip, part.strip(" ()").split(" or "))) for part in text.split(" and ")]


def _without_versions(text: str) -> str:
    return re.sub(r"\d+(?:\.\d+)+|(?<=[a-z])\d\d\b", "", text)


def _of_rules(before: InForce, after: InForce, knowledge: Knowledge) -> Iterator[Loosening]:
    old_families, new_families = _families(before), _families(after)
    for family in dict.fromkeys([*old_families, *new_families]):
        old, new = old_families[family], new_families[family]
        old_choice, new_choice = ([one for one in own if one.direction is Direction.SELECTS] for own in (old, new))
        if new_choice and not old_choice and not any(_covers(one, "any rule", knowledge) for one in new_choice):
            yield Loosening(True, (), new_choice, "All that it does not name is off.")
        is_unlisted_on = not any(one.written for one in old_choice)
        for rule in filter(None, dict.fromkeys(one.value for one in (*old, *new))):
            was, now = _deciding(rule, old, knowledge), _deciding(rule, new, knowledge)
            was_on = was.direction is not Direction.DISABLES if was else is_unlisted_on
            why = f"{quote(rule)} is off."
            if now and now.direction is Direction.DISABLES and now.fact != (was and was.fact):
                if now.value != rule and any(
                    one.value == now.value for one in old if one.direction is not Direction.DISABLES
                ):
                    continue  # It is said of the whole group.
                enabling = [
                    one for one in new if one.direction is not Direction.DISABLES and _covers(one, rule, knowledge)
                ]
                is_switched_on = not was and any(all(one.fact != other.fact for other in old) for one in enabling)
                if is_switched_on:
                    yield Loosening(False, (), [now], _SWITCHED_ON)
                elif was_on:
                    yield Loosening(
                        True,
                        [was] if was and was.written and not was.cause else (),
                        [now],
                        f"{quote(now.value)} is off.",
                    )
            elif was and was_on and not now and (new_choice or was.direction is not Direction.SELECTS):
                is_a_default = not was.written
                yield Loosening(
                    True, [was], new_choice if is_a_default else (), why, rule if is_a_default or was.cause else ""
                )


def _families(in_force: InForce) -> dict[str, list[Setting]]:
    """Group the lists that switch the same rules on and off. Any other list stands alone."""
    families = defaultdict(list)
    for (name, direction), items in in_force.items():
        if direction in RULES:
            is_for_rules = re.search(
                r"select|enable|disable|ignore|error|warn$|skips|excludes", name.rpartition(".")[2]
            )
            families[items[0].group if is_for_rules else name] += items
    return families


def _deciding(rule: str, settings: Iterable[Setting], knowledge: Knowledge) -> Setting | None:
    """One for some files wins, then the one with the longer name, then the one that switches off."""

    def precedence(one: Setting) -> tuple[bool, int, bool]:
        return (
            bool(one.scope),
            0 if one.value.lower() == ALL_RULES else len(one.value),
            one.direction is Direction.DISABLES,
        )

    return max((one for one in settings if _covers(one, rule, knowledge)), key=precedence, default=None)


def _covers(setting: Setting, rule: str, knowledge: Knowledge) -> bool:
    """`E` covers `E501`, but not `ERA001`."""
    if setting.name == "extends":
        return _without_versions(setting.value) == _without_versions(rule)
    name, rule = setting.value.rstrip("*_"), rule.rstrip("*_")
    letters = name.rstrip("0123456789")
    names = [name, *(member + name[len(letters) :] for member in knowledge.groups.get(letters, ()))]
    return any(
        one.lower() == ALL_RULES
        or rule == one
        or rule.startswith(f"{one}: ")
        or (bool(re.fullmatch(r"[A-Z]+\d*", one)) and rule.startswith(one) and rule[len(one)].isdigit())
        for one in names
    )
