"""Running a real tool in a project, and reading what it prints in its own format."""

import subprocess
from functools import cache

from records import make_checker

from verdict_gate.reports.parsing import interpret, parse


def runner(project):
    """A function that gives a command's output, with the project at the place where the readers take it to be."""

    @cache
    def output(command):
        done = subprocess.run(command, shell=True, cwd=project.root, env=project.env, capture_output=True, input=b"")
        return done.stdout.replace(bytes(project.root), b"/repo")

    return output


def read_own(name, output):
    checker = make_checker(name)
    return interpret(parse(output, checker), checker, (), "/repo")
