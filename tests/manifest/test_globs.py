"""Each key that holds a path reads a glob in the same way."""

import pytest
from support import CLEAN, FINDING, control, native, python, reporting, seen_in_copy

PAIRS = [
    ("src/**/*.py", "src/a.py", True),
    ("src/**/*.py", "src/x/y/a.py", True),
    ("src/*.py", "src/x/a.py", False),
    ("src/*.{py,pyi}", "src/a.pyi", True),
    ("src/{a,b}.py", "src/b.py", True),
    ("src/{a,b}.py", "src/c.py", False),
    ("src/[id].p?", "src/[id].py", True),
    ("src/**", "src/x/a.py", True),
    ("src?a.py", "src/a.py", False),
]


def as_finding(project, glob, path):
    run = reporting(3, FINDING | {"file": path})
    return project.run(control("c", "detected", run, finding={"file": glob})).code == 0


def as_sweep(project, glob, path):
    project.write({path: ""})
    sweep = control("c", "detected", reporting(0, CLEAN), sweep={"files": glob, "append": "bad"})
    return project.run(sweep, flags=["--dry-run"]).code == 0


def as_report(project, glob, path):
    writes = f"os.makedirs(os.path.dirname({path!r})); open({path!r}, 'w').write({native(CLEAN)!r})"
    return project.run(control("c", "pass", python(writes), report=glob)).code == 0


def as_copy(project, glob, path):
    project.write({path: "", ".gitignore": "src\n"})
    try:
        return seen_in_copy(project, f"os.path.exists({path!r})", workspace={"copy": [glob]})
    except AssertionError:  # An entry that matches nothing is an error.
        return False


@pytest.mark.parametrize("key", [as_finding, as_sweep, as_report, as_copy])
@pytest.mark.parametrize(("glob", "path", "matches"), PAIRS)
def test_one_dialect(project, key, glob, path, matches):
    assert key(project, glob, path) == matches


@pytest.mark.parametrize("path", ["cart.js", "web/cart.js"])
def test_a_reported_file_may_lie_in_any_folder_if_the_glob_begins_with_a_star(project, path):
    assert as_finding(project, "*cart.js", path)


def test_braces_with_too_many_choices_are_refused(project):
    ran = project.run(control("c", "detected", ["x"], finding={"file": "{a,b}" * 40}))
    assert (ran.code, "more than 1,024 globs" in ran.err) == (2, True)
