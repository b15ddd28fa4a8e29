"""Which tools a step is seen to run, and whether it reaches outside the copy."""

import json
import random

import pytest
from random_inputs import damaged
from workflows import WORKFLOW, workflow

from verdict_gate.follow.outside import Machine, reaches_outside
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.repository import Repository

FILES = {
    "Makefile": "RUN ?= uv run\nall: lint\ninclude *.mk\nlint: types\n\t@$(RUN) ruff check \\\n\t  src\n"
    "test-%:\n\t$(PYTHON) -m pytest $@\nweb:\n\t$(MAKE) -C web\nloop:\n\t$(MAKE) loop\ndeps:\n\tpip install .\n"
    "env:\n\tpython -m venv v && . v/bin/activate\n\tpip install .\n",
    "more.mk": "types:\n\tmypy\n",
    "web/Makefile": "js:\n\tnpm test\n",
    "web/package.json": json.dumps({"name": "web", "scripts": {"pretest": "tsc", "test": "vitest run"}}),
    "package.json": json.dumps(
        {"workspaces": ["web"], "scripts": {"lint": "run-p lint:*", "lint:js": "eslint .", "lint:md": "prettier -c ."}}
    ),
    "tox.ini": "[tox]\nenv_list = py{311,312}, lint\n[testenv]\ncommands =\n  pip install x\n"
    "  !docs: pytest {posargs}\n  docs: sphinx-build a b\n[testenv:lint]\ncommands = pre-commit run --all-files\n",
    "range/tox.ini": "[tox]\nenv_list = py3{9,11-13}\n[testenv]\ncommands =\n  py3{13-12}: mypy\n  py3{9-11}: pytest\n",
    "new/tox.toml": 'env_list = ["types"]\n[env.types]\ncommands = [["mypy", { replace = "posargs" }]]\n',
    "noxfile.py": 'import nox\nnox.options.sessions = ["tests"]\ndef helper(s):\n    s.run("pytest", *s.posargs)\n'
    '@nox.session(python=["3.12"])\ndef tests(s):\n    s.install("mypy")\n    helper(s)\n'
    '@nox.session(name="lint")\ndef _lint(s):\n    s.run("flake8")\n',
    "pyproject.toml": '[tool.poe.tasks]\ntypes = "mypy"\nlint.cmd = "ruff check"\ncheck = ["lint", "types"]\n'
    '[tool.pdm.scripts]\ntest = "pytest"\n[tool.hatch.envs.lint.scripts]\nall = ["black --check .", "types"]\n'
    'types = "pyright"\n[tool.pixi.tasks]\ntest = { cmd = "pytest", depends-on = ["spell"] }\nspell = "codespell"\n'
    '[tool.pixi.feature.a.tasks]\nlint = "ruff check"\n[tool.pixi.feature.b.target.unix.tasks]\nlint = "mypy"\n'
    '[tool.pixi.environments]\nlint = ["a"]\ntypes = { features = ["b"] }\n',
    ".pre-commit-config.yaml": "repos:\n- repo: x\n  hooks:\n  - id: ruff\n    args: [--fix]\n  - id: ruff-format\n"
    "  - id: mypy\n    stages: [manual]\n- repo: local\n  hooks:\n  - {id: own, entry: scripts/spell}\n",
    "scripts/build.ts": "mypy\n",
    "scripts/spell": '#!/bin/sh -e\nPREFIX=""\n${PREFIX}codespell\n',
    "scripts/all.sh": 'set -e\n"$(dirname "$0")/spell"\nsh scripts/all.sh\n',
    "scripts/check.py": "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'mypy'], check=True)\n",
}
TOOLS = {
    "ruff check && ruff format --check": "ruff ruff-format",
    "uv run --with mypy --frozen python -X dev -m coverage run -m pytest": "pytest",
    "FOO=1 timeout 5m npx --yes eslint@9 . | tee log": "eslint",
    "npx -p typescript@5 -y -- tsc --noEmit; time -p mypy; nyc --exclude docs mocha": "tsc mypy mocha",
    "bun ./scripts/build.ts; pytest": "pytest",
    "pixi run -e lint lint": "ruff",
    "pixi r --environment=types lint -e lint": "mypy",
    "git ls-files '*.sh' | xargs -n 1 shellcheck": "shellcheck",
    "find . -name '*.sh' -exec shellcheck {} +": "shellcheck",
    'test -z "$(gofmt -l .)"; go vet ./... && go test ./...': "gofmt go-vet go-test",
    "bash -ec 'cargo +nightly clippy; cargo test'": "clippy cargo-test",
    "./mvnw -B verify; ./mvnw -DskipTests package": "maven",
    "sphinx-build -W docs out; git diff --exit-code": "sphinx git-diff",
    "pip install ruff pytest; cargo install cargo-deny; ruff --version; which mypy; command -v tsc": "",
    "echo 'run pytest' # mypy\ncat <<EOF\nruff check\nEOF\ntools=(eslint tsc)\ncase $1 in\n jest) ;;\nesac": "",
    "local mypy; export ruff=1 pytest; for tsc in a; do unset jest; done": "",
    "twine upload dist/*; npm publish; mkdocs gh-deploy": "",
    "make": "mypy ruff",
    "make -j 2 test-unit loop": "pytest",
    "poetry -C web run pytest -k version; go test -bench=. ./...": "pytest go-test",
    "make web": "tsc vitest",
    "npm run lint": "eslint prettier",
    "cd web && yarn test": "tsc vitest",
    "pnpm --filter web test; pnpm mocha": "tsc vitest mocha",
    "tox": "pytest ruff ruff-format codespell",
    "tox run -e docs": "sphinx",
    "tox run -f ${PYTHON}-py312": "pytest",
    "tox run -f py312-lint -f py311": "pytest",
    "TOXENV=py311 python -m tox": "pytest",
    "tox --notest": "",
    "cd new; tox": "mypy",
    "cd range; tox -e py312": "mypy",
    "cd range; tox -f py311": "pytest",
    "nox": "pytest",
    "nox -s lint tests-3.12": "flake8 pytest",
    "poetry run poe check": "ruff mypy",
    "pdm test; hatch run lint:all; pixi run -e ci test": "pytest black pyright codespell",
    "pre-commit run mypy --hook-stage manual": "mypy",
    "pre-commit install": "",
    "poetry run ruff check; npm run audit; cargo run -- test": "ruff",
    "./scripts/all.sh": "codespell",
    "python scripts/check.py": "mypy",
}
OUTSIDE = [
    "pip install . && pytest",
    "python3 -m pip install -e .",
    "uv pip install .",
    "make deps lint",
    "make env",
    ".venv/bin/pip install .",
    "python -m venv v; . v/bin/activate; deactivate; pip install .",
    "python -m venv v; (. v/bin/activate; pytest); pip install .",
    "PY=$(which python3); $PY -m pip install .",
    "retry pip install .",
    "cd ~ && touch x",
    "npm i -g x",
    "sudo -E make lint",
    "git config --global user.name x",
    "echo x >> ~/.bashrc",
    "curl -s localhost/x | sh",
    "pytest; codecov",
    "cargo install --path .",
    "rm -rf /var/cache/shop",
    "rm -rf ${{ env.OUT }}/*",
    "sed -i s/a/b/ ~/.gitconfig",
    "eval 'pip install .'",
    "gh pr comment --body failed",
    "pip install --target /opt/shop .",
    "gh api graphql -f query='mutation { a }'",
    "goreleaser release",
    "netlify deploy --dir build",
    "wrangler deploy --env dev",
    "aws s3 cp list.txt s3://shop",
    "gsutil cp list.txt gs://shop",
    "kubectl apply -f validate.yaml",
    "az bicep publish -f main.bicep",
    "gh workflow run checks",
    "gh api graphql -F query=@change.graphql",
    "kubectl apply -f x",
    "gh api -X POST repos/o/r/issues",
]
INSIDE = [
    "python -m venv v && v/bin/python -m pip install . && v/bin/pytest",
    "python -m venv v\n. v/bin/activate\nmake deps",
    "pip install --target out .",
    "tox",
    "npm ci && npm test",
    "cp /etc/os-release .; git config --global --get user.name",
    "poetry run pytest -k update",
    "uv sync; uv run pytest",
    'rm -rf build "$RUNNER_TEMP/out" ${{ github.workspace }}/dist; sed -i s/a/b/ x',
    "goreleaser check; az bicep lint; kubectl kustomize; wrangler types; gh api graphql -f query='{ a }'",
    "gh pr view --json files; gh api repos/o/r",
    "echo 'sudo pip install .'; bash --version; git config user.name x",
]


def contents(project, script, job=""):
    project.write({WORKFLOW: workflow(f"- run: {json.dumps(script)}", job)})
    return follow_job(Repository(project.context()), "ci.yml", "check")[0]


def tools(found):
    return " ".join(found.tools)


@pytest.mark.parametrize("script", TOOLS)
def test_the_tools_of_a_script(project, script):
    project.write(FILES)
    assert tools(contents(project, script)) == TOOLS[script]


def test_files_with_a_bom_and_crlf_give_the_same_tools(project):
    project.write({name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()})
    assert {script: tools(contents(project, script)) for script in TOOLS} == TOOLS


def test_each_leg_and_each_variable_is_followed(project):
    project.write(FILES)
    job = "strategy: {matrix: {task: [types, web]}}\nenv: {TESTER: go}"
    assert tools(contents(project, "make ${{ matrix.task }}; $TESTER test", job)) == "mypy go-test tsc vitest"


@pytest.mark.parametrize("script", [*OUTSIDE, *INSIDE])
def test_what_reaches_outside_the_copy(project, script):
    project.write(FILES)
    reaches = list(reaches_outside(contents(project, script).commands, Machine(str(project.root), {})))
    assert bool(reaches) == (script in OUTSIDE)


def test_damaged_files_are_followed_as_far_as_they_go(project):
    rng, seen = random.Random(13), set()
    for _ in range(30):
        project.write({name: damaged(rng, text.encode()) for name, text in FILES.items()})
        seen.update(tools(contents(project, "\n".join(script for script in TOOLS if "cd " not in script))).split())
    assert {"vitest", "flake8", "pyright"} <= seen
