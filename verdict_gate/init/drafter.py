"""From the workflows' check steps, or from given commands, to a draft for each tool that has no control."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.folders import Folders, legs_by_folders
from verdict_gate.audit.proofs import gaps_of, proving, tools_left
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.audit.survey import AuditedStep, Survey
from verdict_gate.core.problem import UsageError
from verdict_gate.core.spec import Control, StepName
from verdict_gate.core.text import quote
from verdict_gate.faults.swept_files import as_glob
from verdict_gate.follow.outside import Machine, not_allowed, reaches_outside
from verdict_gate.follow.repairs import formatted_files
from verdict_gate.follow.tool_calls import Followed, follow_script
from verdict_gate.gate.commands import may_reach_outside
from verdict_gate.gate.job_state import fixers_before
from verdict_gate.gate.reading import tool_of
from verdict_gate.init import obstacles
from verdict_gate.init.draft import Choice, Draft, choice_of
from verdict_gate.init.legs import ReadLeg, legs_to_try
from verdict_gate.init.manifest import OldManifest, load_drafts
from verdict_gate.init.obstacles import IN_ITS_JOB, THEN_UPDATE
from verdict_gate.init.request import Request
from verdict_gate.init.thresholds import setups_in, steps_to_enforce, thresholds_left, thresholds_of
from verdict_gate.manifest.stock import stock_of
from verdict_gate.process.context import Context
from verdict_gate.tools.catalog import built_in_names, built_in_tool
from verdict_gate.workflow.answer import Wiring
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.pins import values_to_pin
from verdict_gate.workflow.run_fields import local_fields
from verdict_gate.workflow.step import (
    Bypassed,
    ForAnotherLeg,
    Resolution,
    Runnable,
    Unprovable,
    Unreadable,
    is_running,
    name_of,
    resolve,
)
from verdict_gate.workflow.wiring import ask
from verdict_gate.workspace.paths import relative_path

_MOST_WORDS = 3


class Drafter:
    """It reads files, and runs nothing of the project's."""

    def __init__(self, old: OldManifest, found: Survey, request: Request, context: Context) -> None:
        self._old = old
        self._found = found
        self._repository = found.repository
        self._request = request
        self._context = context
        self._folder = relative_path(context.workdir, found.repository.root)
        self._env = {**local_fields(context), **context.env}
        self._ids = {control.id for control in old.controls}
        # By id, the skipped controls that are to be tried again, and that no draft has taken up yet.
        self.to_retry = {
            one.id: one for one in found.controls if request.updates and obstacles.has_a_skip_of_inits(one)
        }
        self._retried = set(self.to_retry)
        self._thresholds = list(steps_to_enforce(found))

    def is_in_scope(self, located: Located | None) -> bool:
        return not self._request.is_this_job or bool(located and is_running(*located[:2], self._context.running))

    def for_commands(self, commands: Sequence[str]) -> Iterator[Draft]:
        machine = Machine(self._repository.root, self._env, self._context.workdir, self._old.linked)
        for command in dict.fromkeys(commands):
            followed = follow_script(command, self._folder, self._repository)
            own = [control for control in self._found.controls if control.checker.command.run == command]
            controls = self._that_stay(own)
            measured = (one.call for one in thresholds_of(followed, setups_in(self._found)) if one.is_measured)
            tools = list(dict.fromkeys([*followed.tools, *(call.tool.name for call in measured)]))
            for tool in tools_left(tools, controls) if tools else [] if controls else [""]:
                old = self._take_up(own, tool, followed.tools)
                draft = self._draft(old.id if old else self.new_id(tool or _as_name(command)), tool, followed)
                reaches = obstacles.reaches_outside_the_copy(reaches_outside(followed.commands, machine))
                skip = reaches or obstacles.has_no_sweep(followed, draft)
                yield _in_place_of(old, draft)._replace(run=command, skip=skip)

    def for_steps(self, claims: Sequence[tuple[Located, Control]] = ()) -> Iterator[Draft]:
        """`claims` are the controls that are about to move to a step or a leg, which then needs no new one."""
        by_job, moving = self._found.by_job, {control.id for _, control in claims}
        not_for_changes = {id(step.surveyed) for step in self._found.steps if self._needs_no_control(step)}

        def needs_controls(surveyed: SurveyedStep) -> bool:
            is_a_check = surveyed.is_check or any(step is surveyed for step, _ in self._thresholds)
            return is_a_check and bool(surveyed.located.step.run.strip()) and id(surveyed) not in not_for_changes

        with_checks = [key for key, own in by_job.items() if any(map(needs_controls, own))]
        for file, job in with_checks:
            is_ambiguous = sum(job == other for _, other in with_checks) > 1
            prefix = self.prefix_for((file, job), f"{posixpath.splitext(file)[0]}-{job}" if is_ambiguous else job)
            for surveyed in filter(needs_controls, by_job[file, job]):
                if self.is_in_scope(surveyed.located) and name_of(surveyed.located):
                    coming = [control for located, control in claims if located.step is surveyed.located.step]
                    there = [control for control in surveyed.controls if control.id not in moving]
                    yield from self._for_step(surveyed, self._that_stay([*there, *coming]), prefix)

    def on_its_best_leg(self, draft: Draft, surveyed: SurveyedStep, legs: Sequence[Leg], folders: Folders) -> Draft:
        """Give a draft its step and its sweeps. A second leg is a fallback, if the step differs on that one."""
        read = legs_to_try(surveyed.located, legs, draft.tool, self._env.get("PATH"), self._repository)
        best, *others = (self._on_the_leg(draft, surveyed.located, one, folders) for one in read)
        spare = (other for other in others if other.is_open and self._script(other) != self._script(best))
        return best._replace(fallbacks=tuple(spare) if best.is_open else ())

    def with_its_step(self, draft: Draft, name: StepName, located: Located, wiring: Wiring) -> Draft:
        """Let its `allow` accept today's conditions too."""
        allow = dict.fromkeys([*name.allow, *(obstacle.stop.entry for obstacle in wiring.acceptable)])
        gaps = tuple(one.effect for one in wiring.acceptable if one.events)
        name = name._replace(allow=tuple(allow))
        return self._unless_held_back(draft._replace(step=name, located=located, known_gaps=gaps))

    def _unless_held_back(self, draft: Draft) -> Draft:
        """Settle a draft whose step needs no trial to be red, or may not be tried here."""
        match self._resolve(draft):
            case Bypassed() as bypassed:
                reason = f"{quote(str(bypassed.place))}: {bypassed.reason}"
                return draft._replace(why_red=reason, red_cause=bypassed.cause)
            case Unreadable(_, problem):
                return draft._replace(skip=f"{problem.message} {THEN_UPDATE}")
            case Unprovable(_, why):
                return draft._replace(skip=f"The step {why} {THEN_UPDATE}")
            case ForAnotherLeg(_, reason):
                return draft._replace(skip=reason, is_for_another_leg=True)
            case Runnable() as step:
                return draft._replace(skip=next(filter(None, self._obstacles(draft, step)), ""))

    def sweeps_for(self, tool: str, followed: Followed, folders: Folders = ()) -> tuple[Choice, ...]:
        own = folders or [call.found.task.folder for call in followed.calls_of(tool)]
        from_here = {posixpath.relpath(f"/{folder}", f"/{self._folder}") for folder in own}
        return _choices(tool, from_here.pop() if len(from_here) == 1 else ".")

    def has_its_built_in(self, tool: str) -> bool:
        """It has not if the user's own table of that name keeps a control from using it."""
        if tool not in built_in_names() or tool not in self._old.checkers:
            return tool in built_in_names()
        with suppress(UsageError):
            load_drafts([Draft(self._unused_id(tool), tool, tool, _choices(tool, "."), run=tool)], self._old)
            return True
        return False

    def _needs_no_control(self, step: AuditedStep) -> bool:
        """A skip that is to be tried again must not make a release's check look as if someone wanted it proved."""
        surveyed, by_job = step.surveyed, self._found.by_job
        if not (surveyed and surveyed.controls) or not self._retried.issuperset(step.controls):
            return step.needs_no_control
        allow = [entry for control in surveyed.controls if control.checker.step for entry in control.checker.step.allow]
        wiring = ask(surveyed.located, surveyed.located.job.legs, self._repository, allow)
        return bool(why_it_is_not_for_changes(surveyed, wiring, by_job, self._repository))

    def _for_step(self, surveyed: SurveyedStep, controls: Sequence[Control], prefix: str) -> Iterator[Draft]:
        """A check in which no tool is seen needs one control, for which the empty name stands."""
        thresholds = [call for step, call in self._thresholds if step is surveyed]
        gaps = gaps_of(surveyed, controls, self._repository)
        if not (surveyed.tools or controls or thresholds):
            gaps.append(("", ()))
        wanted = [(tool, one, one) for tool, one in gaps if all(call.tool.name != tool for call in thresholds)]
        wanted += thresholds_left(surveyed, thresholds, controls, self._found)
        for tool, of_its_legs, folders in wanted:
            old = self._take_up(surveyed.controls, tool, surveyed.tools)
            where = [_as_name(posixpath.basename(folder)) for folder in folders[:1] if folder != "."]
            name = "-".join([tool or _as_name(surveyed.located.step.label), *where])
            draft = Draft(old.id if old else self.new_id(f"{prefix}/{name}"), tool, "", old=old)
            legs = legs_by_folders(surveyed, tool, self._repository)[of_its_legs]
            yield self.on_its_best_leg(draft, surveyed, legs, folders)

    def _on_the_leg(self, draft: Draft, located: Located, read: ReadLeg, folders: Folders) -> Draft:
        leg, wiring, followed = read
        name, old = name_of(located), draft.old and draft.old.checker.step
        assert name, "Only a step that has a name gets a draft."
        name = (old or name)._replace(matrix=tuple(values_to_pin(located, leg).items()))
        if not draft.is_in_use:
            earlier = [step.followed for step in self._found.by_job[name[:2]][: located.position]]
            draft = _in_place_of(draft.old, self._draft(draft.id, draft.tool, followed, folders, earlier))
        return self.with_its_step(draft, name, located, wiring)

    def _resolve(self, draft: Draft) -> Resolution:
        assert draft.step
        own_env = dict(draft.old.checker.command.env) if draft.old else {}
        running = self._context.running if self._request.is_this_job else None
        return resolve(draft.step, self._repository, own_env, self._env, running)

    def _script(self, draft: Draft) -> object:
        step = self._resolve(draft)
        return (step.script, step.env) if isinstance(step, Runnable) else None

    def _obstacles(self, draft: Draft, step: Runnable) -> Iterator[str]:
        assert draft.step
        located, is_stock = step.located, not draft.is_in_use or bool(draft.old and draft.old.has_a_stock_fault)
        earlier = fixers_before(step, draft.step, draft.checker, self._repository, has_a_stock_fault=is_stock)
        fixers = [one for one in earlier if isinstance(one, Runnable)]
        reaches = chain(*(one.reaches_outside(self._context.workdir, self._old.linked) for one in (step, *fixers)))
        yield from map(obstacles.follows_a_fixer, earlier)
        if self._request.is_this_job:
            yield step.lack and f"The step {step.lack} Give it a value in the control's `env`. {THEN_UPDATE}"
            left = not_allowed(reaches, draft.step.allow, self._repository)
            yield obstacles.reaches_outside_the_copy(one for one in left if not may_reach_outside(one, self._env))
        else:
            yield step.lack and f"The step {step.lack} {IN_ITS_JOB}"
            # Even on a machine that is thrown away, nobody has yet agreed to such a step.
            yield obstacles.reaches_outside_the_copy(reaches)
            yield obstacles.follows_a_download(self._found.by_job[draft.step[:2]][: located.position])
            yield obstacles.is_for_another_system(located, located.job.legs_with(dict(draft.step.matrix))[0])
        if not draft.is_in_use:
            yield obstacles.has_no_sweep(step.followed, draft)
            for one in () if self._request.only else (step, *fixers):
                yield obstacles.has_an_unread_runner(one.followed, draft)

    def _draft(
        self, name: str, tool: str, followed: Followed, folders: Folders = (), earlier: Sequence[Followed] = ()
    ) -> Draft:
        own, checker = followed.calls_of(tool), tool if self.has_its_built_in(tool) else ""
        choices = self.sweeps_for(checker, followed, folders)
        if checker and built_in_tool(checker).finds_repairs:
            choices = (Choice(files),) if (files := formatted_files([*earlier, followed], followed)) else ()
        programs = {found.call.words[0] for step in earlier for found in step.commands}
        is_built_earlier = bool(checker and programs.intersection(built_in_tool(checker).built_by))
        return Draft(
            name,
            tool,
            checker,
            choices,
            followed.why_it_cannot_fail(tool),
            bool(own) and all(call.found.is_in_a_branch for call in own),
            is_built_earlier and not self._request.is_this_job,
        )

    def _that_stay(self, controls: Sequence[Control]) -> list[Control]:
        return [control for control in proving(controls) if control.id not in self._retried]

    def _take_up(self, controls: Sequence[Control], tool: str, tools: Sequence[str]) -> Control | None:
        """Find the skipped control that stands for this tool, if it is to be tried again."""
        own = (one.id for one in controls if one.id in self.to_retry and tool_of(one, tools) == tool)
        return self.to_retry.pop(next(own, ""), None)

    def prefix_for(self, job: tuple[str, str], usual: str = "") -> str:
        """A job's controls begin as its gate step's `only` does, which stays as it is when the job is renamed."""
        globs = (glob for glob in self._found.gate_steps.globs(job) if re.fullmatch(r"[^*?]+/\*", glob))
        return next(globs, _as_name(usual or job[1])).removesuffix("/*")

    def new_id(self, wanted: str) -> str:
        self._ids.add(new := self._unused_id(wanted))
        return new

    def _unused_id(self, wanted: str) -> str:
        names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        return next(name for name in names if name not in self._ids)


def _in_place_of(skipped: Control | None, draft: Draft) -> Draft:
    """Start from the sweep that the skipped control has, since the user may have narrowed it."""
    if not (skipped and skipped.sweep):
        return draft._replace(old=skipped)
    choices = tuple(dict.fromkeys([choice_of(skipped), *draft.choices]))
    return draft._replace(old=skipped, choices=choices, set_aside=skipped.sweep.excepted)


def _choices(tool: str, folder: str) -> tuple[Choice, ...]:
    """List the sweeps to try. A tool that runs in a folder of its own may see beyond it, so each has all files.

    A threshold has only that folder's, since no file shows whether it was seen.
    """
    if not (stock := stock_of(tool)):
        return ()
    is_below = folder.split("/")[0] not in (".", "..") and "$" not in folder and not stock.also
    files = tuple(f"{as_glob(folder)}/{glob}" for glob in stock.files) if is_below else ()
    faults, is_a_threshold = ("", *list(stock.faults)[1:]), built_in_tool(tool).threshold
    choices = [Choice(files, fault) if is_a_threshold else Choice((), fault, files) for fault in faults]
    return (*choices, Choice(stock.other_files)) if stock.other_files else tuple(choices)


def _as_name(text: str) -> str:
    """Make a part of an id, which needs no quoting in a shell and has no wildcard for `only`."""
    return "-".join(re.findall(r"\w[\w-]{0,59}", text)[:_MOST_WORDS]) or "check"
