"""From a command to the usages that it makes of tools, and from each usage to its setup."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.knowledge import knowledge_of
from verdict_gate.compare.settings.setting import Origin, Setting
from verdict_gate.compare.settings.setup import COMMAND_LINE, Setup, Usage
from verdict_gate.compare.settings.tables import settings_in
from verdict_gate.follow.runners.pre_commit import Hook
from verdict_gate.tools.catalog import CommandPatterns, catalog

HOOKS = "pre-commit"


class Setups:
    """Those of one revision. Each is made once."""

    def __init__(self, documents: Documents) -> None:
        self.documents, self.files = documents, documents.files
        self._made: dict[Usage, Setup] = {}

    def of(self, usage: Usage) -> Setup:
        if usage not in self._made:
            self._made[usage] = Setup(usage, self.documents)
        return self._made[usage]

    def brought_by(self, usage: Usage) -> list[Usage]:
        """List a usage, and those that it brings with it: of other projects, and of a plugin such as coverage."""
        usages, knowledge = [usage], knowledge_of(usage.tool)
        for own in usages if knowledge.projects else ():
            usages += (one for one in self.of(own).projects() if one not in usages)
        if knowledge.variables:  # It takes arguments from elsewhere too.
            words = [usage.tool, *self.of(usage).more_arguments, *usage.arguments]
            usages += (one for one in usages_beside(words, usage.folder, {}) if one.tool != usage.tool)
        return usages

    def is_idle(self, usage: Usage) -> bool:
        if not (needed := knowledge_of(usage.tool).needs):
            return False
        setup = self.of(usage)
        return not setup.unreadable and all(name != needed for name, _ in setup.in_force())


def usage_of(
    tool: str,
    folder: str,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    inputs: Mapping[str, str],
    hook: Hook | None = None,
) -> Usage:
    """`inputs` are those of the action that stands for the command."""
    if named := inputs.get("working-directory"):
        folder = posixpath.normpath(named)
    names = knowledge_of(tool).variables
    table = {**inputs, **{name: variables[variable] for variable, name in names.items() if variables.get(variable)}}
    given = (*settings_in(table, Origin(tool, "", folder, COMMAND_LINE - 1)), *(_keys_of(hook) if hook else ()))
    return Usage(tool, folder, tuple(arguments), tuple(one for one in given if one.direction))


def usages_beside(words: Sequence[str], folder: str, variables: Mapping[str, str]) -> Iterator[Usage]:
    """Yield the usages of what the audit does not count as a tool, but has settings that bear on a check."""
    for tool in _commands_with_settings().names_for(words):
        flags = tuple(knowledge_of(tool).flags.split("|"))
        own = [word for before, word in pairwise(words) if _is_a_flag_or_its_value(word, before, flags)]
        yield usage_of(tool, folder, own, variables, {})


def _is_a_flag_or_its_value(word: str, before: str, flags: tuple[str, ...]) -> bool:
    return word.startswith(flags) or (before.startswith(flags) and "=" not in before and not word.startswith("-"))


@cache
def _commands_with_settings() -> CommandPatterns:
    return CommandPatterns((tool.name, tool.settings.get("commands", ())) for tool in catalog().tools.values())


def _keys_of(hook: Hook) -> Iterator[Setting]:
    keys = {f"hook-{key}": value for key, value in hook.keys.items() if key != "args"}
    keys |= {f"all-hooks-{key}": hook.shared_keys[key] for key in ("files", "exclude") if key in hook.shared_keys}
    for one in settings_in(keys, Origin(HOOKS, hook.place.file, ".", COMMAND_LINE - 1)):
        yield one._replace(written=re.sub(r"^(?:all-hooks|hook)-", "", one.written))
