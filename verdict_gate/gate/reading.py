"""What following a control's command shows. It may warn or ask for more runs, but no guess overrules a run."""

import re
from collections.abc import Iterable, Iterator, Sequence

from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Checker, Control, Reading
from verdict_gate.core.text import quote
from verdict_gate.follow.outside import Reach
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.reports.formats import FORMATS
from verdict_gate.tools.catalog import built_in_names


def reading_of(control: Control, followed: Followed, reaches: Iterable[Reach], place: Place | None = None) -> Reading:
    """The command may be a step or a `run`. Only a step has a place."""
    built_in = control.checker.built_in
    calls = followed.calls_of(built_in) if built_in else followed.calls
    causes = (*(call.why_it_cannot_fail for call in calls), *followed.lost_failures)
    other_tools = tuple(_other_tools(control, followed))
    return Reading(
        place=place,
        what_hides_a_failure=next(filter(None, causes), "") if control.checker.step else "",
        may_lose_a_failure=followed.may_lose_a_failure,
        other_tools=other_tools,
        only_others_can_fail=_only_others_can_fail(control, followed, other_tools),
        doubts=tuple(_doubts(control, followed)),
        what_stays_installed=_what_stays_installed(reaches) if control.is_planted else "",
        earlier_commit=earlier_commit_in("\n".join([*followed.scripts, *(found.text for found in followed.commands)])),
        why_staging_hides_it=_why_staging_hides_it(followed) if control.commit is None else "",
    )


def earlier_commit_in(text: str) -> str:
    """Find a name such as `HEAD~1`. The result is empty if there is none."""
    named = re.search(r"\bHEAD[~^](?![{0])\d*", text)
    return named[0] if named else ""


def _other_tools(control: Control, followed: Followed) -> Iterator[Checker]:
    checker = control.checker
    tools = dict.fromkeys(call.tool.name for call in followed.calls if not call.is_fixing)
    # A control that names no built-in is about the step's only tool, or about the one that its checker is named for.
    is_about_the_only_tool = len(tools) == 1 and not checker.built_in
    if checker.step and checker.format.is_console and not is_about_the_only_tool:
        as_console = Layer({"format": FORMATS["console"], "cwd": checker.command.cwd})
        for name in tools:
            if name in built_in_names() and name != (checker.built_in or control.checker_name):
                yield to_checker(merge([*layers_of(name, {}), as_console]))


def _only_others_can_fail(control: Control, followed: Followed, other_tools: Sequence[Checker]) -> bool:
    """A run shows that a step failed, but not which of its tools did that. Only a certain answer counts here.

    So it is no if a later command or script may test the output. It is also no if the answer hangs on the shell's
    options and the run will show what each other tool reported.
    """
    own = followed.calls_of(control.checker.built_in)
    others = {call.tool.name for call in followed.calls if not call.is_powerless}
    if not (control.checker.step and own and others and all(call.is_powerless for call in own)):
        return False
    are_all_heard = others <= {checker.built_in for checker in other_tools}
    is_a_guess = are_all_heard and any(call.hangs_on_shell_options for call in own)
    return not is_a_guess and not followed.may_test_the_output_of(own[0])


def _doubts(control: Control, followed: Followed) -> Iterator[str]:
    powerless = [call for call in followed.calls_of(control.checker.built_in) if call.is_powerless]
    if control.checker.step and powerless:
        yield f"The step may have failed for another cause than this finding. {powerless[0].why_it_cannot_fail}"
    if control.commit is None and (comparison := _first_with_sign("compares-with-head", followed)):
        yield (
            f"The plant is only staged, so {quote(comparison)} takes the plant itself for a change. "
            "In CI a fault is committed. Set `commit = true`, or `commit = false` if staging is what you mean."
        )


def _what_stays_installed(reaches: Iterable[Reach]) -> str:
    install = next((_without_arguments(reach.words) for reach in reaches if reach.installs_the_project), "")
    return install and (
        f"The command installs the project ({quote(install)}), so the planted fault stays installed "
        "after the gate. Install it into an environment that the command makes in the copy."
    )


def _why_staging_hides_it(followed: Followed) -> str:
    reader = _first_with_sign("reads-only-commits", followed)
    return reader and f"The plant is only staged, so {quote(reader)} does not find it in a commit. Set `commit = true`."


def _first_with_sign(sign: str, followed: Followed) -> str:
    found = followed.first_with_sign(sign)
    return _without_arguments(found.call.words) if found else ""


def _without_arguments(words: Sequence[str]) -> str:
    """Keep the program and its subcommand. A Makefile may have filled the rest from a file of secrets."""
    return " ".join(words[: 3 if "install" in words[2:3] else 2])
