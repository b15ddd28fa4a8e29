"""A stock fault trips its own tool and no other of its language, however a file ends.

Every fault goes into a copy of every ending, and each real tool then runs once over all of them.
"""

import shutil
import subprocess
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from records import read_console
from support import PYTHON, needs, posix, real_tools
from tool_samples import CARGO, GO_MOD, WORKFLOW, require

from verdict_gate.core.matcher import FIRST_NUMBER, matches_any
from verdict_gate.core.spec import Filter, Sweep
from verdict_gate.faults.swept_files import Target, decoded, with_fault
from verdict_gate.gate.tracing import FileTracer
from verdict_gate.manifest.stock import spacings, stock_of

pytestmark = posix


class Language(NamedTuple):
    endings: dict[str, str]  # Files that every tool passes, by their names.
    commands: dict[str, str]
    runners: tuple[str, ...] = ()  # Their faults are planted too, but they are not run.
    beside: dict[str, str] = {}
    in_each_folder: dict[str, str] = {}
    folder: str = "%s/"


DOC = '"""A module."""\n'
FUNCTION = 'def total() -> int:\n    """Add up."""\n    return 1\n'
PYTHON_ENDINGS = {
    "empty.py": "",
    "comment.py": "# pylint: disable=missing-module-docstring\n",
    "docstring.py": '# A licence.\n"""A module.\n\nimport os\n"""\n',
    "docstring_and_comment.py": f"{DOC}\n# More is to come.\n",
    "imports.py": f'{DOC}\nimport os\n\n__all__ = ["os"]\n',
    "last_import.py": f'{DOC}\n__all__ = ["path", "sep"]\nfrom os import (\n    path,\n    sep,\n)\n',
    "import_and_comment.py": f'{DOC}\n__all__ = ["os"]\nimport os\n\n# The end.\n',
    "function.py": f"{DOC}\n\n{FUNCTION}",
    "nested.py": f'{DOC}\nif __name__ == "a":\n\n    def total() -> None:\n        """Add up."""\n',
    "exits.py": f"{DOC}\nimport sys\n\nsys.exit()\n",
    "raises.py": f"{DOC}\nraise SystemExit(1)\n",
    "loops.py": f"{DOC}\nwhile True:\n    input()\n",
    "crlf.py": f"{DOC}\n\n{FUNCTION}".replace("\n", "\r\n"),
    "empty_stub.pyi": "",
    "stub.pyi": "def total() -> int: ...\n",
    "import_stub.pyi": "from os import sep as sep\n",
}
JS_ENDINGS = {
    "empty.js": "",
    "statement.mjs": "export const value = 1\n",
    "function.ts": "export function total() {\n  return 1\n}\n",
    "imports.ts": "import './function'\n",
    "throws.ts": "export const value = 1\nif (value) throw new Error('x')\n",
    "empty_script.ts": "",
    "types.d.ts": "export {}\n",
}
# Neither the quotes nor the semicolons are those of the faults.
BIOME = """{
  "formatter": {"indentStyle": "space"},
  "javascript": {"formatter": {"semicolons": "asNeeded", "quoteStyle": "single"}}
}"""
ESLINT = "module.exports = [{ ...require('@eslint/js').configs.recommended, files: ['*/*.{js,mjs,ts}'] }]"
RUST_FOLDERS = (
    "cargo_test_failing_test",
    "clippy_equal_operands",
    "rustfmt_unformatted",
    "cargo_check_undefined_name",
    "rustdoc_broken_link",
    "rustdoc_compile_error",
)
LANGUAGES = {
    "python": Language(
        PYTHON_ENDINGS,
        {
            "ruff": "ruff check --extend-select=E,W,I,B,PGH,RUF100 --output-format=concise",
            "ruff-format": "ruff format --check",
            "black": "black --check .",
            "flake8": "flake8",
            "pylint": "pylint --disable=unreachable */*.py",
            "mypy": "mypy --strict .",
            "pyright": "pyright",
            "bandit": "bandit -r .",
            "codespell": "codespell",
            "ty": "ty check",
            "isort": "isort --check --profile=black .",
            "typos": "typos",
        },
        ("pytest", "unittest"),
        in_each_folder={"__init__.py": ""},
    ),
    "python in another style": Language(
        {"function.py": "def total():\n\treturn 'a'\n"},
        {"ruff-format": "ruff format --check"},
        ("pytest", "unittest", "ruff", "flake8", "mypy", "pyright", "pylint", "bandit", "ty", "isort"),
        {"ruff.toml": "format = {indent-style = 'tab', quote-style = 'single'}\n"},
    ),
    "python for a fork": Language(
        {file: PYTHON_ENDINGS[file] for file in ("function.py", "exits.py", "stub.pyi")},
        {"basedpyright": "basedpyright"},
    ),
    "javascript": Language(
        JS_ENDINGS,
        {
            "eslint": "eslint",
            "biome": "biome ci --max-diagnostics=none */",
            "prettier": "prettier --check --no-semi --single-quote */",
            "tsc": "tsc --noEmit",
            "codespell": "codespell",
            "oxlint": "oxlint -D correctness -A no-empty-file --ignore-pattern '*{debugger,equals}/*.d.ts' */",
            "typos": "typos",
        },
        ("jest", "vitest", "mocha", "node-test"),
        {
            "biome.json": BIOME,
            "eslint.config.cjs": ESLINT,
            "tsconfig.json": '{"compilerOptions": {"strict": true, "types": ["node"], "module": "preserve"}}',
        },
    ),
    "go": Language(
        {
            "bare.go": "package p\n",
            "function.go": "package p\n\n// Total adds up.\nfunc Total() int {\n\treturn 1\n}\n",
            "export_test.go": "package p\n",
            "sum_test.go": 'package p\n\nimport "testing"\n\nfunc TestSum(t *testing.T) {}\n',
        },
        {
            "go-vet": "go vet ./...",
            "golangci-lint": "golangci-lint run --max-issues-per-linter=0",
            "go-test": "go test ./...",
            "gofmt": "gofmt -l .",
        },
        beside=GO_MOD | {".golangci.yml": "version: '2'\nformatters: {enable: [gofmt]}\n"},
    ),
    "rust": Language(
        {
            "empty.rs": "\n",
            "comment.rs": "//! A module.\n",
            "function.rs": "pub fn total() -> u8 {\n    1\n}\n",
            "tested.rs": "#[cfg(test)]\nmod tests {\n    #[test]\n    fn sum() {}\n}\n",
        },
        {
            "clippy": "cargo clippy --all-targets -- -D warnings",
            "rustfmt": "cargo fmt --check",
            "cargo-check": "RUSTFLAGS=-Dwarnings cargo check",
        },
        ("cargo-test", "rustdoc"),
        CARGO | {"src/lib.rs": "".join(f"pub mod {folder};\n" for folder in sorted(RUST_FOLDERS))},
        {"mod.rs": "pub mod comment;\npub mod empty;\npub mod function;\npub mod tested;\n"},
        "src/%s/",
    ),
    "workflows": Language(
        {
            "script.yml": "---\n" + WORKFLOW.replace("run: echo", "run: |\n          echo") % "hi",
            "named.yml": "---\nrun-name: x\nenv:\n  A: b\n" + WORKFLOW % "hi",
        },
        {
            "actionlint": "actionlint",
            "zizmor": "zizmor .",
            "yamllint": "yamllint -d '{extends: default, rules: {truthy: disable}}' .",
            "prettier": "prettier --check .github",
        },
        folder=".github/workflows/%s_",
    ),
    "markdown": Language(
        {"heading.md": "# Cart\n", "list.md": "# Cart\n\n- one\n", "code.md": "# Cart\n\n```sh\nls\n```\n"},
        {"markdownlint": "markdownlint .", "prettier": "prettier --check .", "codespell": "codespell"},
        ("mkdocs", "typos"),
    ),
    "shell": Language(
        {"exits.sh": "#!/bin/sh\nexit 0\n", "sum.bats": '#!/usr/bin/env bats\n@test "sum" { true; }\n'},
        {"shellcheck": "shellcheck */*", "codespell": "codespell"},
    ),
}
# The faults of other tools that a tool sees too. Two formatters of one language agree on what is unformatted.
ALSO_SEES = {
    "ruff-format": [("black", "unformatted")],
    "black": [("ruff-format", "unformatted")],
    "biome": [("prettier", "unformatted")],
    "prettier": [("biome", "unformatted"), ("yamllint", "trailing-space")],
    "typos": [("codespell", "misspelling")],
    "ruff": [("isort", "unsorted")],
    "ty": [(tool, "undefined-name") for tool in ("ruff", "flake8", "pylint")]
    + [("pylint", "zero-step"), ("mypy", "assignment")],
}


def could_hold_tests(file, text):
    """To a runner of JavaScript, an empty test file is an error."""
    return not file.endswith((".pyi", ".d.ts")) and (text or file.endswith(".py"))


def plant_every_fault(project, language):
    """Write a folder of endings for each fault. Return the planted files, by their built-in and their fault's name."""
    numbers, planted = count(FIRST_NUMBER), {}
    for name in (*language.commands, *language.runners):
        stock = stock_of(name)
        for fault, forms in stock.faults.items():
            folder = language.folder % f"{name}_{fault}".replace("-", "_")
            targets = planted[name, fault] = {}
            for file, text in language.endings.items():
                path, content = folder + file, text.encode()
                if could_hold_tests(file, text) if name in language.runners else Filter(stock.files).picks(path, text):
                    form = Sweep((), (), forms).form_for(path, decoded(content))
                    targets[path] = Target(next(numbers), form)
                    content = with_fault(path, content, targets[path], spacings())
                project.write({path: content})
            project.write({folder + file: text for file, text in language.in_each_folder.items()})
    return planted


@real_tools
@pytest.mark.parametrize(
    ("language", "name"),
    [pytest.param(one, name, id=f"{key}-{name}") for key, one in LANGUAGES.items() for name in one.commands],
)
def test_a_tool_sees_its_own_faults_after_any_ending_and_no_others(project, language, name):
    require(name)
    planted = plant_every_fault(project, language)
    project.write(language.beside)
    if name == "tsc":
        (project.root / "node_modules").symlink_to(Path(shutil.which("tsc")).parents[1])
    project.commit()
    command = language.commands[name]
    env = project.env | {"ZIZMOR_OFFLINE": "true", "GOLANGCI_LINT_CACHE": str(project.temp)}
    output = subprocess.run(f"({command}) 2>&1", shell=True, cwd=project.root, env=env, capture_output=True).stdout
    own = {fault: targets for (tool, fault), targets in planted.items() if tool == name}
    expected = tuple(wanted for forms in stock_of(name).faults.values() for form in forms for wanted in form.finding)
    report = read_console(output.replace(bytes(project.root), b"/repo"), name, expected)
    reported = report.cases if name == "ty" else report.findings  # Its warnings fail it too.
    for targets in own.values():
        assert set(FileTracer(targets, {}, "/repo", ".").seen_in(reported)) == set(targets), output.decode()
    may_be_named = {
        path for key in planted if key[0] == name or key in ALSO_SEES.get(name, ()) for path in planted[key]
    }
    others = [case for case in report.cases if case.file not in may_be_named]
    assert [case for case in others if case.file or not matches_any(expected, case)] == []


def test_a_fault_in_python_does_nothing_when_it_is_run(project):
    planted = plant_every_fault(project, LANGUAGES["python"])
    files = [path for targets in planted.values() for path in targets if path.endswith("/function.py")]
    source = "import runpy, sys\nprint({runpy.run_path(path)['total']() for path in sys.argv[1:]})"
    assert len(files) > 10
    assert project.call(PYTHON, "-W", "error", "-c", source, *files) == "{1}\n"


@real_tools
def test_a_fault_in_javascript_does_nothing_when_it_is_run(project):
    needs("node")
    planted = plant_every_fault(project, LANGUAGES["javascript"]._replace(runners=()))
    files = [path for targets in planted.values() for path in targets if path.endswith("/statement.mjs")]
    assert len(files) > 3
    assert project.call("node", "--input-type=module", "-e", "".join(f"import './{path}';" for path in files)) == ""


@pytest.mark.parametrize("script", ["true", "(exit 3)", "set -e; false && true", "set -eu; true"])
def test_a_fault_in_a_shell_script_leaves_its_exit_code_alone(script):
    ((form,),) = stock_of("shellcheck").faults.values()
    texts = script.encode(), with_fault("x.sh", script.encode(), Target(FIRST_NUMBER, form), spacings())
    before, after = (subprocess.run(["sh", "-c", text]).returncode for text in texts)
    assert before == after
