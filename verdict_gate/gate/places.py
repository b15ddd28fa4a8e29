"""Spelling a file as GitHub needs it in an annotation: from the repository's root, not the working directory."""

import os

from verdict_gate.core.problem import Place, Problem
from verdict_gate.process.context import Context
from verdict_gate.workspace.paths import find_repo_root, is_within, relative_path


def repository_root(context: Context) -> str:
    """Find the root of the checkout. Without git that is the job's workspace, or else the working directory."""
    workdir, workspace = context.workdir, context.env.get("GITHUB_WORKSPACE")
    candidates = [find_repo_root(workdir), workspace and os.path.realpath(workspace)]
    return max((folder for folder in candidates if folder and is_within(workdir, folder)), key=len, default=workdir)


def from_repo_root(place: Place, context: Context) -> Place:
    """Convert a place whose file is absolute, or relative to the working directory."""
    root, full = repository_root(context), os.path.realpath(os.path.join(context.workdir, place.file))
    return place._replace(file=relative_path(full, root) if is_within(full, root) else full.replace(os.sep, "/"))


def problems_from_repo_root(problems: tuple[Problem, ...], context: Context) -> tuple[Problem, ...]:
    return tuple(
        problem._replace(place=from_repo_root(problem.place, context)) if problem.place else problem
        for problem in problems
    )


def with_full_path(place: Place, context: Context) -> Place:
    """Undo `from_repo_root`, for a UsageError, whose places are converted as it is published."""
    return place._replace(file=os.path.join(repository_root(context), place.file))
