"""Which step should enforce each coverage threshold. The settings are read as `compare` reads them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.folders import Folders, legs_by_folders
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.audit.survey import Survey
from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.knowledge import Direction
from verdict_gate.compare.settings.setup import Usage, is_true
from verdict_gate.compare.settings.usages import Setups, usage_of, usages_beside
from verdict_gate.core.globs import name_matches
from verdict_gate.core.spec import Control
from verdict_gate.faults.swept_files import as_glob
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
            alike[one.call.tool.name, one.call.found.task.folder].append((step, one))
    may_be_hidden = any(step.followed.unfollowed for step in found.all_steps) or any(
        not step.tools and (not step.located or step.located.step.run) for step in found.steps
    )
    for own in alike.values():
        measuring = [(step, one) for step, one in own if one.is_measured]
        by_source = defaultdict(list)  # A flag is its own step's alone.
        for step, one in measuring or ([] if may_be_hidden else own):
            if rank := _rank(step, one, found):
                by_source[one.file or id(step)].append((rank, step, one.call))
        yield from (min(ranked, key=lambda three: three[0])[1:] for ranked in by_source.values())


def thresholds_left(
    step: SurveyedStep, calls: Sequence[ToolCall], controls: Sequence[Control], found: Survey
) -> Iterator[tuple[str, Folders, Folders]]:
    """Yield each one with no control: its tool, the folders by which its legs go, and the one that it is to sweep."""
    for call in calls:
        tool, folder = call.tool.name, call.found.task.folder
        start = as_glob(posixpath.relpath(f"/{folder}", f"/{found.commands.folder}"))
        if not any(tool_of(control, [tool]) == tool and _plants_in(start, control) for control in controls):
            of_legs = (one for one in legs_by_folders(step, tool, found.repository) if not one or folder in one)
            yield from ((tool, one, (folder,)) for one in islice(of_legs, 1))


def _plants_in(folder: str, control: Control) -> bool:
    """Each package has a threshold of its own, of which another's failure shows nothing."""
    files = control.sweep.files if control.sweep and not control.sweep.has_default_files else ()
    return folder == "." or not files or any(glob.startswith(f"{folder}/") for glob in files)


def _rank(step: SurveyedStep, threshold: Threshold, found: Survey) -> tuple[int, ...]:
    """The lowest is the best. It is empty for a step that is not meant for changes."""
    tool, wiring = threshold.call.tool.name, ask(step.located, step.located.job.legs, found.repository)
    has_a_control = any(tool_of(control, [tool]) == tool for control in step.controls)
    if not has_a_control and why_it_is_not_for_changes(step, wiring, found.by_job, found.repository):
        return ()
    return not has_a_control, threshold.call.is_powerless, -wiring.answer, tool not in step.tools
