"""Whether a comparison with git fails on the files that an earlier command has rewritten."""

from collections.abc import Iterator, Sequence

from verdict_gate.follow.commands import FoundCommand
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.tools.catalog import CommandPatterns, fits


def formatted_files(steps: Sequence[Followed], comparing: Followed) -> tuple[str, ...]:
    """List globs for the files that a formatter rewrites in these steps, if the comparison is meant to find that."""
    tools = {call.tool.name: call.tool for call in comparing.calls if call.tool.finds_repairs}
    if not (tools and comparing.fails_on_a_change):
        return ()
    patterns = CommandPatterns(pair for tool in tools.values() for pair in tool.finds_repairs.items())
    fixers = (found for one in steps for found in one.fixers)
    return tuple(dict.fromkeys(glob for found in fixers for glob in patterns.names_for(found.call.words)))


def sees_a_repair(steps: Sequence[Followed]) -> bool:
    """Whether the last of these steps fails on what the first has rewritten."""
    return steps[-1].fails_on_a_change and any(_comparisons_that_see_it(steps))


def _comparisons_that_see_it(steps: Sequence[Followed]) -> Iterator[FoundCommand]:
    is_staged = False
    for step in steps:
        for found in step.commands:
            words = found.call.words
            if found.has_sign("drops-changes"):
                return
            is_staged = is_staged or found.has_sign("stages-changes")
            sees_staged = fits("--cached|--staged|HEAD|status", words)
            sees_unstaged = not fits("--cached|--staged", words)
            if step is steps[-1] and found.compares_the_tree and (sees_staged if is_staged else sees_unstaged):
                yield found
