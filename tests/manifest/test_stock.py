"""Every built-in's sweep against the real tool: it sees all of a small project, and names a folder that is left out."""

from typing import NamedTuple

import pytest
from support import control, posix, real_tools
from tool_samples import (
    CARGO,
    GO_MOD,
    JEST,
    MAVEN,
    PLAYWRIGHT,
    SAMPLES,
    WITH_ANOTHER_TOOL,
    WORKFLOW,
    read_alike,
    require,
)

from verdict_gate.core.spec import Sweep
from verdict_gate.faults.swept_files import Target, decoded, with_fault
from verdict_gate.manifest.stock import stock_of
from verdict_gate.tools.catalog import built_in_names

pytestmark = posix


class Swept(NamedTuple):
    seen: dict[str, str]
    left_out: dict[str, str]  # These are seen too, except by `narrow`.
    narrow: str  # A plain command that leaves them out.
    args: tuple[str, ...] = ()
    beside: dict[str, str] = {}
    keep: tuple[str, ...] = ()


def in_folders(name, text, narrow, args=(), beside=None):
    """Two files in a folder that is seen, and two in one that `narrow` leaves out."""
    files = [
        {f"{folder}/{name % f'{folder}_{letter}'}": text.replace("NAME", f"{folder}_{letter}") for letter in "ab"}
        for folder in ("app", "old")
    ]
    return Swept(*files, narrow, args, beside or {})


def python(narrow, args=()):
    return in_folders("%s.py", '"""A module."""\n\nVALUE = 1\n', narrow, args)


def javascript(narrow, name="%s.js", beside=None):
    return in_folders(name, "export const value = 1;\n", narrow, (), beside)


def rust(narrow):
    """A workspace, whose second crate is the folder to leave out."""
    test = "#[test]\nfn sum() {}\n"
    crates = [{f"{name}/src/lib.rs": f"mod cart;\n\n{test}", f"{name}/src/cart.rs": test} for name in ("app", "old")]
    settings = {f"{name}/Cargo.toml": CARGO["Cargo.toml"].replace("shop", name) for name in ("app", "old")}
    workspace = "workspace = {members = ['app', 'old'], resolver = '2'}"
    return Swept(*crates, narrow, (), CARGO | settings | {"Cargo.toml": workspace})


def workflows(narrow):
    """GitHub allows no folders here. Each form of the fault has a file."""
    plain = WORKFLOW % "hi"
    texts = [plain, f"run-name: x\n{plain}# End.\n", f"env:\n  A: b\n{plain}"]
    seen = {f".github/workflows/app-{number}.yml": text for number, text in enumerate(texts)}
    seen[".github/workflows/app-wide.yml"] = texts[2].replace("  ", "    ")
    return Swept(seen, {".github/workflows/old.yaml": plain}, f"{narrow} .github/workflows/app-*")


SUM = 'it("sum", () => {});\n'
GO_TEST = 'package p\n\nimport "testing"\n\nfunc Test_NAME(t *testing.T) {}\n'
UNITTEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_sum(self):\n        pass\n"
JUNIT_3 = "public class OldTest extends junit.framework.TestCase {\n  public void testSum() {}\n}\n"
JUNIT_4 = "/** A class. */\npublic class %s {\n  @org.junit.Test\n  public void sum() {}\n}\n// }\n"
ESLINT = {"eslint.config.mjs": "export default [{rules: {'no-debugger': 2, 'no-irregular-whitespace': 2}}];\n"}
PROJECTS = {
    "ruff": python("ruff check --exclude old"),
    "ruff-format": python("ruff format --check --exclude old"),
    "black": python("black --check --exclude old ."),
    "flake8": python("flake8 --exclude old"),
    "pylint": python("pylint --recursive=y --ignore=old .", ("--recursive=y", ".")),
    "bandit": python("bandit -r . -lll --exclude ./old"),
    "mypy": python("mypy --exclude old .", (".",))._replace(keep=(".mypy_cache",)),
    "pyright": python("pyright app"),
    "codespell": python("codespell --skip old"),
    "pytest": in_folders("test_%s.py", "def test_sum():\n    pass\n", "pytest --ignore old"),
    "unittest": in_folders(
        "test_%s.py", UNITTEST, "python3 -m unittest discover app", (), {"app/__init__.py": "", "old/__init__.py": ""}
    ),
    "eslint": (js := javascript("eslint --ignore-pattern old"))._replace(seen=js.seen | ESLINT),
    "biome": javascript("biome ci app"),
    "prettier": javascript("prettier --check . '!old'"),
    "tsc": javascript(
        "tsc --noEmit -p app.json", "%s.ts", SAMPLES["tsc"].beside | {"app.json": '{"exclude": ["old"]}'}
    ),
    "jest": in_folders("%s.test.js", SUM, "jest -i --testPathIgnorePatterns /old/", ("-i",), JEST),
    "vitest": in_folders("%s.test.ts", SUM, "vitest run --exclude 'old/**'", (), SAMPLES["vitest"].beside),
    "mocha": in_folders("%s.test.js", SUM, "mocha app", ("app", "old")),
    "node-test": in_folders("%s.test.js", "require('node:test')('sum', () => {});\n", "node --test app/*.js"),
    "bats": in_folders("%s.bats", '@test "NAME" {\n  true\n}\n', "bats app", ("app", "old")),
    "shellcheck": (sh := in_folders("%s.sh", '#!/bin/sh\necho "$1"\n', "shellcheck -S error app/*"))._replace(
        seen=sh.seen | {"app/run": "#!/usr/bin/env bash\nexit 0\n"}, args=(*sh.seen, *sh.left_out, "app/run")
    ),
    "gcc": (c := in_folders("%s.c", "int NAME;\n", "gcc -fsyntax-only -Wall -Werror app/*.c"))._replace(
        args=("-fsyntax-only", "-Wall", "-Werror", *c.seen, *c.left_out)
    ),
    "go-vet": in_folders("%s.go", "package p\n", "go vet ./app", (), GO_MOD),
    "golangci-lint": in_folders("%s.go", "package p\n", "golangci-lint run ./app", (), GO_MOD),
    "go-test": (go := in_folders("%s_test.go", GO_TEST, "go test ./app", (), GO_MOD))._replace(
        seen=go.seen | {"app/export_test.go": "package p\n"}
    ),
    "cargo-test": rust("cargo test -p app"),
    "clippy": rust("cargo clippy -p app"),
    "rustfmt": rust("cargo fmt --check -p app"),
    "yamllint": in_folders("%s.yml", "---\na: 1\n", "yamllint app"),
    "markdownlint": in_folders("%s.md", "# Cart\n", "markdownlint --ignore old ."),
    "actionlint": workflows("actionlint"),
    "zizmor": workflows("zizmor"),
    "gofmt": in_folders("%s.go", "package p\n", "gofmt -d app"),
    "cargo-check": rust("cargo check -p app"),
    "rustdoc": (crates := rust("cargo doc -p app"))._replace(beside=SAMPLES["rustdoc"].beside | crates.beside),
    "oxlint": javascript("oxlint --deny-warnings app")._replace(args=("--deny-warnings",)),
    "ty": python("ty check app"),
    "isort": python("isort --check app"),
    "typos": python("typos app"),
    "playwright": Swept(
        {"app/a.spec.js": PLAYWRIGHT % ""}, {"old/a.spec.js": PLAYWRIGHT % ""}, "playwright test app/", (), JEST
    ),
    "maven": Swept(
        {"src/test/java/CartTest.java": JUNIT_4 % "CartTest", "src/test/java/OldTest.java": JUNIT_3},
        {"src/test/java/CartCheck.java": JUNIT_4 % "CartCheck"},
        "mvn -B test",
        (),
        MAVEN,
    ),
    "sphinx": in_folders(
        "%s.rst",
        ":orphan:\n\nCart\n====\n",
        "sphinx-build -W -b dummy -D root_doc=app/app_a -D exclude_patterns=old . out",
        (),
        {"conf.py": ""},
    ),
    "mkdocs": Swept(
        {"docs/index.md": "# Cart\n", "docs/tax.md": "# Tax\n"},
        {"docs/old.md": "# Old\n"},
        "mkdocs build --strict -f app.yml",
        (),
        SAMPLES["mkdocs"].beside | {"app.yml": "{site_name: shop, plugins: [], exclude_docs: old.md}"},
    ),
}
# These are slow, and their faults are traced by the test's name, which test_built_in.py finds in their reports.
BY_TEST_NAMES_ALONE = ("maven", "playwright")


def test_every_built_in_with_a_stock_fault_has_a_project():
    """A fork has its original's faults and reading, so test_stock_alone.py is enough for it."""
    assert set(filter(stock_of, built_in_names())) == {*PROJECTS, *WITH_ANOTHER_TOOL, "basedpyright"}


@real_tools
@pytest.mark.parametrize("name", PROJECTS)
def test_the_real_tool_sees_every_file_but_those_that_it_leaves_out(project, name):
    """The tool's console shows which files are not seen, and its own report shows that each stock fault is."""
    require(name)
    swept, (first, *others) = PROJECTS[name], stock_of(name).faults
    project.env["ZIZMOR_OFFLINE"] = "true"
    project.write(swept.seen | swept.left_out | swept.beside)
    project.commit()
    console = {"checker": name, "format": "console", "run": swept.narrow, "keep": swept.keep}
    own = {"checker": name, "strict": True, "keep": swept.keep} | ({"args": swept.args} if swept.args else {})
    # Where that report would show nothing new, all sweeps share the console's baseline.
    is_alike, total = read_alike(name) or name in BY_TEST_NAMES_ALONE, len(swept.seen | swept.left_out)
    sweeps = {} if is_alike else {first: ({}, total)}
    sweeps |= {fault: ({"files": list(swept.seen)[:1]}, 1) for fault in others}
    whole = [
        control(fault, "detected", sweep={"fault": fault} | files, **console if is_alike else own)
        for fault, (files, _) in sweeps.items()
    ]
    ran = project.run(*whole, control("narrow", "detected", sweep=True, **console))
    expected = [*(("ok", count, []) for _, count in sweeps.values()), ("missed", total, sorted(swept.left_out))]
    assert [(case["outcome"], case.get("swept"), case.get("blind")) for case in ran.cases.values()] == expected, ran.out
    blind = "1 is" if len(swept.left_out) == 1 else f"{len(swept.left_out)} are"
    assert f"{name} sees {len(swept.seen)} of {total} files; {blind} blind." in ran.cases["narrow"]["reason"]


@pytest.mark.parametrize(
    ("head", "planted"),
    [
        ("import org.junit.jupiter.api.*;", "@org.junit.jupiter.api.Test"),
        ("import org.junit.Test;\nimport org.junit.jupiter.api.Assertions;", "@org.junit.Test"),
        ("import org.testng.annotations.Test;\r\n/* A class. */", "@org.testng.annotations.Test"),
    ],
)
def test_a_java_test_joins_the_first_class_with_the_annotation_of_its_own_tests(head, planted):
    start, rest = f"\ufeff{head}\nclass CartTest {{\n  void sum() {{\n  }}\n", "}\n\nclass Helper {\n}\n// }"
    sweep, content = Sweep((), (), stock_of("maven").faults["failing-test"]), (start + rest).encode()
    text = with_fault(
        "CartTest.java", content, Target(1, sweep.form_for("CartTest.java", decoded(content))), ()
    ).decode()
    assert (text.startswith(f"{start}  {planted}"), text.endswith(f"\n{rest}")) == (True, True)
    assert not sweep.form_for("CartTest.java", (start + "}\n").replace("class CartTest", "interface CartTest"))


FIXING = {
    "ruff": "ruff check --fix",
    "eslint": "eslint --fix --rule 'no-extra-boolean-cast: 2'",
    "biome": "biome check --write",
    "markdownlint": "markdownlint --fix .",
    "golangci-lint": "golangci-lint run --fix",
    "vitest": "vitest run --update",
    "oxlint": "oxlint --deny-warnings --fix",
    "typos": "typos --write-changes",
}


def test_every_fixable_fault_has_a_command():
    assert {name for name in PROJECTS if stock_of(name).fixable} == set(FIXING)


@real_tools
@pytest.mark.parametrize("name", FIXING)
def test_the_real_tool_repairs_its_fixable_fault_and_passes(project, name):
    require(name)
    first, *_ = seen = PROJECTS[name].seen
    project.write({first: seen[first]} | PROJECTS[name].beside | (ESLINT if name == "eslint" else {}))
    project.commit()
    keys = {"checker": name, "format": "console", "sweep": {"files": [first]}}
    case = project.run(control("c", "detected", FIXING[name], **keys)).case
    assert (case["outcome"], "was repaired in the copy" in case["reason"]) == ("bypassed", True), case["reason"]
