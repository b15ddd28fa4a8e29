"""A dry run: the exact commands, and the plants worked out, with no checker started."""

import os
from collections.abc import Iterator, Sequence
from threading import Event

from verdict_gate.core.result import Problem
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import quote
from verdict_gate.execution.plant import NotPlanted
from verdict_gate.gate.command import shown
from verdict_gate.gate.probes import condition, with_arguments
from verdict_gate.gate.record import Recorder
from verdict_gate.gate.runner import Runner
from verdict_gate.manifest.load import locator


def stale_plants(manifest: Manifest, controls: Sequence[Control], scratch: str, stop: Event) -> Iterator[Problem]:
    runner, redact = Runner(controls, manifest.workspace, scratch, stop), Recorder(manifest).redact
    line_of = locator(manifest.path, manifest.text)
    for control in controls:
        if control.plant and not control.skip:
            try:
                runner.planter.plan(control)
            except NotPlanted as error:
                message = redact.sentence(f"control {quote(control.id)}: not-planted: {error}")
                yield Problem(message, manifest.path, line_of((*control.origin, "plant")))


def listing(manifest: Manifest, controls: Sequence[Control]) -> Iterator[tuple[str, str]]:
    """For each control, a heading and the lines below it."""
    redact = Recorder(manifest).redact
    for control in controls:
        heading, lines = f"{control.id}: expect {control.expect}", []
        if control.skip:
            yield f"{control.id}: skipped: {redact.text(control.skip)}", ""
            continue
        if control.probe:
            argument, when = condition(control.probe)
            heading += f", {when} ({' '.join(control.probe.help)})"
            control = with_arguments(control, argument)
        lines += [f"# in a copy, after a baseline: {edit.action} {edit.file}" for edit in control.plant]
        yield heading, "\n".join([*lines, shown(control.checker, os.getcwd(), redact.text)])
