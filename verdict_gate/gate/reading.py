"""What following a control's command shows. It may warn or ask for one more run, but it never overrules a run."""

import re
from collections.abc import Iterator

from verdict_gate.core.command import Command, filled
from verdict_gate.core.spec import Checker, Control, StepFacts
from verdict_gate.core.text import quote
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.manifest.built_in import built_in_names
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.reports.formats import FORMATS
from verdict_gate.workflow.model import Located

# These put the project where the rest of the job finds it, unless the command has an environment of its own.
_INSTALLS_INTO_PYTHON = (
    r"\b(?:(?<!uv )pip[\d.]*|uv pip(?=.* --system)) install\b[^;&|\n]* ['\"]?(?:\.|\{root\}|dist/)"
    r"|\bsetup\.py (?:install|develop)\b|\bflit install\b"
)
_INSTALLS_ELSEWHERE = (
    r"\b(?:cargo|go) install\b[^;&|\n]* \.|\bnpm (?:link\b|(?:install|i)\b[^;&|\n]* (?:-g|--global)\b)|\bmake install\b"
)
_INSTALLS_IN_THE_COPY = r"\b(?:venv|virtualenv)[ /]|--(?:target|prefix|root)\b|\b(?:DESTDIR|PREFIX|GOBIN)="
# These see a plant that is only staged as a change, whatever the check before them did.
_COMPARES_WITH_HEAD = r"\bgit (?:status\b|diff(?:-index)?\b[^;&|\n]*? HEAD(?![\w~^.@]))"
# These do not see such a plant at all.
_READS_ONLY_COMMITS = (
    r"\bgit (?:(?:log|show|rev-list|diff-tree|archive)\b|diff\b(?=[^;&|\n]*(?:\w\.\.| [^-\s]\S* HEAD\b)))"
)
_EARLIER_COMMIT = r"\bHEAD[~^](?![{0])\d*"


def step_facts(control: Control, located: Located, contents: Followed, command: Command) -> StepFacts:
    built_in = control.checker.built_in
    own = [use for use in contents.uses if use.tool.name == built_in]
    others_can_fail = any(not use.is_powerless for use in contents.uses if use.tool.name != built_in)
    causes = [use.why_it_cannot_fail for use in (own if built_in else contents.uses)]
    doubts = [
        f"The step may have failed for another cause than this finding. {use.why_it_cannot_fail}"
        for use in own
        if use.is_powerless
    ]
    return StepFacts(
        located.workflow.place(located.step.run_line),
        "\n".join(found.text for found in contents.commands),
        next(filter(None, (*causes, *contents.lost_failures)), ""),
        len(doubts) == len(own) > 0 and others_can_fail,
        tuple(doubts[:1]),
        tuple(_neighbours(control, contents, command.cwd)),
    )


def _neighbours(control: Control, contents: Followed, cwd: str) -> Iterator[Checker]:
    tools = dict.fromkeys(use.tool.name for use in contents.uses if not use.is_fixing)
    # A control that names no built-in is about the step's only tool, or about the one that its checker is named for.
    is_about_the_only_tool = len(tools) == 1 and not control.checker.built_in
    if control.checker.format.is_console and not is_about_the_only_tool:
        for name in tools:
            if name in built_in_names() and name != (control.checker.built_in or control.checker_name):
                yield to_checker(merge([*layers_of(name, {}), Layer({"format": FORMATS["console"], "cwd": cwd})]))


def plant_warnings(control: Control, *, has_active_environment: bool) -> Iterator[str]:
    text = _text_of(control)
    yield from control.step_facts.doubts if control.step_facts else ()
    installs = _INSTALLS_ELSEWHERE if has_active_environment else f"{_INSTALLS_INTO_PYTHON}|{_INSTALLS_ELSEWHERE}"
    if (install := re.search(installs, text)) and not re.search(_INSTALLS_IN_THE_COPY, text):
        yield (
            f"The command installs the project ({quote(install[0].strip())}), so the planted fault stays installed "
            "after the gate. Install it into an environment that the command makes in the copy."
        )
    if control.commit is None and (comparison := re.search(_COMPARES_WITH_HEAD, text)):
        yield (
            f"The plant is only staged, so {quote(comparison[0])} takes the plant itself for a change. "
            "In CI a fault is committed. Set `commit = true`, or `commit = false` if staging is what you mean."
        )


def earlier_commit_named(control: Control, baseline_output: str) -> str:
    """Find a name such as `HEAD~1` in the command, or in git's complaint from a script behind it. It may be empty."""
    behind = control.step_facts.commands if control.step_facts else ""
    complaints = re.findall(r"\bfatal: .*", baseline_output)
    named = re.search(_EARLIER_COMMIT, "\n".join([_text_of(control), behind, *complaints]))
    return named[0] if named else ""


def why_history_hid_the_plant(control: Control, absent_commit: str) -> str:
    """Say why a check that asks git may have passed with the plant. The result is empty if no cause is known."""
    if absent_commit:
        return (
            f"The checkout has only its last commit, so {quote(absent_commit)} names nothing in CI. "
            "Give `actions/checkout` a `fetch-depth` of 2 or more."
        )
    if control.commit is None and (reader := re.search(_READS_ONLY_COMMITS, _text_of(control))):
        return f"The plant is only staged, so {quote(reader[0])} does not find it in a commit. Set `commit = true`."
    return ""


def _text_of(control: Control) -> str:
    words = filled(control.checker.command, {})
    return words if isinstance(words, str) else " ".join(words)
