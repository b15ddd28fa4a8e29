"""Proving a threshold, which no single fault need reach. Its stock fault grows with each file, and counts as a whole.

So such a sweep has no blind files. It holds if the check fails, and it is `missed` if even the largest amount passes.
"""

from verdict_gate.core import limits
from verdict_gate.core.judge import judge
from verdict_gate.core.outcome import Outcome, Topic
from verdict_gate.core.text import plural, quote
from verdict_gate.faults.swept_files import SweptFiles, sweep_changes, sweep_warnings, text_in
from verdict_gate.gate.blind_files import other_faults
from verdict_gate.gate.facts import Facts, SweepFacts
from verdict_gate.gate.plant import PlantedRun

# The planted lines for each line of a file. They halve a share, take it below 6%, and take it to nearly nothing.
_FEW, _MANY, _MOST = 1, 16, 1000


def run_threshold(runs: PlantedRun, files: SweptFiles, label: str) -> Facts:
    control, checker = runs.control, runs.control.checker
    lines = {path: text_in(runs.snapshot, path).count("\n") + 1 for path in files.targets}
    total = sum(lines.values())
    # A tool may take more than a millisecond for each line, so the last amount is cut down in a large project.
    most = max(_MANY, min(_MOST, limits.LINES_FOR_A_LOW_THRESHOLD // total))
    for amount in sorted({_FEW, _MANY, most}):
        grown = {path: one._replace(form=one.form.grown(amount * lines[path])) for path, one in files.targets.items()}
        changes = sweep_changes(files.sweep, grown, runs.snapshot)
        # An earlier step may have installed the project, and so the later runs import it from the copy instead.
        python_path = () if amount == _FEW else checker.usual_python_path
        attempt, other_tool, _ = runs.attempt(changes, checker.command.timeout, python_path)
        part = judge(control, attempt, label, other_tool=other_tool)
        # If the last amount is too much for the tool, the pass before it stands.
        if amount <= _MANY or part.outcome in (Outcome.OK, Outcome.MISSED):
            decisive = amount, part, attempt
        if part.outcome is not Outcome.MISSED:
            break
    amount, part, attempt = decisive
    planted = f"{plural(amount * total, 'line')} of untested code in {plural(len(lines), 'file')}"
    if part.outcome is Outcome.OK:
        part = part._replace(reason=f"The check fails with {planted}: {quote(attempt.report.findings[0].message)}.")
    elif part.outcome is Outcome.MISSED:
        reason = (
            f"The threshold stops nothing, as the check passed with {planted}, {amount} times as much as they hold. "
            "Make the command measure them, and put the threshold where its tool reads it. If it is very low, raise it."
        )
        part = part._replace(reason=reason, remarks=((Topic.OTHER_FAULTS, other_faults(files.sweep)),))
    return Facts(control, part, attempt, warnings=tuple(sweep_warnings(files)), sweep=SweepFacts(len(files.targets)))
