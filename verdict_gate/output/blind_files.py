"""How the log and the summary show a sweep's blind files."""

from collections import defaultdict
from collections.abc import Iterable

from verdict_gate.core import limits
from verdict_gate.core.result import Result
from verdict_gate.core.text import first_few, one_line, plural
from verdict_gate.core.toml_text import toml_array

_REST = "The results file has them all."


def by_folder(blind: Iterable[str], where_the_rest_is: str = _REST) -> str:
    """Write a line for each folder, with its blind files."""
    names = defaultdict(list)
    for path in blind:
        folder, _, name = one_line(path).rpartition("/")
        names[f"{folder or '.'}/"].append(name)
    shown = sorted(names)[: limits.BLIND_FOLDERS]
    lines = [f"{folder} ({len(names[folder]):,}): {first_few(names[folder], limits.BLIND_NAMES)}" for folder in shown]
    if len(names) > len(shown):
        lines.append(f"and {plural(len(names) - len(shown), 'more folder')}")
    if len(names) > len(shown) or any(len(names[folder]) > limits.BLIND_NAMES for folder in shown):
        lines.append(where_the_rest_is)
    return "\n".join(lines)


def except_line(result: Result) -> str:
    """Write the key that would accept the blind files. Half of one would not, so a very long one is left out."""
    if len(result.to_accept) > limits.EXCEPT_ENTRIES:
        return f"# `except` would need {len(result.to_accept):,} entries. {_REST}"
    return f"except = {toml_array(result.to_accept)}" if result.to_accept else ""
