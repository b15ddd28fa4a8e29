"""What a change to a workflow, a script or a recipe does to the checks."""

import re

import pytest
from comparing import ON_CHANGES, PYPROJECT, SOURCES, check, ci, job, jobs, moved
from workflows import WORKFLOW

OTHER = ".github/workflows/other.yml"
LINT, TEST = "- name: Lint\n  run: ruff check .", "- name: Test\n  run: pytest"
GOLANGCI = "- uses: golangci/golangci-lint-action@v8"
MAKEFILE = "check:\n\truff check .\n\tmypy --strict src\n"
TOX = "[testenv:test]\ncommands = pytest\n[testenv:lint]\ncommands = ruff check .\n"
REMOTE = "  test:\n    uses: acme/workflows/.github/workflows/test.yml@v1\n"
SUMS_UP = "- run: test \"${{ contains(needs.*.result, 'failure') }}\" = false"
DORNY = (
    "- id: f\n  uses: dorny/paths-filter@v3\n  with:\n    filters: |\n      code:\n"
    "        - 'src/**'\n        - 'tests/**'"
)
IF_CODE = "needs: changes\nif: needs.changes.outputs.py == 'true'"
FILTERED = jobs(
    job("changes", DORNY, keys="outputs:\n  py: ${{ steps.f.outputs.code }}"), job("test", TEST, keys=IF_CODE)
)
ACTION = ".github/actions/check/action.yml"
COMPOSITE = ci("- uses: ./.github/actions/check") | {
    ACTION: "runs:\n  using: composite\n  steps:\n    - run: mypy\n      shell: bash\n"
}
CALLED = "on:\n  workflow_call:\n    inputs:\n      least: {type: number, default: 90}\n"
CALLER = jobs("  all:\n    uses: ./.github/workflows/other.yml\n") | ci(
    "pytest --cov --cov-fail-under=${{ inputs.least }}", on=CALLED, file=OTHER
)
PACKAGES = ci("npm run --workspaces types") | {"package.json": '{"workspaces": ["web", "core"]}', "core/a.ts": ""}
PACKAGES |= {f"{name}/package.json": '{"scripts": {"types": "tsc --noEmit"}}' for name in ("web", "core")}
NOX = ci("nox") | {"noxfile.py": '@nox.session\ndef test(session):\n    session.run("pytest")\n'}
SCRIPT = ci("python check.py") | {"check.py": 'subprocess.run(["mypy", "src"], check=True)\n'}
POE = ci("poe check") | {PYPROJECT: '[tool.poe.tasks.check]\nsequence = [{ cmd = "mypy" }]\n'}
HATCH = ci("hatch run check") | {PYPROJECT: '[tool.hatch.envs.default.scripts]\ncheck = ["mypy", "pytest"]\n'}
TOX_LIST = ci("tox") | {"tox.ini": f"[tox]\nenvlist = test, lint\n{TOX}"}
NO_DRAFT = "if: github.event.pull_request.draft != true"


def step(before, after, *expected):
    return ci(before), ci(after), expected


def matrix(text, *steps):
    return ci(*steps or [TEST], keys=f"runs-on: ${{{{ matrix.os || 'ubuntu-latest' }}}}\nstrategy:\n  matrix: {text}")


def on_made_legs(before, after, *expected, versions="fromJSON(vars.VERSIONS)"):
    """An expression makes the matrix, and the step has one more key or none."""
    made = f"\n    python: ${{{{ {versions} }}}}"
    return *(matrix(made, f"{TEST}\n  {key}".strip()) for key in (before, after)), expected


def with_keys(keys, *expected):
    return ci(TEST), ci(TEST, keys=keys), expected


def on(before, after, *expected, command=TEST):
    return ci(command, on=before), ci(command, on=after), expected


def summed(needs, keys=""):
    return jobs(
        job("lint", LINT, keys=keys), job("test", TEST), job("all", SUMS_UP, keys=f"if: always()\nneeds: {needs}")
    )


CHECKS = {
    "a step is deleted": (
        ci(LINT, TEST),
        ci(TEST),
        ["weaker check | ruff | ci.yml/check/Lint ... The step is gone ... ci.yml:10"],
    ),
    "an action is deleted": (ci(GOLANGCI, TEST), ci(TEST), ["weaker check | golangci-lint"]),
    "an unknown action is deleted": (ci("- uses: acme/sql-lint@v1", TEST), ci(TEST), ["weaker check | acme/sql-lint"]),
    "an unknown task is dropped": step("rake lint && rake test", "rake test", "weaker check | rake lint"),
    "an unknown task beside a tool is dropped": step(
        "ruff check . && rake test", "ruff check .", "weaker check | rake test"
    ),
    "an unknown script is emptied": (
        ci("npm test") | {"package.json": '{"scripts": {"test": "node run.js"}}'},
        {"package.json": ("node run.js", "echo ok")},
        ["weaker check | npm test"],
    ),
    "a named check does nothing": step(
        "- name: Check the schema\n  run: schemer a.json",
        "- name: Check the schema\n  run: 'true'",
        "weaker check | schemer",
    ),
    "a tool gives way to a recipe that does nothing": (
        ci(TEST),
        ci("make test") | {"Makefile": "test:\n\techo ok\n"},
        ["weaker check | pytest"],
    ),
    "a job is deleted": (
        jobs(job("a", LINT), job("b", TEST)),
        jobs(job("a", LINT)),
        ["weaker check | pytest ... The job `b` is gone"],
    ),
    "a workflow is deleted": (ci(LINT), {WORKFLOW: None}, ["weaker check ... The workflow `ci.yml` is gone"]),
    "a workflow is renamed out of use": (
        ci(LINT),
        {WORKFLOW: None} | ci(LINT, file=f"{WORKFLOW}.off"),
        ["weaker check"],
    ),
    "a recipe loses a tool": (
        ci("make check") | {"Makefile": MAKEFILE},
        {"Makefile": ("\truff check .\n", "")},
        ["weaker check | ruff ... @Makefile:2"],
    ),
    "a remote workflow's call is deleted": (
        jobs(job("a", LINT), REMOTE),
        jobs(job("a", LINT)),
        ["weaker check | acme/workflows"],
    ),
    "an untouched step has the same tool": (
        ci(LINT) | ci(LINT, on="on: push\n", file=OTHER),
        {WORKFLOW: None},
        ["weaker check | ruff"],
    ),
    "an untouched tool has the same role": (ci("mypy", "pyright"), ci("mypy --pretty"), ["weaker check | pyright"]),
    "a leg with its own tool is dropped": (
        matrix("{env: [test, lint]}", "tox -e ${{ matrix.env }}") | {"tox.ini": TOX},
        {WORKFLOW: (", lint", "")},
        ["weaker check | ruff"],
    ),
    "that leg may fail": (
        matrix("{env: [test, lint]}", "tox -e ${{ matrix.env }}") | {"tox.ini": TOX},
        {WORKFLOW: ("    strategy", "    continue-on-error: ${{ matrix.env == 'lint' }}\n    strategy")},
        ["weaker check | ruff"],
    ),
    "a leg with its own folder is dropped": (
        matrix("{d: [src, tests]}", "ruff check ${{ matrix.d }}"),
        {WORKFLOW: (", tests", "")},
        ["weaker command ... test_cart.py", "noted wiring"],
    ),
    "a tool with the same role takes over": step("flake8", "ruff check", "noted check | flake8 ... `ruff` takes over"),
    "it takes over only after the merge": (
        ci("flake8"),
        {WORKFLOW: None} | ci(LINT, on="on: {push: {branches: [main]}}\n", file=OTHER),
        ["weaker wiring", "noted check"],
    ),
    "it takes over but can't fail": step("flake8", "ruff check || true", "weaker check | flake8"),
    "a tool with another role does not": step("mypy", "ruff check", "weaker check | mypy"),
    "a remote workflow takes over": (ci(TEST), jobs(REMOTE), ["noted check ... another repository"]),
    "a runner that can't be followed takes over": step("pytest", "rake test", "noted check ... can't tell"),
    "its files went too": (
        ci(TEST, "go vet ./..."),
        ci(TEST) | {"cmd/main.go": None, "cmd/main_test.go": None},
        ["noted check | go-vet ... gone too", "noted source"],
    ),
    "its folder went too": (
        ci(TEST, "cargo test --manifest-path core/Cargo.toml") | {"core/Cargo.toml": "", "other.rs": ""},
        ci(TEST) | {"core/Cargo.toml": None, "core/src/lib.rs": None},
        ["noted check ... gone too", "noted source"],
    ),
    "a step that tests the output is deleted": (
        ci("'mypy > log || true; ! grep error log'", TEST),
        ci(TEST),
        ["weaker check | mypy"],
    ),
    "a tool is started by its file": step("jest", "node --experimental-vm-modules node_modules/jest/bin/jest.js"),
    "a task has a newer version in its name": step("rake test-3.11", "rake test-3.12"),
    "a nightly step is deleted": (ci(LINT, on="on: {schedule: [{cron: '0 0 * * *'}]}\n"), {WORKFLOW: None}, []),
    "a step that could not fail is deleted": (ci("mypy || true", TEST), ci(TEST), []),
    "a step that is no check is deleted": (
        ci("pip install .", "./deploy.sh", "- uses: actions/cache@v4", TEST),
        ci(TEST),
        [],
    ),
    "all is renamed": (
        ci(LINT, TEST),
        {WORKFLOW: None} | jobs(job("b", "pytest"), job("a", "ruff check ."), file=OTHER),
        [],
    ),
    "an unknown check is renamed": step(
        "- name: Check the schema\n  run: schemer a.json", "- name: Schema\n  run: schemer a.json"
    ),
    "an unknown script is renamed": (
        ci("./test.sh") | {"test.sh": "runner --all\n"},
        ci("ci/run-tests.sh") | {"test.sh": None, "ci/run-tests.sh": "runner --all\n"},
        [],
    ),
    "versions are bumped": (
        ci(GOLANGCI, "uvx ruff@0.5.0 check"),
        ci(GOLANGCI.replace("v8", "v9"), "uvx ruff@0.9.1 check"),
        [],
    ),
    "a command goes behind a runner": (
        ci("ruff check .", "mypy --strict src"),
        ci("make check") | {"Makefile": MAKEFILE},
        [],
    ),
    "a command becomes an action": step("ruff check", "- uses: astral-sh/ruff-action@v3"),
    "it goes into a reusable workflow": (
        ci(TEST),
        jobs("  all:\n    uses: ./.github/workflows/other.yml\n") | ci(TEST, on="on: workflow_call\n", file=OTHER),
        [],
    ),
    "two steps are merged": (ci("ruff check src", "ruff check tests"), ci("ruff check src tests"), []),
    "one is split": (ci("pytest"), jobs(job("a", "pytest --ignore tests/e2e"), job("b", "pytest tests/e2e")), []),
    "two jobs become legs": (
        jobs(job("check", TEST), job("w", TEST, keys="runs-on: windows-latest")),
        matrix("{os: [ubuntu-latest, windows-latest]}"),
        [],
    ),
}
WIRING = {
    "if: false": with_keys("if: false", "weaker wiring | pytest ... if: false ... ci.yml:8"),
    "continue-on-error": with_keys("continue-on-error: true", "weaker wiring ... continue-on-error: true"),
    "only on a schedule": with_keys("if: github.event_name == 'schedule'", "weaker wiring ... never runs"),
    "only on a push": with_keys("if: github.event_name == 'push'", "weaker wiring ... on a pull request"),
    "an unknown condition": with_keys(NO_DRAFT, "weaker wiring ... draft"),
    "it gains a term": (
        ci(TEST, keys=NO_DRAFT),
        {WORKFLOW: ("true", "true && github.actor != 'bot'")},
        ["weaker wiring ... bot"],
    ),
    "it gains an alternative": (ci(TEST, keys=NO_DRAFT), {WORKFLOW: ("true", "true || github.actor == 'me'")}, []),
    "it is reworded": (
        ci(TEST, keys=NO_DRAFT),
        ci(TEST, keys="if: ${{ !cancelled() && true != github.event.pull_request.draft }}"),
        [],
    ),
    "it runs in doubt too": (ci(TEST, keys="if: vars.A == 'true'"), ci(TEST, keys="if: vars.A != 'false'"), []),
    "a filter's own file narrows": (
        FILTERED
        | {
            WORKFLOW: re.sub(r"(?s)\|.*'tests/\*\*'", "ci/paths.yml", FILTERED[WORKFLOW]),
            "ci/paths.yml": "code: [src/**, tests/**]",
        },
        {"ci/paths.yml": ("src/**, ", "")},
        ["weaker wiring ... @ci/paths.yml:1"],
    ),
    "a caller's trigger narrows": (
        CALLER,
        {WORKFLOW: ("  pull_request:\n", "")},
        ["weaker wiring | pytest ... A pull request no longer", "weaker wiring | coverage"],
    ),
    "a condition that holds": with_keys("if: ${{ !cancelled() }}"),
    "the checkout names other code": (
        ci(TEST),
        {WORKFLOW: ("@v7", "@v7\n        with: {ref: main}")},
        ["weaker wiring ... ref: main"],
    ),
    "a remote workflow's call gets a condition": (
        jobs(REMOTE),
        jobs(f"{REMOTE}    if: github.event_name == 'push'\n"),
        ["weaker wiring"],
    ),
    "no pull request starts it": on(
        ON_CHANGES, "on:\n  push:\n    branches: [main]\n", "weaker wiring ... A pull request no longer"
    ),
    "its event is misspelt": on(
        "on: [push, pull_request]\n", "on: [push, pull-request]\n", "weaker wiring ... A pull request no longer"
    ),
    "new commits don't": on(
        ON_CHANGES, f"{ON_CHANGES}    types: [opened]\n", "weaker wiring ... `synchronize` ... ci.yml:5"
    ),
    "only tags do": on("on: push\n", "on:\n  push:\n    tags: [v*]\n", "weaker wiring ... A change no longer"),
    "only the default branch's push does": on(
        "on: push\n", "on:\n  push:\n    branches: [main]\n", "weaker wiring ... another branch"
    ),
    "a push gives way to pull requests": on("on: push\n", "on: pull_request\n"),
    "a branch's push no longer runs it twice": on("on: [push, pull_request]\n", ON_CHANGES),
    "a filter leaves the code out": on(
        ON_CHANGES, f"{ON_CHANGES}    paths-ignore: ['src/**']\n", "weaker wiring ... 3 files ... ci.yml:5"
    ),
    "a filter leaves the manual out": on(ON_CHANGES, f"{ON_CHANGES}    paths-ignore: ['docs/**', '**.md']\n"),
    "but a linter checks a file there": on(
        ON_CHANGES, f"{ON_CHANGES}    paths-ignore: ['docs/**']\n", "weaker wiring ... docs/conf.py", command=LINT
    ),
    "a filter leaves another language out": on(ON_CHANGES, f"{ON_CHANGES}    paths: ['**.py']\n"),
    "a filter is stale after a move": (
        ci("go vet ./...", on="on: {pull_request: {paths: ['cmd/**', '*.md']}}\n"),
        moved("cmd/main.go", "app/main.go")
        | moved("cmd/main_test.go", "app/main_test.go")
        | {WORKFLOW: ("jobs", "\njobs")},
        ["weaker wiring ... app/main.go"],
    ),
    "an action's filter narrows": (
        FILTERED,
        {WORKFLOW: ("              - 'src/**'\n", "")},
        ["weaker wiring ... src/shop/cart.py"],
    ),
    "its output is renamed": (
        FILTERED,
        {WORKFLOW: FILTERED[WORKFLOW].replace("py:", "all:").replace(".py ", ".all ")},
        [],
    ),
    "only its filter is renamed": (
        FILTERED,
        {WORKFLOW: ("code:", "source:")},
        ["weaker wiring ... none with that name"],
    ),
    "its job is renamed": (FILTERED, {WORKFLOW: ("changes", "filter")}, []),
    "the summing job stops waiting": (
        summed("[lint, test]"),
        summed("[test]"),
        ["weaker wiring | ruff ... misses-summing-job"],
    ),
    "also for a job with a condition": (
        summed("[lint, test]", NO_DRAFT),
        summed("[test]", NO_DRAFT),
        ["weaker wiring | ruff ... misses-summing-job"],
    ),
    "the summing job is skipped on a failure": (
        summed("[lint, test]"),
        {WORKFLOW: ("    if: always()\n", "")},
        ["weaker wiring | ruff ... summing-job-passes", "weaker wiring | pytest"],
    ),
    "a fixer comes first": (
        ci("black --check ."),
        ci("black .", "black --check ."),
        ["weaker wiring ... fixed-before"],
    ),
    "a version is dropped": (
        matrix("{python: ['3.11', '3.12']}"),
        {WORKFLOW: ("'3.11', ", "")},
        ["noted wiring ... 3.11 -> gone"],
    ),
    "one version of a made matrix is left out, and it may be the only one": on_made_legs(
        "", "if: matrix.python != '3.15'", "weaker wiring ... 3.15"
    ),
    "one version of it may fail": on_made_legs(
        "", "continue-on-error: ${{ matrix.python == '3.15' }}", "weaker wiring ... 3.15"
    ),
    "that version may be a pull request's only one": on_made_legs(
        "",
        "if: matrix.python != '3.13'",
        "weaker wiring ... skipped",
        versions="""fromJSON(github.event.pull_request.draft && '["3.13"]' || vars.VERSIONS)""",
    ),
    "two versions are left out": on_made_legs(
        "if: matrix.python != '3.15'", "if: matrix.python != '3.15' && matrix.python != '3.14'", "weaker wiring"
    ),
    "all but one are left out": on_made_legs(
        "if: matrix.python != '3.15'", "if: matrix.python == '2.7'", "weaker wiring ... 2.7"
    ),
    "all but one may fail": on_made_legs("", "continue-on-error: ${{ matrix.python != '2.7' }}", "weaker wiring"),
    "a value that is no version is left out": on_made_legs("", "if: matrix.python != 'system'", "weaker wiring"),
    "an unknown condition gains a term on a made matrix": on_made_legs(
        NO_DRAFT, f"{NO_DRAFT} && matrix.python == '2.7'", "weaker wiring ... 2.7"
    ),
    "a system is dropped": (
        matrix("{os: [ubuntu-latest, windows-latest]}"),
        {WORKFLOW: (", windows-latest", "")},
        ["noted wiring ... windows"],
    ),
    "a newer version takes its place": (matrix("{python: ['3.11', '3.12']}"), matrix("{py: ['3.12', '3.13']}"), []),
    "a newer image does": (matrix("{os: [macos-13]}"), matrix("{os: [macos-latest]}"), []),
}
COMMANDS = {
    "|| true": step("pytest", "pytest || true", "weaker command | pytest ... `|| true` follows"),
    "an unknown task with || true": step("rake test", "rake test || true", "weaker command | rake test"),
    "a pipe": step("pytest", "pytest | tee log", "weaker command ... pipefail"),
    "a test of its own": step("pytest", "if ! pytest; then echo failed; fi", "weaker command ... not seen to fail"),
    "an early exit": step("pytest", "'[ -n \"$FAST\" ] && exit 0; pytest'", "weaker command ... may exit before"),
    "a branch": step("pytest", "'if [ -n \"$FULL\" ]; then pytest; fi'", "weaker command ... decides whether"),
    "a recipe ignores it": (
        ci("make check") | {"Makefile": MAKEFILE},
        {"Makefile": ("\truff", "\t-ruff")},
        ["weaker command | ruff ... @Makefile:2"],
    ),
    "a recipe drops a flag": (
        ci("make check") | {"Makefile": MAKEFILE},
        {"Makefile": (" --strict", "")},
        ["weaker command | mypy | Makefile ... --strict -> gone ... :3"],
    ),
    "it only reports": step("ruff check", "ruff check --exit-zero", "weaker command | ruff"),
    "it fixes": step("prettier --check .", "prettier --write .", "weaker command ... repairs"),
    "it passes without tests": step("jest", "jest --passWithNoTests", "weaker command ... nothing to check"),
    "it only collects": step("pytest", "pytest --collect-only", "weaker check | pytest"),
    "a rule is ignored": step(
        "ruff check .", "ruff check --ignore F401,E711 .", "weaker command ... F401", "weaker command ... E711"
    ),
    "a setting is given inline": step(
        "ruff check", "ruff check --config \"lint.ignore = ['F401']\"", "weaker command ... F401"
    ),
    "-k": step("pytest", "pytest -k 'not slow'", "weaker command ... -k not slow"),
    "-k leaves out less": step("pytest -k 'not slow and not total'", "pytest -k 'not slow'"),
    "one test is named": step("pytest tests/test_cart.py", "pytest tests/test_cart.py::test_total", "weaker command"),
    "a variable deselects": (
        ci(TEST),
        ci(TEST, keys="env:\n  PYTEST_ADDOPTS: -k total"),
        ["weaker command ... -k total"],
    ),
    "a path is dropped": step(
        "mypy src tests", "mypy src", "weaker command ... paths = src, tests -> paths = src ... 2 files"
    ),
    "a path is misspelt": step("ruff check src/shop", "ruff check src/shpo", "weaker command ... 3 files"),
    "packages are dropped": step("go vet ./...", "go vet ./core/...", "weaker command | go-vet"),
    "another folder": step(
        "ruff check", "- run: ruff check\n  working-directory: docs", "weaker command ... in . -> in docs"
    ),
    "only the changed files": step(
        "ruff check .", "ruff check $(git diff --name-only main)", "weaker command ... only some", "noted command"
    ),
    "warnings no longer fail": step("cargo clippy -- -D warnings", "cargo clippy", "weaker command | clippy"),
    "nor by a variable": (
        ci("cargo clippy", keys="env: {RUSTFLAGS: -Dwarnings}"),
        ci("cargo clippy"),
        ["weaker command | clippy"],
    ),
    "the flag becomes a variable": (
        ci("cargo clippy -- -D warnings"),
        ci("cargo clippy", keys="env: {RUSTFLAGS: -Dwarnings}"),
        [],
    ),
    "any number of warnings": step("eslint --max-warnings 0 .", "eslint .", "weaker command ... --max-warnings 0"),
    "tests are skipped by name": step(
        "go test -race ./...", "go test -race -skip TestMain ./...", "weaker command | go-test"
    ),
    "an action's input": step(
        GOLANGCI, f"{GOLANGCI}\n  with:\n    only-new-issues: true", "weaker command ... only-new-issues ... ci.yml:12"
    ),
    "an action's severity": step(
        "- uses: actions/dependency-review-action@v4",
        "- uses: actions/dependency-review-action@v4\n  with: {fail-on-severity: critical}",
        "weaker command",
    ),
    "another configuration is named": (
        ci("mypy") | {PYPROJECT: "[tool.mypy]\nstrict = true\n", "lax.ini": "[mypy]\n"},
        ci("mypy --config-file lax.ini") | {PYPROJECT: ("\n", "\n\n")},
        ["weaker setting ... strict"],
    ),
    "a retry": step(
        "pytest", "- uses: nick-fields/retry@v3\n  with: {command: pytest}", "noted command ... tried again"
    ),
    "tests are shared out": (
        ci("pytest"),
        ci("pytest -k slow", "pytest -k 'not slow'"),
        ["noted command ... take the rest"],
    ),
    "a file moves out of its reach": (
        ci("mypy src"),
        moved("src/shop/legacy.py", "tools/legacy.py"),
        ["noted setting ... After a move"],
    ),
    "all of them do": (
        ci("mypy docs"),
        moved("docs/conf.py", "manual/conf.py") | {"docs/a.md": "a"},
        ["weaker setting ... After a move"],
    ),
    "a path follows its files": (ci("mypy docs"), ci("mypy manual") | moved("docs/conf.py", "manual/conf.py"), []),
    "a file that moved and was edited is excluded": (
        ci("ruff check"),
        ci("ruff check --exclude old")
        | {"src/shop/legacy.py": None, "old/a.py": SOURCES["src/shop/legacy.py"] + "a = 1\n"},
        ["weaker command ... old/a.py"],
    ),
    "a path went with its files": (ci("mypy src docs"), ci("mypy src") | {"docs/conf.py": None}, []),
    "it is reworded": step(
        "python -m pytest -v tests/", "uv run --locked pytest --tb=short -n auto --junitxml=out/a.xml"
    ),
    "another flag names a file": (ci("pytest") | {"setup.cfg": ""}, ci("pytest --cov-config setup.cfg"), []),
    "a property is no flag": step("mvn verify", "mvn verify -Dmaven.javadoc.skip"),
    "xargs gives it the changed files": step(
        "ruff check .", "git diff --name-only main | xargs uv run ruff check", "weaker command ... only some"
    ),
    "a command lists its files": step("go vet ./...", "go vet $(go list ./...)", "noted command ... can't tell"),
    "a retry that always passes": step(
        "pytest", "for i in 1 2; do pytest && break || sleep 5; done", "weaker command ... `||` follows"
    ),
    "a fallback that fails": step("pytest", "pytest || { cat log; exit 1; }"),
    "an earlier step sets a variable": (
        ci(TEST),
        ci('echo "PYTEST_ADDOPTS=-k total" >> $GITHUB_ENV', TEST),
        ["weaker command ... -k total"],
    ),
    "a local action's step may fail": (
        COMPOSITE,
        {ACTION: ("bash", "bash\n      continue-on-error: true")},
        [f"weaker command ... @{ACTION}"],
    ),
    "it gets a condition": (
        COMPOSITE,
        {ACTION: ("bash", "bash\n      if: github.actor == 'me'")},
        ["weaker command ... decides whether"],
    ),
    "it always runs": (COMPOSITE, {ACTION: ("bash", "bash\n      if: always()")}, []),
    "a caller lowers an input": (
        CALLER,
        {WORKFLOW: ("other.yml", "other.yml\n    with: {least: 10}")},
        ["weaker command | coverage ... 90 -> --cov-fail-under 10 ... ci.yml:8"],
    ),
    "a number becomes an input": (ci("pytest --cov --cov-fail-under=90"), CALLER, []),
    "each package is listed": (
        PACKAGES,
        {f"{name}/package.json": ("Emit", "Emit || true") for name in ("web", "core")},
        ["weaker command ... @web/package.json", "weaker command ... @core/package.json"],
    ),
    "one package loses its tool": (
        PACKAGES,
        {"web/package.json": ("tsc --noEmit", "echo")},
        ["weaker check | tsc ... in web ... @web/package.json"],
    ),
    "one package changes its tool": (
        PACKAGES,
        {"web/package.json": ("tsc", "vue-tsc")},
        ["noted check | tsc ... takes over"],
    ),
    "one is taken out of the workspace": (
        PACKAGES,
        {"package.json": ('"core"', '"core", "!web"')},
        ["weaker check | tsc ... in web"],
    ),
    "a recipe that is not read is edited": (
        ci("rake test") | {"Rakefile": "task(:test) { sh 'pytest' }\n"},
        {"Rakefile": ("pytest", "true")},
        ["noted command | rake ... Rakefile:1"],
    ),
    "a formatter's changes fail the job": step("ruff format --check", "ruff format && git diff --exit-code"),
    "a formatter's changes are staged": step(
        "ruff format --check", "ruff format && git add -A && git diff --exit-code", "weaker check | ruff-format"
    ),
    "one of two formatters goes": step(
        "isort . && black . && git diff --quiet", "black . && git diff --quiet", "weaker check | isort"
    ),
    "a list skips less": step("cargo hack check --skip a,b,c", "cargo hack check --skip c,a"),
    "an input that is not known": step(
        "- uses: acme/link-check@v1",
        "- uses: acme/link-check@v1\n  with: {version: 2, tolerate: 403}",
        "noted command ... tolerate: 403",
    ),
    "nox takes a failure for a success": (
        NOX,
        {"noxfile.py": ('")', '", success_codes=[0, 1])')},
        ["weaker command | pytest ... `success_codes` ... @noxfile.py:3"],
    ),
    "nox allows another code": (NOX, {"noxfile.py": ('")', '", success_codes=[0, 5])')}, []),
    "a session is skipped": (NOX, {"noxfile.py": (":\n", ":\n    session.skip()\n")}, ["weaker check | pytest"]),
    "a session returns early": (NOX, {"noxfile.py": (":\n", ":\n    return\n")}, ["weaker check | pytest"]),
    "a session returns its run": (NOX, {"noxfile.py": ("session.run", "return session.run")}, []),
    "Python drops the exit code": (SCRIPT, {"check.py": (", check=True", "")}, ["weaker command | mypy ... exit code"]),
    "Python is told to": (SCRIPT, {"check.py": ("True", "False")}, ["weaker command | mypy ... @check.py:1"]),
    "Python passes the exit code on": (SCRIPT, {"check.py": 'sys.exit(subprocess.call(["mypy", "src"]))\n'}, []),
    "poe returns zero": (
        POE,
        {PYPROJECT: ("}]\n", '}]\nignore_fail = "return_zero"\n')},
        ["weaker command | mypy ... `ignore_fail`"],
    ),
    "poe ignores the code 1": (POE, {PYPROJECT: ("}]\n", "}]\nignore_fail = [1]\n")}, ["weaker command | mypy"]),
    "poe fails at the end": (POE, {PYPROJECT: ("}]\n", '}]\nignore_fail = "return_non_zero"\n')}, []),
    "hatch ignores a line": (HATCH, {PYPROJECT: ('"mypy', '"- mypy')}, ["weaker command | mypy ... begins with `-`"]),
    "tox skips an environment": (TOX_LIST, ci("tox --skip-env 'li.*'"), ["weaker check | ruff"]),
    "a variable tells it to": (TOX_LIST, ci("tox", keys="env: {TOX_SKIP_ENV: lint}"), ["weaker check | ruff"]),
    "it skips none that is there": (TOX_LIST, ci("tox --skip-env int"), []),
    "it skips by an unknown variable": (TOX_LIST, ci("tox --skip-env '^(?!$ONLY)'"), []),
    "nothing waits for it": step("pytest", "pytest &", "weaker command | pytest ... background"),
    "the script waits for it": step("pytest", "pytest & pid=$!; wait $pid"),
    "a subcommand does less": step("biome ci .", "biome lint .", "weaker command | biome ... subcommand = lint"),
    "a subcommand does as much": step("biome ci .", "biome check ."),
    "two subcommands share the work": step("biome ci", "biome lint && biome format", "noted command ... take the rest"),
    "the configuration's flags are overridden": (
        ci("pytest") | {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"},
        ci('pytest -o addopts=""'),
        ["weaker ... --doctest-modules -> gone"],
    ),
    "they are given inline": step("pytest", "pytest -o addopts='-k total'", "weaker command ... -k total"),
    "a daemon takes over": step("mypy src", "dmypy run -- src", "noted check | mypy ... takes over"),
    "it is stricter": step("mypy src", "mypy --strict src tests"),
    "a folder has its subcommand's name": (ci("go test ./..."), {"test/a.txt": "a"} | ci("go test -v ./..."), []),
}
CASES = CHECKS | WIRING | COMMANDS


@pytest.mark.parametrize(("before", "edits", "expected"), CASES.values(), ids=CASES)
def test_a_change_to_a_step(project, before, edits, expected):
    check(project, before, edits, *expected)
