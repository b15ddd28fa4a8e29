"""JUnit XML, for GitLab, Jenkins and report actions: <failure> for a violation, <error> for an error."""

from verdict_gate.core.outcome import Standing
from verdict_gate.core.result import ExitCode, Result, Run
from verdict_gate.output.escape import markup
from verdict_gate.output.wording import headline

_ELEMENTS = {Standing.VIOLATION: "failure", Standing.ERROR: "error", Standing.NEITHER: "skipped"}


def render(run: Run) -> str:
    # A viewer goes by the cases alone, so whatever else makes the run red must be one too.
    troubles = [problem.message for problem in run.problems]
    if run.exit_code is not ExitCode.PASS and not troubles and not run.failures:
        troubles.append(headline(run))
    cases = [
        *map(_case, run.results),
        *(_element("verdict-gate", 0, f'<error message="{markup(t)}"/>') for t in troubles),
    ]
    totals = (
        f'name="verdict-gate" tests="{len(cases)}" failures="{run.having(Standing.VIOLATION)}" '
        f'errors="{run.having(Standing.ERROR) + len(troubles)}" skipped="{run.having(Standing.NEITHER)}" '
        f'time="{sum(result.seconds for result in run.results):.3f}"'
    )
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {totals}>\n<testsuite {totals}>\n'
    return head + "".join(cases) + "</testsuite>\n</testsuites>\n"


def _case(result: Result) -> str:
    tag = _ELEMENTS.get(result.standing)
    evidence = markup(
        "\n\n".join(filter(None, (result.diff, "\n".join(result.findings), result.output, result.command)))
    )
    child = f'<{tag} type="{result.outcome}" message="{markup(result.reason)}">{evidence}</{tag}>' if tag else ""
    return _element(result.id, result.seconds, child)


def _element(name: str, seconds: float, child: str) -> str:
    return f'<testcase classname="verdict-gate" name="{markup(name)}" time="{seconds:.3f}">{child}</testcase>\n'
