"""Saying why a baseline failed, and what the copy would need for it to pass."""

import os
import re

from verdict_gate.core.reasons import how_output_ends, name_cases
from verdict_gate.core.result import Lack
from verdict_gate.core.spec import Control, WorkspaceSettings
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.toml_text import toml_array
from verdict_gate.core.verdict import Attempt, Verdict
from verdict_gate.process.context import Context
from verdict_gate.workspace.missing import missing_paths
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.user_tree import is_environment

_MOST_PATHS = 5
_MOST_CASES = 50
# A tool that follows a linked package, and spells its real path from the copy, has to climb out of the copy.
_CLIMBS_TO_A_PACKAGE = r"(?:\.\.[/\\]){2}[^\s\"']*node_modules[/\\]"


def baseline_reason(control: Control, baseline: Attempt, lack: Lack) -> str:
    printed = baseline.report.findings if control.checker.seeks_messages else []
    if printed and baseline.observation.ending.code == 0:
        return (
            f"The baseline, which runs in a copy without the plant, prints {name_cases(printed)} too, so that text "
            "proves nothing. In `finding`, give a message that only the fault causes."
        )
    said = ["The baseline, which runs in a copy without the plant, did not pass.", baseline.reason]
    if baseline.verdict is Verdict.REFUSED:
        said.append(how_output_ends(baseline.observation))
    if lack.advice:
        return sentences(*said, lack.advice)
    if baseline.verdict in (Verdict.DETECTED, Verdict.REFUSED):  # Any other verdict's reason has its own advice.
        said.append("Make the command pass without the plant.")
    if baseline.observation.ending.code != 0:
        said.append("If it passes in your own tree, see the manual's page on the copy for what that lacks.")
    return sentences(*said)


def _all_that_was_said(attempt: Attempt) -> str:
    observation, report = attempt.observation, attempt.report
    cases = (*report.errors, *report.findings)[:_MOST_CASES]
    texts = (text for case in cases for text in (case.message, case.body))
    return "\n".join([observation.ending.failure, observation.output, *texts])


def what_the_copy_lacks(baseline: Attempt, settings: WorkspaceSettings, snapshot: Snapshot, context: Context) -> Lack:
    user, output = snapshot.contents.user, _all_that_was_said(baseline)
    missing = missing_paths(output, snapshot, context)
    environments = [path for path in missing if is_environment(os.path.join(user.workdir, path))]
    if paths := [path for path in missing if path not in environments][:_MOST_PATHS]:
        named = first_few(map(quote, paths))
        return _lack_of(paths, f"It names {named}, which git ignores, so the copy lacks that.", settings)
    # A traceback names the environment too, but by its full path, which works from the copy.
    if unreachable := [path for path in environments if re.search(rf"(?<![\w/\\-])(?:\./)?{re.escape(path)}/", output)]:
        return Lack(
            f"It names {quote(unreachable[0])}, but a virtual environment is never copied. "
            "Put its `bin` on `PATH`, and name the program alone."
        )
    packages = user.linked_packages()
    if packages and re.search(_CLIMBS_TO_A_PACKAGE, output):
        paths = [os.path.relpath(user.full(path), user.workdir).replace(os.sep, "/") for path in packages]
        cause = "Its output has the real path of a package, which differs in the copy, where packages are only linked."
        return _lack_of([path for path in paths if not path.startswith("../")] or paths, cause, settings)
    return Lack()


def _lack_of(paths: list[str], cause: str, settings: WorkspaceSettings) -> Lack:
    line = f"copy = {toml_array([*settings.copy, *paths])}"
    return Lack(f"{cause} Write {quote(line)} under `[workspace]`.", tuple(paths))
