"""What an expression knows of a change event: the `github` context."""

from collections.abc import Mapping

from verdict_gate.workflow.evaluator import UNKNOWN, Fields, Unknown, Value, value_of

# These stand for a ref or a commit that holds the change or the code before it, and for the repository's own name.
THE_CHANGE, THE_BASE = Unknown(truth=True, label="change"), Unknown(truth=True, label="base")
OWN_REPOSITORY = Unknown(truth=True, label="own repository")

_SOMETHING = Unknown(truth=True)
# A change event's payload has none of these, unless it is given one below.
_OF_OTHER_EVENTS = (
    *("pull_request", "number", "action", "merge_group", "head_commit", "commits", "ref", "after", "label", "inputs"),
    *("issue", "comment", "review", "release", "schedule", "workflow_run", "client_payload", "deployment"),
)


def with_fields(**known: Value) -> Fields:
    """Make an object that has other fields too, which are unknown."""
    return Fields(lambda name: known.get(name.lower(), UNKNOWN))


def of_a_push(name: str, default_branch: str, *, is_a_tag: bool = False) -> Fields:
    """In this module an empty name stands for one that is unknown."""
    folder = "refs/tags/" if is_a_tag else "refs/heads/"
    ref = folder + name if name else THE_CHANGE._replace(begins=folder)
    payload = {"ref": ref, "after": THE_CHANGE, "head_commit": with_fields(id=THE_CHANGE), "commits": _SOMETHING}
    kind = "tag" if is_a_tag else "branch"
    return _context("push", default_branch, payload, ref=ref, ref_name=name or THE_CHANGE, ref_type=kind)


def of_a_merge(event: str, action: str, base_name: str, default_branch: str) -> Fields:
    """The event is a pull request's or a merge group's."""
    branch = base_name or THE_BASE
    base_ref = value_of("refs/heads/${{ branch }}", {"branch": branch})
    if event == "merge_group":
        name = THE_CHANGE._replace(begins="gh-readonly-queue/")
        ref = THE_CHANGE._replace(begins=f"refs/heads/{name.begins}")
        group = with_fields(head_sha=THE_CHANGE, head_ref=ref, base_ref=base_ref, base_sha=THE_BASE)
        return _context(event, default_branch, {"action": action, "merge_group": group}, ref=ref, ref_name=name)
    own = with_fields(full_name=OWN_REPOSITORY)
    head, base = with_fields(sha=THE_CHANGE, ref=THE_CHANGE, repo=own), with_fields(sha=THE_BASE, ref=branch, repo=own)
    payload = {
        "action": action,
        "number": _SOMETHING,
        "pull_request": with_fields(head=head, base=base, merge_commit_sha=THE_CHANGE, number=_SOMETHING),
        "label": _SOMETHING if action.endswith("labeled") else None,
        "after": THE_CHANGE if action == "synchronize" else None,
    }
    refs: dict[str, Value] = {"ref": base_ref, "ref_name": branch, "sha": THE_BASE}
    if event == "pull_request":
        name = THE_CHANGE._replace(ends="/merge")
        refs = {"ref": UNKNOWN if action == "closed" else name._replace(begins="refs/pull/"), "ref_name": name}
    return _context(event, default_branch, payload, base_ref=branch, head_ref=THE_CHANGE, **refs)


def _context(event: str, default_branch: str, payload: Mapping[str, Value], **fields: Value) -> Fields:
    repository = with_fields(default_branch=default_branch or _SOMETHING, full_name=OWN_REPOSITORY)
    usual = {"sha": THE_CHANGE, "ref_type": "branch", "base_ref": "", "head_ref": "", "repository": OWN_REPOSITORY}
    known = with_fields(**{**dict.fromkeys(_OF_OTHER_EVENTS), "repository": repository, **payload})
    return with_fields(**{**usual, "event_name": event, "event": known, **fields})
