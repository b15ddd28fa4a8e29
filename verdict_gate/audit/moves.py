"""Letting each control follow its check, when the step or the leg that it names no longer has it."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from verdict_gate.audit.checks import StepsByJob, SurveyedStep, step_named
from verdict_gate.audit.folders import legs_by_folders
from verdict_gate.audit.gate_steps import GateSteps
from verdict_gate.audit.proofs import proving
from verdict_gate.audit.successor import Candidate, LastSeen, Search, find_successor
from verdict_gate.core.spec import UPDATE, Control, Manifest, StepName, Trace
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.gate.path_filters import files_of_the_fault
from verdict_gate.gate.reading import tool_of
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import describe
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.script import Remedy
from verdict_gate.workflow.step import Bypassed, Unprovable, Unreadable, leg_is_gone, locate, resolve
from verdict_gate.workspace.paths import relative_path

_HAS_A_CONTROL = "It has a control of its own."
_LACKS_THE_TOOL = "It has only the same name."
_HAS_NO_GATE_STEP = "No gate step would run this control there."

# The controls that name one step and leg, and prove one tool. They stay together.
_Group = tuple[StepName, str]


def follow_checks(
    manifest: Manifest, by_job: StepsByJob, gate_steps: GateSteps, repository: Repository, workdir: str
) -> Manifest:
    """Let each control whose check has moved name the successor. Its `trace` says what was found."""
    moves = _Moves(manifest.controls, by_job, gate_steps, repository, workdir)
    return manifest._replace(controls=tuple(moves.followed.get(control.id, control) for control in manifest.controls))


def title_of(name: StepName) -> str:
    leg = f" on the leg {quote(describe(dict(name.matrix)))}" if name.matrix else ""
    return f"step {quote(name.name)} of job {quote(name.job)} in {quote(name.workflow)}{leg}"


class _Moves:
    def __init__(
        self, controls: Sequence[Control], by_job: StepsByJob, gates: GateSteps, repository: Repository, workdir: str
    ) -> None:
        self._by_job, self._gates, self._repository, self._workdir = by_job, gates, repository, workdir
        self._groups: dict[_Group, list[Control]] = defaultdict(list)
        # By the identity of each step, the controls that are there, with the name that they have there.
        self._taken: dict[int, list[tuple[_Group, StepName]]] = defaultdict(list)
        self.followed: dict[str, Control] = {}  # By id.
        for control in controls:
            if name := control.checker.step:
                self._groups[name, self._tool_of(control, name)].append(control)
        lost = {group: loss for group in self._groups if (loss := self._loss(*group))}
        for name, tool in (group for group in self._groups if group not in lost):
            if step := self._step(name):
                self._taken[id(step)].append(((name, tool), name))
        # Where two checks have one candidate left, the nearer gets it.
        searches = {group: self._search(group, [group[1], ""]) for group in lost}
        by_distance = sorted(lost, key=lambda one: [found.distance for found in searches[one].nearest[:1]])
        left = [group for group in by_distance if not self._follow(group, lost[group])]
        for group in left:
            trace = self._why_it_is_lost(group, lost[group])
            self.followed |= {control.id: control._replace(trace=trace) for control in self._groups[group]}

    def _step(self, name: StepName) -> SurveyedStep | None:
        return step_named(name, self._by_job, self._repository)

    def _tool_of(self, control: Control, name: StepName) -> str:
        step = self._step(name)
        return tool_of(control, step.tools if step else catalog().tools)

    def _loss(self, name: StepName, tool: str) -> str:
        """Say what is gone. The result is empty if the check is where the name says, or if that can't be told."""
        match located := locate(name, self._repository):
            case Bypassed():
                return located.cause
            case Unprovable():
                return f"Several steps of job {quote(name.job)} are now called {quote(name.name)}."
            case Unreadable():
                return ""
        if not (legs := located.job.legs_with(dict(name.matrix))):
            return leg_is_gone(located, dict(name.matrix)).cause
        step = self._by_job[name.workflow, name.job][located.position]
        followed = follow_step(located, legs, self._repository) if name.matrix and tool else step.followed
        is_needed = tool and located.step.run and proving(self._groups[name, tool])
        has_left = is_needed and not followed.calls_of(tool) and followed.is_wholly_read
        return f"{tool} is gone from the {title_of(name)}." if has_left else ""

    def _search(self, group: _Group, tools: Sequence[str]) -> Search:
        check = LastSeen(group[0], tools, sorted(self._files_of(group)))
        return find_successor(check, self._by_job, self._repository, partial(self._objection, group))

    def _files_of(self, group: _Group) -> set[str]:
        """List those in which its controls plant a fault, from the repository's root."""
        folder = relative_path(self._workdir, self._repository.root)
        files = (files_of_the_fault(control, self._repository, self._workdir) for control in self._groups[group])
        return {posixpath.normpath(f"{folder}/{file}") for own in files for file in own}

    def _may_be_merged(self, group: _Group, candidate: Candidate, other: _Group) -> bool:
        """Two checks of different files can become one run of the tool, and each control then still proves its own."""
        files = self._files_of(group)
        return bool(files) and files.isdisjoint(self._files_of(other)) and candidate.holds_all(sorted(files))

    def _objection(self, group: _Group, candidate: Candidate) -> str:
        if self._is_taken(candidate, group):
            return _HAS_A_CONTROL
        built_in = self._groups[group][0].checker.built_in
        if built_in and not candidate.tool and candidate.followed.is_wholly_read:
            return _LACKS_THE_TOOL
        if not (active := [control for control in self._groups[group] if not control.skip]):
            return ""
        resolved = resolve(candidate.name, self._repository, dict(active[0].checker.command.env))
        if isinstance(resolved, Unprovable) and resolved.remedy is not Remedy.LEG:
            return f"It {resolved.why}"
        if isinstance(resolved, Unreadable):
            return resolved.problem.message
        # Where the gate is not in CI at all, no step of it can have been lost.
        is_run = (self._gates.run(control.with_step(candidate.name)) is not False for control in active)
        return _HAS_NO_GATE_STEP if self._gates.are_there and not all(is_run) else ""

    def _is_taken(self, candidate: Candidate, group: _Group) -> bool:
        """A spare leg of another check's step has taken over nothing, unless it has a folder of its own."""
        old = group[0]
        for (their_old, tool), theirs in self._taken[id(candidate.step)]:
            pin = dict(theirs.matrix)
            is_of_the_same_check = (their_old[:4], tool) == (old[:4], group[1])  # Only its `allow` differs.
            if is_of_the_same_check or (tool and candidate.tool and tool != candidate.tool):
                continue
            if their_old[:3] == old[:3] or candidate.step is self._step(old):
                is_taken = candidate.leg.may_have(pin) and not self._may_be_merged(group, candidate, (their_old, tool))
            else:
                by_folders = legs_by_folders(candidate.step, candidate.tool, self._repository).items()
                own = (folders for folders, legs in by_folders if any(leg.may_have(pin) for leg in legs))
                is_taken = next(own, ()) == candidate.folders
            if is_taken:
                return True
        return False

    def _follow(self, group: _Group, loss: str) -> bool:
        """Return whether it has a successor."""
        name, tool = group
        search = self._search(group, [tool, ""])
        nearest = [] if _switched_off(search) else search.nearest
        if tool and isinstance(locate(name, self._repository), Unprovable):  # Any step with its name and tool will do.
            nearest = nearest[:1]
        if len(nearest) != 1 or (nearest[0].step is not self._step(name) and self._may_be_hidden(group)):
            return False
        successor = nearest[0]
        self._taken[id(successor.step)].append((group, successor.name))
        trace = Trace(name, loss, f"The control follows its check to the {title_of(successor.name)}.")
        self.followed |= {one.id: one.with_step(successor.name)._replace(trace=trace) for one in self._groups[group]}
        return True

    def _may_be_hidden(self, group: _Group) -> bool:
        """A tool may run behind one with the same role, as tsc does behind vue-tsc. Only a run can tell."""
        step = self._step(group[0])
        return step is not None and any(one.step is step for one in self._stand_ins(group).nearest)

    def _stand_ins(self, group: _Group) -> Search:
        return self._search(group, catalog().stand_ins_for(group[1]) if group[1] else [])

    def _why_it_is_lost(self, group: _Group, loss: str) -> Trace:
        name, tool = group
        search, stand_ins = self._search(group, [tool, ""]), self._stand_ins(group)
        reasons = ((one, why) for one, why in search.passed_over if why not in (_HAS_A_CONTROL, _LACKS_THE_TOOL))
        unfit = _switched_off(search) or next(((one, why) for one, why in reasons if not one.is_dead), None)
        stand_in = next(iter(stand_ins.nearest), None)

        def lost(finding: str, *guesses: Candidate) -> Trace:
            places = tuple((one.tool, one.name) for one in guesses)
            return Trace(None, loss, finding, places, UPDATE, may_live_on=bool(guesses), may_be_removed=not guesses)

        if len(search.nearest) > 1:
            steps = first_few(f"the {title_of(one.name)}" for one in search.nearest)
            return lost(
                f"Several steps may have taken it over: {steps}. Name the right one in `step`.", *search.nearest
            )
        if stand_in and not (unfit and unfit[0].distance <= stand_in.distance):
            where = "" if stand_in.step is self._step(name) else f", in the {title_of(stand_in.name)}"
            replaced = f"{stand_in.tool} has taken the place of {tool}{where}."
            return lost(f"{replaced} If that is a mistake, restore {tool}.", stand_in)
        if unfit:
            candidate, why = unfit
            finding = f"The {title_of(candidate.name)} can't take its place. {why}"
            if why == _HAS_NO_GATE_STEP:
                return lost(finding, candidate)._replace(init_flags=(*UPDATE, "--wire", self._gates.uses))
            if candidate.is_dead and not search.nearest:
                # No command settles that, although a run may yet show that the script heeds the tool.
                return lost(finding, candidate)._replace(init_flags=(), may_live_on=False)
            return lost(finding, *search.nearest)._replace(may_live_on=not candidate.is_dead)
        beside = (one for one, why in stand_ins.passed_over if one.name[:2] == name[:2] and why == _HAS_A_CONTROL)
        like_it = next((f"{one.tool} has the same role, and a control of its own." for one in beside), "")
        none = f"No step without a control {f'runs {tool}' if tool else 'has that name'}."
        merged = [one for one, _ in search.passed_over if self._may_have_swallowed(one, group)][:1]
        trace = lost(sentences(none, like_it, "Restore the check."), *merged)
        return trace._replace(may_live_on=False, may_be_removed=True)

    def _may_have_swallowed(self, candidate: Candidate, group: _Group) -> bool:
        """Only a run tells a step that was merged into another from one that was deleted, so `init` must try it."""
        others = [other for other, _ in self._taken[id(candidate.step)] if other[1] == candidate.tool]
        is_in_its_job = candidate.name[:2] == group[0][:2] and bool(candidate.tool) and not candidate.is_dead
        return is_in_its_job and all(self._may_be_merged(group, candidate, other) for other in others)


def _switched_off(search: Search) -> tuple[Candidate, str] | None:
    """Find a step that can't fail, and is likely the check itself. One that is farther off does not make up for it."""
    for candidate, why in search.passed_over:
        is_nearer = all(candidate.distance < one.distance for one in search.nearest)
        if (
            candidate.is_dead
            and candidate.distance.is_close
            and is_nearer
            and why not in (_HAS_A_CONTROL, _LACKS_THE_TOOL)
        ):
            return candidate, why
    return None
