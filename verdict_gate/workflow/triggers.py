"""Which events start a workflow, and what its expressions then know of the event."""

from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, quote
from verdict_gate.workflow.evaluator import UNKNOWN, Value
from verdict_gate.workflow.events import of_a_merge, of_a_push, with_fields
from verdict_gate.workflow.filters import TriggerFilter
from verdict_gate.workflow.model import BY_HAND, CALLED, CHANGE_EVENTS, PULL_REQUESTS, Trigger, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, Stop, entry

_NEW_COMMITS = ("opened", "synchronize")
_SOME_BRANCH = "some-branch"


class Occasion(NamedTuple):
    """What the question is asked for. By default that is each change event, for the default branch."""

    event: str = ""
    branch: str = ""
    all_else_passes: bool = True

    @property
    def entries(self) -> tuple[str, ...]:
        """The entries of `allow` that ask for it."""
        return tuple(entry(key, text) for key, text in (("on", self.event), ("branch", self.branch)) if text)


class PathFilter(NamedTuple):
    filter: TriggerFilter
    place: Place


class Start(NamedTuple):
    """One way in which a run of a workflow begins."""

    event: str
    action: str = ""
    github: Value = UNKNOWN
    inputs: Value = UNKNOWN
    stops: tuple[Stop, ...] = ()  # Those of its trigger, and of the jobs that call the workflow.
    paths: PathFilter | None = None
    is_of_another_branch: bool = False  # Whether it is the push of a branch that is yet to be merged.

    @property
    def is_before_the_merge(self) -> bool:
        return self.event != "push" or self.is_of_another_branch


def starts_of(workflow: Workflow, occasion: Occasion, repository: Repository) -> Iterator[Start]:
    """Yield those of its own triggers. One that a filter keeps from starting has a stop that says so."""
    for event, trigger in workflow.triggers.items():
        if event in CHANGE_EVENTS and occasion.event in ("", event):
            yield from _Trigger(trigger, workflow, occasion, repository).starts()
        elif event == occasion.event:
            yield Start(event, github=UNKNOWN if event == CALLED else with_fields(event_name=event))


def no_change_event(workflow: Workflow) -> Stop:
    names = {BY_HAND: "by hand (`workflow_dispatch`)", "push": "for a tag", CALLED: "when it is called"}
    fact = "starts only " + " or ".join(names.get(event, f"on {quote(event)}") for event in workflow.triggers)
    if CALLED in workflow.triggers:
        fact += ", and nothing here calls it for a change"
    subject, place = f"The workflow {quote(workflow.file)}", workflow.place(workflow.triggers_line)
    return Stop(
        Cause.TRIGGER, True, subject, fact if workflow.triggers else "has no trigger", place, is_plainly_meant=True
    )


class _Trigger:
    def __init__(self, trigger: Trigger, workflow: Workflow, occasion: Occasion, repository: Repository) -> None:
        self._event, self._filters = trigger.event, trigger.filters
        self._workflow = workflow
        self._is_named = bool(occasion.event)
        self._repository = repository
        self._branch = occasion.branch or repository.default_branch
        paths = self._filters.get("paths")
        self._paths = paths and PathFilter(paths, workflow.place(paths.line))

    def starts(self) -> Iterator[Start]:
        return self._pushes() if self._event == "push" else self._merges()

    def _merges(self) -> Iterator[Start]:
        wanted = _NEW_COMMITS if self._event in PULL_REQUESTS else ("checks_requested",)
        listed = types.patterns if (types := self._filters.get("types")) else wanted
        if types and wanted[-1] not in listed and not self._is_named:
            yield Start(self._event, stops=(self._stop(types, f"which lacks {quote(wanted[-1])}"),))
            return
        for action in listed if self._is_named else (action for action in wanted if action in listed):
            github = of_a_merge(self._event, action, self._branch, self._repository.default_branch)
            yield self._start(github, self._branch_stops())._replace(action=action)

    def _pushes(self) -> Iterator[Start]:
        default, takes_branches = (
            self._repository.default_branch,
            "branches" in self._filters or "tags" not in self._filters,
        )
        if takes_branches:
            yield self._start(of_a_push(self._branch, default), self._branch_stops())
            if self._admits(_SOME_BRANCH):
                other = of_a_push("" if self._is_named else _SOME_BRANCH, default)
                yield self._start(other, ())._replace(is_of_another_branch=True)
        if self._is_named and ("tags" in self._filters or "branches" not in self._filters):
            # A tag ignores `paths`, but accepting this event for a branch's sake must not hide that filter.
            tag = of_a_push("", default, is_a_tag=True)
            yield Start("push", "", tag, {}, paths=self._paths if takes_branches else None)

    def _admits(self, branch: str) -> bool:
        return "branches" not in self._filters or self._filters["branches"].admits(branch)

    def _branch_stops(self) -> tuple[Stop, ...]:
        if all(map(self._admits, [self._branch] if self._branch else ["main", "master", _SOME_BRANCH])):
            return ()
        branches = self._filters["branches"]
        is_default = self._branch == self._repository.default_branch
        why = f"which leaves out the {'default ' * is_default}branch {quote(self._branch)}"
        stop = self._stop(branches, why if self._branch else "and the gate can't tell which branch is the default")
        # One branch that is spelt out may be the default one under an old name, but `release/**` hardly is.
        stop = stop._replace(is_plainly_meant=all("*" in pattern for pattern in branches.patterns))
        return (stop._replace(is_certain=bool(self._branch), entry=entry("branch", branches.example or "NAME")),)

    def _start(self, github: Value, stops: tuple[Stop, ...]) -> Start:
        if self._paths and not any(map(self._paths.filter.admits, self._repository.paths)):
            stops = (*stops, self._stop(self._paths.filter, "which leaves out every file of the repository"))
        return Start(self._event, "", github, {}, stops, self._paths)

    def _stop(self, own: TriggerFilter, why: str) -> Stop:
        subject = f"The trigger {quote(self._event)} of {quote(self._workflow.file)}"
        fact = f"has {quote(own.key)} with {first_few(map(quote, own.patterns))}, {why}"
        return Stop(Cause.TRIGGER, True, subject, fact, self._workflow.place(own.line))
