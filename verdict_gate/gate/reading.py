"""What following a control's command shows. It may warn or ask for more runs, but no guess overrules a run."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from verdict_gate.core.problem import Place
from verdict_gate.core.spec import Checker, Control, Reading, ToolRuns
from verdict_gate.core.text import quote
from verdict_gate.follow.outside import Reach
from verdict_gate.follow.shell import simple_commands
from verdict_gate.follow.tool_calls import Followed, ToolCall
from verdict_gate.gate.repairs import a_repair_fails_it
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.reports.formats import FORMATS
from verdict_gate.tools.catalog import built_in_names, built_in_tool


def reading_of(
    control: Control, followed: Followed, reaches: Iterable[Reach], workdir: str, place: Place | None = None
) -> Reading:
    """The command may be a step or a `run`. Only a step has a place. `workdir` is spelt from the repository's root."""
    built_in = control.checker.built_in
    calls = followed.calls_of(built_in) if built_in else followed.calls
    causes = (*(call.why_it_cannot_fail for call in calls), *followed.lost_failures)
    other_tools = tuple(_other_tools(control, followed))
    heard = {call.tool.name for call in calls} | {checker.built_in for checker in other_tools}
    other_uses = [call.tool.why_it_may_pass(call.found.call.words[1:]) for call in calls]
    return Reading(
        place=place,
        what_hides_a_failure=next(filter(None, causes), "") if control.checker.runs_as_ci_does else "",
        has_a_powerless_run=any(call.is_powerless for call in followed.calls_of(built_in)),
        tool_runs=_tool_runs(built_in, followed, workdir),
        repairs=next(filter(None, (call.repairs for call in calls)), ""),
        a_repair_fails_it=a_repair_fails_it(control, followed),
        may_shuffle=bool(re.search("shuffle|random|--jobs", " ".join(found.text for found in followed.commands))),
        other_tools=other_tools,
        only_others_can_fail=_only_others_can_fail(control, followed, other_tools),
        why_it_may_pass=other_uses[0] if other_uses and all(other_uses) else "",
        has_unheard_tools=any(call.tool.name not in heard and not call.is_powerless for call in followed.calls),
        doubts=tuple(_doubts(control, followed)),
        what_stays_installed=_what_stays_installed(reaches) if control.is_planted else "",
    )


def tool_of(control: Control, tools: Iterable[str]) -> str:
    """That is its built-in, or else the one of these tools that it is named for. The result may be empty.

    The last name counts, since an id begins with its job's, which may be another tool's.
    """
    if control.checker.built_in:
        return control.checker.built_in
    names = f"{control.id} {control.checker_name}"
    candidates = (tool for tool in tools if tool in names)
    mentions = (found for tool in candidates for found in re.finditer(rf"(?<![a-z]){re.escape(tool)}(?![a-z])", names))
    return max(((found.end(), len(found[0]), found[0]) for found in mentions), default=(0, 0, ""))[-1]


def _tool_runs(built_in: str, followed: Followed, workdir: str) -> ToolRuns:
    """Nothing is known of a tool with no built-in, not even that it has no threshold."""
    calls, asks_what_changed = followed.calls_of(built_in), bool(followed.first_with_sign("asks-what-changed"))

    def is_plain(call: ToolCall) -> bool:
        is_heeded = not call.is_powerless and not call.found.call.is_tested
        return is_heeded and not call.may_have_a_threshold and followed.goes_straight_to(call)

    is_one_plain_run = len(calls) == 1 and is_plain(calls[0]) and followed.is_wholly_read and not asks_what_changed
    has_a_variable = any("$" in call.found.text for call in calls)
    # A path may reach the tool through a loop, a function or a variable, so every word of the scripts counts.
    tasks = {found.task for found in followed.commands} if len(calls) > 1 or has_a_variable else ()
    words = {
        (task.folder, word) for task in tasks for one in simple_commands(task.script) for word in (".", *one.words)
    }
    parts = ((folder, part) for folder, word in words for part in re.split(r"[\s=,]", word) if part)
    return ToolRuns(
        is_one_plain_run,
        frozenset(posixpath.relpath(posixpath.join("/", *part), f"/{workdir}") for part in parts),
        are_hidden=bool(built_in) and (has_a_variable or not calls) and not built_in_tool(built_in).last_line,
        asks_what_changed=asks_what_changed,
    )


def _other_tools(control: Control, followed: Followed) -> Iterator[Checker]:
    checker = control.checker
    tools = {call.tool.name: call.tool for call in followed.calls if not call.is_fixing}
    # A control that names no built-in is about the step's only tool, or about the one that its checker is named for.
    is_about_the_only_tool = len(tools) == 1 and not checker.built_in
    # A `run` may well be meant to trip several tools. There the others matter only if its own may not fail it.
    matter = checker.step or any(call.is_powerless for call in followed.calls_of(checker.built_in))
    if matter and checker.format.is_console and not is_about_the_only_tool:
        as_console = Layer({"format": FORMATS["console"], "cwd": checker.command.cwd})
        for name, tool in tools.items():
            # These two report what the control's own tool has done: a repair, or a test that did not run to its end.
            only_follows = tool.finds_repairs or tool.threshold
            if name in built_in_names() and name != tool_of(control, tools) and not only_follows:
                other = to_checker(merge([*layers_of(name, {}), as_console]))
                yield from [other] if other.pattern else ()


def _only_others_can_fail(control: Control, followed: Followed, other_tools: Sequence[Checker]) -> bool:
    """A run shows that a step failed, but not which of its tools did that. Only a certain answer counts here.

    So it is no if a later command or script may test the output. It is also no if the answer hangs on the shell's
    options and the run will show what each other tool reported. Running one tool by itself would not do: it would lack
    the script's variables and conditions, and could then write to the user's own database.
    """
    own = followed.calls_of(control.checker.built_in)
    others = {call.tool.name for call in followed.calls if not call.is_powerless}
    if not (control.checker.runs_as_ci_does and own and others and all(call.is_powerless for call in own)):
        return False
    is_silenced = any(call.tool.name in others and call.is_silenced for call in followed.calls)
    are_all_heard = others <= {checker.built_in for checker in other_tools} and not is_silenced
    is_a_guess = are_all_heard and any(call.hangs_on_shell_options for call in own)
    return not is_a_guess and not any(call.is_recorded and followed.may_test_the_output_of(call) for call in own)


def _doubts(control: Control, followed: Followed) -> Iterator[str]:
    if control.checker.step and (cause := followed.why_it_cannot_fail(control.checker.built_in)):
        yield f"The step may have failed for another cause than this finding. {cause}"


def _what_stays_installed(reaches: Iterable[Reach]) -> str:
    install = next((_without_arguments(reach.words) for reach in reaches if reach.installs_the_project), "")
    return install and (
        f"The command installs the project ({quote(install)}), so the planted fault stays installed "
        "after the gate. Install it into an environment that the command makes in the copy."
    )


def _without_arguments(words: Sequence[str]) -> str:
    """Keep the program and its subcommand. A Makefile may have filled the rest from a file of secrets."""
    return " ".join(words[: 3 if "install" in words[2:3] else 2])
