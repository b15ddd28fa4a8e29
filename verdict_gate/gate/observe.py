"""One run of one command, from its launch to the Observation that the classifier judges."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from threading import Event, get_ident
from typing import NamedTuple

from verdict_gate.core.observation import Ending, NoReport, Observation, Report
from verdict_gate.core.spec import STREAM_REPORTS, Checker, Control, Expect, Format
from verdict_gate.core.text import quote
from verdict_gate.execution import process
from verdict_gate.execution.capture import Listener, Spool, Tail
from verdict_gate.execution.files import read_regular
from verdict_gate.execution.launch import Launch, Stream
from verdict_gate.gate.command import command, fill, with_python_path
from verdict_gate.reports.read import interpret, parse

# A control could forge the step's outputs through these. They stay set, since real tools crash without them.
_STEP_FILES = (
    "GITHUB_OUTPUT",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_STATE",
    "GITHUB_ARTIFACTS",
    "GITHUB_ARTIFACTS_LIST",
)
_SUFFIXES = {Format.JUNIT: "xml", Format.SARIF: "sarif", Format.LINES: "txt"}
_NOT_WRITTEN = NoReport("no report was written, so fix what stops the checker, or have it write to `{report}`")


class Site(NamedTuple):
    """Where a command runs: in the user's tree, in a copy of it, or in a probe's empty folder."""

    root: str
    env: Mapping[str, str]
    rename: Callable[[str], str] = str  # turns the copy's paths into the user's
    is_away: bool = False  # from the working directory, so that `python-path` applies


class Observer:
    def __init__(self, scratch: str, stop: Event, echo: process.Sink | None = None) -> None:
        self._scratch, self._stop, self._echo = scratch, stop, echo
        self._numbers = count(1)

    def observe(self, control: Control, site: Site) -> Observation:
        checker = control.checker
        suffix = _SUFFIXES.get(checker.format, "json")
        fresh = os.path.join(self._scratch, f"report-{next(self._numbers)}.{suffix}")
        try:
            if control.expect is Expect.REFUSED or checker.report in ("", *STREAM_REPORTS):
                return self._run(control, site, fresh)
            return self.observe_at(control, site, os.path.join(site.root, checker.cwd, checker.report))
        finally:
            with suppress(OSError):
                os.remove(fresh)

    def observe_at(
        self, control: Control, site: Site, path: str, replaces: Callable[[str], bool] | None = None
    ) -> Observation:
        """With the report at a path that the user chose."""
        from verdict_gate.execution.fixed_report import PathInTheWay, cleared

        try:
            with cleared(path, self._stop, replaces):
                return self._run(control, site, os.path.abspath(path))
        except PathInTheWay as error:
            return Observation(Ending(None, site.rename(str(error))), _NOT_WRITTEN)

    def _run(self, control: Control, site: Site, path: str) -> Observation:
        checker, refusal = control.checker, control.expect is Expect.REFUSED
        tail = Tail()
        # Without a report, or one with an end marker, only the output can show a crash.
        messages = tuple(wanted.message for wanted in control.finding) if refusal else ()
        listener = Listener(messages, site.rename) if refusal or checker.format is Format.LINES else None
        spooled = checker.report in STREAM_REPORTS and not refusal
        spool = Spool(checker.report, os.path.join(self._scratch, f"output-{get_ident()}")) if spooled else None
        sinks = [keeper.add for keeper in (tail, listener, spool) if keeper]

        def sink(stream: Stream, data: bytes) -> None:
            if self._echo:
                self._echo(stream, data)
            for add in sinks:
                add(stream, data)

        try:
            ending = process.run(self._launch(checker, site, path), sink, self._stop)
            crash, heard = listener.finish() if listener else ("", frozenset[str]())
            if refusal or ending.trouble:
                report: Report | NoReport = _NOT_WRITTEN
            elif crash:
                report = NoReport(f"the output shows a crash ({quote(crash)}), so it is not final; fix the crash")
            else:
                report = _report(control, site, path, spool)
        finally:
            if spool:
                spool.discard()
        ending = ending._replace(trouble=site.rename(ending.trouble))
        return Observation(ending, report, crash, heard, site.rename(tail.text()), tail.cut)

    def _launch(self, checker: Checker, site: Site, report: str) -> Launch:
        places = {"report": report, "root": site.root}
        cwd = os.path.normpath(os.path.join(site.root, checker.cwd))
        env = {**site.env, "PWD": cwd, "VERDICT_REPORT": report}
        for name in _STEP_FILES:
            if name in env:
                env[name] = os.path.join(self._scratch, f"{name}-{get_ident()}")
                os.close(os.open(env[name], os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
        env.update((name, fill(value, places)) for name, value in checker.env.items())
        if site.is_away:
            env = with_python_path(env, [os.path.join(cwd, folder) for folder in checker.python_path])
        return Launch(command(checker, places), cwd, env, checker.timeout, path_is_stable=not site.is_away)


def _report(control: Control, site: Site, path: str, spool: Spool | None) -> Report | NoReport:
    try:
        # `classify` may have both: a command that redirects its output to the file it names.
        data = spool.read() if spool and not os.path.lexists(path) else read_regular(path)
    except FileNotFoundError:
        return _NOT_WRITTEN
    except OSError as error:
        return NoReport(f"the report can't be read ({error.strerror}), so have the checker write a plain, smaller file")
    except MemoryError:
        return NoReport("the report is too large for the memory at hand, so give the checker less to report")
    report = parse(data, control.checker)
    if isinstance(report, NoReport):
        return report
    if site.is_away:
        rename = site.rename
        cases = (
            c._replace(id=rename(c.id), message=rename(c.message), body=rename(c.body), file=rename(c.file))
            for c in report.cases
        )
        report = report._replace(cases=tuple(cases))
    return interpret(report, control.checker, control.finding, site.rename(site.root))
