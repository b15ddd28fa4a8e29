"""Which rules were on and are now off, by the lists that select and ignore them. This judges only."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from verdict_gate.compare.settings.knowledge import Direction, Knowledge
from verdict_gate.compare.settings.loosening import SWITCHED_ON, Loosening, without_versions
from verdict_gate.compare.settings.setting import ALL_RULES, PRESETS, RULES, Setting
from verdict_gate.compare.settings.setup import InForce
from verdict_gate.core.text import quote

# The lists of one table that have such a name are about the same rules. Any other stands alone.
_ABOUT_RULES = r"select|enable|disable|ignore|error|warn$|skips|excludes"


def rules_switched_off(before: InForce, after: InForce, knowledge: Knowledge) -> Iterator[Loosening]:
    old, new = _families(before), _families(after)
    for family in dict.fromkeys([*old, *new]):
        if {one.fact for one in old[family]} != {one.fact for one in new[family]}:
            yield from _between(_Family(old[family], knowledge), _Family(new[family], knowledge))


class _Family:
    def __init__(self, items: Sequence[Setting], knowledge: Knowledge) -> None:
        self.items, self._knowledge = items, knowledge
        self.choice = [one for one in items if one.direction is Direction.SELECTS]
        self.enabling = [one for one in items if one.direction is not Direction.DISABLES]

    def covering(self, rule: str, items: Iterable[Setting]) -> list[Setting]:
        return [one for one in items if _covers(one, rule, self._knowledge)]

    def deciding(self, rule: str) -> Setting | None:
        return max(self.covering(rule, self.items), key=_precedence, default=None)

    def may_be_on(self, rule: str) -> bool:
        """A tool's own default may hold any rule, and changes with its version."""
        if deciding := self.deciding(rule):
            return deciding.direction is not Direction.DISABLES
        return not any(one.written for one in self.choice)


def _between(old: _Family, new: _Family) -> Iterator[Loosening]:
    if new.choice and not old.choice and not new.covering("any rule", new.choice):
        yield Loosening(True, (), new.choice, "All that it does not name is off.")
    old_facts, on_before = {one.fact for one in old.items}, {one.value for one in old.enabling}
    for rule in filter(None, dict.fromkeys(one.value for one in (*old.items, *new.items))):
        was, now = old.deciding(rule), new.deciding(rule)
        if now and now.direction is Direction.DISABLES:
            if now.value != rule and now.value in on_before:
                continue  # It is said of the whole group.
            enabling = [one for one in new.covering(rule, new.enabling) if one.fact not in old_facts]
            # Where nothing was set, `all` may only spell the default out.
            if not was and any(old.items or one.value != ALL_RULES for one in enabling):
                yield Loosening(False, (), [now], SWITCHED_ON)
            elif old.may_be_on(rule):
                yield Loosening(
                    True,
                    [was] if was and was.is_spelt_out else (),
                    [now],
                    f"{quote(now.value)} is off{' for some files' if now.scope else ''}.",
                )
        elif was and not now and old.may_be_on(rule) and (new.choice or was.direction is not Direction.SELECTS):
            is_overridden = any(
                one.written.startswith("-") != was.written.startswith("-") for one in new.choice if one.written
            )
            after = new.choice if is_overridden or not was.written else ()
            yield Loosening(True, [was], after, f"{quote(rule)} is off.", "" if was.is_spelt_out else rule)


def _families(in_force: InForce) -> dict[str, list[Setting]]:
    families: dict[str, list[Setting]] = defaultdict(list)
    for (name, direction), items in in_force.items():
        if direction in RULES:
            families[items[0].group if re.search(_ABOUT_RULES, name.rpartition(".")[2]) else name] += items
    return families


def _precedence(setting: Setting) -> tuple[bool, int, bool]:
    """One for some files wins, then the one with the longer name, then the one that switches off."""
    length = 0 if setting.value.lower() == ALL_RULES else len(setting.value)
    return bool(setting.scope), length, setting.direction is Direction.DISABLES


def _covers(setting: Setting, rule: str, knowledge: Knowledge) -> bool:
    """`E` covers `E501`, but not `ERA001`."""
    if setting.name == PRESETS:
        return without_versions(setting.value) == without_versions(rule)
    name, rule = setting.value.rstrip("*_"), rule.rstrip("*_")
    if name[:1] != rule[:1] and not knowledge.groups.get(name) and name.lower() != ALL_RULES:
        return False
    letters = name.rstrip("0123456789")
    names = [name, *(member + name[len(letters) :] for member in knowledge.groups.get(letters, ()))]
    return any(
        one.lower() == ALL_RULES
        or rule == one
        or rule.startswith(f"{one}: ")
        or (rule.startswith(one) and rule[len(one)].isdigit() and re.fullmatch(r"[A-Z]+\d*", one))
        for one in names
    )
