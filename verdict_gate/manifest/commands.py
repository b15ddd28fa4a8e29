"""The gate's own command lines for one manifest, to be pasted at the repository's root."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import quote, sentences
from verdict_gate.manifest.key_locator import is_json
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.process.context import Context
from verdict_gate.workspace.paths import from_repo_root


def command_line(folder: str, words: Sequence[str]) -> str:
    command = shlex.join(["verdict-gate", *words])
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"


def only(control_id: str) -> list[str]:
    return [f"--only={control_id}"] if control_id.startswith("-") else ["--only", control_id]


class Commands(NamedTuple):
    folder: str  # The working directory, from the repository's root.
    path: str  # The manifest, from that folder.

    def line(self, name: str, *flags: str) -> str:
        return command_line(self.folder, [name, *([] if self.path == DEFAULT_PATH else [self.path]), *flags])

    def settling(self, control_id: str, init_flags: Sequence[str]) -> str:
        """Write the command that settles a control's failure. With no flags there is none."""
        return self._init(*init_flags, *only(control_id)) if init_flags else ""

    def to_settle(self, control_id: str, init_flags: Sequence[str]) -> str:
        return if_it_is_meant(self.settling(control_id, init_flags))

    def to_update(self) -> str:
        return _to("bring it up to date", self._init("--update")) or "Correct `step` in the manifest."

    def about_its_check(self, control: Control) -> str:
        """Say what became of a check that is not where the manifest says, and what to do."""
        trace = control.trace
        advice = self.to_settle(control.id, trace.init_flags) if trace.is_lost else self.to_update()
        return sentences(trace.remark, advice)

    def to_add(self) -> str:
        return _to("add what is missing", self._init())

    def to_wire(self, uses: str) -> str:
        return _to("add them", self.line("init", "--wire", uses))

    def _init(self, *flags: str) -> str:
        """`init` writes no JSON."""
        return "" if is_json(self.path) else self.line("init", *flags)


def commands_for(manifest: Manifest | None, context: Context) -> Commands:
    return Commands(from_repo_root(Place("."), context).file, manifest.path if manifest else DEFAULT_PATH)


def if_it_is_meant(command: str) -> str:
    return command and f"If the change is meant, run {quote(command)}."


def _to(purpose: str, command: str) -> str:
    return command and f"To {purpose}, run {quote(command)}."
