"""`merge`: the results of several shards, as one gate run."""

import os
from argparse import Namespace
from collections.abc import Sequence
from threading import Event

from verdict_gate.cli.session import output_paths, run_and_publish
from verdict_gate.core.secrets import Redactor
from verdict_gate.output.log import Log
from verdict_gate.output.publish import OutputPaths
from verdict_gate.process.context import Context
from verdict_gate.results.file import read_shard_files
from verdict_gate.results.merge import merge_shards
from verdict_gate.results.record import GateExit, GateRun
from verdict_gate.workspace.paths import is_within


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    def work(context: Context, log: Log) -> GateRun:
        run = merge_shards(arguments.paths, context)
        for result in run.results:
            if not result.is_unfinished:  # The log lists those when it closes.
                log.finished(result)
        return run

    outputs = output_paths(arguments)
    return run_and_publish(work, outputs, [*arguments.paths, *_shards_among(outputs, arguments.paths)], stop, redactor)


def _shards_among(outputs: OutputPaths, folders: Sequence[str]) -> list[str]:
    """Find the output paths that hold a shard to be merged, as in `merge shards --results shards/1.json`."""
    existing = [path for path in outputs if path and os.path.isfile(path)]
    real_folders = [os.path.realpath(folder) for folder in folders]
    inside = [path for path in existing if any(is_within(os.path.realpath(path), folder) for folder in real_folders)]
    files, _ = read_shard_files(inside)
    return [file.path for file in files if file.run.is_shard]
