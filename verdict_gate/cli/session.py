"""What the commands share: the job's environment, and that every destination says how their work ended."""

import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Event

from verdict_gate.core import limits
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import quote
from verdict_gate.gate.run import CANCELLED, own_failure
from verdict_gate.output.log import Log
from verdict_gate.output.publish import OutputPaths, Publishable, PublishedRun, Publisher, is_stream_path
from verdict_gate.process.context import Context, RunningJob
from verdict_gate.reports.parsing import decode_text
from verdict_gate.results.record import GateExit, GateRun
from verdict_gate.workspace.files import scratch_folder
from verdict_gate.workspace.paths import problems_from_repo_root

# A command's own work. It returns None if it ran no control, as in a dry run, and so has nothing to publish.
Work = Callable[[Context, Log], GateRun | Publishable | None]

_LAUNCHERS_OWN = "VERDICT_GATE_"
# The action passes these on. No control gets them, as a gate that one starts is in no job's leg.
_WORKFLOW_FILE, _MATRIX, _INPUTS = "VERDICT_GATE_WORKFLOW_FILE", "VERDICT_GATE_MATRIX", "VERDICT_GATE_INPUTS"


def output_paths(arguments: Namespace, *, dry_run: bool = False) -> OutputPaths:
    """Read the output flags. A dry run neither writes nor removes those files."""
    return OutputPaths() if dry_run else OutputPaths(arguments.results, arguments.junit, arguments.summary)


@contextmanager
def job_context(stop: Event, redactor: Redactor) -> Iterator[Context]:
    with scratch_folder(os.environ) as scratch:
        yield Context(os.getcwd(), job_environment(), scratch, stop, redactor, running=running_job())


def run_and_publish(work: Work, paths: OutputPaths, inputs: Sequence[str], stop: Event, redactor: Redactor) -> GateExit:
    """Do the work and publish its run, or the error that ended it. No output may overwrite one of the `inputs`."""
    log = Log(sys.stdout)
    try:
        refuse_to_overwrite(paths, inputs)
    except UsageError as error:
        refused = GateRun(problems=error.problems, forced_exit=GateExit.USAGE)
        return Publisher(OutputPaths(), log, redactor).publish(PublishedRun(refused.masked(redactor)))
    publisher = Publisher(paths, log, redactor)
    # The scratch folder is removed last. After a cancellation, the results matter more than tidiness.
    with ExitStack() as cleanup:
        try:
            publisher.remove_old_files()
            found = _run_or_usage_error(work, cleanup.enter_context(job_context(stop, redactor)), log)
        except Exception as error:
            found = GateRun().aborted(own_failure(error))
        if found is None:
            return GateExit.PASS
        found = PublishedRun(found.masked(redactor)) if isinstance(found, GateRun) else found
        if stop.is_set() and found.run.forced_exit is None:
            found = PublishedRun(found.run.aborted(CANCELLED))
        return publisher.publish(found)


def _run_or_usage_error(work: Work, context: Context, log: Log) -> GateRun | Publishable | None:
    try:
        return work(context, log)
    except UsageError as error:
        return GateRun(problems=problems_from_repo_root(error.problems, context), forced_exit=GateExit.USAGE)


def refuse_to_overwrite(paths: OutputPaths, inputs: Sequence[str]) -> None:
    """Raise UsageError if an output path names an input, a manifest or another output, since it would be replaced."""
    taken = {os.path.realpath(path): "an input of this command" for path in inputs if path}
    for path in paths:
        if not path or is_stream_path(path):
            continue
        if path.endswith(("/", os.sep)):
            raise UsageError(Problem(f"The output {quote(path)} names a folder. Add a file's name."))
        real = os.path.realpath(path)
        if what := taken.get(real) or _what_it_seems_to_be(path):
            raise UsageError(Problem(f"The output {quote(path)} would overwrite {what}. Choose another path."))
        taken[real] = "another output"


def _what_it_seems_to_be(path: str) -> str:
    """Say if the file is a manifest or a workflow. Typing `run --summary gate.toml` is an easy slip."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    folder = os.path.dirname(os.path.abspath(path)).replace(os.sep, "/")
    if folder.endswith(WORKFLOWS_FOLDER) and path.endswith((".yml", ".yaml")):
        return "a workflow"
    with open(path, "rb") as file:
        start = "".join(decode_text(file.read(limits.MIB)).split())
    is_json_manifest = start.startswith("{") and ('"control":[' in start or '"probe":[' in start)
    return "a manifest" if is_json_manifest or path.lower().endswith(".toml") else ""


def running_job() -> RunningJob:
    """In a reusable workflow, GITHUB_WORKFLOW_REF names the caller, so the action's word comes first."""
    path = os.environ.get(_WORKFLOW_FILE) or os.environ.get("GITHUB_WORKFLOW_REF", "")
    file = path and re.search(r"\.github/workflows/([^/]+?\.ya?ml)(?:@|$)", path)
    title = "" if file else os.environ.get("GITHUB_WORKFLOW", "")
    job = os.environ.get("GITHUB_JOB", "")
    return RunningJob(file[1] if file else "", title, job, _object_in(_MATRIX), _object_in(_INPUTS))


def _object_in(variable: str) -> dict[str, object]:
    with suppress(ValueError):
        if isinstance(value := json.loads(os.environ.get(variable, "")), dict):
            return value
    return {}


def job_environment() -> dict[str, str]:
    """Return the variables that a plain step would get."""
    return {name: value for name, value in _started_with().items() if name not in (_WORKFLOW_FILE, _MATRIX, _INPUTS)}


def _started_with() -> dict[str, str]:
    """Return the variables that the gate was given.

    Python adds LC_CTYPE where no locale is set, and dash drops a name such as `MY-VAR`. Either can change what a
    checker finds. Linux remembers what a process was started with, and the action passes on what its shell was given.
    """
    if sys.platform == "linux":
        with suppress(OSError), open(os.environ.get("VERDICT_GATE_ENVIRONMENT", "/proc/self/environ"), "rb") as file:
            pairs = (os.fsdecode(item).partition("=") for item in file.read().split(b"\0"))
            started_with = {name: value for name, equals, value in pairs if name and equals}
            # The action's inputs are among them, but its launcher has removed those on purpose.
            return {
                name: value
                for name, value in started_with.items()
                if name in os.environ or not name.startswith(_LAUNCHERS_OWN)
            }
    return dict(os.environ)
