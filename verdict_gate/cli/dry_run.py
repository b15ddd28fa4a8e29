"""`--dry-run`, which `run` and `probe-cli` both take."""

from verdict_gate.core.problem import UsageError
from verdict_gate.gate.dry_run import doubtful_sweeps, list_controls, plan_plants, stale_plants, stale_steps
from verdict_gate.gate.selection import Selection
from verdict_gate.output.console import Log
from verdict_gate.process.context import Context


def show_dry_run(selection: Selection, context: Context, log: Log) -> None:
    """List what would run. Raise UsageError if a plant no longer applies, or a step is bypassed."""
    plans = plan_plants(selection, context)
    for heading, detail in list_controls(selection, plans, context):
        log.would_run(heading, detail)
    if problems := [*stale_steps(selection, context), *stale_plants(selection, plans)]:
        raise UsageError(*problems)
    warnings = (*selection.run.warnings, *doubtful_sweeps(selection, plans))
    log.close_dry_run(selection.run._replace(warnings=warnings), len(selection.controls))
