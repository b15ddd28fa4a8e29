"""`--dry-run`, which `run` and `probe-cli` both take."""

from verdict_gate.core.problem import UsageError
from verdict_gate.gate.dry_run import list_controls, stale_plants, stale_steps
from verdict_gate.gate.selection import Selection
from verdict_gate.output.console import Console
from verdict_gate.process.context import Context


def show_dry_run(selection: Selection, context: Context, console: Console) -> None:
    """List what would run. Raise UsageError if a plant no longer applies, or a step is bypassed."""
    for heading, detail in list_controls(selection, context):
        console.would_run(heading, detail)
    if problems := [*stale_steps(selection, context), *stale_plants(selection, context)]:
        raise UsageError(*problems)
    console.close_dry_run(selection.run, len(selection.controls))
