"""Refusing an output path that would destroy one of the user's inputs."""

import codecs
import os
from argparse import Namespace
from collections.abc import Sequence

from verdict_gate.core import limits
from verdict_gate.core.result import Problem
from verdict_gate.core.text import quote
from verdict_gate.execution.files import is_within
from verdict_gate.output.publish import Files


def find_clash(files: Files, arguments: Namespace) -> Problem | None:
    """Output files are removed first, so one that names an input would destroy it."""
    inputs = [getattr(arguments, "manifest", ""), *getattr(arguments, "paths", ()), *arguments.command]
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in (path for path in files if path and not path.startswith(("/dev/std", "/dev/fd/", "/dev/null"))):
        if os.path.realpath(path) in taken or _holds_input(path, getattr(arguments, "paths", ())):
            return Problem(f"{quote(path)} is a manifest, an input or another output: write to another file")
        taken.add(os.path.realpath(path))
    return None


def _holds_input(path: str, merged: Sequence[str]) -> bool:
    """`run --summary gate.toml` is an easy slip, and so is `merge shards --results shards/1.json`."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    if any(is_within(os.path.realpath(path), os.path.realpath(folder)) for folder in merged):
        from verdict_gate.output.stored import load_all

        if any(run.is_shard for _, run in load_all([path])[0]):
            return True
    with open(path, "rb") as file:
        start = b"".join(file.read(limits.MIB).removeprefix(codecs.BOM_UTF8).split())
    is_json_manifest = start.startswith(b"{") and (b'"control":[' in start or b'"probe":[' in start)
    return is_json_manifest or path.lower().endswith(".toml")
