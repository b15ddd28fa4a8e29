"""Every built-in's `console` table against the real tool: behind wrappers, in colour, and in its common forms."""

import json
import re

import pytest
from records import read_console
from support import DATA, control, needs, posix, real_tools
from tool_samples import (
    GO,
    GO_FILE,
    GO_MOD,
    SAMPLES,
    SUITE,
    UNITTEST,
    fault_and_breakages,
    plain_command,
    planted,
    require,
)

from verdict_gate.manifest.inheritance import built_in_settings
from verdict_gate.tools.catalog import built_in_names

pytestmark = posix

COLOUR = {
    "FORCE_COLOR": "1",
    "CLICOLOR_FORCE": "1",
    "MYPY_FORCE_COLOR": "1",
    "CARGO_TERM_COLOR": "always",
    "TERM": "xterm",
}


def console(name, run, **keys):
    return {"checker": name, "format": "console", "run": run} | keys


FORMS = {
    "pytest": [
        "pytest -q",
        "pytest -qq",
        "pytest -v",
        "pytest -x",
        "pytest -rA --tb=short",
        "pytest -rs",
        "pytest --tb=no",
        "pytest --tb=native",
    ],
    "unittest": ["python3 -m unittest -v"],
    "node-test": ["node --test --test-reporter=tap", "node --test --test-reporter=spec"],
    "bats": ["bats --timing x.bats"],
    "go-test": ["go test -v ./..."],
    "ruff": [f"ruff check --output-format={form}" for form in ("full", "concise", "github")],
    "ruff-format": [
        "ruff format --diff",
        *(f"ruff format --check --output-format={form}" for form in ("full", "concise", "github")),
    ],
    "black": ["black --check --diff --color ."],
    "mypy": ["mypy --pretty", "mypy --show-column-numbers --no-error-summary"],
    "pylint": ["pylint --output-format=colorized x.py", "pylint --output-format=parseable x.py"],
    "flake8": ["flake8 --color=always --show-source --statistics"],
    "bandit": ["bandit -q -r . --format=screen"],
    "shellcheck": ["shellcheck --color=always x.sh", "shellcheck --format=gcc x.sh"],
    "actionlint": ["actionlint -color"],
    "zizmor": ["zizmor --color=always .", "zizmor --format=github ."],
    "gcc": ["gcc -fdiagnostics-color=always -fsyntax-only -Wall -Werror x.c"],
    "eslint": ["eslint --color"],
    "tsc": ["tsc --noEmit --pretty"],
    "prettier": ["prettier --check ."],
    "biome": ["biome check --colors=off", "biome lint --reporter=github"],
    "jest": ["jest --verbose"],
    "vitest": ["vitest run --reporter=verbose"],
    "mocha": ["mocha --reporter dot"],
    "cargo-test": ["cargo test -q", "cargo test -- --nocapture"],
    "clippy": ["cargo clippy -- -D warnings"],
    "rustfmt": ["cargo fmt --check -- --color=always"],
    "yamllint": [f"yamllint --format={form} ." for form in ("colored", "parsable", "github")],
    "codespell": ["codespell --enable-colors"],
    "cargo-check": ["cargo check --message-format=short"],
    "oxlint": ["oxlint", "oxlint --format=github"],
    "ty": ["ty check --color=always", "ty check --output-format=github"],
    "basedpyright": ["GITHUB_ACTIONS=true basedpyright"],
    "typos": ["typos --color=always"],
}


@real_tools
@pytest.mark.parametrize(("name", "run"), [(name, run) for name, runs in FORMS.items() for run in runs])
def test_a_common_form_in_colour(project, name, run):
    require(name)
    sample = SAMPLES[name]
    project.write({sample.file: sample.faulty} | sample.beside)
    project.commit()
    keys = console(name, run, env=COLOUR | {"ZIZMOR_OFFLINE": "true"})
    ran = project.run(control("c", "detected", finding=sample.finding, strict=True, **keys))
    assert ran.outcomes == ["ok"], ran.out


@real_tools
def test_ruffs_finding_about_a_whole_file_is_read(project):
    """With no lines of source to show, ruff does not indent the file's name."""
    require("ruff")
    project.write({"a.py": "A = 1\n"})
    finding = {"id": "D100", "file": "a.py"}
    ran = project.run(control("c", "detected", finding=finding, **console("ruff", "ruff check --select D100")))
    assert ran.outcomes == ["ok"], ran.out


@real_tools
@pytest.mark.parametrize(
    ("name", "run", "text"),
    [
        ("pytest", "pytest --tb=no", UNITTEST % "pass\n    def setUp(self): self.fail()"),
        ("pytest", "pytest --tb=short", UNITTEST % "pass\n    def setUp(self): self.fail()"),
        ("pytest", "COLUMNS=30 CI= pytest --tb=no", "def test_sum(): {}['x']\n"),
        (
            "pytest",
            "pytest",
            "import os\ndef test_sum(): print('FAILED t.py::a - assert 0', flush=True); os._exit(1)\n",
        ),
        ("pytest", "pytest -rx --xfail-tb; false", "import pytest\n@pytest.mark.xfail\ndef test_sum(): assert 0\n"),
        ("mypy", "mypy --hide-error-codes", "def (\n"),
        ("node-test", "node --test --test-reporter=tap", SAMPLES["node-test"].broken[-1]),
        ("vitest", "vitest run", SUITE % ("beforeEach", "", "expect(2).toBe(3)")),
        ("vitest", "vitest run", SUITE % ("beforeAll", "", "\n\n\nexpect(2).toBe(3)")),
        ("vitest", "vitest run", SUITE % ("beforeEach", "", "// test it\nexpect('test').toBe(3)")),
        ("jest", "jest", SUITE % ("beforeEach", "", "// test it\nexpect('test').toBe(3)")),
        ("go-vet", "go build && go vet", GO_FILE % "if 1 {}; return 1"),
        ("flake8", "ruff check --select=E501 --output-format=concise", f"x = [{40 * '1, '}]\n"),
        ("cargo-test", "cargo test -- --nocapture", SAMPLES["cargo-test"].broken[0]),
        ("go-test", "go test -v", SAMPLES["go-test"].broken[0]),
    ],
)
def test_what_only_looks_like_a_finding_is_broken(project, name, run, text):
    require(name)
    project.write({SAMPLES[name].file: text} | SAMPLES[name].beside)
    ran = project.run(control("c", "detected", finding="*", **console(name, run)))
    assert ran.outcomes == ["broken"], ran.out


@real_tools
@pytest.mark.parametrize(
    ("text", "finding"),
    [
        (UNITTEST % "self.assertEqual(2, 3)", {"id": "T.test_sum", "file": "test_x.py", "message": "2 != 3"}),
        ("import pytest\n@pytest.mark.parametrize('a', ['b.c d'])\ndef test_sum(a): assert 0\n", "test_sum"),
        ("def test_sum(subtests):\n    with subtests.test(n=1): assert 0\n", "test_sum"),
        ("def test_sum(subtests):\n    with subtests.test(): assert 0\n", "test_sum"),
        ("import pytest\ndef test_sum():\n    with pytest.raises(KeyError): pass\n", {"type": "Failed"}),
        ("def check(): assert 0\ndef test_%s(): check()\n" % (100 * "long"), "test_long*"),
    ],
    ids=["in a class", "with parameters", "subtest", "nameless subtest", "did not raise", "long name"],
)
def test_an_assertion_in_pytests_console(project, text, finding):
    needs("pytest")
    project.write({"test_x.py": text})
    ran = project.run(control("c", "detected", finding=finding, strict=True, **console("pytest", "pytest")))
    assert ran.outcomes == ["ok"], ran.out


@real_tools
@pytest.mark.parametrize("name", ["pytest", "jest", "vitest"])
def test_a_test_file_with_a_space_in_its_name(project, name):
    require(name)
    sample = SAMPLES[name]
    file = sample.file.replace("x", "my x")
    project.write({file: sample.faulty} | sample.beside)
    assert project.run(control("c", "detected", finding={"file": file}, **console(name, plain_command(name)))).code == 0


@real_tools
def test_vitest_lists_many_tests_above_one_failure(project):
    require("vitest")
    project.write({"x.test.js": "it.each([...Array(30).keys()])('case %i', () => expect(2).toBe(3));"})
    keys = console("vitest", "vitest run --globals")
    assert project.run(control("c", "detected", finding="case 0", strict=True, **keys)).code == 0


@real_tools
@pytest.mark.parametrize(
    ("body", "test", "outcome"),
    [
        ('t.Run("a", func(t *testing.T) { t.Error("got 2") })', "TestSum/a", "ok"),
        ('t.Parallel(); t.Error("got 2")', "TestSum", "ok"),
        ('print("starting"); t.Error("got 2")', "TestSum", "ok"),
        ('t.Error("got 2") }\nfunc TestLater(t *testing.T) { os.Exit(1)', "TestSum", "broken"),
    ],
    ids=["subtest", "parallel", "prints", "dies later"],
)
def test_gos_console_with_and_without_v(project, body, test, outcome):
    require("go-test")
    project.write({"x_test.go": (GO % f"_ = os.Args; {body}").replace('"testing"', '("os"; "testing")')} | GO_MOD)
    keys = {"finding": {"id": test, "message": "got 2"}, "strict": True}
    runs = ["go test", "go test -v -cover ./..."]
    assert project.run(*(control(run, "detected", **console("go-test", run, **keys)) for run in runs)).outcomes == 2 * [
        outcome
    ]


@real_tools
def test_pytests_closing_line_gives_the_count(project):
    needs("pytest")
    project.write(
        {"test_x.py": "import pytest\ndef test_a(): pass\ndef test_b(): assert 0\ndef test_c(): pytest.skip()"}
    )
    ran = project.run(
        control("two", "detected", finding="test_b", min_cases=2, **console("pytest", "pytest -q")),
        control("three", "detected", finding="test_b", min_cases=3, **console("pytest", "pytest -q")),
        control("none", "pass", **console("pytest", "pytest -k test_c")),
    )
    assert ran.outcomes == ["ok", "broken", "broken"]


HOOK = {"id": "lint", "name": "lint", "entry": "ruff check", "language": "system", "types": ["python"]}
GO_LOGS_RUFF = """package p
import ("os/exec"; "testing")
func TestLint(t *testing.T) {
    if out, err := exec.Command("ruff", "check").CombinedOutput(); err != nil { t.Fatalf("%s", out) }
}
"""
WRAPPERS = {
    "tox -e lint": {
        "tox.ini": "[testenv:lint]\nskip_install = true\nallowlist_externals = ruff\ncommands = ruff check\n"
    },
    "pre-commit run --all-files": {
        ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [HOOK]}]})
    },
    "npm run lint": {"package.json": '{"scripts": {"lint": "ruff check"}}'},
    "pnpm --recursive --parallel lint": {
        "package.json": "{}",
        "pnpm-workspace.yaml": "packages: [web/*]\nverifyDepsBeforeRun: false\n",
        "web/shop/package.json": '{"name": "shop", "scripts": {"lint": "ruff check"}}',
        "web/other/package.json": '{"name": "other", "scripts": {"lint": "ruff check"}}',
        "web/other/x.py": "",
    },
    "go test -count=1": GO_MOD | {"lint_test.go": GO_LOGS_RUFF},
}


@real_tools
@pytest.mark.parametrize("run", WRAPPERS)
def test_behind_a_wrapper(project, run):
    needs("ruff", run.split()[0])
    project.env["PRE_COMMIT_HOME"] = str(project.outside / "pre-commit")
    sample = SAMPLES["ruff"]._replace(file="web/shop/x.py", finding={"id": "F401", "file": "web/shop/x.py"})
    project.write({sample.file: sample.clean} | WRAPPERS[run])
    project.commit()
    ran = project.run(*fault_and_breakages(sample, **console("ruff", run)))
    assert ran.outcomes == ["ok", "broken"], ran.out


@real_tools
def test_a_chain_of_real_tools_gives_each_its_own_findings(project):
    needs("make", "mypy", "ruff")
    sample = SAMPLES["ruff"]
    mypy = f"mypy --cache-dir={project.outside / 'cache'} x.py"
    project.write({"x.py": "x = 1\n", "Makefile": f"check:\n\truff format --check\n\truff check\n\t{mypy}\n"})
    faults = {"ruff-format": "x  = 1\n", "ruff": "import os\n", "mypy": 'x: int = "a"\n'}
    pairs = [(name, fault) for name in faults for fault in faults]
    controls = [
        planted(sample, f"{name}/{fault}", faults[fault], **console(name, "make check")) for name, fault in pairs
    ]
    assert project.run(*controls).outcomes == ["ok" if name == fault else "broken" for name, fault in pairs]


def test_a_test_that_playwright_passes_on_a_retry_is_no_finding():
    report = read_console((DATA / "playwright-flaky.txt").read_bytes(), "playwright")
    assert (report.cases, report.examined) == ((), 1)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_tools_patterns_find_its_own_output_and_no_other_tools(name):
    outputs = {path.stem: path.read_bytes() for path in (DATA / "consoles").glob("*.txt")}
    assert set(outputs) == set(SAMPLES)
    reports = {tool: read_console(output, name) for tool, output in outputs.items()}
    found = {
        tool for tool, report in reports.items() if (report.cases if SAMPLES[name].only_warns else report.findings)
    }
    assert found == ({"pyright", "basedpyright"} if name.endswith("pyright") else {name})


@pytest.mark.parametrize("name", built_in_names())
def test_no_pattern_has_a_group_that_an_early_python_311_misreads(name):
    tables = built_in_settings(name), built_in_settings(name).get("console", {})
    regexes = [entry.regex for table in tables if table.get("pattern") for entry in table["pattern"].entries]
    regexes += [regex for table in tables for regex in table.get("end", ())]
    assert regexes
    assert not [regex for regex in regexes if re.search(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+", regex.pattern)]
