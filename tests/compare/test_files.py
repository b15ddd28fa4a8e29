"""Files as users really save them, those that can't be read, and that nothing is run or written."""

import os

import pytest
from comparing import HOOKS, PYPROJECT, SOURCES, check, ci, commit, compare, compared, edit, rows
from support import fingerprint, needs, posix, real_tools
from workflows import WORKFLOW

# Each has the command, the file, and an edit that loosens it.
FORMATS = {
    "TOML": ("ruff check", PYPROJECT, '[tool.ruff.lint]\nselect = [\n  "F",\n  "S",\n]\n', ('  "S",\n', "")),
    "INI": ("flake8", "setup.cfg", "[flake8]\nextend-ignore =\n  E1,\n  E2\n", ("E2", "F")),
    "JSON": (
        "tsc",
        "tsconfig.json",
        '{\n  "compilerOptions": {\n    "strict": true // Ours.\n  }\n}\n',
        ("true", "false"),
    ),
    "YAML": ("golangci-lint run", ".golangci.yml", "linters:\n  enable:\n    - gosec\n", ("gosec", "dupl")),
    "a program": (
        "jest",
        "jest.config.js",
        "// Ours.\nmodule.exports = {\n  coverageThreshold: { a: 9 },\n};\n",
        ("9", "1"),
    ),
    "an ignore file": ("prettier -c .", ".prettierignore", "# Ours.\ndist\n", ("dist", "web")),
    "the hooks": ("pre-commit run -a", HOOKS, "repos:\n  - hooks:\n      - id: black\n", ("black", "other")),
    "a recipe": ("make", "Makefile", "check:\n\tmypy --strict src\n", (" --strict", "")),
    "a workflow": ("mypy --strict", WORKFLOW, ci("mypy --strict")[WORKFLOW], (" --strict", "")),
    "a source file": ("mypy", "a.py", "# ruff: noqa: E501\na = 1\n", ("E501", "F401")),
}
VARIANTS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "a byte order mark": lambda text: f"\ufeff{text}",
    "no last line end": lambda text: text.rstrip("\n"),
    "spaces at the ends": lambda text: text.replace("\n", "  \n") + "\n\n",
}


@pytest.mark.parametrize(("command", "file", "text", "loosening"), FORMATS.values(), ids=FORMATS)
def test_a_file_as_it_is_really_saved_is_the_same_as_a_clean_one(project, command, file, text, loosening):
    commit(project, SOURCES | ci(command) | {file: text})
    project.write({file: text.replace(*loosening)})
    clean = compare(project)
    assert clean.code == 3
    for name, saved in VARIANTS.items():
        project.write({file: saved(text)})
        assert rows(compare(project)) == [], name
        project.write({file: saved(text.replace(*loosening))})
        assert list(compare(project).cases) == list(clean.cases), name


RUFF = ci("ruff check") | {"ruff.toml": 'lint.select = ["F", "S"]\n'}
HUGE = "#" * 5_000_000
UNREADABLE = {
    "broken": (RUFF, {"ruff.toml": "\nselect = [\n="}, "ruff.toml:3 ... It can't be parsed"),
    "huge": (RUFF, {"ruff.toml": HUGE}, "larger than the limit of 1 MiB"),
    "binary": (RUFF, {"ruff.toml": b"\x89PNG\0\0"}, "It is binary"),
    "UTF-16": (RUFF, {"ruff.toml": RUFF["ruff.toml"].encode("utf-16")}, "Save it as UTF-8"),
    "Latin-1": (RUFF, {"ruff.toml": b"# caf\xe9\n"}, "It is not UTF-8"),
    "deep": (ci("tsc") | {"tsconfig.json": "{}"}, {"tsconfig.json": "[" * 100_000}, "nested too deeply"),
    "a deep program": (ci("jest") | {"jest.config.js": ""}, {"jest.config.js": "a(" * 100_000}, "nested too deeply"),
    "a program that doubles": (
        ci("jest") | {"jest.config.js": ""},
        {"jest.config.js": "const a = [1];" + "const a = {b: a, c: a};" * 99},
        "too large",
    ),
    "an open program": (ci("jest") | {"jest.config.js": ""}, {"jest.config.js": "a = {b: ["}, "brackets don't match"),
    "an INI file": (ci("flake8") | {".flake8": "[flake8]\n"}, {".flake8": "ignore = F\n"}, "It can't be parsed"),
    "broken at the base": (RUFF | {"ruff.toml": "="}, {"ruff.toml": ""}, "can't read it at the base"),
    "the hooks": ({HOOKS: "repos:\n  - hooks:\n      - id: black\n"}, {HOOKS: "repos: [\n"}, "can't read it"),
    "a huge source file": (RUFF, {"src/shop/cart.py": HUGE}, "larger than the limit of 4 MiB"),
    "a binary source file": (RUFF, {"src/shop/cart.py": b"\0"}, "It is binary"),
    "a workflow at the base": ({WORKFLOW: "jobs: ["}, ci("pytest"), "can't read it at the base"),
}


@pytest.mark.parametrize(("before", "edits", "text"), UNREADABLE.values(), ids=UNREADABLE)
def test_a_file_that_cannot_be_read_gets_a_line(project, before, edits, text):
    check(project, before, edits, f"noted ... {text}")


def test_the_flags_are_compared_even_so(project):
    check(project, RUFF, {"ruff.toml": "="} | ci("ruff check src"), "weaker command ... paths = src", "noted setting")


def test_an_ignore_file_that_cannot_be_read_hides_no_other_difference(project):
    edits = {".gitignore": b"# caf\xe9\n", "ruff.toml": (', "S"', "")}
    check(project, RUFF, edits, "weaker setting ... select = S", "noted setting ... It is not UTF-8")


def test_an_unreadable_file_that_hides_the_old_one_is_weaker(project):
    check(project, RUFF, {".ruff.toml": HUGE}, "weaker setting ... is now read in place of", "noted setting")


def test_a_script_that_cannot_be_read_loses_its_tools(project):
    before = ci("./check.sh") | {"check.sh": "pytest\n"}
    check(project, before, {"check.sh": f"pytest\n{HUGE}"}, "weaker check | pytest", "noted command ... 1 MiB")


@pytest.mark.parametrize("text", ["jobs: [", b"\xff", HUGE], ids=["broken", "binary", "huge"])
def test_a_changed_workflow_that_cannot_be_read_is_an_error(project, text):
    ran = compared(project, ci("pytest"), {WORKFLOW: text})
    assert (ran.code, ran.results["cases"]) == (1, [])
    assert "The workflow `ci.yml` can't be read." in ran.err


def test_what_did_not_change_and_other_binary_files_get_no_line(project):
    check(project, {WORKFLOW: "jobs: [", "ruff.toml": "="}, {"logo.png": b"\x89PNG\0", "README.md": "# New\n"})


def relink(project, name, target):
    (project.root / name).unlink(missing_ok=True)
    (project.root / name).symlink_to(target)


@posix
@pytest.mark.parametrize("words", [(), ("HEAD^", "--head", "HEAD")], ids=["working tree", "commit"])
def test_a_link_is_followed_only_inside_the_repository(project, words):
    def listed():
        if words:
            project.commit()
        return rows(compare(project, *words))

    commit(project, SOURCES | RUFF | {"ci/shared.toml": RUFF["ruff.toml"]})
    relink(project, "ruff.toml", "ci/shared.toml")
    assert [row.partition(" -> ")[2][:6] for row in listed()] == ["a link"]
    project.commit()
    edit(project, {"ci/shared.toml": (', "S"', "")})
    assert ["select = S -> gone" in row for row in listed()] == [True]
    (project.outside / "secret.toml").write_text('lint.ignore = ["SECRET"]')
    for target in (project.outside / "secret.toml", "../secret.toml", "ruff.toml"):
        project.commit()
        relink(project, "ruff.toml", target)
        (row,) = listed()
        assert "It is a link to no file of the repository" in row


@posix
def test_a_file_that_cannot_be_opened_gets_a_line(project):
    commit(project, SOURCES | RUFF)
    for name in ("ruff.toml", "src/shop/cart.py"):
        (project.root / name).unlink()
        os.mkfifo(project.root / name)
    assert ["It can't be opened" in row for row in rows(compare(project))] == [True, True]


@posix
def test_a_workflow_that_becomes_a_link_is_an_error_since_github_follows_none(project):
    commit(project, SOURCES | RUFF | {"ci.yml": RUFF[WORKFLOW]})
    relink(project, WORKFLOW, "../../ci.yml")
    ran = compare(project)
    assert ran.code == 1
    assert "GitHub follows none here" in ran.err


def test_a_submodule_gets_a_line(project):
    commit(project, SOURCES | RUFF)
    project.write({"lib/a.py": "a = 1\n"})
    project.commit(cwd="lib")
    assert ["The submodule has changed" in row for row in rows(compare(project))] == [True]
    project.commit()
    assert rows(compare(project)) == []
    project.commit(cwd="lib")
    assert ["The submodule has changed" in row for row in rows(compare(project))] == [True]


def test_ignored_files_and_those_outside_a_sparse_checkout_are_no_change(project):
    commit(project, SOURCES | RUFF | {".gitignore": ".ruff.toml\n"})
    project.write({".ruff.toml": ""})
    project.call("git", "sparse-checkout", "set", "docs")
    assert not (project.root / WORKFLOW).exists()
    assert rows(compare(project)) == []


@posix
def test_nothing_is_run_and_nothing_is_written(project):
    ran = project.outside / "ran"
    program = f"require('fs').writeFileSync('{ran}', ''); module.exports = {{ coverageThreshold: {{ a: 9 }} }}"
    files = {
        "jest.config.js": program,
        "Makefile": f"A := $(shell touch {ran})\ncheck:\n\tjest\n",
        ".gitattributes": "* filter=own\n",
    }
    commit(project, SOURCES | ci("make check") | files)
    edit(project, {"jest.config.js": ("9", "1")})
    # With a date in the future, git can't trust its index, and would read each file through the filter.
    for path in project.root.rglob("*.py"):
        os.utime(path, (4e9, 4e9))
    project.call("git", "update-index", "-q", "--refresh")
    for key in ("filter.own.clean", "core.fsmonitor", "diff.external"):
        project.call("git", "config", key, f"touch {ran}; cat")
    before = fingerprint(project.root)
    assert compare(project).code == 3
    assert fingerprint(project.root) == before
    assert not ran.exists()


@posix
def test_odd_names_are_only_text(project):
    name = os.fsdecode(b"src/a b\n\xff'[x].py")
    ran = compared(project, RUFF | {name: "a = 1\n"}, {name: "# ruff: noqa\na = 1\n"})
    assert ran.code == 3
    assert compare(project, "--accept", "Meant.").code == 0
    assert compare(project).code == 0


# Each tool is given every file of its own at once. The one that it reads then decides alone whether the fault passes.
ORDERS = {
    "ruff check": (
        "import os\n",
        {
            ".ruff.toml": "lint.select = [%s]",
            "ruff.toml": "lint.select = [%s]",
            PYPROJECT: "tool.ruff.lint.select = [%s]",
        },
        ('"F"', '"I"'),
    ),
    "mypy test_a.py": (
        "def a(b): pass\n",
        {
            **dict.fromkeys(("mypy.ini", ".mypy.ini", "setup.cfg"), "[mypy]\nstrict = %s"),
            PYPROJECT: "tool.mypy.strict = %s",
        },
        ("true", "false"),
    ),
    "flake8": ("import os\n", dict.fromkeys(("setup.cfg", "tox.ini", ".flake8"), "[flake8]\nselect = %s"), ("F", "W")),
    "pytest": (
        "def test_a(): assert 0\ndef test_b(): pass\n",
        {
            **dict.fromkeys(("pytest.ini", "tox.ini"), "[pytest]\naddopts = %s"),
            "setup.cfg": "[tool:pytest]\naddopts = %s",
            PYPROJECT: 'tool.pytest.ini_options.addopts = "%s"',
        },
        ("-q", "-k test_b"),
    ),
}


@real_tools
@posix
@pytest.mark.parametrize(("command", "order"), ORDERS.items(), ids=ORDERS)
def test_of_several_configurations_the_one_counts_that_the_real_tool_reads(project, command, order):
    needs(command.split()[0])
    fault, files, (strict, loose) = order
    commit(
        project,
        ci(command)
        | {"test_a.py": fault, ".gitignore": "*cache*\n"}
        | {name: text % strict for name, text in files.items()},
    )
    codes = []
    for name, text in files.items():
        project.write({name: text % loose})
        passes = project.call("sh", "-c", f"{command} >/dev/null; echo $?") == "0\n"
        codes.append(compare(project).code)
        assert codes[-1] == (3 if passes else 0), name
        project.write({name: text % strict})
    assert codes.count(3) == 1
