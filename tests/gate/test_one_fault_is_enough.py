"""Steps from a small grammar, held against the step itself with the fault committed in each file in turn.

STEPS=500 in the environment tries that many.
"""

import json
import os
import random
import subprocess

import pytest
from support import control, needs, posix, real_tools
from workflows import WORKFLOW, workflow

pytestmark = [posix, real_tools]

FOLDERS = {"a": 3, "b": 2, "c": 3, "d": 2}
# There are more of them than a sweep tries alone.
FILES = [f"{folder}/m{number}.py" for folder, count in FOLDERS.items() for number in range(count)]
FAULT = "KEYS = {1: 1, 1: 2}\n"
SHELLS = {"": ["bash", "-e"], "bash": ["bash", "-e", "-o", "pipefail"], "bash {0}": ["bash"]}
# In these, RUN stands for the tool with its flags, and PATHS for some folders.
PLAIN = ["RUN PATHS"] * 5 + [
    "RUN PATHS | cat",
    "RUN PATHS 2>&1 | grep -v '^warning'",
    "RUN PATHS || true",
    "RUN PATHS || { echo old; }",
    "RUN --exit-zero PATHS",
    "if ! RUN PATHS; then echo old; fi",
    "for folder in PATHS; do RUN $folder; done",
    "for folder in PATHS; do RUN $folder || exit 1; done",
    "for folder in PATHS; do RUN $folder || [ $folder = b ] || exit 1; done",
    "for folder in PATHS; do (cd $folder && RUN .); done",
    "echo PATHS | xargs -n1 RUN",
    'lint() { RUN "$@"; }; lint PATHS',
    'lint() { RUN "$@"; echo done; }; lint PATHS',
]


def random_step(rng):
    """Return its script, its shell and its Makefile. Mostly, its runs have all the folders between them."""
    shares = [set() for _ in range(rng.randint(1, 3))]
    for folder in FOLDERS:
        for share in rng.sample(shares, rng.choice([1, 1, 1, len(shares)])) if rng.random() < 0.97 else ():
            share.add(folder)
    runs, makefile = [], ""
    for number, share in enumerate(shares):
        paths = " ".join(rng.sample(sorted(share), len(share))) or "."
        tool = "ruff check --no-cache" + rng.choice(["", "", " --quiet", " --output-format=concise"])
        run = rng.choice(PLAIN).replace("RUN", tool).replace("PATHS", paths)
        if rng.random() < 0.25:
            makefile += f"part{number}:\n\t{rng.choice(['', '', '', '-'])}{run.replace('$', '$$')}\n"
            run = f"make part{number}"
        runs.append(f"{{ {run}; }}" if rng.random() < 0.2 or run.startswith("lint()") else run)
    script = runs[0] + "".join(rng.choice([" && ", " && ", "; ", "\n", "\n", " || "]) + run for run in runs[1:])
    if rng.random() < 0.2:
        script, makefile = "make all", makefile + "all:\n\t" + script.replace("$", "$$").replace("\n", "\n\t") + "\n"
    return script, rng.choice(list(SHELLS)), makefile


def passes(project, script, shell):
    command = [*SHELLS[shell], "-c", script]
    return subprocess.run(command, cwd=project.root, env=project.env, capture_output=True).returncode == 0


def write_a_step_that_passes(project, rng):
    """`grep -v` fails if the tool is quiet."""
    while True:
        script, shell, makefile = random_step(rng)
        steps = f"- id: lint\n  run: {json.dumps(script)}\n" + (shell and f"  shell: {shell}\n")
        files = {WORKFLOW: workflow(steps), "Makefile": makefile, "ruff.toml": "lint.select = ['F']\n"}
        project.write(files | dict.fromkeys(FILES, "KEYS = {}\n"))
        if passes(project, script, shell):
            project.commit()
            return script, shell, makefile


def blind_by_the_step_itself(project, script, shell):
    blind = []
    for file in FILES:
        project.write({file: FAULT})
        project.call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qam", "fault")
        blind += [file] * passes(project, script, shell)
        project.call("git", "reset", "-q", "--hard", "HEAD^")
    return blind


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPS", "20"))))
def test_the_gate_is_red_just_where_the_step_passes_with_one_fault(project, seed):
    needs("git", "ruff", "make", "bash")
    script, shell, makefile = write_a_step_that_passes(project, random.Random(seed))
    blind = blind_by_the_step_itself(project, script, shell)
    step = {"workflow": "ci.yml", "job": "check", "name": "lint"}
    ran = project.run(control("c", "detected", checker="ruff", step=step, sweep=True))
    said = f"{shell}\n{script}\n{makefile}\nThe step is blind to {blind}.\n{ran.case['reason']}"
    assert ran.code == (3 if blind else 0), said
    assert set(ran.case.get("blind", ())) <= set(blind), said
    print("It is red." if blind else "It is green.")
