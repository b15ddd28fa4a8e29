"""A dry run: listing the exact commands and working out the plants, without starting a checker."""

from collections.abc import Iterator, Sequence

from verdict_gate.core.command import for_pasting
from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import quote
from verdict_gate.gate.places import with_full_path
from verdict_gate.gate.planted_control import all_variables, resolve_plant
from verdict_gate.gate.probe_control import preview
from verdict_gate.gate.selection import Selection
from verdict_gate.manifest.key_locator import KeyLocator
from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import choose_contents
from verdict_gate.workspace.errors import NotPlanted, copy_errors_as_not_planted
from verdict_gate.workspace.snapshot import Snapshot


def list_controls(selection: Selection, context: Context) -> Iterator[tuple[str, str]]:
    """Yield a heading for each control, and the lines to show below it."""
    mask = selection.redactor.mask
    for control in selection.controls:
        if control.skip:
            yield f"{control.id}: skipped: {mask(control.skip)}", ""
            continue
        if part := selection.settled.get(control.id):
            yield f"{control.id}: {part.outcome}: {selection.redactor.mask_message(part.reason)}", ""
            continue
        heading = f"{control.id}: expect {control.expect}"
        if control.probe:
            argument, condition = preview(control.probe)
            heading += f", {condition} ({' '.join(control.probe.help)})"
            control = control.with_arguments(argument)
        edits = [f"# in a copy, after a baseline: {edit.kind} {edit.file}" for edit in control.plant]
        yield heading, "\n".join([*edits, for_pasting(control.checker.command, context.workdir, mask)])


def stale_steps(selection: Selection, context: Context) -> list[Problem]:
    """List the steps that are bypassed or can't be read, each at its line of the workflow."""
    parts = ((control, selection.settled.get(control.id)) for control in selection.controls)
    return [
        Problem(
            selection.redactor.mask_message(
                f"Control {quote(control.id)} would be {quote(part.outcome)}. {part.reason}"
            ),
            with_full_path(part.place, context),
        )
        for control, part in parts
        if part and part.place
    ]


def stale_plants(selection: Selection, context: Context) -> list[Problem]:
    """List the plants that would be `not-planted`, each at its line of the manifest."""
    manifest, planted = selection.manifest, selection.planted
    if not manifest or not planted:
        return []
    locator = KeyLocator(manifest.text, manifest.path)
    return [
        Problem(
            selection.redactor.mask_message(f"Control {quote(control.id)} would be `not-planted`. {error}"),
            Place(manifest.path, locator.line_of((*control.origin, "plant"))),
        )
        for control, error in _try_plants(planted, manifest, context)
    ]


def _try_plants(
    controls: Sequence[Control], manifest: Manifest, context: Context
) -> Iterator[tuple[Control, NotPlanted]]:
    """Yield each control whose plant does not apply. The snapshot is enough for that, so no copy is made."""
    try:
        with copy_errors_as_not_planted():
            snapshot = Snapshot(
                choose_contents(manifest.workspace, all_variables(manifest, controls, context), context), context
            )
            snapshot.add_ignored()
    except NotPlanted as error:
        for control in controls:
            yield control, error
        return
    for control in controls:
        try:
            resolve_plant(control, snapshot)
        except NotPlanted as error:
            yield control, error
