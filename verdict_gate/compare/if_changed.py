"""`run --if-changed`: which sweeps a pull request can do without. In doubt, a sweep runs."""

from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.audit.gate_steps import GateSteps
from verdict_gate.compare.base import history_of
from verdict_gate.compare.change import Change
from verdict_gate.compare.steering import Steering
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote
from verdict_gate.gate.path_filters import files_of_the_fault
from verdict_gate.gate.select import Selection
from verdict_gate.process.context import Context
from verdict_gate.workflow.repository import default_branch_of, field_of_the_event, name_of_the_event
from verdict_gate.workspace.git import GitError
from verdict_gate.workspace.paths import from_repo_root

_ALL_RUN = "`--if-changed` skips no sweep."
_SPARED = (
    "`--if-changed` skipped the sweep, as this pull request only edits documents and source files, "
    "and nothing in it is seen to bear on the check. The sweep runs on the push to {}."
)


class Decision(NamedTuple):
    selection: Selection
    notes: list[str]  # They say why sweeps run all the same.


def without_needless_sweeps(selection: Selection, context: Context) -> Decision:
    if why := _why_it_is_not_for_this_event(context):
        return Decision(selection, [f"{_ALL_RUN} {why}"])
    try:
        change, why = _change_of_the_pull_request(context)
        return Decision(selection, [f"{_ALL_RUN} {why}"]) if why else _for_this_change(selection, change, context)
    except (UsageError, GitError, OSError) as error:
        cause = error.problems[0].message if isinstance(error, UsageError) else quote(str(error))
        warning = Problem(f"`--if-changed` can't tell what has changed, so every sweep runs. {cause}")
        return Decision(selection._replace(run=selection.run._replace(warnings=(*selection.run.warnings, warning))), [])


def _why_it_is_not_for_this_event(context: Context) -> str:
    event = name_of_the_event(context)
    if event != "pull_request":
        return (
            f"It is only for the event `pull_request`, and this run is {f'for {quote(event)}' if event else 'local'}."
        )
    target = field_of_the_event(context, "pull_request", "base", "ref")
    if not target or target != default_branch_of(context):
        return "The pull request is not for the default branch, so its merge may not be proved."
    return ""


def _change_of_the_pull_request(context: Context) -> tuple[Change, str]:
    """The sweeps would see the working tree, so that is the head. The text says what else keeps them from a skip."""
    history = history_of(context)
    head = history.head()
    base = history.base_of(head, "")
    change = history.change(base, head, with_the_working_tree=True)
    for path, has_another_mode in history.changed_files(base, head).items():
        if has_another_mode:
            return change, f"{quote(path)} has another mode, or is another kind of file."
        if path not in change.changed:
            return change, f"The commit changes {quote(path)}, and the working tree has undone that."
    return change, "" if change.changed else "No file differs from the base."


def _for_this_change(selection: Selection, change: Change, context: Context) -> Decision:
    assert selection.manifest
    manifest, folder = from_repo_root(Place(selection.manifest.path), context).file, selection.run.provenance.directory
    steering = Steering(change, selection.manifest.controls, folder)
    if manifest not in change.new.entries:
        return Decision(selection, [f"{_ALL_RUN} git does not track the manifest, so it may have changed."])
    if why := steering.of_every_check:
        return Decision(selection, [f"{_ALL_RUN} {why}"])
    gates = GateSteps(manifest, steering.machinery.side.by_job, change.head)
    reasons = {
        control.id: next(filter(None, _reasons_to_run(control, steering, gates, change, context)), "")
        for control in selection.in_copies
        if control.sweep
    }
    spared = [name for name, why in reasons.items() if not why]
    return Decision(
        selection.sparing(spared, _SPARED.format(quote(change.head.default_branch))),
        [f"`--if-changed` does not skip {quote(name)}. {why}" for name, why in reasons.items() if why],
    )


def _reasons_to_run(
    control: Control, steering: Steering, gates: GateSteps, change: Change, context: Context
) -> Iterator[str]:
    assert control.sweep
    reading = control.reading
    may_not_fail = reading.what_hides_a_failure or reading.has_a_powerless_run or reading.only_others_can_fail
    if may_not_fail or reading.repairs or reading.left_out or control.trace.loss:
        yield "Its step or its command shows that it may not hold, or that the manifest is out of date."
    if not files_of_the_fault(control, change.head, context.workdir):
        yield "Its fault can't be planted."
    if not gates.run_after_the_merge(control, change.changed):
        yield (
            f"No step of the gate is sure to run it when this change is pushed to {quote(change.head.default_branch)}. "
            "Let that push start the gate's step, with no condition."
        )
    yield steering.of_one(control.sweep)
