"""One attempt: run a command, collect its evidence, and give the run its verdict."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from verdict_gate.core.command import Command
from verdict_gate.core.observation import Case, Ending, NoReport, Observation, Report
from verdict_gate.core.spec import Checker, Matcher
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Attempt, classify, classify_refusal
from verdict_gate.gate.site import Site, run_command, unchanged
from verdict_gate.process.capture import OutputSearch
from verdict_gate.process.context import Context
from verdict_gate.process.invocation import Sink
from verdict_gate.reports.fixed_path import PathInTheWay
from verdict_gate.reports.read import interpret
from verdict_gate.reports.sources import ReportSource, choose_source, fresh_path


def attempt_check(
    checker: Checker,
    site: Site,
    context: Context,
    expected: tuple[Matcher, ...] = (),
    source: AbstractContextManager[ReportSource] | None = None,
    sinks: Sequence[Sink] = (),
) -> Attempt:
    """Run a checker and read its report.

    `expected` may name an error that was planted on purpose. `source` takes the place of the checker's `report`.
    """
    try:
        with source or choose_source(checker, site.workdir, context) as open_source:
            observation = _observe(checker, site, context, expected, open_source, sinks)
    except PathInTheWay as error:
        observation = Observation(Ending(None, site.to_user_paths(str(error))))
    return classify(observation, checker)


def attempt_refusal(
    command: Command, site: Site, context: Context, expected: tuple[Matcher, ...] = (), report_suffix: str = ".json"
) -> Attempt:
    """Run a command that should refuse. Its output is searched for a crash and for the expected messages.

    It still gets a path for `{report}`, since it may be a checker's command, but that file is never read.
    """
    search = OutputSearch(tuple(wanted.message for wanted in expected), site.to_user_paths)
    with fresh_path(context, report_suffix) as unread_report:
        observation = run_command(command, site, context, unread_report, [search.add])
    crash, matched_messages = search.finish()
    return classify_refusal(observation._replace(crash=crash, matched_messages=matched_messages))


def _observe(
    checker: Checker,
    site: Site,
    context: Context,
    expected: tuple[Matcher, ...],
    source: ReportSource,
    sinks: Sequence[Sink],
) -> Observation:
    # A report with no end marker looks whole even after a crash, so the output has to be searched for one.
    search = None if checker.format.has_end_marker else OutputSearch((), site.to_user_paths)
    all_sinks = [*sinks, source.add, search.add] if search else [*sinks, source.add]
    observation = run_command(checker.command, site, context, source.path, all_sinks)
    if observation.ending.failure:
        return observation
    if search and (crash := search.finish()[0]):
        report = NoReport(f"its output shows a crash ({quote(crash)})", "Fix that failure first.")
        return observation._replace(report=report, crash=crash)
    return observation._replace(report=_read_report(source, checker, site, expected))


def _read_report(
    source: ReportSource, checker: Checker, site: Site, expected: tuple[Matcher, ...]
) -> Report | NoReport:
    report = source.read()
    if isinstance(report, NoReport):
        return report
    if site.to_user_paths is not unchanged:  # Rebuilding every case would slow a large report by a third.
        report = report._replace(cases=tuple(_with_user_paths(case, site.to_user_paths) for case in report.cases))
    return interpret(report, checker, expected, site.to_user_paths(site.workdir))


def _with_user_paths(case: Case, convert: Callable[[str], str]) -> Case:
    return case._replace(
        id=convert(case.id), message=convert(case.message), body=convert(case.body), file=convert(case.file)
    )
