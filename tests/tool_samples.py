"""A tiny project for each built-in: clean, with a fault, and broken in several ways."""

import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from support import control, needs

from verdict_gate.manifest.inheritance import built_in_settings

# These need another tool to find anything, so gate/test_repairs.py and init/test_thresholds.py run them.
WITH_ANOTHER_TOOL = {"git-diff", "coverage", "jest-coverage", "vitest-coverage"}


class Sample(NamedTuple):
    file: str
    clean: str
    faulty: str
    finding: object
    # Each is a text for `file`, or files with their texts. One finding would show, so breakages can share a run.
    broken: list[str | dict[str, str]]
    args: tuple[str, ...] = ()
    beside: dict[str, str] = {}
    beside_own_command: dict[str, str] = {}  # Settings that only the built-in's own command is proof against.
    only_warns: bool = False  # Only a baseline that passed can show that such a tool's warning failed it.


WORKFLOW = """\
on: issues
permissions: {}
jobs:
  a:
    runs-on: ubuntu-latest
    steps:
      - run: echo "%s"
"""
INJECTION = WORKFLOW % "${{ github.event.issue.title }}"
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self): %s\n"
NODE = "const assert = require('node:assert');\nrequire('node:test')('sum', () => { %s });\n"
GO = 'package p\nimport "testing"\nfunc TestSum(t *testing.T) { %s }\n'
NODE_HOOK = "require('node:test').beforeEach(() => assert.equal(2, 3));\nrequire('node:test')('next', () => {});\n"
SUITE = "describe('cart', () => {\n  %s(%s() => {\n    %s;\n  });\n  it('other', () => {});\n});\n"
JEST = {"package.json": '{"jest": {"transform": {}}}'}  # Babel would take most of the time.
PLAYWRIGHT = "const { test, expect } = require('@playwright/test');\ntest('sum', () => { %s });\n"
GO_FILE = "package p\n\nfunc F() int { %s }\n"
GO_MOD = {"go.mod": "module p\ngo 1.19\n"}
CARGO = {
    "Cargo.toml": "package = {name = 'shop', version = '1.0.0', edition = '2021'}\nlib.doctest = false\n",
    ".gitignore": "target\n",
}
RUST_TEST = "mod cart {\n#[test]\nfn sum() { %s }\n}\n"
JAVA = "public class CartTest {\n@org.junit.Test public void sum() { %s }\n%s}\n"
# These are the versions in Debian's repository, which needs no network.
DEBIAN_MAVEN = Path("/usr/share/maven-repo")
PLUGINS = "".join(
    f"<plugin><artifactId>{folder.parent.name}</artifactId><version>{folder.name}</version></plugin>"
    for name in ("resources", "compiler", "surefire")
    for folder in sorted(DEBIAN_MAVEN.glob(f"org/apache/maven/plugins/maven-{name}-plugin/*[0-9]"))[-1:]
)
MAVEN = {
    "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>
        <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
        <properties><maven.compiler.release>11</maven.compiler.release></properties>
        <dependencies><dependency>
          <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
        </dependency></dependencies>
        <build><plugins>{PLUGINS}</plugins></build></project>""",
    ".mvn/maven.config": f"--offline\n-DforkCount=0\n-Dmaven.repo.local={DEBIAN_MAVEN}\n",
    ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xverify:none\n",
    ".gitignore": "target\n",
}


def suite_sample(file, assertion, finding, beside, sees_hooks=True):
    """A sample for a runner with `describe` and `it`."""
    test = SUITE % ("it", "'sum', ", "%s")
    in_a_hook = (SUITE % ("beforeEach", "", assertion % 3)).replace("cart", "hook") if sees_hooks else ""
    return Sample(
        file,
        test % (assertion % 2),
        test % (assertion % 3),
        finding,
        [test % "null.x" + in_a_hook, "(("],
        beside=beside,
    )


SAMPLES = {
    "pytest": Sample(
        "test_x.py",
        "def test_sum(): assert 2 == 2\n",
        "def test_sum(): assert 2 == 3\n",
        {"id": "test_sum", "message": "assert 2 == 3"},
        [
            "import gone\n",
            {
                "test_raises.py": "def test_raises(): {}['x']\n",
                "test_async.py": "async def test_async(): pass\n",
                "test_set_up.py": UNITTEST % "pass\n    def setUp(self): self.fail()",
                "test_chain.py": "def test_chain():\n    try: assert 0\n    except AssertionError: {}['x']\n",
                "test_fixture.py": "import pytest\n@pytest.fixture\ndef cart(): assert 0\ndef test_cart(cart): pass\n",
                "test_subtest.py": "def test_part(subtests):\n    with subtests.test(): {}['x']\n",
            },
        ],
    ),
    "unittest": Sample(
        "test_x.py",
        UNITTEST % "pass",
        UNITTEST % "self.assertEqual(2, 3)",
        {"id": "test_sum", "message": "2 != 3"},
        [UNITTEST % "{}['x']", UNITTEST % "pass\n    def setUp(self): self.fail()", "import gone\n"],
    ),
    "node-test": Sample(
        "x.test.js", NODE % "", NODE % "assert.equal(2, 3)", "sum", [NODE % "null.x", "((", NODE % "" + NODE_HOOK]
    ),
    "bats": Sample(
        "x.bats",
        '@test "sum" {\n[ 2 = 2 ]\n}\n',
        '@test "sum" {\n[ 2 = 3 ]\n}\n',
        {"id": "sum", "message": "[ 2 = 3 ]"},
        ['@test "sum" {\nno-such-program\n}\n', 'setup_file() {\nfalse\n}\n@test "sum" {\ntrue\n}\n'],
        ("x.bats",),
    ),
    "go-test": Sample(
        "x_test.go",
        GO % "",
        GO % 't.Error("got 2")',
        {"id": "TestSum", "message": "got 2"},
        [GO % 't.Run("a", func(t *testing.T) { panic("x") })', GO % "if"],
        beside=GO_MOD,
    ),
    "ruff": Sample(
        "x.py",
        "x = 1\n",
        "import os\n",
        {"id": "F401", "file": "x.py"},
        ["def (\n"],
        beside_own_command={"ruff.toml": "fix = true\n"},
    ),
    "bandit": Sample("x.py", "x = 1\n", "eval(input())\n", {"id": "B307", "file": "x.py"}, ["def (\n", ""]),
    "zizmor": Sample(
        ".github/workflows/x.yml",
        WORKFLOW % "hi",
        INJECTION,
        {"id": "zizmor/template-injection", "file": ".github/workflows/x.yml"},
        ["on: [\n"],
    ),
    "eslint": Sample(
        "x.js",
        "var x = 1;\n",
        "eval('1');\n",
        {"id": "no-eval", "file": "x.js"},
        [{"x.js": "((\n", "y.js": "/* eslint gone: 2 */\n"}],
        beside={"eslint.config.mjs": "export default [{rules: {'no-eval': 'error', 'no-var': 'warn'}}];\n"},
    ),
    "gcc": Sample(
        "x.c",
        "int f(void) { return 0; }\n",
        "int f(void) { int unused; return 0; }\n",
        {"id": "-Werror=unused-variable", "file": "x.c"},
        ["int f(void) { return 0 }\n", '#include "gone.h"\n'],
        ("-fsyntax-only", "-Wall", "-Werror", "x.c", "y.c"),
        {"y.c": "int g;\n"},
    ),
    "mypy": Sample(
        "src/x.py",
        "x: int = 1\n",
        "x: int = 'a'\n",
        {"id": "assignment", "file": "src/x.py"},
        ["def (\n", "import gone\n"],
        beside={"mypy.ini": "[mypy]\nfiles = src\n"},
        beside_own_command={
            "mypy.ini": "[mypy]\nfiles = src\npretty = True\nhide_error_codes = True\nshow_error_end = True\n"
        },
    ),
    "pylint": Sample(
        "x.py",
        '"""X."""\n',
        '"""X."""\nimport os\n',
        {"id": "W0611", "file": "x.py"},
        [{"x.py": "def (\n", "y.py": '"""Y."""\nimport gone\nprint(gone)\n'}],
        beside_own_command={".pylintrc": "[REPORTS]\noutput-format=json\nmsg-template={msg}\n"},
    ),
    "flake8": Sample(
        "x.py",
        "x = 1\n",
        "import os\n",
        {"id": "F401", "file": "x.py"},
        ["def (\n"],
        beside_own_command={".flake8": "[flake8]\nformat = pylint\n"},
    ),
    "shellcheck": Sample(
        "x.sh",
        '#!/bin/sh\necho "$1"\n',
        "#!/bin/sh\necho $1\n",
        {"id": "SC2086", "file": "x.sh"},
        ["#!/bin/sh\nif true; then\n", "#!/bin/sh\nif true; then echo\n", "#!/bin/sh\n. ./gone\n", "#!/bin/sh\ndone\n"],
        ("x.sh",),
    ),
    "actionlint": Sample(".github/workflows/x.yml", WORKFLOW % "hi", INJECTION, "expression", ["on: [\n", "\n"]),
    "tsc": Sample(
        "x.ts",
        "export const x = 1;\n",
        "export const x: number = 'a';\n",
        {"id": "TS2322", "file": "x.ts"},
        ["((\n", "import a from 'gone';\nprocess.exit();\n"],
        beside={"tsconfig.json": '{"compilerOptions": {"types": []}}'},
    ),
    "prettier": Sample("x.js", "let x = 1;\n", "let x  = 1\n", {"file": "x.js"}, ["((\n"]),
    "biome": Sample(
        "x.js", "export const x = 1;\n", "debugger;\n", {"id": "lint/suspicious/noDebugger", "file": "x.js"}, ["((\n"]
    ),
    "jest": suite_sample(
        "x.test.js", "expect(2).toBe(%d)", {"id": "sum", "file": "x.test.js", "message": "toBe"}, JEST
    ),
    "vitest": suite_sample(
        "x.test.js",
        "expect(2).toBe(%d)",
        {"id": "cart > sum", "file": "x.test.js", "message": "expected 2 to be 3"},
        {"vitest.config.mjs": "export default {test: {globals: true, pool: 'threads'}};"},
        sees_hooks=False,
    ),
    "mocha": suite_sample("test/x.js", "require('assert').strictEqual(2, %d)", {"id": "sum", "message": "2 !== 3"}, {}),
    "ruff-format": Sample("x.py", "x = 1\n", "x  = 1\n", {"id": "unformatted", "file": "x.py"}, ["def (\n"]),
    "black": Sample("x.py", "x = 1\n", "x  = 1\n", {"file": "x.py"}, ["def (\n"]),
    "pyright": Sample(
        "x.py",
        "x: int = 1\n",
        "x: int = 'a'\n",
        {"id": "reportAssignmentType", "file": "x.py"},
        [{"x.py": "x = (\n", "y.py": "import gone\n"}],
    ),
    "cargo-test": Sample(
        "src/lib.rs",
        RUST_TEST % "",
        RUST_TEST % "assert_eq!(2, 3);",
        {"id": "sum", "file": "src/lib.rs", "message": "left: 2"},
        [RUST_TEST % "None::<u8>.unwrap();", RUST_TEST % "std::process::exit(101)", "fn (\n"],
        beside=CARGO,
    ),
    "clippy": Sample(
        "src/lib.rs",
        "pub fn f() {}\n",
        "pub fn f(a: u8) -> bool { a == a }\n",
        {"id": "clippy::eq_op", "file": "src/lib.rs"},
        ["fn (\n", "use gone::x;\n"],
        beside=CARGO,
    ),
    "rustfmt": Sample(
        "src/lib.rs", "pub fn f() {}\n", "pub fn  f() {}\n", {"file": "src/lib.rs"}, ["fn (\n"], beside=CARGO
    ),
    "go-vet": Sample(
        "x.go",
        GO_FILE % "return 1",
        GO_FILE % "x := 1; x = x; return x",
        {"file": "x.go", "message": "self-assignment"},
        [GO_FILE % "return gone", 'package p\nimport _ "example.test/gone"\n'],
        beside=GO_MOD,
    ),
    "golangci-lint": Sample(
        "x.go",
        GO_FILE % "return 1",
        GO_FILE % "x := 1; x = x; return x",
        {"id": "govet", "file": "x.go"},
        [GO_FILE % "return gone"],
        beside=GO_MOD,
    ),
    "maven": Sample(
        "src/test/java/CartTest.java",
        JAVA % ("", ""),
        JAVA % ("org.junit.Assert.assertEquals(2, 3);", ""),
        {"id": "CartTest.sum", "message": "expected:<2>"},
        [
            {
                "src/test/java/CartTest.java": JAVA % ("throw new IllegalStateException();", ""),
                "src/test/java/HookTest.java": JAVA.replace("Cart", "Hook")
                % ("", "@org.junit.Before public void prepare() { org.junit.Assert.fail(); }"),
            }
        ],
        beside=MAVEN,
    ),
    "codespell": Sample(
        "x.txt", "the cart\n", "teh cart\n", {"id": "teh", "file": "x.txt"}, [{".codespellrc": "[codespell\n"}]
    ),
    "yamllint": Sample("x.yml", "a: 1\n", "a: 1 \n", {"id": "trailing-spaces", "file": "x.yml"}, ["a: [\n"]),
    "markdownlint": Sample(
        "x.md",
        "# Cart\n",
        "# Cart\n\n[a]()\n",
        {"id": "MD042", "file": "x.md"},
        [{"rule.cjs": "(("}],
        ("--rules", "./rule.cjs", "."),
        {"rule.cjs": "module.exports = {names: ['x'], description: 'x', tags: ['y'], parser: 'none', function() {}};"},
    ),
    "gofmt": Sample("x.go", "package p\n", "package  p\n", {"file": "x.go"}, ["func (\n"]),
    "cargo-check": Sample(
        "src/lib.rs",
        "pub fn f() {}\n",
        "pub fn f() -> u8 { true }\n",
        {"id": "E0308", "file": "src/lib.rs"},
        ["fn (\n", "use gone::x;\n"],
        beside=CARGO,
    ),
    "rustdoc": Sample(
        "src/lib.rs",
        "pub fn f() {}\n",
        "/// <b>\npub fn f() {}\n",
        {"id": "invalid?html?tags", "file": "src/lib.rs"},
        ["fn (\n"],
        beside=CARGO | {".cargo/config.toml": "build.rustdocflags = ['-Dwarnings']\n"},
    ),
    "oxlint": Sample(
        "x.js",
        "export const x = 1;\n",
        "debugger;\n",
        {"id": "no-debugger", "file": "x.js"},
        ["((\n"],
        beside={".oxlintrc.json": '{"categories": {"correctness": "error"}}'},
    ),
    "ty": Sample(
        "x.py",
        "x = 1\n",
        "x: int = 'a'\n",
        {"id": "invalid-assignment", "file": "x.py"},
        [{"x.py": "x = (\n", "y.py": "import gone\n"}],
    ),
    # Its reading is pyright's, and so are its breakages.
    "basedpyright": Sample("x.py", "x = 1\n", "x: int = 'a'\n", {"id": "reportAssignmentType", "file": "x.py"}, []),
    "isort": Sample(
        "x.py", "import os\n", "import sys, os\n", {"file": "x.py"}, [{".isort.cfg": "[isort]\nprofile=a\n"}]
    ),
    "typos": Sample("x.txt", "the cart\n", "teh cart\n", {"id": "teh", "file": "x.txt"}, [{"typos.toml": "[\n"}]),
    "playwright": Sample(
        "x.spec.js",
        PLAYWRIGHT % "",
        PLAYWRIGHT % "expect(2).toBe(3)",
        {"id": "sum", "file": "x.spec.js", "message": "toBe"},
        [PLAYWRIGHT % "null.x"],
        beside={"package.json": "{}", ".gitignore": "test-results\n"},
    ),
    "sphinx": Sample(
        "docs/index.rst",
        "Cart\n====\n",
        "Cart\n====\n\n.. gone::\n",
        {"file": "docs/index.rst", "message": "Unknown directive"},
        [{"docs/conf.py": "(("}],
        ("-W", "-b", "dummy", "docs", "out"),
        {"docs/conf.py": ""},
        only_warns=True,
    ),
    "mkdocs": Sample(
        "docs/index.md",
        "# Cart\n",
        "[a](gone.md)\n",
        {"message": "gone.md"},
        [{"mkdocs.yml": "["}],
        ("--strict",),
        {"mkdocs.yml": "site_name: shop\nplugins: []\n"},
        only_warns=True,
    ),
}


def require(name):
    needs(built_in_settings(name)["run"][0])
    extra = {
        "unittest": ["python3", "-c", "import xmlrunner"],
        "clippy": ["cargo", "clippy", "--version"],
        "rustfmt": ["cargo", "fmt", "--version"],
        "maven": ["test", "-d", DEBIAN_MAVEN / "org/apache/maven/plugins/maven-surefire-plugin"],
        "gcc": ["gcc", "-fdiagnostics-format=sarif-stderr", "-E", "-xc", "/dev/null"],
    }
    if name in extra and subprocess.run(extra[name], capture_output=True).returncode:
        pytest.skip(f"what {name} needs for a report is not installed")


def set_up(project, name, more_files=()):
    """Write the tool's clean sample, and return it."""
    require(name)
    sample = SAMPLES[name]
    project.env["ZIZMOR_OFFLINE"] = "true"
    project.write({sample.file: sample.clean} | sample.beside | dict(more_files))
    project.commit()
    return sample


def plain_command(name):
    """The tool's command as CI would have it."""
    settings = built_in_settings(name)
    return shlex.join([*settings["console"]["run"], *(SAMPLES[name].args or settings.get("args", ()))])


def planted(sample, label, content, finding="*", **keys):
    files = {sample.file: content} if isinstance(content, str) else content
    plant = [{"file": file, "write": text} for file, text in files.items()]
    return control(label, "detected", plant=plant, finding=finding, **keys)


def fault_and_breakages(sample, **keys):
    """Controls whose outcomes should be `ok`, and then all `broken`."""
    broken = [planted(sample, f"broken-{n}", content, **keys) for n, content in enumerate(sample.broken)]
    return [planted(sample, "faulty", sample.faulty, sample.finding, strict=True, **keys), *broken]


def read_alike(name):
    """Whether the console is read just as the built-in's own report is."""
    settings = built_in_settings(name)
    return settings["format"].name == "lines" and set(settings["console"]) == {"run"}
