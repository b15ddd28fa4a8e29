"""Whether a comparison with git fails on the files that an earlier command has rewritten."""

from collections.abc import Sequence

from verdict_gate.follow.tool_calls import Followed
from verdict_gate.tools.catalog import CommandPatterns, fits


def formatted_files(steps: Sequence[Followed], comparing: Followed) -> tuple[str, ...]:
    """List globs for the files that a formatter rewrites in these steps, if the comparison is meant to find that."""
    tools = {call.tool.name: call.tool for call in comparing.calls if call.tool.finds_repairs}
    if not (tools and comparing.failing_comparisons):
        return ()
    patterns = CommandPatterns(pair for tool in tools.values() for pair in tool.finds_repairs.items())
    fixers = (found for one in steps for found in one.fixers)
    return tuple(dict.fromkeys(glob for found in fixers for glob in patterns.names_for(found.call.words)))


def sees_a_repair(steps: Sequence[Followed]) -> bool:
    """Whether the last of these steps fails on what the first has rewritten."""
    failing, is_staged = {id(found) for found in steps[-1].failing_comparisons}, False
    for found in (found for step in steps for found in step.commands) if failing else ():
        if found.has_sign("drops-changes"):
            break
        is_staged = is_staged or found.has_sign("stages-changes")
        sees_it = "--cached|--staged|HEAD|status" if is_staged else "!--cached|--staged"
        if id(found) in failing and fits(sees_it, found.call.words):
            return True
    return False
