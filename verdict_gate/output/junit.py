"""JUnit XML, for GitLab, Jenkins and report actions. A violation is a <failure>, and an error is an <error>."""

from verdict_gate.core.outcome import Category
from verdict_gate.output.escape import markup
from verdict_gate.output.wording import by_folder, headline
from verdict_gate.results.record import GateExit, GateRun, Result

_TAGS = {Category.VIOLATION: "failure", Category.ERROR: "error", Category.SKIPPED: "skipped"}


def render(run: GateRun) -> str:
    # A viewer looks only at the test cases, so anything else that makes the run red must become one too.
    problems = [problem.message for problem in run.problems]
    if run.exit_code is not GateExit.PASS and not problems and not run.failures:
        problems.append(headline(run))
    cases = [_result_case(result) for result in run.results]
    cases += [_testcase("verdict-gate", 0, f'<error message="{markup(problem)}"/>') for problem in problems]
    totals = (
        f'name="verdict-gate" tests="{len(cases)}" failures="{run.count_of(Category.VIOLATION)}" '
        f'errors="{run.count_of(Category.ERROR) + len(problems)}" skipped="{run.count_of(Category.SKIPPED)}" '
        f'time="{sum(result.seconds for result in run.results):.3f}"'
    )
    head = f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {totals}>\n<testsuite {totals}>\n'
    return head + "".join(cases) + "</testsuite>\n</testsuites>\n"


def _result_case(result: Result) -> str:
    tag = _TAGS.get(result.category)
    if not tag:
        return _testcase(result.id, result.seconds, "")
    blind = "\n".join(by_folder(result.blind or (), result.to_accept))
    sections = (blind, result.diff, "\n".join(result.findings), result.output, result.command)
    evidence = markup("\n\n".join(section for section in sections if section))
    child = f'<{tag} type="{result.outcome}" message="{markup(result.reason)}">{evidence}</{tag}>'
    return _testcase(result.id, result.seconds, child)


def _testcase(name: str, seconds: float, child: str) -> str:
    return f'<testcase classname="verdict-gate" name="{markup(name)}" time="{seconds:.3f}">{child}</testcase>\n'
