"""What a step's text adds to the judging of its control: its other tools, and what may hide a failure."""

from collections.abc import Iterator

from verdict_gate.core.command import Command
from verdict_gate.core.spec import Checker, Control, StepFacts
from verdict_gate.manifest.built_in import built_in_names
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.reports.formats import FORMATS
from verdict_gate.workflow.contents import Followed
from verdict_gate.workflow.model import Located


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
