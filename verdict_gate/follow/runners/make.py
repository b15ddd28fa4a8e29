"""The recipes that `make` would run. Both branches of a conditional count, and no function is evaluated."""

import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task, parse_arguments
from verdict_gate.follow.shell import UNKNOWN_WORD, Strictness

_ASSIGNMENT = r"(?:(?:export|override) +)*([\w.-]+)[ \t]*([:?+!]*)=(.*)"
_CONDITIONAL = r"\s*(?:ifn?eq|ifn?def|else|endif)\b"
_REFERENCE = r"\$(?:\(([^$()]*)\)|\{([^${}]*)\})"
# With one of these, a line may stand for several, or hang on what has changed.
_STEERS = r"\$[({](?:foreach |shell [^\n]{0,200}\bgit (?:diff|status|log|show))"
_MOST_ROUNDS = 10
_LONGEST_LINE = 20_000


def tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    arguments = parse_arguments(words, ("-C", "-f", "--directory", "--file"))
    folder = arguments.folder(folder, "-C", "--directory")
    overrides = dict(name.split("=", 1) for name in arguments.names if "=" in name)
    makefile = _Makefile(folder, files, overrides)
    usual = [name for name in ("GNUmakefile", "makefile", "Makefile") if files.text(folder, name)]
    for name in arguments.values("-f", "--file") or usual[:1]:
        makefile.read(name)
    goals = [name for name in arguments.names if "=" not in name and not name.isdecimal()] or makefile.default_goal
    if not goals or not all(map(makefile.rule_for, goals)):
        return None
    if arguments.has("-n", "--dry-run", "--just-print"):
        return []
    ignores = (
        "make is told to ignore errors" if arguments.has("-i", "--ignore-errors") or ".IGNORE" in makefile.needs else ""
    )
    return [task._replace(hidden_by=task.hidden_by or ignores) for task in makefile.tasks_for(goals)]


class _Makefile:
    def __init__(self, folder: str, files: Files, overrides: dict[str, str]) -> None:
        self._folder, self._files, self._overrides = folder, files, overrides
        self._variables = {"MAKE": "make", "CURDIR": ".", "PWD": "."}
        self._recipes: dict[str, list[str]] = defaultdict(list)
        self._read: set[str] = set()
        self._steers = False
        self.needs: dict[str, list[str]] = {}

    def read(self, name: str) -> None:
        if name in self._read:
            return
        self._read.add(name)
        targets: list[str] = []
        text = re.sub(r"\\\n[ \t]*", " ", self._files.text(self._folder, name))
        self._steers |= bool(re.search(_STEERS, text))
        text = re.sub(r"(?ms)^define +([\w-]+)[^\n]*\n(.*?)(?:^endef|\Z)", self._define, text)
        for line in text.split("\n"):
            if line.startswith("\t") and targets:
                for target in targets:
                    self._recipes[target].append(line.strip())
            elif (line := line.partition("#")[0].strip()) and not re.match(_CONDITIONAL, line):
                targets = self._read_statement(line)

    @property
    def default_goal(self) -> list[str]:
        ordinary = [target for target in self.needs if not target.startswith(".") and "%" not in target]
        return self._expand("$(.DEFAULT_GOAL)").replace("$.DEFAULT_GOAL", "").split() or ordinary[:1]

    def rule_for(self, goal: str) -> str:
        patterns = (
            target for target in self.needs if "%" in target and fnmatch.fnmatchcase(goal, target.replace("%", "*"))
        )
        return goal if goal in self.needs else next(patterns, "")

    def tasks_for(self, goals: list[str]) -> Iterator[Task]:
        """Yield each line of the goals' recipes, after those of their prerequisites."""
        waiting, seen = [(goal, False) for goal in reversed(goals)], set()
        while waiting:
            goal, is_ready = waiting.pop()
            rule = self.rule_for(goal)
            if is_ready:
                yield from self._recipe(rule, goal)
            elif rule and rule not in seen:
                seen.add(rule)
                waiting += [(goal, True), *((needed, False) for needed in reversed(self.needs[rule]))]

    def _define(self, found: re.Match[str]) -> str:
        self._variables[found[1]] = " && ".join(line.strip().lstrip("@") for line in found[2].strip().split("\n"))
        return ""

    def _read_statement(self, line: str) -> list[str]:
        """Read a line that is no recipe. If it is a rule, return its targets."""
        if assignment := re.fullmatch(_ASSIGNMENT, line):
            name, kind, value = assignment.groups()
            if kind != "?" or name not in self._variables:
                self._variables[name] = f"{self._variables.get(name, '') if kind == '+' else ''} {value}".strip()
        elif included := re.match(r"-?s?include +(.*)", line):
            for name in self._expand(included[1]).split():
                folder, pattern = posixpath.split(name)
                for match in fnmatch.filter(self._files.names_in(posixpath.join(self._folder, folder)), pattern):
                    self.read(posixpath.normpath(posixpath.join(folder, match)))
        elif rule := re.fullmatch(r"([^:=]+)::?([^;=]*)(?:;(.*))?", self._expand(line)):
            for target in rule[1].split():
                self.needs.setdefault(target, []).extend(rule[2].split())
                self._recipes[target] += [rule[3].strip()] if rule[3] else []
            return rule[1].split()
        return []

    def _recipe(self, rule: str, goal: str) -> Iterator[Task]:
        strictness = Strictness(why_it_goes_on="more commands follow it in one line of the Makefile")
        strictness = strictness.after(self._expand("$(SHELL) $(.SHELLFLAGS)").split())
        first = next(iter(self.needs[rule]), "")
        lines = [
            self._expand(line).replace("$@", goal).replace("$<", first).replace("\0", "$")
            for line in self._recipes[rule]
        ]
        if ".ONESHELL" in self.needs:
            lines = ["\n".join(lines)]
            strictness = strictness._replace(why_it_goes_on="with `.ONESHELL` only a recipe's last line counts")
        for line in lines:
            script = line.lstrip("@-+ \t")
            ignored = "its line of the Makefile begins with `-`" if "-" in line.removesuffix(script) else ""
            yield Task(script, self._folder, strictness, ignored, is_steered=self._steers)

    def _expand(self, text: str) -> str:
        """Replace the references, innermost first. The shell's own `$$` becomes NUL, so that it is left alone."""
        text = re.sub(r"\$\(foreach [^,]{0,200},[^,]{0,200},", "(", text)  # Its body is taken once.
        for _ in range(_MOST_ROUNDS):
            text, count = re.subn(_REFERENCE, self._value, text[:_LONGEST_LINE].replace("$$", "\0"))
            if not count:
                break
        return text

    def _value(self, found: re.Match[str]) -> str:
        name = found[1] or found[2] or ""
        if called := re.match(r"call +([\w-]+)", name):
            name = called[1]
        elif name.startswith("wildcard "):
            return name.removeprefix("wildcard ")
        elif program := re.match(r"shell +(?:which|command -v) +(\S+)", name):
            return program[1]
        unknown = f"${name}" if re.fullmatch(r"[\w.-]+", name) else UNKNOWN_WORD
        return self._overrides.get(name, self._variables.get(name, unknown))[: _LONGEST_LINE // 10]
