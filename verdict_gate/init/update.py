"""`init --update`: a draft for each old control, as it would be if it were up to date. The trials then decide."""

from collections.abc import Iterator

from verdict_gate.audit.checks import SurveyedStep, step_named
from verdict_gate.audit.folders import legs_by_folders
from verdict_gate.audit.survey import Survey
from verdict_gate.core.spec import Control, StepName
from verdict_gate.gate.path_filters import files_of_the_fault
from verdict_gate.gate.reading import tool_of
from verdict_gate.init.allow import EntriesOfAllow
from verdict_gate.init.draft import Draft, choice_of
from verdict_gate.init.drafter import Drafter
from verdict_gate.init.request import Request
from verdict_gate.manifest.stock import stock_of
from verdict_gate.workflow.answer import Answer
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.pins import task_in
from verdict_gate.workflow.script import Remedy
from verdict_gate.workflow.step import Unprovable, resolve, wiring_of


class Updater:
    def __init__(self, drafter: Drafter, found: Survey, request: Request, workdir: str) -> None:
        self._drafter = drafter
        self._found = found
        self._repository = found.repository
        self._request = request
        self._workdir = workdir
        self._entries = EntriesOfAllow(found, workdir)
        self._guessed: set[tuple[str, StepName]] = set()
        self._claims: list[tuple[Located, Control]] = []

    def drafts(self) -> list[Draft]:
        """List those for the old controls, then those for the new checks, and last those that remove a stale `skip`."""
        drafter, commands = self._drafter, self._request.commands
        in_use = [one for one in self._found.controls if one.runs_in_a_copy and not one.skip]
        drafts = [self._for_one_in_use(control) for control in in_use]
        drafts = [draft for draft in drafts if drafter.is_in_scope(draft.located)]
        retried = [run for one in drafter.to_retry.values() if isinstance(run := one.checker.command.run, str) and run]
        drafts += drafter.for_commands([*commands, *retried]) if not self._request.is_this_job else ()
        if not commands:
            drafts += drafter.for_steps(self._claims)
        if not (commands or self._request.is_this_job):
            drafts += self._for_other_skips({draft.id for draft in drafts})
        return drafts

    def _for_one_in_use(self, control: Control) -> Draft:
        name, trace = control.checker.step, control.trace
        draft = Draft(control.id, tool_of(control, ()), control.checker.built_in, step=name, old=control)
        if not name:
            return _in_turn(self._sweeps(draft))
        tries = self._sweeps(self._on_its_step(draft, name)) if self._has_its_leg(name) else []
        if trace.is_lost:
            # Its tool seems gone. One run as it is tells whether that is so, and other faults would add nothing.
            tries = [one._replace(choices=one.choices[:1]) for one in tries[-1:]]
            guesses = self._for_a_guess(draft)
            tries += [*guesses, *(self._for_a_removal(draft) if trace.may_be_removed or not guesses else ())]
        return _in_turn(tries or [draft._replace(why_red=self._found.bypassed.get(control.id, trace.remark))])

    def _surveyed(self, name: StepName) -> SurveyedStep | None:
        return step_named(name, self._found.by_job, self._repository)

    def _has_its_leg(self, name: StepName) -> bool:
        surveyed = self._surveyed(name)
        return bool(surveyed and surveyed.located.job.legs_with(dict(name.matrix)))

    def _on_its_step(self, draft: Draft, name: StepName) -> Draft:
        """Give it the `allow` that it needs there, and another leg if its own can't prove anything."""
        control, surveyed = draft.old, self._surveyed(name)
        assert control
        assert surveyed
        name = name._replace(allow=self._entries.that_are_needed(name, surveyed))
        draft = draft._replace(id=self._id_for(draft, name))
        wiring, resolved = wiring_of(name, self._repository), resolve(name, self._repository)
        if wiring.answer is Answer.NO or (isinstance(resolved, Unprovable) and resolved.remedy is Remedy.LEG):
            draft = self._on_another_leg(draft._replace(old=control.with_step(name)), name, surveyed)
        else:
            draft = self._drafter.with_its_step(draft, name, surveyed.located, wiring)
        checker = control.checker._replace(step=draft.step, built_in=draft.checker)
        self._claims.append((surveyed.located, control._replace(checker=checker)))
        return draft._replace(old=control)

    def _on_another_leg(self, draft: Draft, name: StepName, surveyed: SurveyedStep) -> Draft:
        """The leg must have the same task. If the legs now share the folders out, it keeps the first of those."""
        control = draft.old
        assert control
        tool = draft.checker or tool_of(control, surveyed.tools)
        task = task_in(dict(name.matrix), surveyed.located.step)
        by_folders = legs_by_folders(surveyed, tool, self._repository).items()
        fitting = ((folders, [leg for leg in legs if leg.may_have(task)]) for folders, legs in by_folders)
        folders, legs = next((two for two in fitting if two[1]), ((), surveyed.located.job.legs_with(task)))
        draft = self._drafter.on_its_best_leg(draft._replace(tool=tool), surveyed, legs, folders)
        is_shared_out = folders and not task and control.sweep and control.sweep.has_default_files
        choices = self._drafter.sweeps_for(draft.checker, surveyed.followed, folders) if is_shared_out else ()
        return draft._replace(fallbacks=(), choices=choices[:1])

    def _sweeps(self, draft: Draft) -> list[Draft]:
        """Try it first without its `except`, to learn which entries it needs. A file there may also break the run."""
        control = draft.old
        assert control
        if not control.sweep:
            return [draft]
        own, stock, excepted = choice_of(control), stock_of(draft.checker), control.sweep.excepted
        own = own if draft.checker == control.checker.built_in else own._replace(fault="")
        saw = files_of_the_fault(control, self._repository, self._workdir)
        if not saw and control.sweep.fault and draft.step and draft.located:  # Its folder may have been renamed.
            legs = draft.located.job.legs_with(dict(draft.step.matrix))
            followed = follow_step(draft.located, legs, self._repository)
            draft = draft._replace(choices=self._drafter.sweeps_for(draft.checker, followed)[:1])
        own = draft.choices[0]._replace(fault=own.fault) if draft.choices else own
        faults = ["", *list(stock.faults)[1:]] if stock and control.sweep.fault else []
        choices = tuple(dict.fromkeys([own, *(own._replace(fault=fault) for fault in faults)]))
        as_written = draft._replace(choices=choices, excepted=excepted)
        without = draft._replace(choices=(own,), set_aside=excepted, saw=tuple(saw))
        return [without, as_written] if excepted and draft.is_open else [as_written]

    def _for_a_guess(self, draft: Draft) -> list[Draft]:
        """Try the nearest step that may have taken over, or the tool that may have."""
        control = draft.old
        assert control
        if not control.trace.guesses:
            return []
        tool, name = min(control.trace.guesses, key=self._guessed.__contains__)  # Another control may have the first.
        self._guessed.add((tool, name))
        if tool and control.checker.built_in not in ("", tool):
            is_stock = control.has_a_stock_fault and control.checker_name == control.checker.built_in
            if not (is_stock and stock_of(tool) and self._drafter.has_its_built_in(tool)):
                return []
            draft = draft._replace(tool=tool, checker=tool)
        return self._sweeps(self._on_its_step(draft, name))

    def _for_a_removal(self, draft: Draft) -> list[Draft]:
        """Only the user can say that a check is meant to be gone, and does so by naming its control in full."""
        assert draft.old
        loss = draft.old.trace.loss
        if draft.id not in self._request.only:
            return []
        if len(self._found.controls) == 1:
            advice = "It is the last control, so remove the manifest and the gate's steps."
            return [draft._replace(why_red=f"{loss} {advice}")]
        return [draft._replace(why_removed=loss)]

    def _for_other_skips(self, drafted: set[str]) -> Iterator[Draft]:
        """A skipped control follows its check too. One of `init`'s own goes if no check needs it any more."""
        spare, picking = self._drafter.to_retry, self._found.gate_steps.globs_that_pick
        staying = [picking(control.id) for control in self._found.controls if control.id not in spare]
        for control in (one for one in self._found.controls if one.skip and one.id not in drafted):
            name, trace = control.checker.step, control.trace
            draft = Draft(control.id, "", "", step=name, old=control)
            # Neither the manifest nor an `only` of a gate step may be left with no control.
            may_go = staying and picking(control.id) <= set().union(*staying)
            if control.id in spare and may_go and name and (trace.is_lost or self._is_a_script(name)):
                yield draft._replace(why_removed=trace.loss if trace.is_lost else "Its step needs no such control.")
            elif trace.written:
                yield draft._replace(skip=control.skip)

    def _is_a_script(self, name: StepName) -> bool:
        surveyed = self._surveyed(name)
        return bool(surveyed and surveyed.located.step.run)

    def _id_for(self, draft: Draft, name: StepName) -> str:
        """An id names its job and its tool. It changes with them, where the right gate steps then pick it."""
        control, picking = draft.old, self._found.gate_steps.globs_that_pick
        assert control
        new, written = control.id, control.trace.written or control.checker.step or name
        if draft.checker != control.checker.built_in:
            renamed = draft.checker.join(new.rsplit(control.checker.built_in, 1))
            new = renamed if picking(renamed) == picking(new) else new
        if picking(new, written[:2]) and not picking(new, name[:2]):  # It has left the job whose gate step runs it.
            new = f"{self._drafter.prefix_for(name[:2])}/{new.rpartition('/')[2]}"
        return new if new == control.id else self._drafter.new_id(new)


def _in_turn(tries: list[Draft]) -> Draft:
    return tries[0]._replace(fallbacks=tuple(tries[1:]) if tries[0].is_open else ())
