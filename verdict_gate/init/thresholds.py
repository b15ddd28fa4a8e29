"""Which step should enforce each coverage threshold. The settings are read as `compare` reads them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.audit.survey import Survey
from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.knowledge import Direction
from verdict_gate.compare.settings.setup import Usage, is_true
from verdict_gate.compare.settings.usages import Setups, usage_of, usages_beside
from verdict_gate.core.globs import name_matches
from verdict_gate.follow.tool_calls import Followed, ToolCall
from verdict_gate.gate.reading import tool_of
from verdict_gate.workflow.wiring import ask


class Threshold(NamedTuple):
    """One that is set for a command."""

    call: ToolCall
    file: str  # That which sets it. It is empty for a flag.
    is_measured: bool  # Whether the command measures coverage at all.


def thresholds_of(followed: Followed, setups: Setups) -> Iterator[Threshold]:
    for call in followed.within:
        known, words, folder = call.tool.threshold, call.found.call.words, call.found.task.folder
        assert known
        hosts = (one.tool.name for one in followed.calls if one.found is call.found)
        own = (usage_of(name, folder, words[1:], call.found.variables, {}) for name in hosts)
        usages = [*usages_beside(words, folder, {}), *(one for usage in own for one in setups.brought_by(usage))]
        usage = next((one for one in usages if one.tool == known.of), None)
        setup = setups.of(usage or Usage(known.of, folder))
        settings = [one for same in setup.in_force().values() for one in same]
        is_switched_on = any(one.direction is Direction.MEASURES and is_true(one.value) for one in settings)
        is_measured = bool(usage) and (is_switched_on or Direction.MEASURES not in setup.knowledge.directions)
        floors = (one for one in settings if one.direction is Direction.FLOOR and name_matches(known.setting, one.name))
        if floor := next((one for one in floors if re.fullmatch(r"-?0*[1-9][\d.]*", one.value)), None):
            yield Threshold(call, floor.origin.file, is_measured)


def setups_in(found: Survey) -> Setups:
    return Setups(Documents(found.repository, found.repository))


def steps_to_enforce(found: Survey) -> Iterator[tuple[SurveyedStep, ToolCall]]:
    """Choose one step for each threshold. If none measures coverage it is a test step, which will then be red."""
    setups, alike = setups_in(found), defaultdict[object, list[tuple[SurveyedStep, Threshold]]](list)
    for step in found.all_steps:
        for one in thresholds_of(step.followed, setups):
            alike[one.call.tool.name, one.call.found.task.folder, one.file or id(step)].append((step, one))
    may_be_hidden = any(step.followed.unfollowed for step in found.all_steps) or any(
        not step.tools and (not step.located or step.located.step.run) for step in found.steps
    )
    for own in alike.values():
        measuring = [(step, one) for step, one in own if one.is_measured]
        ranked = ((_rank(step, one, found), step, one) for step, one in measuring or ([] if may_be_hidden else own))
        if best := min((three for three in ranked if three[0]), key=lambda three: three[0], default=None):
            yield best[1], best[2].call


def _rank(step: SurveyedStep, threshold: Threshold, found: Survey) -> tuple[int, ...]:
    """The lowest is the best. It is empty for a step that is not meant for changes."""
    tool, wiring = threshold.call.tool.name, ask(step.located, step.located.job.legs, found.repository)
    has_a_control = any(tool_of(control, [tool]) == tool for control in step.controls)
    if not has_a_control and why_it_is_not_for_changes(step, wiring, found.by_job, found.repository):
        return ()
    return not has_a_control, threshold.call.is_powerless, -wiring.answer, tool not in step.tools
