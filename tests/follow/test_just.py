"""What a call of `just` is seen to run. Where it is installed, the real `just` must run the same."""

import os
import random
import shutil
import subprocess

import pytest
from random_inputs import damaged
from support import needs

from verdict_gate.follow.files import Files
from verdict_gate.follow.tool_calls import follow_script

FILES = {
    "Justfile": r"""import 'parts/more.just'
import? 'absent.just'
mod web
mod? absent
set positional-arguments
alias t := test
source := base / "app"  # It uses a later variable.
base := 'src'
export CHECKER := "mypy"
flags := env("NO_SUCH_FLAGS", "-q")

# The default.
all: lint (test "unit" '-x') lint && types
    @codespell

[group('checks'), private]
@lint path=source:
    -@ruff check \
        {{ path }}

    # ruff format
    black {{ quote(path + " x") }} '{{{{a}}'
test kind="all" *rest:
    pytest {{flags}} {{kind}} {{rest}}
run +words:
    "$@"
[no-cd]
here:
    flake8
[working-directory: 'web']
there:
    flake8
script:
    #!/usr/bin/env bash
    set -e
    cd {{ justfile_directory() }}/web
    tsc
[script('bash', '-e')]
other:
    eslint .
    tsc
again:
    {{ just_executable() }} here
deep: web::lint
""",
    "parts/more.just": "types:\n\t$CHECKER {{source}}\n",
    "web/mod.just": "set working-directory := 'ui'\nlint:\n  eslint .\ntypes:\n  tsc\n",
    "web/ui/a.js": "",
    "ci/.justfile": "name := `pyright`\nlint:\n  flake8\n",
}
RUNS = {
    "just": ".: ruff check src/app|.: black src/app x {{a}}|.: pytest -q unit -x|.: codespell|.: mypy src/app",
    "just base=lib types here": ".: mypy lib/app|.: flake8",
    "just t": ".: pytest -q all",
    "just -v test unit --list -f": ".: pytest -q unit --list -f",
    "just lint a there": ".: ruff check a|.: black a x {{a}}|web: flake8",
    "just run mypy -p a": ".: mypy -p a",
    "cd web/ui && just here types": "web/ui: flake8|.: mypy src/app",
    "just script other": "web: tsc|.: eslint .|.: tsc",
    "just again": ".: flake8",
    "just web": "web/ui: eslint .",
    "just web types deep": "web/ui: tsc|web/ui: eslint .",
    "just web::types": "web/ui: tsc",
    "cd ci; just": "ci: pyright|ci: flake8",
    "just -f ci/.justfile -d web name=a lint": "web: flake8",
    "just --list; just --version": "",
}
UNFOLLOWED = {
    "a missing recipe": "b:\n  ruff check",
    "a missing dependency": "a: b\n  ruff check",
    "a missing argument": "a b:\n  ruff check",
    "a missing import": "import 'b.just'\na:",
    "an import from outside": "import? '~/b.just'\na:",
    "a missing module": "mod b\na:",
    "a circle of modules": "mod b 'justfile'\na:",
    "a circle of variables": "b := c\nc := b\na:",
    "an output as the program": "b := `cat b`\na:\n  {{b}} check",
    "an output behind a launcher": "a:\n  uv run {{ `cat b` }}",
    "an output behind a package": "a:\n  uv run --with pytest {{ `cat b` }}",
    "an output in an exported variable": "export B := `cat b`\na:\n  $B",
    "a choice of programs": "a:\n  {{ if os() == 'linux' { 'b' } else { 'c' } }}",
    "a choice that holds a command": "a:\n  pytest {{ if os() == 'linux' { '; npm publish' } else { '' } }}",
    "a shell function with arguments": "b := shell('$1', 'c')\na:",
    "a format string": "b := f'{{`npm publish`}}'\na:",
    "a function of its own": "b(c) := `npm publish`\na:",
    "another language": "a:\n  #!/usr/bin/env node\n  b()",
    "another shell": "set shell := ['python3', '-c']\na:\n  b()",
    "a setting that runs a command": "set dotenv-command := 'b'\na:",
    "an unknown attribute": "[arg('b', long='c')]\na b='':",
    "a folder outside": "[working-directory('/')]\na:\n  pytest",
    "an open bracket": "b := (\na:",
    "an open interpolation": "a:\n  pytest {{ b",
}


def follow(project, script):
    return follow_script(script, ".", Files(str(project.root)))


@pytest.mark.parametrize("script", RUNS)
def test_the_commands_of_a_call(project, script):
    project.write(FILES)
    followed = follow(project, script)
    assert "|".join(f"{call.found.task.folder}: {call.found.text}" for call in followed.calls) == RUNS[script]
    assert not followed.unfollowed


@pytest.mark.real_tools
@pytest.mark.skipif(os.name == "nt", reason="The fake tools are shell scripts.")
@pytest.mark.parametrize("script", RUNS)
def test_the_real_just_runs_the_same(project, tmp_path_factory, script):
    needs("just")
    project.write(FILES)
    folder = tmp_path_factory.mktemp("programs")
    (folder / "just").symlink_to(shutil.which("just"))
    for name in ("ruff", "black", "pytest", "codespell", "mypy", "flake8", "tsc", "eslint", "pyright"):
        (folder / name).write_text(f'#!/bin/sh\necho "$(pwd -P):" {name} "$@" >> {folder}/log\n')
        (folder / name).chmod(0o755)
    (folder / "log").touch()
    subprocess.run(["sh", "-ec", script], cwd=project.root, env={"PATH": f"{folder}:{os.defpath}"}, check=True)
    log = (folder / "log").read_text().replace(f"{project.root.resolve()}/", "")
    assert "|".join(log.replace(str(project.root.resolve()), ".").splitlines()) == RUNS[script]


@pytest.mark.parametrize("name", UNFOLLOWED)
def test_what_is_not_understood_leaves_the_call_unfollowed(project, name):
    project.write({"justfile": UNFOLLOWED[name]})
    assert follow(project, "just a").unfollowed


@pytest.mark.parametrize("script", ["just --command ruff", "just --set base a", "JUST_JUSTFILE=a just", "just -f a"])
def test_an_unknown_way_to_call_it_is_not_followed(project, script):
    project.write(FILES)
    assert follow(project, script).unfollowed


@pytest.mark.parametrize(
    "text",
    [
        "b := `npm publish`\na:",
        "b := if os() == 'c' { shell('npm publish') } else { '' }\na:",
        "a b=`npm publish`:\n  uv run pytest {{b}}",
        "a:\n  echo {{ trim(```\\\n  npm publish```) }}",
        "a:\n  # A comment does not go on. \\\n  npm publish",
        "a:\n  # {{ `npm publish` }}",
        "a:\n  echo 'b \\\n  #'; npm publish",
        'export B := "it\'s"\na:\n  echo $B; npm publish',
        "export B := 'npm'\na:\n  ${B:-echo} publish",
        "[linux]\na:\n  true\n[windows]\na:\n  npm publish",
    ],
)
def test_a_command_that_may_run_is_seen(project, text):
    project.write({"justfile": text})
    followed = follow(project, "just a")
    assert "npm publish" in [found.text for found in followed.commands]
    assert not followed.unfollowed


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("a:\n  mypy\n  true", ""),
        ("a:\n  @-mypy", "begins with `-`"),
        ("a:\n  mypy; true", "with no `-e`"),
        ("set shell := ['bash', '-euo', 'pipefail', '-c']\na:\n  mypy | tee b; true", ""),
        ("a:\n  #!/bin/sh\n  mypy\n  true", "with no `-e`"),
        ("[script]\na:\n  mypy\n  true", ""),
    ],
)
def test_a_lost_failure_is_seen(project, text, why):
    project.write({"justfile": text})
    [call] = follow(project, "just").calls
    assert why in call.why_it_cannot_fail if why else not call.why_it_cannot_fail


def test_values_and_recipes_that_multiply_are_not_followed(project):
    for text in (
        "".join(f"v{n} := v{n + 1} + v{n + 1}\n" for n in range(60)) + "v60 := 'b'\na:",
        "a b='':\n" + "".join(f"r{n} b: (r{n + 1} b) (r{n + 1} quote(b))\n" for n in range(60)) + "r60 b:",
        "a b=' ': (a quote(b))",
        "b := " + "(" * 20_000,
    ):
        project.write({"justfile": text.replace("a b='':", "a: (r0 ' ')")})
        assert follow(project, "just a").unfollowed


def test_a_damaged_justfile_breaks_nothing(project):
    rng = random.Random(5)
    for _ in range(60):
        project.write({name: damaged(rng, text.encode()) for name, text in FILES.items()})
        follow(project, "just; just script other deep there")
