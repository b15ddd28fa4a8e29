"""Tracing a sweep by the files that a formatter rewrote, where that fails the step but the output names no file.

So it is with a pre-commit hook that only formats, and with `git diff --quiet` after a formatter.
"""

from collections.abc import Sequence

from verdict_gate.core.observation import Case, CaseKind
from verdict_gate.core.spec import Control, Matcher
from verdict_gate.core.verdict import Attempt, classify
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.tools.catalog import Effect

REWRITTEN = Matcher(id="rewritten")


def a_repair_fails_it(control: Control, followed: Followed) -> bool:
    """Whether the command fails if any file is rewritten, and that is what its own tool does with the stock fault."""
    if not (control.has_a_stock_fault and control.checker.format.is_console):
        return False
    for call in followed.calls_of(control.checker.built_in):
        rewrites = call.tool.is_formatter and any(hazard.effect is Effect.FIXES for hazard, _ in call.hazards)
        leaves_files_out = any(word.startswith(":") for word in call.found.call.words)
        if (rewrites and call.found.task.fails_on_a_change) or (
            call.tool.finds_repairs and followed.failing_comparisons and not leaves_files_out
        ):
            return True
    return False


def without_blank_forms(control: Control) -> Control:
    """Other hooks remove blank lines too, so such a repair would not show that the control's tool saw the file."""
    assert control.sweep
    forms = tuple(form for form in control.sweep.forms if form.append.strip("\n"))
    return control._replace(sweep=control.sweep._replace(forms=forms))


def with_repairs_as_findings(attempt: Attempt, control: Control, paths: Sequence[str]) -> Attempt:
    """The exit code must still agree with them."""
    cases = (Case(CaseKind.FINDING, REWRITTEN.id, "The fault was repaired.", file=path) for path in paths)
    report = attempt.report._replace(cases=(*cases, *attempt.report.cases))
    return classify(attempt.observation._replace(report=report), control.checker)
