"""The package's shape: imports point one way, the core is pure, and only the entry point exits."""

import ast
import re
import sys

import pytest
from support import REPOSITORY

from verdict_gate.tools.catalog import built_in_names

PACKAGE = REPOSITORY / "verdict_gate"
LAYERS = [
    *("cli", "init", "compare", "audit", "output", "gate", "results", "manifest", "workflow", "follow"),
    *("reports", "faults", "workspace", "tools", "process", "core"),
]
MODULES = sorted(PACKAGE.glob("*/**/*.py"))


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0]


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports(path):
    for node in nodes(path):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_imports_point_down_or_at_the_standard_library(path):
    allowed = [*LAYERS[LAYERS.index(layer_of(path)) :], "__version__"]
    for name in imports(path):
        top, *rest = name.split(".")
        assert rest[0] in allowed if top == "verdict_gate" else top in sys.stdlib_module_names, name


def test_the_core_imports_nothing_that_does_io():
    used = {name.split(".")[0] for path in PACKAGE.glob("core/*.py") for name in imports(path)}
    pure = "bisect codecs collections difflib enum fnmatch functools itertools math re shlex sys textwrap typing"
    assert used <= {"verdict_gate", *pure.split()}


def test_the_core_calls_no_built_in_that_does_io():
    called = {getattr(node, "id", "") for path in PACKAGE.glob("core/*.py") for node in nodes(path)}
    assert not called & {"open", "print", "input"}


def test_only_the_entry_point_exits():
    def exits(path):
        return any(
            isinstance(node, ast.Call) and ast.unparse(node.func) in ("sys.exit", "SystemExit") for node in nodes(path)
        )

    assert list(filter(exits, MODULES)) == [PACKAGE / "cli/__init__.py"]


def test_only_the_top_two_layers_read_the_processs_own_folder_and_environment():
    def reads_them(path):
        attributes = {ast.unparse(node) for node in nodes(path) if isinstance(node, ast.Attribute)}
        return attributes & {"os.environ", "os.getenv", "os.getcwd"}

    assert {path.parent.name for path in MODULES if reads_them(path)} == {"cli", "output"}


def test_only_the_process_package_starts_processes():
    assert {path.parent.name for path in MODULES if "subprocess" in imports(path)} == {"process"}


def test_the_tests_have_a_folder_for_each_package():
    assert {path.parent.name for path in REPOSITORY.glob("tests/*/test_*.py")} == set(LAYERS)


def test_no_tools_name_is_in_the_code_that_judges():
    names = "|".join(set(built_in_names()) - {"go-test", "prove"})  # These are a format's name and a plain word too.
    for path in (*PACKAGE.glob("core/*.py"), *PACKAGE.glob("reports/*.py"), *PACKAGE.glob("gate/*.py")):
        assert not re.search(rf"\b({names})\b", path.read_text(encoding="utf-8")), path


def test_only_the_code_for_copies_and_for_workflows_is_loaded_late():
    functions = (node for path in MODULES for node in nodes(path) if isinstance(node, ast.FunctionDef))
    late = {node.module for function in functions for node in ast.walk(function) if isinstance(node, ast.ImportFrom)}
    own = {name.removeprefix("verdict_gate.") for name in late if name.startswith("verdict_gate.")}
    for_copies = {"gate.copies", "cli.dry_run", "gate.commands"}
    assert own == for_copies | {"audit.survey", "audit.tally", "compare.causes", "compare.if_changed"}
