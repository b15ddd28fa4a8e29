"""Proving a threshold, which no single fault need reach. Its stock fault grows with each file, and counts as a whole.

So such a sweep has no blind files. It holds if the check fails, and it is `missed` if even the larger amount passes.
"""

from verdict_gate.core.judge import judge
from verdict_gate.core.outcome import Outcome, Topic
from verdict_gate.core.text import plural, quote
from verdict_gate.faults.swept_files import SweptFiles, sweep_changes, sweep_warnings, text_in
from verdict_gate.gate.blind_files import other_faults
from verdict_gate.gate.facts import Facts, SweepFacts
from verdict_gate.gate.plant import PlantedRun

# The planted lines for each line of a file. The first amount at least halves a share, and the second takes it below 6%.
_AMOUNTS = (1, 16)


def run_threshold(runs: PlantedRun, files: SweptFiles, label: str) -> Facts:
    control, checker = runs.control, runs.control.checker
    lines = {path: text_in(runs.snapshot, path).count("\n") + 1 for path in files.targets}
    # An earlier step may have installed the project, and so the last run imports it from the copy instead.
    for amount, python_path in zip(_AMOUNTS, ((), checker.usual_python_path), strict=True):
        grown = {path: one._replace(form=one.form.grown(amount * lines[path])) for path, one in files.targets.items()}
        changes = sweep_changes(files.sweep, grown, runs.snapshot)
        attempt, other_tool, _ = runs.attempt(changes, checker.command.timeout, python_path)
        if (part := judge(control, attempt, label, other_tool=other_tool)).outcome is not Outcome.MISSED:
            break
    planted = f"{plural(amount * sum(lines.values()), 'line')} of untested code in {plural(len(lines), 'file')}"
    if part.outcome is Outcome.OK:
        part = part._replace(reason=f"The check fails with {planted}: {quote(attempt.report.findings[0].message)}.")
    elif part.outcome is Outcome.MISSED:
        reason = (
            f"The threshold stops nothing, as the check passed with {planted}, {amount} times as much as they hold. "
            "Make the command measure them, and put the threshold where its tool reads it."
        )
        part = part._replace(reason=reason, remarks=((Topic.OTHER_FAULTS, other_faults(files.sweep)),))
    return Facts(control, part, attempt, warnings=tuple(sweep_warnings(files)), sweep=SweepFacts(len(files.targets)))
