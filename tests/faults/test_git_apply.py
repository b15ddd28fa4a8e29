"""Seeded random patches, made by `git diff`, and applied both by the gate and by `git apply`."""

import os
import random
import shutil
import subprocess
from collections import Counter
from threading import Event

import pytest
from support import needs, posix

from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import Edit, EditKind, WorkspaceSettings
from verdict_gate.faults.edits import resolve_edits
from verdict_gate.process.context import Context
from verdict_gate.workspace.contents import choose_contents
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.snapshot import Snapshot

NAMES = ["b c", "a/x b/y", "b/é", 'q"\t\\', "caf\udce9", "deep/er/file"]
# Few distinct lines, so that a hunk's context often occurs twice. Some look like parts of a patch.
LINES = [b"x\n", b"x\n", b"y\n", b"\n", b"-- a/z\n", b"++ b/z\n", b"@@ -1 +1 @@\n", b"crlf\r\n", b"\\ odd\n"]
DIFF_OPTIONS = [[], ["-U1"], ["--src-prefix=i/", "--dst-prefix=w/"], ["--patience"], ["--stat", "-p"]]


def random_lines(rng, most):
    return rng.choices(LINES[: rng.choice([3, len(LINES)])], k=rng.randint(0, most))


def edited(rng, content):
    lines = content.splitlines(keepends=True)
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(lines))
        lines[start : start + rng.randint(0, 2)] = random_lines(rng, 3)
    return b"".join(lines).removesuffix(b"\n" if rng.random() < 0.15 else b"")


def changed(rng, files):
    """Files are pairs of content and whether they are executable. Some are edited, one may go, and one may come."""
    new = {name: (edited(rng, file[0]), file[1]) if rng.random() < 0.6 else file for name, file in files.items()}
    name = rng.choice(NAMES)
    if name not in new:
        new[name] = b"".join(random_lines(rng, 2)), rng.random() < 0.5
    elif rng.random() < 0.7:
        del new[name]
    return new


def write_files(root, files):
    for path in root.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    for name, (content, is_executable) in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
        (root / name).chmod(0o755 if is_executable else 0o644)


def read_files(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(root)): (path.read_bytes(), os.access(path, os.X_OK)) for path in paths}


def applied_by_the_gate(project, files, patch):
    context = Context(str(project.root), project.env, str(project.temp), Event(), Redactor(()))
    snapshot = Snapshot(choose_contents(WorkspaceSettings(), (), context), context)
    try:
        changes = resolve_edits((Edit(EditKind.PATCH, str(patch)),), snapshot)
    except NotPlanted:
        return None
    planted = {
        name: (content, files[name][1] if name in files else name in changes.executables)
        for name, content in changes.after.items()
    }
    return {name: file for name, file in (files | planted).items() if file[0] is not None}


def lines_added(before, after):
    """The number of times that each line was added, less the times that it was removed. Line ends aside."""
    counts = Counter()
    for sign, files in ((-1, before), (1, after)):
        for name, (content, _) in files.items():
            for line in content.splitlines():
                counts[name, line] += sign
    return {line: count for line, count in counts.items() if count}


@posix
@pytest.mark.parametrize("seed", range(2))
def test_the_gate_plants_what_git_applies(project, seed):
    needs("git")
    rng, patch, seen = random.Random(seed), project.outside / "fault.patch", Counter()
    project.call("git", "init", "-q")
    for _ in range(100):
        old = {name: (b"".join(random_lines(rng, 30)), False) for name in rng.sample(NAMES, 3)}
        new, trees = changed(rng, old), []
        for files in (old, new):
            write_files(project.root, files)
            project.call("git", "add", "-A")
            trees.append(project.call("git", "write-tree").strip())
        project.call("git", "diff", "--no-renames", f"--output={patch}", *rng.choice(DIFF_OPTIONS), *trees)
        # Half of the time, the files have moved on since the patch was made.
        target = old if rng.random() < 0.5 else changed(rng, old)
        write_files(project.root, target)
        ours = applied_by_the_gate(project, target, patch)
        git = subprocess.run(["git", "apply", patch], cwd=project.root, env=project.env, capture_output=True)
        if git.returncode == 0 and ours:
            assert ours == read_files(project.root), patch.read_bytes()
            seen["the same"] += 1
        elif ours:
            # git also refuses a hunk that has moved away from the file's start or end. Then all of it must be there.
            assert lines_added(target, ours) == lines_added(old, new), patch.read_bytes()
            assert target != old
        else:
            assert target != old or new == old, patch.read_bytes()
            seen["refused by both" if git.returncode else "refused by the gate alone"] += 1
    assert seen["the same"] > 50
    assert seen["refused by both"] > 10
    assert seen["refused by the gate alone"] < 3
