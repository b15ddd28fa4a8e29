"""One attempt: run a command, collect its evidence, and give the run its verdict."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple

from verdict_gate.core.command import Command
from verdict_gate.core.observation import Case, CrashCounts, Ending, NoReport, Observation, Report
from verdict_gate.core.spec import Checker, Control, Expect, Matcher
from verdict_gate.core.text import quote
from verdict_gate.core.verdict import Attempt, classify, classify_refusal
from verdict_gate.gate.nesting import variables_for_inner_gate
from verdict_gate.gate.site import Site, run_command, unchanged
from verdict_gate.process.context import Context, Sink
from verdict_gate.reports.console import ConsoleReport
from verdict_gate.reports.fixed_path import PathInTheWay
from verdict_gate.reports.parsing import interpret
from verdict_gate.reports.sources import ReportSource, choose_source, report_path


class Reader(NamedTuple):
    """One way to judge a command's run: by a checker's report, or as a refusal, which has none."""

    checker: Checker
    is_refusal: bool = False
    expected: tuple[Matcher, ...] = ()  # A refusal's messages, or what may name an error that was planted on purpose.
    known_crashes: CrashCounts = ()  # The signatures that the baseline printed, although it passed.
    tells_runs_apart: bool = False  # Whether a console's cases say which run of the tool they are from.


class _Watch(NamedTuple):
    """What one reader needs from a run: its output as it arrives, and then the observation."""

    sinks: list[Sink]
    finish: Callable[[Observation], Attempt]


def reader_for(control: Control, known_crashes: CrashCounts = ()) -> Reader:
    is_refusal = control.expect is Expect.REFUSED
    tells_runs_apart = control.sweep is not None or control.reading.has_a_powerless_run
    return Reader(control.checker, is_refusal, control.finding, known_crashes, tells_runs_apart)


def attempt_together(
    command: Command, readers: Sequence[Reader], site: Site, context: Context, echo: Sequence[Sink] = ()
) -> list[Attempt]:
    """Run a command once, and let each reader give that run a verdict. The first one decides what `{report}` is.

    A refusal gets a path for `{report}` too, since it may be a checker's command, but that file is never read.
    """
    first = readers[0].checker._replace(report="") if readers[0].is_refusal else readers[0].checker
    if any(reader.checker.runs_as_ci_does for reader in readers):
        site = site._replace(env={**site.env, **variables_for_inner_gate(site.workdir, context)})
    try:
        with report_path(first, site.workdir, context) as path, ExitStack() as sources:
            watches = [_watch(reader, site, path, context, sources) for reader in readers]
            sinks = [*echo, *(sink for watch in watches for sink in watch.sinks)]
            observation = run_command(command, site, context, path, sinks)
            return [watch.finish(observation) for watch in watches]
    except PathInTheWay as error:
        return [_blocked(error, first, site)] * len(readers)


def attempt_with_source(
    reader: Reader, source: AbstractContextManager[ReportSource], site: Site, context: Context, echo: Sink
) -> Attempt:
    """Run a checker whose report comes from `source`, and pass all of its output to `echo` too."""
    checker = reader.checker
    try:
        with source as open_source:
            watch = _watch_check(reader, site, open_source)
            return watch.finish(run_command(checker.command, site, context, open_source.path, [echo, *watch.sinks]))
    except PathInTheWay as error:
        return _blocked(error, checker, site)


def _blocked(error: PathInTheWay, checker: Checker, site: Site) -> Attempt:
    return classify(Observation(Ending(None, site.to_user_paths(str(error)))), checker)


def _watch(reader: Reader, site: Site, report_path: str, context: Context, sources: ExitStack) -> _Watch:
    if reader.is_refusal:
        return _watch_refusal(reader, site)
    if reader.checker.format.is_console:
        return _watch_console(reader, site)
    source = choose_source(reader.checker, report_path, site.workdir, context)
    return _watch_check(reader, site, sources.enter_context(source))


def _watch_console(reader: Reader, site: Site) -> _Watch:
    checker, _, expected, crashes, tells_runs_apart = reader
    console = ConsoleReport(
        checker, expected, crashes, site.workdir, site.to_user_paths, tells_runs_apart=tells_runs_apart
    )
    return _Watch([console.add], lambda observation: classify(console.finish(observation), reader.checker))


def _watch_refusal(reader: Reader, site: Site) -> _Watch:
    console = _plain_console(reader.checker, reader.expected, site)
    return _Watch([console.add], lambda observation: classify_refusal(console.finish(observation)))


def _plain_console(checker: Checker, messages: tuple[Matcher, ...], site: Site) -> ConsoleReport:
    """Read the output as a console with no pattern, which finds only a crash and these messages."""
    plain = checker._replace(pattern=None, end=(), errors=(), notes=())
    return ConsoleReport(plain, messages, (), site.workdir, site.to_user_paths)


def _watch_check(reader: Reader, site: Site, source: ReportSource) -> _Watch:
    checker, console = reader.checker, _plain_console(reader.checker, (), site)
    # A report with no end marker looks whole even after a crash, so all of the output has to be searched for one.
    may_hide_a_crash = not checker.format.has_end_marker and not checker.end

    def finish(observation: Observation) -> Attempt:
        if observation.ending.failure:
            return classify(observation, checker)
        if may_hide_a_crash and (crash := console.finish(observation).crash):
            crashed = NoReport(f"its output shows a crash ({quote(crash)})", "Fix that failure first.")
            return classify(observation._replace(report=crashed, crash=crash), checker)
        report = _read_report(source, checker, site, reader.expected)
        if isinstance(report, NoReport) and not may_hide_a_crash:  # The end of the output may show why.
            console.add("stdout", observation.output.encode(errors="replace"))
            observation = observation._replace(crash=console.finish(observation).crash)
        return classify(observation._replace(report=report), checker)

    return _Watch([source.add, console.add] if may_hide_a_crash else [source.add], finish)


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
