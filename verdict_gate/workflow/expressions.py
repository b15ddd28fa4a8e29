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
FIELD_VARIABLES = {f"{context}_{field}".upper() for context, fields in _FIELDS.items() for field in fields.split()}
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
    env: Mapping[str, str] = {}  # The workflow's own variables.
    inherited: Mapping[str, str] = {}


def holds_a_secret(text: str) -> bool:
    return any(re.search(r"(?i)\bsecrets\b|\bgithub\.token\b", found[1]) for found in EXPRESSION.finditer(text))


def bare(condition: str) -> str:
    """Take away the `${{ }}` around a condition, and its outer spaces."""
    whole = EXPRESSION.fullmatch(condition.strip())
    return (whole[1] if whole else condition).strip()


def substitute(text: str, contexts: Contexts) -> str:
    """Paste each expression's value into the text, as the runner does. Raise NotLookedUp if one has none."""
    return EXPRESSION.sub(lambda found: look_up(found, contexts), text)


def variable_behind(found: re.Match[str]) -> str:
    """Name the variable whose value one match of EXPRESSION pastes. The result is empty if it is no such match."""
    context, _, field = _name_in(found).partition(".")
    as_field = f"{context}_{field}".upper()
    return field if context.lower() == "env" else as_field if as_field in FIELD_VARIABLES else ""


def look_up(found: re.Match[str], contexts: Contexts) -> str:
    """Return the value of one match of EXPRESSION. The two folders stay expressions until there is a copy.

    A variable that is not set is empty, as on the runner. needs.py keeps a step from running with one that CI has.
    """
    if not (name := _name_in(found)):
        raise NotLookedUp(found[0])
    context, _, field = name.lower().partition(".")
    if context == "matrix" and not any(key.startswith(f"{field}.") for key in contexts.leg):
        if field not in contexts.leg and not contexts.is_whole_leg:
            raise NotLookedUp(found[0], missing_value=field)
        return contexts.leg.get(field, "")
    if variable := variable_behind(found):
        inherited = contexts.inherited.get(variable, THIS_SYSTEM if variable == "RUNNER_OS" else "")
        return contexts.env.get(variable, with_folders_as_expressions(inherited, contexts.inherited))
    if (folder := f"${{{{ {context}.{field} }}}}") in (WORKSPACE, RUNNER_TEMP):
        return folder
    if (context, field) == ("runner", "tool_cache"):
        return contexts.inherited.get("RUNNER_TOOL_CACHE", RUNNER_TEMP)
    raise NotLookedUp(found[0])


def _name_in(found: re.Match[str]) -> str:
    """Return the dotted name that is the whole expression, or else nothing."""
    name = re.sub(r"\[(?:'([\w-]+)'|(\d+))\]", r".\1\2", found[1].strip())
    return name if found[2] and re.fullmatch(_NAME, name.lower()) else ""


def with_folders_as_expressions(value: str, inherited: Mapping[str, str]) -> str:
    """An earlier step may have put a path of the checkout into a variable. Pasted, it must lead to the copy."""
    for variable, expression in (("GITHUB_WORKSPACE", WORKSPACE), ("RUNNER_TEMP", RUNNER_TEMP)):
        if folder := inherited.get(variable):
            value = re.sub(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])", expression, value)
    return value
