"""A control may run CI's `make check`, and that may call the gate. The inner gate must not start it all again."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from verdict_gate.core.spec import Manifest
from verdict_gate.process.context import Context

# It lists the manifests whose console or step controls are running above this process.
_VARIABLE = "VERDICT_RUNNING_MANIFESTS"
_MOST_ANCESTORS = 200


def variables_for_inner_gate(workdir: str, context: Context) -> dict[str, str]:
    """Name the running manifest, also as a command in `workdir` would find it, since that may be a copy."""
    if not context.manifest_path:
        return {}
    own = os.path.realpath(context.manifest_path)
    paths = [context.env.get(_VARIABLE, ""), own]
    with suppress(ValueError):  # On Windows, the manifest may lie on another drive.
        paths.append(os.path.realpath(os.path.join(workdir, os.path.relpath(own, os.path.realpath(context.workdir)))))
    return {_VARIABLE: "\n".join(filter(None, paths))}


def is_started_by_own_control(manifest: Manifest, context: Context) -> bool:
    if not any(control.checker.runs_as_ci_does for control in manifest.controls):
        return False
    lists = [context.env.get(_VARIABLE, ""), *(_values_in_ancestors() if sys.platform == "linux" else ())]
    return any(os.path.realpath(manifest.path) in paths.split("\n") for paths in lists)


def _values_in_ancestors() -> Iterator[str]:
    """Read the variable from the processes above this one, as tox passes on few variables. Only Linux shows them."""
    process, prefix = str(os.getppid()), f"{_VARIABLE}="
    with suppress(OSError):
        for _ in range(_MOST_ANCESTORS):
            with open(f"/proc/{process}/environ", "rb") as file:
                variables = os.fsdecode(file.read()).split("\0")
            yield from (variable.removeprefix(prefix) for variable in variables if variable.startswith(prefix))
            with open(f"/proc/{process}/stat", "rb") as file:
                process = file.read().rpartition(b")")[2].split()[1].decode()
