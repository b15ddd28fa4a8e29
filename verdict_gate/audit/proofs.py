"""Which tools and folders of a step have no control."""

from collections.abc import Iterable, Sequence

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.audit.folders import Folders, legs_by_folders
from verdict_gate.core.spec import Control, Expect
from verdict_gate.gate.reading import tool_of
from verdict_gate.manifest.stock import only_counts_tests
from verdict_gate.tools.catalog import built_in_names
from verdict_gate.workflow.repository import Repository


def proving(controls: Iterable[Control]) -> list[Control]:
    return [control for control in controls if control.expect is Expect.DETECTED or only_counts_tests(control)]


def controls_of(tool: str, tools: Sequence[str], controls: Sequence[Control]) -> list[Control]:
    """List those of a step's controls that name one of its tools, or else those that name none."""
    named, unnamed = ([one for one in controls if tool_of(one, tools) == name] for name in (tool, ""))
    return named or unnamed


def tools_left(tools: Sequence[str], controls: Sequence[Control]) -> list[str]:
    """List the tools that have no control. One that names no tool proves one with no built-in, or the only one."""
    proved = [tool_of(control, tools) for control in controls]
    left = [tool for tool in tools if tool not in proved]
    unnamed = [tool for tool in left if tool not in built_in_names() or len(tools) == 1][: proved.count("")]
    return [tool for tool in left if tool not in unnamed]


def gaps_of(step: SurveyedStep, controls: Sequence[Control], repository: Repository) -> list[tuple[str, Folders]]:
    """List the tools that have no control. Where the legs check different folders, each needs one of its own."""
    left, gaps = tools_left(step.tools, controls), []
    for tool in step.tools:
        own = (control.checker.step for control in controls if tool_of(control, step.tools) in (tool, ""))
        pins = [] if tool in left else [dict(name.matrix) for name in own if name]
        by_folders = legs_by_folders(step, tool, repository)
        gaps += [
            (tool, folders)
            for folders, legs in by_folders.items()
            if tool in left or (len(by_folders) > 1 and not any(leg.may_have(pin) for leg in legs for pin in pins))
        ]
    return gaps
