"""A command as the user wrote it, and the exact words that it becomes once its placeholders are filled."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

_PLACEHOLDER = r"(?<!\$)\{(report|root|args)\}"
# In a workflow's step, these two stay as they are until there is a copy to which they can lead.
WORKSPACE = "${{ github.workspace }}"
RUNNER_TEMP = "${{ runner.temp }}"


class Shell(NamedTuple):
    """How a script is started from a file. The table of shells is in workflow/script.py."""

    programs: tuple[str, ...]  # The first of them that is installed is used.
    arguments: tuple[str, ...]  # In them, `{0}` stands for the file.
    suffix: str
    quote: Callable[[str], str]  # It makes a text one word of the shell's language.
    before: str = ""  # The runner puts these two around the script.
    after: str = ""
    separator: str = " "


class Command(NamedTuple):
    """What to start. The fields are the manifest's keys of the same names."""

    run: str | tuple[str, ...]  # A string is a shell script.
    prefix: tuple[str, ...]
    args: tuple[str, ...]
    env: tuple[tuple[str, str], ...]  # Pairs of name and value, so that a command can be a dictionary's key.
    cwd: str
    timeout: float
    python_path: tuple[str, ...]
    shell: Shell | None
    # A workflow's step has these variables below those of `env`. Neither they nor its script take placeholders.
    step_env: tuple[tuple[str, str], ...] | None = None


def has_placeholder(text: str, name: str) -> bool:
    return name in re.findall(_PLACEHOLDER, text)


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace the placeholders in `text`. It takes one pass, so a value that looks like a placeholder is kept."""
    return re.sub(_PLACEHOLDER, lambda found: values.get(found[1], found[0]), text)


def filled(command: Command, values: Mapping[str, str], mask: Callable[[str], str] = str) -> str | tuple[str, ...]:
    """Return the script or the words to start.

    `mask` is applied to each word before the shell quoting, which could make a secret unrecognisable.
    """
    args = [mask(fill(word, values)) for word in command.args]
    if isinstance(command.run, str):
        if command.step_env is not None:
            return mask(command.run)
        quote, separator = (command.shell.quote, command.shell.separator) if command.shell else (shlex.quote, " ")
        quoted = {name: quote(value) for name, value in values.items()}
        return fill(mask(command.run), quoted | {"args": separator.join(map(quote, args))})
    run = command.run if "{args}" in command.run else (*command.run, "{args}")
    words: list[str] = []
    for word in (*command.prefix, *run):
        words += args if word == "{args}" else [mask(fill(word, values))]
    return tuple(words)


def for_pasting(command: Command, workdir: str, mask: Callable[[str], str]) -> str:
    """Write the command so that a person can paste it into a shell. Of its variables, only the names are shown."""
    words = filled(command, {"report": "verdict-report.out", "root": workdir}, mask)
    text = words.strip() if isinstance(words, str) else shlex.join(words)
    if command.cwd != ".":
        text = f"cd {shlex.quote(mask(command.cwd))} && {text}"
    if command.shell and text:
        text = f"# under {mask(' '.join((command.shell.programs[0], *command.shell.arguments)))}\n{text}"
    names = ", ".join(dict((*(command.step_env or ()), *command.env)))
    return f"# with {names} set\n{text}" if names else text
