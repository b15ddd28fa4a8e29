"""The suppressions and skips that source files gain."""

import pytest
from comparing import SOURCES, check, ci

PY, PY_TEST, TS, TS_TEST = "src/shop/cart.py", "tests/test_cart.py", "web/cart.ts", "web/cart.test.ts"
GO, GO_TEST, RUST = "cmd/main.go", "cmd/main_test.go", "core/src/lib.rs"
W, N = "weaker source", "noted source"
SLOW = "def test_slow():\n"


def above(path, text, *expected):
    return {}, {path: text + SOURCES[path]}, expected


def inside(path, old, new, *expected):
    return {}, {path: (old, new)}, expected


def was(path, old, new, *expected):
    return {path: old + SOURCES[path]}, {path: new + SOURCES[path]}, expected


CASES = {
    "ruff: noqa": above(PY, "# ruff: noqa\n", f"{W} | ruff ... cart.py:1 ... whole file"),
    "one more rule": was(PY, "# ruff: noqa: E501\n", "# ruff: noqa: E501, F401\n", f"{W} ... `F401` for"),
    "all rules": was(PY, "# ruff: noqa: E501\n", "# ruff: noqa\n", W),
    "fewer rules": was(PY, "# ruff: noqa\n", "# ruff: noqa: E501\n"),
    "the same rules": was(PY, "# ruff: noqa: E501, F401\n", '"""Carts."""\n#ruff:noqa:F401,E501\n'),
    "flake8: noqa": above(PY, "# flake8: noqa\n", f"{W} | flake8"),
    "type: ignore at the top": above(PY, "#!/usr/bin/env python\n# type: ignore\n", f"{W} | mypy"),
    "mypy's codes": above(PY, '# mypy: disable-error-code="arg-type, misc"\n', f"{W} ... `arg-type`, `misc`"),
    "mypy ignores errors": above(PY, "# mypy: ignore-errors\n", W),
    "mypy is stricter": above(PY, "# mypy: disallow-any-generics\n"),
    "pyright: basic": above(PY, "# pyright: basic\n", f"{W} | pyright"),
    "pylint": above(PY, "# pylint: disable=unused-import\n", f"{W} | pylint"),
    "ts-nocheck": above(TS, "// @ts-nocheck\n", f"{W} | tsc"),
    "eslint-disable": above(
        TS, "/* eslint-disable no-var, eqeqeq -- Old. */\n", f"{W} | eslint ... `no-var`, `eqeqeq` for"
    ),
    "eslint-disable for a block": above(
        TS, "/* eslint-disable */\nvar a;\n/* eslint-enable */\n", f"{N} ... 1 suppression"
    ),
    "biome": above(TS, "// biome-ignore-all lint/style: Old.\n", f"{W} | biome"),
    "nolint before the package": above(GO, "//nolint:errcheck\n", f"{W} | golangci-lint"),
    "a file that Go ignores": above(GO_TEST, "//go:build ignore\n\n", W),
    "Rust allows a lint": above(RUST, "#![allow(dead_code, clippy::all)]\n", f"{W} ... `clippy::all`"),
    "in a string": above(PY, 'A = """\n# ruff: noqa\n@pytest.mark.skip\n"""\nB = "# type: ignore"\n'),
    "in a new file": ({}, {"new.py": "# ruff: noqa\na = 1\n"}, []),
    "in a file that moved": ({}, {PY: None, "lib/cart.py": "# ruff: noqa\n" + SOURCES[PY]}, [f"{W} ... lib/cart.py:1"]),
    "in a generated file": was(TS, "// @generated\n", "// @generated\n/* eslint-disable */\n", N),
    "in one that now says that it is": above(TS, "// @generated\n/* eslint-disable */\n", W),
    "on single lines": inside(
        PY, "net + 1", "net + 1  # type: ignore  # noqa: E501", f"{N} ... 2 suppressions ... cart.py:2"
    ),
    "one that moves between files": ({"a.py": "a = 1  # noqa\n"}, {"a.py": "a = 1\n", PY: ("+ 1", "+ 1  # noqa")}, []),
    "a test is skipped": inside(
        PY_TEST, SLOW, f'@pytest.mark.skip(reason="Flaky.")\n{SLOW}', f"{W} ... `test_slow` ... test_cart.py:5"
    ),
    "it may fail": inside(PY_TEST, SLOW, f'@pytest.mark.xfail(reason="Broken.")\n{SLOW}', W),
    "its condition is always true": inside(PY_TEST, SLOW, f'@pytest.mark.skipif(True, reason="")\n{SLOW}', W),
    "it skips itself": inside(
        PY_TEST, SLOW, f'{SLOW}    """Slow."""\n    pytest.skip("Flaky.")\n', f"{W} ... `test_slow`"
    ),
    "all are skipped": above(
        PY_TEST, 'pytestmark = [pytest.mark.slow, pytest.mark.skip("Later.")]\n', f"{W} ... whole file"
    ),
    "a file is not collected": (
        {},
        {"tests/conftest.py": 'collect_ignore = ["test_cart.py"]\n'},
        [f"{W} ... test_cart.py"],
    ),
    "under a condition": inside(
        PY_TEST,
        SLOW,
        (
            f'@pytest.mark.skipif(WINDOWS, reason="")\n@pytest.mark.xfail(PYPY)\n{SLOW}    if OFFLINE:\n'
            "        pytest.skip()\n"
        ),
    ),
    "a skip in a comment": inside(PY_TEST, SLOW, f"# @pytest.mark.skip\n{SLOW}"),
    "a new test is skipped": above(PY_TEST, "@pytest.mark.skip\ndef test_new():\n    pass\n", f"{N} ... new test"),
    "it is renamed as it is skipped": inside(TS_TEST, "it('adds'", "it.skip('adds (flaky)'", W),
    "a subtest is skipped": (
        {GO_TEST: 'func TestA(t *T) {\n\tt.Run("b", func(t *T) {\n\t\tcheck(t)\n\t})\n}\n'},
        {GO_TEST: ("check", "t.Skip()\n\t\tcheck")},
        [f"{W} ... `b`"],
    ),
    "it gets a mark that no step runs": (
        ci("pytest -m 'not slow'"),
        {PY_TEST: (SLOW, f"@pytest.mark.slow\n{SLOW}")},
        [W],
    ),
    "another step runs that mark": (
        ci("pytest -m 'not slow'", "pytest -m slow"),
        {PY_TEST: (SLOW, f"@pytest.mark.slow\n{SLOW}")},
        [],
    ),
    "Rust no longer denies a lint": was(RUST, "#![deny(missing_docs)]\n", "", f"{N} ... missing_docs"),
    "in a vendored file": ({"vendor/a.py": "a = 1\n"}, {"vendor/a.py": "# ruff: noqa\n"}, []),
    "a skip is reworded": was(PY_TEST, "@pytest.mark.skip\n", '@unittest.skip("Flaky.")\n'),
    "it.skip": inside(TS_TEST, "it('subtracts'", "it.skip('subtracts'", f"{W} ... `subtracts`"),
    "a skip among the options": inside(TS_TEST, "'adds', ", "'adds', { skip: true }, ", f"{W} ... `adds`"),
    ".only": inside(TS_TEST, "it('adds'", "it.only('adds'", f"{W} ... Only the tests"),
    ".only in a new file": ({}, {"web/new.test.ts": "describe.only(`new`, () => {});\n"}, [W]),
    "t.Skip": inside(GO_TEST, "\tcheck", '\tt.Skip("Flaky.")\n\tcheck', f"{W} ... `TestMain`"),
    "t.Skip under a condition": inside(GO_TEST, "\tcheck", "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tcheck"),
    "#[ignore]": inside(RUST, "fn", "#[ignore]\nfn", f"{W} ... `adds`"),
    "@Disabled": (
        {"src/test/A.java": "@Test\nvoid adds() {}\n"},
        {"src/test/A.java": ("@Test", "@Disabled\n@Test")},
        [f"{W} ... `adds`"],
    ),
    "a test file is deleted": ({}, {PY_TEST: None}, [f"{N} ... 2 tests -> 0 tests"]),
    "it gets a name that is not collected": (
        {},
        {PY_TEST: None, "tests/cart.py": SOURCES[PY_TEST]},
        [f"{N} ... 2 tests -> 0 tests"],
    ),
    "tests move to another file": (
        {},
        {PY_TEST: (SLOW, "def helper():\n"), "tests/test_slow.py": f"{SLOW}    pass\n"},
        [],
    ),
}


@pytest.mark.parametrize(("before", "edits", "expected"), CASES.values(), ids=CASES)
def test_a_change_to_a_source_file(project, before, edits, expected):
    check(project, before, edits, *expected)
