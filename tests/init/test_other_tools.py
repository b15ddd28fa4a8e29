"""What `init` makes of the tools that may pass a stock fault, that print nothing, or whose tests it can only count."""

import pytest
from init_runs import MANIFEST, controls, init, written
from support import needs, posix, real_tools
from workflows import with_gate_step

pytestmark = [posix, real_tools]


def state(project, ran):
    (control,) = controls(project).values()
    return "RED" if ran.code == 3 else "skipped" if "skip" in control else "proved"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('test -z "$(gofmt -l . | tee /dev/stderr)"', "proved"),
        ('bad=$(gofmt -l .); if [ -n "$bad" ]; then echo "$bad"; exit 1; fi', "proved"),
        ('bad=$(gofmt -l .); if [ -n "$bad" ]; then echo "Not formatted:" $bad; exit 1; fi', "proved"),
        ("diff -u <(echo -n) <(gofmt -d .)", "proved"),
        ("diff <(gofmt -l .) /dev/null", "proved"),
        ('test -z "$(gofmt -l .)"', "skipped"),
        ('if [ -n "$(gofmt -l .)" ]; then echo "Run gofmt."; exit 1; fi', "skipped"),
        ("gofmt -l .", "RED"),
        ('gofmt -w .; test -z "$(gofmt -l .)"', "RED"),
    ],
)
def test_the_ways_to_write_a_step_for_gofmt(project, script, expected):
    needs("gofmt")
    project.write({"a.go": "package p\n", "cart/b.go": "package cart\n"})
    ran = init(project, f"- name: Format\n  run: |\n    {script}\n")
    assert state(project, ran) == expected, ran.out
    assert expected != "proved" or "gofmt sees 2 of 2 files" in ran.out


DOCS = {"mkdocs.yml": "site_name: shop\nplugins: []\n", "docs/index.md": "# Shop\n"}
CRATE = {"Cargo.toml": "package = {name = 'shop', version = '1.0.0'}\n", "src/lib.rs": "", ".gitignore": "target\n"}


@pytest.mark.parametrize(
    ("script", "files", "expected", "said"),
    [
        ("oxlint", {"a.js": "export const a = 1;\n"}, "skipped", "add `--deny-warnings`"),
        ("oxlint || true", {"a.js": "export const a = 1;\n"}, "RED", "CI would stay green"),
        ("mkdocs build", DOCS, "skipped", "add `--strict`"),
        ("cargo doc", CRATE, "proved", "rustdoc sees 1 of 1 file"),
    ],
)
def test_a_tool_that_only_warns_by_default_is_not_red_for_that(project, script, files, expected, said):
    needs(script.split()[0])
    project.write(files)
    ran = init(project, f"- name: Check\n  run: {script}\n")
    assert (state(project, ran), said in ran.out) == (expected, True), ran.out


DJANGO = "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self): pass\n"
# By the command: the file of the tests, and its text with one test and with none.
COUNTED = {
    "ctest --test-dir build": ("build/CTestTestfile.cmake", "add_test(sum true)\n", ""),
    "django-admin test --pythonpath . --settings tests": ("tests.py", DJANGO, ""),
    "jasmine a.js": ("a.js", "it('sum', () => expect(1).toBe(1));\n", ""),
    "uvu tests": ("tests/a.js", "const { test } = require('uvu'); test('sum', () => {}); test.run();\n", ""),
    "prove": ("t/a.t", 'print "1..1\\nok\\n";\n', 'print "1..0\\n";\n'),
}


@pytest.mark.parametrize("script", COUNTED)
def test_a_runner_with_no_stock_fault_gets_a_control_that_is_red_if_no_test_runs(project, script):
    needs(script.split()[0])
    file, with_a_test, with_none = COUNTED[script]
    project.write({file: with_a_test})
    ran = init(project, f"- name: Test\n  run: {script}\n")
    (control,) = controls(project).values()
    assert (ran.code, control["expect"], control["min-cases"]) == (0, "pass", 1), ran.out
    assert "ran 1 test. That shows that tests ran, and not that a failed one fails the step." in ran.out
    project.write({file: with_none})
    assert project.gate("run").code != 0


@pytest.fixture
def built(project):
    needs("ctest")
    project.write({"build/CTestTestfile.cmake": "add_test(sum true)\n", ".gitignore": "build\n"})
    return project


@pytest.mark.parametrize(("flags", "expected"), [("", "skipped"), ("--test-dir build -R none", "RED")])
def test_no_test_is_red_only_where_the_copy_has_the_earlier_steps_build(built, flags, expected):
    ran = init(built, f"- run: cmake .\n- name: Test\n  run: ctest {flags}\n")
    assert state(built, ran) == expected, ran.out


def test_a_count_covers_its_step_and_gets_the_ignored_build(built):
    assert init(built, "- name: Test\n  run: ctest --test-dir build\n").code == 0
    assert written(built)["workspace"] == {"copy": ["build"]}
    assert with_gate_step(built).gate("audit", "--strict").code == 0
    before = (built.root / MANIFEST).read_text()
    assert (built.gate("init", "--yes", "--update").code, (built.root / MANIFEST).read_text()) == (0, before)
    built.write({"build/CTestTestfile.cmake": ""})
    assert (built.gate("init", "--yes", "--update").code, (built.root / MANIFEST).read_text()) == (3, before)


@pytest.mark.parametrize(
    ("flags", "expected", "said"),
    [
        ("-R none", "RED", "ctest ran no test, and passed"),
        ("|| true", "RED", "|| true"),
        ("| grep -v tests", "skipped", "does not print how many tests ran"),
    ],
)
def test_a_count_that_proves_nothing(built, flags, expected, said):
    ran = init(built, f"- name: Test\n  run: ctest --test-dir build {flags}\n")
    assert (state(built, ran), said in ran.out) == (expected, True), ran.out


def test_a_given_command_is_not_counted_since_it_would_run_in_the_users_tree(built):
    built.commit()
    built.gate("init", "--yes", "--run", "ctest --test-dir build")
    assert ("skip" in controls(built)["ctest"], (built.root / "build/Testing").exists()) == (True, False)
