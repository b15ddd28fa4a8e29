"""Actions that only wrap a tool, which they leave on PATH. The gate proves the command that such an action runs.

model.py gives the step that command as its script. This says when the command can't stand for the action.
"""

import re

from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.expression_syntax import EXPRESSION
from verdict_gate.workflow.model import Located


def why_no_command_stands_for(located: Located) -> str:
    """Return the rest of a sentence about a step that runs an action. It is empty if its command is known."""
    workflow, _, step = located
    runs, action = f"runs the action {quote(step.uses)}", catalog().action(step.action)
    if not (action and action.versions):
        return f"{runs}, and the gate can't make a command of that."
    ref = step.uses.partition("@")[2]
    release = re.fullmatch(r"v?(\d{1,4})(?:\.[\w.-]+)?", workflow.releases.get(ref, ref))
    if not release:
        return f"{runs}, whose version the gate can't tell. Pin a release, or name it in a comment, as in `# v1.2.3`."
    if int(release[1]) not in action.versions:
        return (
            f"{runs}, but this release of the gate knows only its versions {' and '.join(map(str, action.versions))}."
        )
    for name, text in step.inputs.items():
        if name.lower() not in (*action.defaults, *action.other_inputs):
            return f"{runs} with the input {quote(name or text)}, which the gate does not know."
        if (refused := action.refuses.get(name.lower())) and re.search(refused, EXPRESSION.sub("x", text).strip()):
            return f"{runs} with {quote(f'{name}: {text}')}, for which the gate has no command."
    return ""
