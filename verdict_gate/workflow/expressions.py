"""The values that the expressions in a step's script and variables have on this machine. None is a secret."""

import re
import sys
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.core.command import RUNNER_TEMP, WORKSPACE
from verdict_gate.core.yaml_scalars import as_text
from verdict_gate.follow.shell import UNKNOWN_WORD
from verdict_gate.workflow.evaluator import UNKNOWN, Fields, Unknown, Value, field, truth, value_of
from verdict_gate.workflow.expression_syntax import EXPRESSION, ExpressionError, names_in, parse

# The runner gives each of these fields as a variable too, such as GITHUB_REF_NAME or RUNNER_ARCH.
_FIELDS = {
    "runner": "arch debug environment name os",
    "github": "actor actor_id api_url base_ref event_name event_path graphql_url head_ref job ref ref_name "
    "ref_protected ref_type repository repository_id repository_owner repository_owner_id retention_days run_attempt "
    "run_id run_number server_url sha triggering_actor workflow workflow_ref workflow_sha",
}
FIELD_VARIABLES = {f"{context}_{key}".upper() for context, keys in _FIELDS.items() for key in keys.split()}
# A step's process has these, but `env` in an expression holds only what the workflow and its steps have set.
_NOT_IN_ENV = {
    *FIELD_VARIABLES,
    *(f"GITHUB_{name}" for name in ("ACTIONS", "WORKSPACE", "OUTPUT", "ENV", "PATH", "STEP_SUMMARY", "STATE")),
    *("RUNNER_TEMP", "RUNNER_TOOL_CACHE", "RUNNER_WORKSPACE", "CI", "HOME", "PATH", "PWD", "USER", "SHELL"),
}
THIS_SYSTEM = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform, "Linux")
# The leg of a reusable workflow has its call's inputs under this name.
INPUTS = "inputs"
# A variable that is not set here, although CI may have it.
UNSET = Unknown(label="unset")


class NotLookedUp(Exception):
    def __init__(self, expression: str, missing_value: str = "") -> None:
        super().__init__(expression)
        self.expression = expression
        self.missing_value = missing_value  # The name of the matrix's value that was not given, if that is the cause.


class Contexts(NamedTuple):
    """The values that expressions can name. The two folders stay expressions until there is a copy."""

    matrix: Value
    env: Mapping[str, Value] = {}  # The workflow's own variables.
    inherited: Mapping[str, str] = {}
    # On the runner a variable that is not set is empty. needs.py keeps a step from running with one that CI has.
    unset: Value = ""
    inputs: Value = UNKNOWN
    set_by_the_job: Container[str] = ()  # The variables that its `env` or an earlier step gives a value.

    def value_of(self, text: str) -> Value:
        if "${{" not in text:
            return text
        fields = {"env": Fields(self._variable), "github": Fields(self._github), "runner": Fields(self._runner)}
        inputs = self.inputs_of_its_call if self.inputs is UNKNOWN and INPUTS in text.lower() else self.inputs
        return value_of(text, {"matrix": self.matrix, INPUTS: inputs, **fields})

    @property
    def inputs_of_its_call(self) -> Value:
        inputs = field(self.matrix, INPUTS)
        return inputs if isinstance(inputs, dict | Fields) else UNKNOWN

    def _variable(self, name: str) -> Value:
        if name in self.env:
            return self.env[name]
        return None if name in _NOT_IN_ENV and name not in self.set_by_the_job else self._inherited(name)

    def _github(self, name: str) -> Value:
        return WORKSPACE if name.lower() == "workspace" else self._field(f"GITHUB_{name.upper()}")

    def _runner(self, name: str) -> Value:
        own = {
            "temp": RUNNER_TEMP,
            "tool_cache": self.inherited.get("RUNNER_TOOL_CACHE", RUNNER_TEMP),
            "os": self.inherited.get("RUNNER_OS", THIS_SYSTEM),
        }
        return own.get(name.lower()) or self._field(f"RUNNER_{name.upper()}")

    def _field(self, variable: str) -> Value:
        if variable not in FIELD_VARIABLES:
            return UNKNOWN
        value = self.env[variable] if variable in self.env else self._inherited(variable)
        return value == "true" if variable == "GITHUB_REF_PROTECTED" and value in ("true", "false") else value

    def _inherited(self, name: str) -> Value:
        value = self.inherited.get(name)
        return self.unset if value is None else with_folders_as_expressions(value, self.inherited)


def substitute(text: str, contexts: Contexts) -> str:
    """Paste each expression's value into the text, as the runner does. Raise NotLookedUp if one has none."""

    def pasted(found: re.Match[str]) -> str:
        # With a name that is worked out, as in `env[matrix.name]`, nobody could tell that the variable is missing.
        hides_a_name = {("env",), ("github",), ("runner",)} & set(names_read_by(found[0]))
        if is_scalar(value := contexts.value_of(found[0])) and not hides_a_name:
            return as_text(value)
        of_the_leg = ("matrix",) if contexts.inputs_of_its_call is UNKNOWN else ("matrix", INPUTS)
        names = (".".join(name) for name in names_read_by(found[0]) if name[0] in of_the_leg and name[1:])
        missing = (name for name in names if contexts.value_of(f"${{{{ {name} }}}}") == UNKNOWN)
        raise NotLookedUp(found[0], next(missing, "").lower().removeprefix("matrix."))

    return EXPRESSION.sub(pasted, text)


def fill_in(text: str, value_of: Callable[[str], Value]) -> str:
    """Paste what is known, for a reading of the text. The workspace is `.` there, and the rest is `$UNKNOWN`."""
    return EXPRESSION.sub(lambda found: for_reading(value_of(found[0])), text)


def for_reading(value: Value) -> str:
    if isinstance(value, Unknown):
        value = "" if value is UNSET else f"{value.begins}{UNKNOWN_WORD}{value.ends}"
    text = as_text(value) if is_scalar(value) else UNKNOWN_WORD
    return EXPRESSION.sub(lambda found: "." if found[0] == WORKSPACE else UNKNOWN_WORD, text)


def as_variable(value: Value) -> Value:
    """A variable, an output or such an input is text, so one that is `false` is true."""
    if isinstance(value, Unknown):
        return value if truth(value) else UNKNOWN
    return as_text(value) if is_scalar(value) else UNKNOWN


def is_scalar(value: Value) -> bool:
    return value is None or isinstance(value, str | int | float)


def names_read_by(text: str) -> Iterator[tuple[str, ...]]:
    """Yield each value that the text's expressions read, such as `("matrix", "os")`."""
    for found in EXPRESSION.finditer(text):
        with suppress(ExpressionError):
            yield from names_in(parse(found[1]))


def variables_behind(text: str) -> Iterator[str]:
    """Name the variables from which the text's expressions take values."""
    for context, key, *_ in (name for name in names_read_by(text) if name[1:]):
        if context == "env" and key not in _NOT_IN_ENV:
            yield key
        elif (variable := f"{context}_{key}".upper()) in FIELD_VARIABLES:
            yield variable


def holds_a_secret(text: str) -> bool:
    return any(re.search(r"(?i)\bsecrets\b|\bgithub\.token\b", found[1]) for found in EXPRESSION.finditer(text))


def with_folders_as_expressions(value: str, inherited: Mapping[str, str]) -> str:
    """An earlier step may have put a path of the checkout into a variable. Pasted, it must lead to the copy."""
    for variable, expression in (("GITHUB_WORKSPACE", WORKSPACE), ("RUNNER_TEMP", RUNNER_TEMP)):
        if folder := inherited.get(variable):
            value = re.sub(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])", expression, value)
    return value
