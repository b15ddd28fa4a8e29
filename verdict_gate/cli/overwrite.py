"""Refusing an output path that would destroy one of the user's files."""

import os
from collections.abc import Sequence

from verdict_gate.core import limits
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.text import quote
from verdict_gate.output.publish import OutputPaths, is_stream_path
from verdict_gate.reports.parsing import decode_text


def refuse_to_overwrite(paths: OutputPaths, inputs: Sequence[str]) -> None:
    """Raise UsageError if an output path names an input, a manifest or another output, since it would be replaced."""
    taken = {os.path.realpath(path): "an input of this command" for path in inputs if path}
    for path in paths:
        if not path or is_stream_path(path):
            continue
        if path.endswith(("/", os.sep)):
            raise UsageError(Problem(f"The output {quote(path)} names a folder. Add a file's name."))
        real = os.path.realpath(path)
        if what := taken.get(real) or ("a manifest" if _looks_like_a_manifest(path) else ""):
            raise UsageError(Problem(f"The output {quote(path)} would overwrite {what}. Choose another path."))
        taken[real] = "another output"


def _looks_like_a_manifest(path: str) -> bool:
    """Whether the file seems to be a manifest. Typing `run --summary gate.toml` is an easy slip."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        start = "".join(decode_text(file.read(limits.MIB)).split())
    is_json_manifest = start.startswith("{") and ('"control":[' in start or '"probe":[' in start)
    return is_json_manifest or path.lower().endswith(".toml")
