"""Which files a sweep plants, and what it writes into them."""

import codecs

import pytest
from support import CLEAN, control, fingerprint, posix, reporting
from sweeps import check, sweep_control, write_project

pytestmark = posix


def planted_files(project, cwd=".", tables=(), **sweep):
    """A check that always passes is blind to every planted file."""
    return project.run(sweep_control("true", sweep=sweep), cwd=cwd, **dict(tables)).case


@pytest.mark.parametrize(
    ("sweep", "files"),
    [
        ({"files": "*.txt"}, ["a.txt"]),
        ({"files": ["docs/**"]}, ["docs/b.txt", "docs/deep/c.txt"]),
        ({"files": ["./src/", "src\\d.txt"]}, ["src/d.txt", "src/e.txt"]),
        ({"files": ["**/{a,e}.txt"]}, ["a.txt", "src/e.txt"]),
        ({"except": ["docs/*", "src"]}, ["a.txt", "docs/deep/c.txt"]),
    ],
)
def test_the_globs_choose_the_files(project, sweep, files):
    write_project(project)
    assert planted_files(project, **sweep)["blind"] == files


def test_links_and_ignored_files_are_left_out(project):
    write_project(project, ["a.txt", "build/b.txt", "real/c.txt"])
    project.write({".gitignore": "build\n", "../outside.txt": "fine\n"})
    for link, target in (("link.txt", "a.txt"), ("out.txt", "../outside.txt"), ("folder", "real")):
        (project.root / link).symlink_to(target)
    project.commit()
    project.write({"untracked.txt": ""})
    before = fingerprint(project.root)
    case = planted_files(project, tables={"workspace": {"copy": ["build"]}})
    assert case["blind"] == ["a.txt", "real/c.txt", "untracked.txt"]
    assert (fingerprint(project.root), (project.outside / "outside.txt").read_text()) == (before, "fine\n")


def test_paths_are_from_the_working_directory_and_annotations_from_the_root(project):
    write_project(project)
    project.commit()
    project.in_actions()
    ran = project.run(sweep_control("true"), cwd="docs")
    assert ran.case["blind"] == ["b.txt", "deep/c.txt"]
    assert [line.split(",")[0] for line in ran.annotations()[1:]] == [
        "::error file=docs/b.txt",
        "::error file=docs/deep/c.txt",
    ]


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ({"files": "*.md"}, "No file matches `*.md`"),
        ({"except": "**"}, "`except` leaves out every file"),
        ({"files": "*.bin"}, "No file of the sweep can take the fault"),
    ],
)
def test_a_sweep_with_nothing_to_plant_is_red(project, sweep, cause):
    write_project(project)
    project.write({"a.bin": b"\0"})
    case = planted_files(project, **sweep)
    assert (case["outcome"], cause in case["reason"]) == ("not-planted", True)


def test_a_file_that_cannot_take_the_fault_is_blind(project):
    write_project(project, ["a.txt"])
    project.write({"binary.txt": b"a\0b", "latin.txt": "é".encode("latin-1"), "wide.txt": "a".encode("utf-16")})
    case = project.run(sweep_control()).case
    assert (case["outcome"], case["swept"], case["blind"]) == ("missed", 4, ["binary.txt", "wide.txt"])
    assert "sees 2 of 4 files; 2 are blind. The fault can't go into `binary.txt`, `wide.txt`" in case["reason"]
    assert project.run(sweep_control(sweep={"except": case["to_accept"]})).outcomes == ["ok"]


@pytest.mark.parametrize(
    ("removal", "ci", "blind"),
    [("rm -r src", "true", ["src/d.txt"]), ("git sparse-checkout set docs", "", ["src/d.txt"]), ("rm -r src", "", [])],
)
def test_a_tracked_file_that_the_checkout_lacks_is_blind_unless_the_user_has_just_deleted_it(
    project, removal, ci, blind
):
    write_project(project, ["a.txt", "src/d.txt"])
    project.commit()
    project.call("sh", "-c", removal)
    project.env["CI"] = ci
    assert project.run(sweep_control()).case["blind"] == blind


@pytest.mark.parametrize("run", [check(), check("a.txt")], ids=["held", "missed"])
def test_a_glob_that_matches_nothing_warns(project, run):
    write_project(project)
    case = project.run(sweep_control(run, sweep={"files": ["**/*.txt", "lib/**"], "except": ["old/**"]})).case
    assert "In `except`, `old/**` matches none" in case["warning"]
    assert "In `files`, `lib/**` matches no file" in case["warning"]


def test_the_fault_follows_each_files_line_ends_and_keeps_its_mode(project):
    written = {"crlf.txt": b"a\r\n", "open.txt": b"a", "mark.txt": codecs.BOM_UTF8, "empty.txt": b""}
    project.write(written)
    (project.root / "open.txt").chmod(0o755)
    seen = project.outside / "seen"
    project.run(sweep_control(f"mkdir -p {seen}; cp -p *.txt {seen}"))
    assert {name: (seen / name).read_bytes() for name in written} == {
        "crlf.txt": b"a\r\nBAD\r\n",
        "open.txt": b"a\nBAD\n",
        "mark.txt": codecs.BOM_UTF8 + b"BAD\n",
        "empty.txt": b"BAD\n",
    }
    assert (seen / "open.txt").stat().st_mode & 0o777 == 0o755


def test_an_except_with_a_masked_secret_accepts_nothing(project):
    project.write({"tests/a.py": "", "utils/a.py": "", "a.py": ""})
    sweep = {"files": "**/*.py", "except": "***s/**", "append": "bad{n}"}
    case = project.run(control("c", "detected", reporting(0, CLEAN), sweep=sweep)).case
    assert (case["outcome"], "Write the real path" in case["reason"]) == ("not-planted", True)
