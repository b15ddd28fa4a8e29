"""Which events start a workflow, and what its expressions then know of the event."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, quote
from verdict_gate.workflow.evaluator import UNKNOWN, Fields, Unknown, Value, value_of
from verdict_gate.workflow.filters import Filter
from verdict_gate.workflow.model import Trigger, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, Stop, entry

CALLED, BY_HAND = "workflow_call", "workflow_dispatch"
PULL_REQUESTS = ("pull_request", "pull_request_target")
CHANGE_EVENTS = (*PULL_REQUESTS, "merge_group", "push")
# These stand for a ref or a commit, and for a repository, that hold the change or the code before it.
THE_CHANGE, THE_BASE = Unknown(truth=True, label="change"), Unknown(truth=True, label="base")
OWN_REPOSITORY = Unknown(truth=True, label="own repository")

_NEW_COMMITS = ("opened", "synchronize")
_SOME_BRANCH = "some-branch"
_SOMETHING = Unknown(truth=True)
# A change event's payload has none of these, unless it is given one below.
_OTHER_EVENTS = (
    *("pull_request", "number", "action", "merge_group", "head_commit", "commits", "ref", "after", "label", "inputs"),
    *("issue", "comment", "review", "release", "schedule", "workflow_run", "client_payload", "deployment"),
)


class Occasion(NamedTuple):
    """What the question is asked for. By default that is each change event, for the default branch."""

    event: str = ""
    branch: str = ""
    all_else_passes: bool = True

    @property
    def entry(self) -> str:
        return entry("on", self.event) if self.event else entry("branch", self.branch)


class PathFilter(NamedTuple):
    filter: Filter
    place: Place


class Start(NamedTuple):
    """One way in which a run of a workflow begins."""

    event: str
    action: str = ""
    github: Value = UNKNOWN
    inputs: Value = UNKNOWN
    stops: tuple[Stop, ...] = ()  # Those of its trigger, and of the jobs that call the workflow.
    paths: PathFilter | None = None
    is_for_any_branch: bool = False  # Whether the push of another branch would start it too.


def starts_of(workflow: Workflow, occasion: Occasion, repository: Repository) -> Iterator[Start]:
    """Yield those of its own triggers. One that a filter keeps from starting has a stop that says so."""
    for event, trigger in workflow.triggers.items():
        if event in CHANGE_EVENTS and occasion.event in ("", event):
            yield from _Trigger(trigger, workflow, occasion, repository).starts()
        elif event == occasion.event:
            yield Start(event, github=UNKNOWN if event == CALLED else _object(event_name=event))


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
        self._is_for_any_branch = self._admits(_SOME_BRANCH)
        paths = self._filters.get("paths")
        self._paths = paths and PathFilter(paths, workflow.place(paths.line))

    def starts(self) -> Iterator[Start]:
        if self._event == "push":
            return self._pushes()
        types, wanted = (
            self._filters.get("types"),
            _NEW_COMMITS if self._event in PULL_REQUESTS else ("checks_requested",),
        )
        listed = types.patterns if types else wanted
        actions = listed if self._is_named else [action for action in wanted if action in listed]
        if types and wanted[-1] not in listed and not self._is_named:
            stop = self._stop(types, f"which lacks {quote(wanted[-1])}")
            return iter([Start(self._event, stops=(stop,))])
        return (self._start(self._branch or _SOMETHING, action, self._branch_stops()) for action in actions)

    def _pushes(self) -> Iterator[Start]:
        has_branches, has_tags = "branches" in self._filters, "tags" in self._filters
        if has_branches or not has_tags:
            # A workflow for every branch but the default one still checks each change, before it is merged.
            stops = self._branch_stops()
            if not stops or not self._is_for_any_branch:
                yield self._start(self._branch or THE_CHANGE, "", stops)
            if self._is_for_any_branch and (stops or self._is_named):
                yield self._start(THE_CHANGE, "", ())
        if self._is_named and (has_tags or not has_branches):
            ref = THE_CHANGE._replace(begins="refs/tags/")
            github = self._github(
                ref=ref, ref_name=THE_CHANGE, ref_type="tag", payload={"ref": ref, "after": THE_CHANGE}
            )
            # A tag ignores `paths`, but accepting this event for a branch's sake must not hide that filter.
            yield Start("push", "", github, {}, paths=self._paths if has_branches or not has_tags else None)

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

    def _start(self, branch: Value, action: str, stops: tuple[Stop, ...]) -> Start:
        if (paths := self._filters.get("paths")) and not any(map(paths.admits, self._repository.paths)):
            stops = (*stops, self._stop(paths, "which leaves out every file of the repository"))
        is_for_any_branch = self._event == "push" and self._is_for_any_branch
        return Start(self._event, action, self._known_of(branch, action), {}, stops, self._paths, is_for_any_branch)

    def _stop(self, own: Filter, why: str) -> Stop:
        subject = f"The trigger {quote(self._event)} of {quote(self._workflow.file)}"
        fact = f"has {quote(own.key)} with {first_few(map(quote, own.patterns))}, {why}"
        return Stop(Cause.TRIGGER, True, subject, fact, self._workflow.place(own.line))

    def _known_of(self, branch: Value, action: str) -> Fields:
        """Make the `github` context. `branch` is the one that is pushed, or into which the change is to be merged."""
        ref = value_of("refs/heads/${{ branch }}", {"branch": branch})
        if self._event == "push":
            ref = ref if isinstance(ref, str) else ref._replace(label=THE_CHANGE.label)
            payload = {"ref": ref, "after": THE_CHANGE, "head_commit": _object(id=THE_CHANGE), "commits": _SOMETHING}
            return self._github(ref=ref, ref_name=branch, payload=payload)
        if self._event == "merge_group":
            queued = THE_CHANGE._replace(begins="refs/heads/gh-readonly-queue/")
            group = _object(head_sha=THE_CHANGE, head_ref=queued, base_ref=ref, base_sha=THE_BASE)
            name = THE_CHANGE._replace(begins="gh-readonly-queue/")
            return self._github(ref=queued, ref_name=name, payload={"action": action, "merge_group": group})
        own = _object(full_name=OWN_REPOSITORY)
        head, base = _object(sha=THE_CHANGE, ref=THE_CHANGE, repo=own), _object(sha=THE_BASE, ref=branch, repo=own)
        request = _object(head=head, base=base, merge_commit_sha=THE_CHANGE, number=_SOMETHING)
        payload = {"action": action, "number": _SOMETHING, "pull_request": request}
        payload |= (
            {"label": _SOMETHING}
            if action.endswith("labeled")
            else {"after": THE_CHANGE}
            if action == "synchronize"
            else {}
        )
        if self._event == "pull_request_target":
            refs = {"ref": ref, "ref_name": branch} if self._branch else {"ref": THE_BASE, "ref_name": THE_BASE}
            return self._github(payload, sha=THE_BASE, base_ref=branch, head_ref=THE_CHANGE, **refs)
        name = THE_CHANGE._replace(ends="/merge")
        ref = UNKNOWN if action == "closed" else name._replace(begins="refs/pull/")
        return self._github(payload, ref=ref, ref_name=name, base_ref=branch, head_ref=THE_CHANGE)

    def _github(self, payload: Mapping[str, Value], **fields: Value) -> Fields:
        repository = _object(default_branch=self._repository.default_branch or _SOMETHING, full_name=OWN_REPOSITORY)
        usual = {"sha": THE_CHANGE, "ref_type": "branch", "base_ref": "", "head_ref": "", "repository": OWN_REPOSITORY}
        event = _object(**{**dict.fromkeys(_OTHER_EVENTS), "repository": repository, **payload})
        return _object(**{**usual, "event_name": self._event, "event": event, **fields})


def _object(**known: Value) -> Fields:
    """Make an object that has other fields too, which are unknown."""
    return Fields(lambda name: known.get(name.lower(), UNKNOWN))
