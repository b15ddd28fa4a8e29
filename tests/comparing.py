"""Making a change to a small project, and comparing it with the commit before."""

from support import needs
from workflows import WORKFLOW, indented

ON_CHANGES = "on:\n  push:\n    branches: [main]\n  pull_request:\n"
PYPROJECT, HOOKS = "pyproject.toml", ".pre-commit-config.yaml"
# Every language has some files, so that an exclusion has something to leave out.
SOURCES = {
    "README.md": "# Shop\n",
    "docs/conf.py": "project = 'shop'\n",
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "def total(net):\n    return net + 1\n",
    "src/shop/legacy.py": "def old(net):\n    return net - 1\n",
    "tests/test_cart.py": "def test_total():\n    assert True\n\n\ndef test_slow():\n    assert True\n",
    "tests/e2e/test_shop.py": "def test_shop():\n    assert True\n",
    "web/cart.ts": "export const total = 1;\n",
    "web/legacy/old.ts": "export const old = 1;\n",
    "web/cart.test.ts": "it('adds', () => {});\nit('subtracts', () => {});\n",
    "cmd/main.go": "package main\n",
    "cmd/main_test.go": "package main\n\nfunc TestMain(t *testing.T) {\n\tcheck(t)\n}\n",
    "core/src/lib.rs": "#[test]\nfn adds() {}\n",
}


def job(name, *steps, keys=""):
    """A step is YAML if it begins with a dash, and otherwise a command."""
    listed = "".join(f"{step}\n" if step.startswith("-") else f"- run: {step}\n" for step in steps)
    head = "" if "runs-on" in keys else "    runs-on: ubuntu-latest\n"
    return f"  {name}:\n{head}{indented(keys, 4)}    steps:\n      - uses: actions/checkout@v7\n{indented(listed, 6)}"


def jobs(*texts, on=ON_CHANGES, file=WORKFLOW):
    return {file: f"{on}jobs:\n{''.join(texts)}"}


def ci(*steps, keys="", **options):
    return jobs(job("check", *steps, keys=keys), **options)


def commit(project, files):
    """Commit on main."""
    needs("git")
    project.write(files)
    if not (project.root / ".git").exists():
        project.call("git", "init", "-q", "-b", "main")
    project.commit()


def edit(project, edits):
    """Each value is the new content, a pair of an old and a new text, or None to delete the file."""
    for name, value in edits.items():
        path = project.root / name
        if value is None:
            path.unlink()
        elif isinstance(value, tuple):
            text = path.read_bytes().decode()
            assert value[0] in text
            project.write({name: text.replace(*value)})
        else:
            project.write({name: value})


def moved(old, new):
    return {old: None, new: SOURCES[old]}


def compare(project, *words):
    return project.gate("compare", *words, "--results", project.results_file)


def compared(project, before, edits):
    commit(project, SOURCES | before)
    edit(project, edits)
    return compare(project)


def rows(ran):
    return [
        f"{case['level']} {case['id']} @{case['file']}:{case['line']} {case['reason']}" for case in ran.results["cases"]
    ]


def check(project, before, edits, *expected):
    """Each expected row begins with its level and its kind. `...` stands between the texts that it must hold."""
    ran = compared(project, before, edits)
    assert ran.results is not None, ran.err
    listed = rows(ran)
    assert len(listed) == len(expected), (listed, ran.err)
    for row, wanted in zip(listed, expected, strict=True):
        first, *others = wanted.split(" ... ")
        assert row.startswith(first), row
        assert all(text in row for text in others), row
    assert ran.code == (3 if any(row.startswith("weaker") for row in expected) else 0), ran.err
    assert {case["file"] for case in ran.results["cases"]} <= edits.keys(), listed
