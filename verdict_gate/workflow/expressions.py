"""Looking up the `${{ }}` expressions that only name a value. Nothing is evaluated, and no secret is resolved."""

import re
import sys
from collections.abc import Mapping
from typing import NamedTuple

from verdict_gate.core.command import RUNNER_TEMP, WORKSPACE
from verdict_gate.workflow.matrix import Leg

EXPRESSION = re.compile(r"\$\{\{((?>(?:[^'}]++|'[^']*+'?|\}(?!\}))*))(\}\}|\Z)")
_NAME = r"[a-z_][\w-]*(?:\.[\w-]+)+"
# The runner gives each of these fields as a variable too, such as GITHUB_REF_NAME or RUNNER_ARCH.
_FIELDS = {
    "runner": "arch debug environment name os",
    "github": "actor actor_id api_url base_ref event_name event_path graphql_url head_ref job ref ref_name "
    "ref_protected ref_type repository repository_id repository_owner repository_owner_id retention_days run_attempt "
    "run_id run_number server_url sha triggering_actor workflow workflow_ref workflow_sha",
}
THIS_SYSTEM = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")


class NotLookedUp(Exception):
    def __init__(self, expression: str, missing_value: str = "") -> None:
        super().__init__(expression)
        self.expression = expression
        self.missing_value = missing_value  # The name of the matrix's value that was not given, if that is the cause.


class Contexts(NamedTuple):
    """The values that expressions can name."""

    leg: Leg
    is_whole_leg: bool  # If so, a value that the leg lacks is empty, as it is on the runner.
    env: Mapping[str, str]  # The workflow's own variables.
    inherited: Mapping[str, str]


def holds_a_secret(text: str) -> bool:
    return any(re.search(r"(?i)\bsecrets\b|\bgithub\.token\b", found[1]) for found in EXPRESSION.finditer(text))


def bare(condition: str) -> str:
    """Take away the `${{ }}` around a condition, and its outer spaces."""
    whole = EXPRESSION.fullmatch(condition.strip())
    return (whole[1] if whole else condition).strip()


def substitute(text: str, contexts: Contexts) -> str:
    """Paste each expression's value into the text, as the runner does. Raise NotLookedUp if one has none."""
    return EXPRESSION.sub(lambda found: look_up(found, contexts), text)


def look_up(found: re.Match[str], contexts: Contexts) -> str:
    """Return the value of one match of EXPRESSION. The two folders stay expressions until there is a copy."""
    name = re.sub(r"\[(?:'([\w-]+)'|(\d+))\]", r".\1\2", found[1].strip())
    if not found[2] or not re.fullmatch(_NAME, name.lower()):
        raise NotLookedUp(found[0])
    context, _, field = name.lower().partition(".")
    if context == "matrix" and not any(key.startswith(f"{field}.") for key in contexts.leg):
        if field not in contexts.leg and not contexts.is_whole_leg:
            raise NotLookedUp(found[0], missing_value=field)
        return contexts.leg.get(field, "")
    if context == "env":
        variable = name.partition(".")[2]
        return contexts.env.get(variable, contexts.inherited.get(variable, ""))
    if (folder := f"${{{{ {context}.{field} }}}}") in (WORKSPACE, RUNNER_TEMP):
        return folder
    if (context, field) == ("runner", "tool_cache"):
        return contexts.inherited.get("RUNNER_TOOL_CACHE", RUNNER_TEMP)
    if field in _FIELDS.get(context, "").split():
        return {"RUNNER_OS": THIS_SYSTEM, **contexts.inherited}.get(f"{context}_{field}".upper(), "")
    raise NotLookedUp(found[0])
