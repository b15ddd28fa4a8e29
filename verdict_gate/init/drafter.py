"""From the workflows' check steps, or from given commands, to a draft for each tool that has no control."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.survey import Survey, tools_left
from verdict_gate.core.problem import UsageError
from verdict_gate.core.spec import Control, Expect, StepName
from verdict_gate.core.text import quote
from verdict_gate.faults.swept_files import as_glob
from verdict_gate.follow.outside import Machine, Reach, reaches_outside
from verdict_gate.follow.tool_calls import Followed, follow_script
from verdict_gate.init.draft import Choice, Draft
from verdict_gate.init.legs import can_run_here, preference, system_of_leg, values_to_pin
from verdict_gate.init.manifest import OldManifest, load_drafts
from verdict_gate.manifest.stock import stock_of
from verdict_gate.process.context import Context
from verdict_gate.tools.catalog import built_in_names, catalog
from verdict_gate.workflow.answer import Answer, Obstacle, Wiring
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import NO_MATRIX, Leg
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.run_fields import local_fields
from verdict_gate.workflow.step import Bypassed, Runnable, Unprovable, Unreadable, name_of, resolve
from verdict_gate.workflow.stops import ALWAYS_SOFT, Cause, Stop
from verdict_gate.workflow.wiring import ask
from verdict_gate.workspace.paths import relative_path

_MOST_WORDS = 3
_OR_GIVE_THE_COMMAND = "Or prove the command by itself, with `init --run`."
_WRITE_A_PLANT = "Add a `plant` that it must catch, correct `finding` to what it then reports, and remove `skip`."


class Drafter:
    """It reads files, and runs nothing of the project's."""

    def __init__(self, old: OldManifest, repository: Repository, context: Context, *, may_run_unread: bool) -> None:
        """With `may_run_unread`, a task runner that can't be followed does not hold a step back."""
        self._old = old
        self._repository = repository
        self._folder = relative_path(context.workdir, repository.root)
        self._env = {**local_fields(context), **context.env}
        self._may_run_unread = may_run_unread
        self._workdir = context.workdir
        self._ids = {control.id for control in old.controls}
        self._negative = _negative(old.controls)

    def for_commands(self, commands: Sequence[str]) -> Iterator[Draft]:
        for command in dict.fromkeys(commands):
            followed = follow_script(command, self._folder, self._repository)
            controls = [control for control in self._negative if control.checker.command.run == command]
            machine = Machine(self._repository.root, self._env, self._workdir, self._old.linked)
            for tool in _lacking_a_control(followed.tools, controls):
                draft = self._draft(tool or _as_name(command), tool, followed)._replace(run=command)
                yield draft._replace(
                    skip=_reaches_outside(reaches_outside(followed.commands, machine)) or self._why_no_sweep(draft)
                )

    def for_steps(self, survey: Survey) -> Iterator[Draft]:
        by_job = survey.by_job
        not_for_changes = {id(step.surveyed) for step in survey.steps if step.needs_no_control}

        def needs_controls(surveyed: SurveyedStep) -> bool:
            return surveyed.is_check and bool(surveyed.located.step.run.strip()) and id(surveyed) not in not_for_changes

        with_checks = [key for key, own in by_job.items() if any(map(needs_controls, own))]
        for file, job in with_checks:
            is_ambiguous = sum(job == other for _, other in with_checks) > 1
            prefix = _as_name(f"{posixpath.splitext(file)[0]}-{job}" if is_ambiguous else job)
            for position, surveyed in enumerate(own := by_job[file, job]):
                if needs_controls(surveyed) and (name := name_of(surveyed.located)):
                    tools = _lacking_a_control(surveyed.tools, _negative(surveyed.controls))
                    yield from self._for_step(surveyed, name, tools, prefix, own[:position])

    def _for_step(
        self, surveyed: SurveyedStep, name: StepName, tools: Sequence[str], prefix: str, earlier: Sequence[SurveyedStep]
    ) -> Iterator[Draft]:
        located = surveyed.located
        legs, repository = (located.job.legs or [NO_MATRIX]) if tools else [], self._repository
        ranked = [(leg, ask(located, [leg], repository), follow_step(located, [leg], repository)) for leg in legs]
        ranked.sort(key=lambda one: preference(located, self._env.get("PATH"), *one))
        for tool in tools:
            leg, wiring, followed = next((one for one in ranked if tool in one[-1].tools), ranked[0])
            accepted = _to_accept(wiring)
            allow = tuple(dict.fromkeys(obstacle.stop.entry for obstacle in accepted))
            name = name._replace(matrix=tuple(values_to_pin(located, leg).items()), allow=allow)
            draft = self._draft(f"{prefix}/{tool or _as_name(name.name)}", tool, followed)
            draft = draft._replace(step=name, known_gaps=tuple(wiring.effect_of(one) for one in accepted if one.events))
            match resolve(name, self._repository, inherited=self._env):
                case Bypassed() as bypassed:
                    reason = f"{quote(str(bypassed.place))}: {bypassed.reason}"
                    yield draft._replace(why_red=reason, red_cause=bypassed.cause)
                case Unreadable(_, problem):
                    yield draft._replace(skip=f"{problem.message} Then remove `skip`.")
                case Unprovable(_, why):
                    yield draft._replace(skip=f"The step {why} Then remove `skip`. {_OR_GIVE_THE_COMMAND}")
                case Runnable() as step:
                    yield draft._replace(skip=self._why_not_tried(draft, step, leg, earlier))

    def _why_not_tried(self, draft: Draft, step: Runnable, leg: Leg, earlier: Sequence[SurveyedStep]) -> str:
        obstacles = (
            step.lack and f"The step {step.lack} Remove `skip` to let the gate's step in that job try it.",
            _reaches_outside(step.reaches_outside(self._workdir, self._old.linked)),
            _follows_a_download(earlier),
            _is_for_another_system(step.located, leg),
            self._why_no_sweep(draft),
            "" if self._may_run_unread else _has_an_unread_runner(step.followed, draft),
        )
        return next(filter(None, obstacles), "")

    def _draft(self, wanted_id: str, tool: str, followed: Followed) -> Draft:
        own = followed.calls_of(tool)
        folders = {posixpath.relpath(f"/{call.found.task.folder}", f"/{self._folder}") for call in own}
        checker = tool if tool in built_in_names() and not self._is_redefined(tool) else ""
        return Draft(
            self._new_id(wanted_id),
            tool,
            checker,
            _choices(checker, folders.pop() if len(folders) == 1 else "."),
            own[0].why_it_cannot_fail if own and all(call.is_powerless for call in own) else "",
            bool(own) and all(call.is_in_a_branch for call in own),
        )

    def _is_redefined(self, tool: str) -> bool:
        """Whether the user's own table of that name keeps a control from using the built-in."""
        if tool not in self._old.checkers:
            return False
        draft = Draft(self._unused_id(tool), tool, tool, _choices(tool, "."), "", False, run=tool)
        with suppress(UsageError):
            load_drafts([draft], self._old)
            return False
        return True

    def _new_id(self, wanted: str) -> str:
        self._ids.add(new := self._unused_id(wanted))
        return new

    def _unused_id(self, wanted: str) -> str:
        names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        return next(name for name in names if name not in self._ids)

    def _why_no_sweep(self, draft: Draft) -> str:
        """A check that seems unable to fail is tried even with no fault, since its control must be red."""
        if not draft.tool:
            return f"No known tool is seen here, so there is no stock fault. {_WRITE_A_PLANT}"
        if not draft.checker and draft.tool in built_in_names():
            table = quote(f"[checker.{draft.tool}]")
            return f"Your table {table} hides the built-in. Rename it, delete this control, and run `init` again."
        if draft.has_no_fault and not draft.why_it_cannot_fail:
            return f"There is no stock fault for {draft.tool}. {_WRITE_A_PLANT}"
        return ""


def _negative(controls: Sequence[Control]) -> list[Control]:
    return [control for control in controls if control.expect is Expect.DETECTED]


def _reaches_outside(reaches: Iterator[Reach]) -> str:
    """Even on a machine that is thrown away, nobody has yet agreed to such a step."""
    if not (reach := next(reaches, None)):
        return ""
    return f"It {reach.cause} Move that command to a step of its own, delete this control, and run `init` again."


def _lacking_a_control(tools: Sequence[str], controls: Sequence[Control]) -> list[str]:
    """A check in which no tool is seen needs one control, for which the empty name stands."""
    return tools_left(tools, controls) if tools else [] if controls else [""]


def _to_accept(wiring: Wiring) -> list[Obstacle]:
    """Accept today's conditions, but none that may as well show a dead check. Only the user can tell those."""

    def is_plain(stop: Stop) -> bool:
        is_a_condition = stop.cause in (Cause.CONDITION, Cause.CONTINUE_ON_ERROR)
        return bool(stop.entry) and stop.entry != ALWAYS_SOFT and (is_a_condition or not stop.is_certain)

    obstacles = () if wiring.answer is Answer.NO else (*wiring.obstacles, *wiring.on_other_branches)
    return [obstacle for obstacle in obstacles if is_plain(obstacle.stop)]


def _choices(tool: str, folder: str) -> tuple[Choice, ...]:
    """List the sweeps to try. A tool that runs in a folder of its own is first asked about that folder alone."""
    if not (stock := stock_of(tool)):
        return ()
    is_below = folder.split("/")[0] not in (".", "..") and "$" not in folder and not stock.also
    files = tuple(f"{as_glob(folder)}/{glob}" for glob in stock.files) if is_below else ()
    choices = [Choice(files), *(Choice(files, fault) for fault in list(stock.faults)[1:]), Choice()]
    return tuple(dict.fromkeys([*choices, Choice(stock.other_files)]))


def _follows_a_download(earlier: Sequence[SurveyedStep]) -> str:
    for surveyed in earlier:
        by_action = catalog().artifact_actions.search(surveyed.located.step.action)
        if by_action or any(found.call.words[:3] == ("gh", "run", "download") for found in surveyed.followed.commands):
            advice = "Name its files in `workspace.copy`, and remove `skip`."
            return f"The step comes after {quote(surveyed.located.step.label)}, which downloads an artifact. {advice}"
    return ""


def _has_an_unread_runner(followed: Followed, draft: Draft) -> str:
    if not followed.unfollowed:
        return ""
    return (
        f"The gate can't tell what {quote(followed.unfollowed[0].text)} runs, which may reach outside the copy. "
        f"If it does not, delete this control, and run {quote(f'init --only {draft.id}')}."
    )


def _is_for_another_system(located: Located, leg: Leg) -> str:
    if can_run_here(located, leg):
        return ""
    return f"The step is for {system_of_leg(located, leg)}. Delete this control, and run `init` on such a machine."


def _as_name(text: str) -> str:
    """Make a part of an id, which needs no quoting in a shell and has no wildcard for `only`."""
    return "-".join(re.findall(r"\w[\w-]{0,59}", text)[:_MOST_WORDS]) or "check"
