"""Which of the user's files the copy holds."""

import os
import sys

import pytest
from samples import MARK
from support import (
    CLEAN,
    FILES_IN_COPY,
    PYTHON,
    control,
    fingerprint,
    needs,
    posix,
    real_tools,
    reporting,
    seen_in_copy,
)


def write_tree(project, *, in_git):
    needs("git")
    project.write(
        {".gitignore": "*.log\nbuild/\n", "edited": "old", "deleted": "x", "a.log": "x", "build/data": "built"}
    )
    if in_git:
        project.commit()
    project.write({"edited": "new", "sub/untracked": "u"})
    (project.root / "deleted").unlink()


@pytest.mark.parametrize("in_git", [True, False])
def test_the_copy_holds_tracked_and_unignored_files_as_they_are_now(project, in_git):
    write_tree(project, in_git=in_git)
    assert seen_in_copy(project, FILES_IN_COPY) == {"edited": "new", "sub/untracked": "u", "mark": "x"}


@pytest.mark.parametrize("in_git", [True, False])
def test_an_ignored_folder_is_copied_on_request(project, in_git):
    write_tree(project, in_git=in_git)
    assert seen_in_copy(project, FILES_IN_COPY, workspace={"copy": ["build"]})["build/data"] == "built"


def test_a_missing_path_in_workspace_is_not_planted(project):
    case = project.run(control("c", "pass", ["x"], plant=MARK), workspace={"copy": ["gone"]}).case
    assert case["outcome"] == "not-planted"
    assert "`gone`" in case["reason"]


def test_without_git_everything_is_copied(project):
    project.write({"sub/a": "1"})
    project.env["PATH"] = str(project.temp)
    assert seen_in_copy(project, FILES_IN_COPY) == {"sub/a": "1", "mark": "x"}


def test_a_folder_that_its_repository_ignores_is_copied_on_its_own(project):
    project.write({".gitignore": "unpacked/\n", "unpacked/a": "1"})
    project.commit()
    assert seen_in_copy(project, FILES_IN_COPY, cwd="unpacked") == {"a": "1", "mark": "x"}


@posix
@pytest.mark.parametrize(
    ("workspace", "linked"),
    [({}, []), ({"link": ["cache"]}, ["cache"]), ({"link": ["node_modules"]}, ["node_modules/x"])],
)
def test_only_what_link_names_is_linked(project, workspace, linked):
    needs("git")
    project.write({".gitignore": "node_modules/\ncache/\n", "node_modules/x/a": "", "cache/x": ""})
    before = fingerprint(project.root)
    links = "[str(path) for path in Path().rglob('*') if path.is_symlink()]"
    assert seen_in_copy(project, links, workspace=workspace) == linked
    assert fingerprint(project.root) == before


@real_tools
@posix
def test_uv_run_leaves_the_users_environments_alone(project):
    needs("uv")
    project.write({"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3'\n"})
    for folder in (".venv", ".tox/py"):
        project.call(PYTHON, "-m", "venv", "--without-pip", folder)
    project.env |= {
        "UV_PROJECT_ENVIRONMENT": str(project.root / ".venv"),
        "UV_PYTHON": sys._base_executable,
        "UV_OFFLINE": "1",
    }
    before = fingerprint(project.root)
    run = [
        "python",
        *reporting(0, CLEAN, before="open(sys.executable + '.used', 'w'); open('.tox/py/used', 'w')")[1:],
    ]
    assert project.run(control("c", "pass", run, prefix=["uv", "run"], plant=MARK)).outcomes == ["ok"]
    assert fingerprint(project.root) == before


@pytest.mark.parametrize(
    ("glob", "copied"),
    [
        ("*.so", ["top.so"]),
        ("src/*/?.so", ["src/a/b.so"]),
        ("**/*.so", ["src/a/b.so", "src/a/deep/c.so", "src/x[1].so", "top.so"]),
        ("src/**", ["src/a/b.so", "src/a/deep/c.so", "src/x[1].so"]),
        ("src/*/dee?", ["src/a/deep/c.so"]),
        ("src/*[1].so", ["src/x[1].so"]),
    ],
)
@pytest.mark.parametrize("cwd", [".", "api"])
@posix
def test_a_glob_copies_what_it_matches(project, glob, copied, cwd):
    files = ["top.so", "src/a/b.so", "src/a/deep/c.so", "src/x[1].so", ".venv/lib/d.so", "node_modules/e/e.so"]
    marks = [".venv/pyvenv.cfg", ".venv/bin/python", "tracked"]
    project.write({f"{cwd}/{name}": "" for name in files + marks} | {".gitignore": "*.so\n.venv\nnode_modules\n"})
    project.commit()
    found = "sorted(Path(top, name).as_posix() for top, _, names in os.walk('.') for name in names if '.so' in name)"
    assert seen_in_copy(project, found, workspace={"copy": [glob]}, cwd=cwd) == sorted([*files[-2:], *copied])


def test_a_glob_that_matches_nothing_is_not_planted(project):
    case = project.run(control("c", "pass", ["x"], plant=MARK), workspace={"copy": ["**/*.so"]}).case
    assert case["outcome"] == "not-planted"
    assert "`**/*.so`, which matches nothing" in case["reason"]


@real_tools
def test_an_environments_own_pip_works_on_the_stand_in_on_any_system(project):
    project.call(PYTHON, "-m", "venv", ".venv")
    pip = ".venv\\Scripts\\pip.exe" if os.name == "nt" else ".venv/bin/pip"
    cwd, version = seen_in_copy(project, f"[os.getcwd(), subprocess.check_output([{pip!r}, '--version'], text=True)]")
    assert os.path.join(cwd, ".venv") in version
