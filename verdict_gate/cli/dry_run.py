"""`--dry-run`: listing the exact commands and working out the plants, without starting a checker."""

from collections.abc import Iterator, Mapping

from verdict_gate.core.command import for_pasting
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import UPDATE, Control
from verdict_gate.core.text import plural, quote, sentences
from verdict_gate.faults.swept_files import SweptFiles, sweep_warnings, what_is_excepted, why_unplanted
from verdict_gate.gate.copies import all_variables, resolve_plant
from verdict_gate.gate.probe import preview
from verdict_gate.gate.select import Selection
from verdict_gate.manifest.commands import Commands, commands_for
from verdict_gate.manifest.key_locator import KeyLocator
from verdict_gate.output.log import Log
from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import choose_contents
from verdict_gate.workspace.errors import NotPlanted, copy_errors_as_not_planted
from verdict_gate.workspace.paths import with_full_path
from verdict_gate.workspace.snapshot import Snapshot

# By the id of each control that runs in a copy: its sweep's files, or why it can't be planted.
Plans = Mapping[str, SweptFiles | NotPlanted | None]


def show_dry_run(selection: Selection, context: Context, log: Log) -> None:
    """List what would run. Raise UsageError if a plant no longer applies, or a step is bypassed."""
    plans = _plan_plants(selection, context)
    for heading, detail in _list_controls(selection, plans, context):
        log.would_run(heading, detail)
    commands = commands_for(selection.manifest, context)
    if problems := [*_stale_steps(selection, commands, context), *_stale_plants(selection, plans)]:
        raise UsageError(*problems)
    warnings = (*selection.run.warnings, *_warnings(selection, plans), *_moves(selection, commands))
    log.close_dry_run(selection.run._replace(warnings=warnings).masked(context.redactor), len(selection.controls))


def _list_controls(selection: Selection, plans: Plans, context: Context) -> Iterator[tuple[str, str]]:
    """Yield a heading for each control, and the lines to show below it."""
    mask = context.redactor.mask
    for control in selection.controls:
        if control.skip:
            yield f"{control.id}: skipped: {mask(control.skip)}", ""
            continue
        if part := selection.decided_early.get(control.id):
            yield f"{control.id}: {part.outcome}: {context.redactor.mask_message(part.reason)}", ""
            continue
        heading = f"{control.id}: expect {control.expect}"
        if control.probe:
            argument, condition = preview(control.probe)
            heading += f", {condition} ({' '.join(control.probe.help)})"
            control = control.with_arguments(argument)
        edits = [f"# in a copy, after a baseline: {edit.kind} {edit.file}" for edit in control.plant]
        if isinstance(plan := plans.get(control.id), SweptFiles):
            fault = f"the fault {plan.sweep.fault}" if plan.sweep.fault else "a fault"
            appended = f"append {fault} to {plural(len(plan.targets), 'file')}."
            edits.append(sentences("# in a copy, after a baseline:", appended, mask(what_is_excepted(plan))))
        yield heading, "\n".join([*edits, *(for_pasting(one, context.workdir, mask) for one in control.commands)])


def _stale_steps(selection: Selection, commands: Commands, context: Context) -> list[Problem]:
    """List the steps that are bypassed, can't be read or do not start for some files, each at its line."""

    def known_part(control: Control) -> Part | None:
        left_out = control.reading.left_out
        missed = left_out and Part("step", Outcome.MISSED, left_out.reason, left_out.place, init_flags=UPDATE)
        return selection.decided_early.get(control.id, missed)

    parts = ((control, known_part(control)) for control in selection.controls)
    return [
        Problem(
            sentences(
                f"Control {quote(control.id)} would be {quote(part.outcome)}. {part.reason}",
                commands.to_settle(control.id, part.init_flags),
            ),
            with_full_path(part.place, context),
        )
        for control, part in parts
        if part and part.place
    ]


def _stale_plants(selection: Selection, plans: Plans) -> list[Problem]:
    """List the plants that would be `not-planted`."""
    messages = [
        (control, f"Control {quote(control.id)} would be `not-planted`. {plan}")
        for control in selection.in_copies
        if isinstance(plan := plans[control.id], NotPlanted)
    ]
    return _at_their_lines(messages, selection)


def _warnings(selection: Selection, plans: Plans) -> list[Problem]:
    """List the warnings that need no run: those about a sweep's files, and about a fault that would stay installed."""
    messages = []
    for control in selection.in_copies:
        plan = plans[control.id]
        about_files = (*sweep_warnings(plan), *why_unplanted(plan)) if isinstance(plan, SweptFiles) else ()
        warnings = filter(None, (*about_files, control.reading.what_stays_installed))
        messages += [(control, f"{quote(control.id)}: {warning}") for warning in warnings]
    return _at_their_lines(messages, selection)


def _moves(selection: Selection, commands: Commands) -> list[Problem]:
    """List the controls whose check is not where the manifest says."""
    moved = (control for control in selection.in_copies if control.trace.loss)
    messages = [(control, f"{quote(control.id)}: {commands.about_its_check(control)}") for control in moved]
    return _at_their_lines(messages, selection)


def _at_their_lines(messages: list[tuple[Control, str]], selection: Selection) -> list[Problem]:
    if not (manifest := selection.manifest) or not messages:
        return []
    locator = KeyLocator(manifest.text, manifest.path)
    return [
        Problem(
            message,
            Place(manifest.path, locator.line_of((*control.origin, "sweep" if control.sweep else "plant"))),
        )
        for control, message in messages
    ]


def _plan_plants(selection: Selection, context: Context) -> Plans:
    """Work out each plant and sweep. The snapshot is enough for that, so no copy is made."""
    manifest, controls = selection.manifest, selection.in_copies
    if not manifest or not controls:
        return {}
    try:
        with copy_errors_as_not_planted():
            snapshot = Snapshot(
                choose_contents(manifest.workspace, all_variables(manifest, controls, context), context), context
            )
            snapshot.add_ignored()
    except NotPlanted as error:
        return {control.id: error for control in controls}
    return {control.id: _plan(control, snapshot) for control in controls}


def _plan(control: Control, snapshot: Snapshot) -> SweptFiles | NotPlanted | None:
    try:
        fault = resolve_plant(control, snapshot)
    except NotPlanted as error:
        return error
    return fault if isinstance(fault, SweptFiles) else None
