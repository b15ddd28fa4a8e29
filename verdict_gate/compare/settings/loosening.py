"""One setting that has become looser, and the difference that shows it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, weaker_if
from verdict_gate.compare.settings.setting import PATHS, Setting
from verdict_gate.compare.settings.setup import Setup
from verdict_gate.core.problem import Place

SWITCHED_ON = "It is an exception to rules that this change switches on."
NO_OLD_FILE = "It matches no file that was checked before."


class CallSite(NamedTuple):
    """Where a tool is started."""

    subject: str
    place: Place
    scripts: Sequence[str] = ()  # The changed files in which its command may be written.


class Loosening(NamedTuple):
    is_weaker: bool
    before: Sequence[Setting]
    after: Sequence[Setting]
    why: str
    lost: str = ""  # The rule or the setting that is lost, where the values don't say it.

    @property
    def setting(self) -> Setting:
        return (self.after or self.before)[0]

    def only_noted(self, why: str) -> "Loosening":
        return self._replace(is_weaker=False, why=why)

    def as_difference(self, old: Setup, new: Setup, change: Change, site: CallSite) -> Difference:
        """What a setting such as `strict` implies is shown as that setting."""
        before, after = ([one.as_written for one in own] for own in (self.before, self.after))
        if not after and self.before[0].cause:
            after = [one for one in new.settings if one.name == before[0].name and one.written][-1:]
        is_new = any(one.written and one not in old.settings for one in after)
        origin = (after if is_new or not before else before)[0].origin
        words = words_to_find(before, after)
        if file := change.now(origin.file) or origin.file:
            kind, tool = Kind.SETTING, origin.tool
            place = change.place_of(words, [file, *sorted(old.looked_at | new.looked_at)], change.first_edit_of(file))
            subject = place.file
            if old.usage != new.usage and not change.has_changed(subject):  # The command overrides that file.
                place = site.place
        else:
            kind, tool, place = Kind.COMMAND, old.usage.tool, change.place_of(words, site.scripts, site.place)
            subject = site.subject if place.file == site.place.file else place.file
        was = as_text(before) or NOT_SET
        now = as_text(after) or (NOT_SET if was == NOT_SET else GONE)
        return Difference(weaker_if(self.is_weaker), kind, tool, subject, was, now, self.why, place)


def without_versions(text: str) -> str:
    return re.sub(r"\d+(?:\.\d+)+|(?<=[a-z])\d\d\b", "", text)


def words_to_find(before: Sequence[Setting], after: Sequence[Setting]) -> list[str]:
    """An item of a list is best found by its value, and any other setting by its key."""
    old, new = ([one.value for one in own] for own in (before, after))
    values = [*(value for value in new if value not in old), *(value for value in old if value not in new)]
    keys = [one.written.rpartition(".")[2] for one in (*after, *before) if one.written != PATHS]
    return [*values, *keys] if (after or before)[0].is_an_item else [*keys, *values]


def as_text(settings: Sequence[Setting]) -> str:
    """Write the items of one setting much as the user did. For a default, the result is empty."""
    if not settings or not (first := settings[0]).written:
        return ""
    values = ", ".join(sorted({one.sign + " ".join(one.value.split()) for one in settings})) or "[]"
    if first.written.startswith("-"):
        return (
            first.written
            if values == ("false" if first.written.startswith("--no-") else "true")
            else f"{first.written} {values}"
        )
    return f"{first.written} = {values}" + (f" for {first.scope}" if first.scope else "")
