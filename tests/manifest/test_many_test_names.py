"""The patterns read every failed test, whatever its name and however it fails. They must read what was planted."""

from itertools import cycle

import pytest
from records import read_console
from support import posix, real_tools
from tool_output import runner
from tool_samples import CARGO, GO_MOD, require

pytestmark = [posix, real_tools]

TITLES = [
    *("adds tax", "a (b)", "a [1]", "a: b", "a - b", "it's", "ünï ✓", "a > b", "ends with:", "1) one", "a  b"),
    *("100%", "- dash", "takes (5ms)", "a.b/c", "Console", "[a] - [b]"),
]
ASSERTS = [
    *("assert.equal(2, 3)", "assert.deepStrictEqual({a: [1]}, {a: [2]})", "assert(false)", "assert.fail()"),
    *(r"assert.ok(0, 'own\n\nwords')", "assert.throws(() => {})", "await assert.rejects(async () => {})"),
    *("assert.match('a', /b/)", r"assert.strictEqual('a\nb', 'a\nc')", "assert.ifError(1)"),
]
EXPECTS = [
    *("expect(2).toBe(3)", "expect({a: 1}).toEqual({a: 2})", "expect(() => {}).toThrow()", "expect(1).not.toBe(1)"),
    *("await expect(Promise.resolve(1)).rejects.toBe(1)", "expect(1).toMatchInlineSnapshot(`2`)", "assert(false)"),
]
UNITTEST_FAILURES = [
    *(r"self.assertEqual('a\nb', 'a\nc')", "self.assertIn(1, [])", "self.fail()", "assert 0"),
    *("with self.assertRaises(KeyError): pass", "with self.assertLogs(): pass", "raise AssertionError"),
]
PYTEST_FAILURES = [
    *("assert [1] == [2]", r"assert {1: 2} == {1: 3}, 'own\nwords'", "pytest.fail('no')", "raise AssertionError"),
    *("with pytest.raises(KeyError): pass", "with pytest.warns(UserWarning): pass", "print('E   KeyError'); assert 0"),
    *("with pytest.raises(KeyError, match='b'): {}['a']", "assert 1 == pytest.approx(2)"),
]
RUST_FAILURES = ["assert_eq!(1, 2)", r'assert_ne!(1, 1, "own\nwords")', "assert!(1 > 2)", r'assert_eq!("a\nb", "c")']
PYTHON_NAMES = ["test_a", "test_ünï", "test__b_", "test_a b", "test_a-1", "test_c[1]", "test_d"]
RUST_NAMES = ["a", "ünï", "r#match", "_b"]


def source(template, names, failures):
    """A test for each name. They take turns at the ways to fail."""
    return "".join(template.format(name, failure) for name, failure in zip(names, cycle(failures)))


def script(failures, head=""):
    tests = source('it("{}", async () => {{\n{};\n}});\n', TITLES, failures)
    return {"test/x.test.js": f"const assert = require('node:assert');{head}\n{tests}", "package.json": "{}"}


GO_SUITE = 'package p\nimport "testing"\nfunc TestA(t *testing.T) {\n%s}\n'
GENERATED = "def test(self):\n    {1}\nsetattr(T, {0!r}, test)\n"
PARAMETRIZED = "@pytest.mark.parametrize('a', [{!r}])\ndef test_a(a):\n    {}\n"
PYTEST_TITLES = [title for title in TITLES if title.isascii()]
UNITTEST = "import unittest\nclass T(unittest.TestCase): pass\n" + source(GENERATED, PYTHON_NAMES, UNITTEST_FAILURES)
RUNNERS = {
    "pytest": (
        {
            f"test_{n}.py": "import pytest\n" + PARAMETRIZED.format(title, failure)
            for n, (title, failure) in enumerate(zip(PYTEST_TITLES, cycle(PYTEST_FAILURES)))
        }
        | {"test_x.py": UNITTEST + "del test\n"},
        ["pytest"],
        [*(f"test_a[{title}]" for title in PYTEST_TITLES), *PYTHON_NAMES],
    ),
    "unittest": ({"test_x.py": UNITTEST}, ["python3 -m unittest -v"], PYTHON_NAMES),
    "node-test": (
        script(ASSERTS, "const { it } = require('node:test');"),
        ["node --test --test-reporter=spec", "node --test --test-reporter=tap"],
        TITLES,
    ),
    "mocha": (script(ASSERTS), ["mocha"], TITLES),
    "jest": (script(EXPECTS + ASSERTS), ["jest --ci"], TITLES),
    "vitest": (script(EXPECTS + ASSERTS), ["vitest run --globals"], TITLES),
    "bats": ({"x.bats": source('@test "{}" {{\n{}\n}}\n', TITLES, ["false", "[ a = b ]"])}, ["bats x.bats"], TITLES),
    "go-test": (
        GO_MOD
        | {
            "x_test.go": GO_SUITE
            % source('t.Run("{}", func(t *testing.T) {{ t.{} }})\n', TITLES, ["Fail()", r'Error("a\nb")', "Fatal()"])
        },
        ["go test -vet=off -c -o t && ./t", "./t -test.v"],
        ["TestA", *(f"TestA/{title.replace(' ', '_')}" for title in TITLES)],
    ),
    "cargo-test": (
        CARGO | {"src/lib.rs": source("#[test] fn {}() {{ {} }}\n", RUST_NAMES, RUST_FAILURES)},
        ["cargo test", "cargo test -- --nocapture --test-threads=1"],
        RUST_NAMES,
    ),
}


@pytest.mark.parametrize("name", RUNNERS)
def test_every_failed_test_is_read(project, name):
    require(name)
    files, commands, tests = RUNNERS[name]
    project.write(files)
    for command in commands:
        report = read_console(runner(project)(f"({command}) 2>&1"), name)
        assert {case.id for case in report.findings} == set(tests), command
        assert report.errors == [], command


@pytest.mark.parametrize(
    ("heading", "suite", "test"),
    [
        ("a$b(shop.CartTest)  Time elapsed: 0 s ", "shop.CartTest", "a$b"),
        ("shop.CartTest$Empty.sum -- Time elapsed: 0 s", "shop.CartTest$Empty", "sum"),
    ],
)
def test_a_name_in_mavens_console(heading, suite, test):
    """Maven is too slow to run here."""
    output = f"[ERROR] {heading} <<< FAILURE!\njava.lang.AssertionError\n\tat {suite}.{test}(CartTest.java:2)\n"
    assert [(case.suite, case.id) for case in read_console(output.encode(), "maven").findings] == [(suite, test)]
