"""Each kind of edit, and the ways in which a plant can be stale."""

import pytest
from samples import CART, PATCH, REPLACE
from support import CLEAN, control, detecting_if, fingerprint, needs, posix, python, real_tools, reporting


def content_is(file, expected):
    return detecting_if(f"(open({file!r}, 'rb').read() if os.path.exists({file!r}) else None) == {expected!r}")


@pytest.mark.parametrize(
    ("plant", "file", "expected"),
    [
        (REPLACE, "cart.py", b"def total(net, tax):\n    return net\n"),
        ({"file": ".\\cart.py", "append": "import os\n"}, "cart.py", CART.encode() + b"import os\n"),
        ({"file": "new dir/é.py", "write": "x\n"}, "new dir/é.py", b"x\n"),
        ({"file": "cart.py", "delete": True}, "cart.py", None),
        ({"patch": "fault.diff"}, "cart.py", b"def total(net, tax):\n    return net\n"),
        ([{"file": "a", "write": "1 2"}, {"file": "a", "replace": "1", "with": "3"}], "a", b"3 2"),
    ],
)
def test_each_edit_reaches_the_copy_and_never_the_users_tree(project, plant, file, expected):
    project.write({"cart.py": CART, "fault.diff": PATCH})
    before = fingerprint(project.root)
    assert project.run(control("c", "detected", content_is(file, expected), plant=plant)).outcomes == ["ok"]
    assert (fingerprint(project.root), list(project.temp.iterdir())) == (before, [])


def test_a_patch_from_git_diff(project):
    numbers = "".join(f"{n}\n" for n in range(30))
    old = {"é f.txt": numbers, "gone": "x\n", "end": "no newline"}
    new = {"é f.txt": numbers.replace("\n2\n", "\n-- two\n\n").replace("25\n", ""), "added": "y\n", "end": "still none"}
    project.write({f"api/{name}": text for name, text in old.items()})
    project.commit()
    project.write({f"api/{name}": text for name, text in new.items()})
    project.call("git", "rm", "-q", "api/gone")
    project.call("git", "add", "-A")
    project.call("git", "diff", "--cached", f"--output={project.outside / 'fault.diff'}")
    project.call("git", "reset", "-q", "--hard")
    run = detecting_if(f"{{name: open(name).read() for name in os.listdir()}} == {new!r}")
    assert (
        project.run(control("c", "detected", run, plant={"patch": str(project.outside / "fault.diff")}), cwd="api").code
        == 0
    )


STALE = {
    "text is gone": (REPLACE | {"replace": "gross"}, "`cart.py` does not contain the text to replace"),
    "text occurs twice": (REPLACE | {"replace": "net"}, "`cart.py` contains the text to replace 2 times"),
    "text overlaps itself": (REPLACE | {"replace": "   "}, "2 times"),
    "same text": (REPLACE | {"with": "net + tax"}, "`replace` and `with` are the same"),
    "same content": ({"file": "cart.py", "write": CART}, "would not change"),
    "nothing appended": ({"file": "cart.py", "append": ""}, "would not change"),
    "edits cancel": ([{"file": "a", "write": "x"}, {"file": "a", "delete": True}], "cancel out"),
    "append to no file": ({"file": "carts.py", "append": "x"}, "`carts.py` does not exist. If it was moved or renamed"),
    "delete no file": ({"file": "carts.py", "delete": True}, "does not exist"),
    "below a file": ({"file": "cart.py/x", "write": "x"}, "`cart.py` is a file and not a folder"),
    "in .git": ({"file": ".git/config", "write": "x"}, "is part of `.git`"),
    "in a linked folder": ({"file": "node_modules/x.js", "append": "x"}, "inside `node_modules`, which is linked"),
    "a folder": ({"file": "docs", "write": "x"}, "is a folder"),
    "UTF-16": ({"file": "wide.txt", "append": "x"}, "is in UTF-16"),
    "no patch": ({"patch": "gone.diff"}, "`gone.diff` can't be read"),
    "not a patch": ({"patch": "cart.py"}, "not a unified diff"),
    "stale patch": ({"patch": "docs/stale.diff"}, "`cart.py` does not match hunk 1"),
    "stale deletion": ({"patch": "docs/deletes.diff"}, "has more lines than the patch deletes"),
    "a part of another kind": ({"patch": "docs/only.diff"}, "has a part that is not a unified diff"),
    "below a new file": ([{"file": "a", "write": "x"}, {"file": "a/b", "write": "x"}], "which the plant also changes"),
    "hunk too long": ({"patch": "docs/long.diff"}, "not what its header says"),
    "patch leaves the tree": ({"patch": "docs/outside.diff"}, "leads outside"),
}
each_stale_plant = pytest.mark.parametrize(("plant", "cause"), STALE.values(), ids=STALE)


def run_stale(project, plant, *flags):
    """Run a control whose plant is stale, and make sure that nothing was started or written outside the tree."""
    patches = {
        "docs/stale.diff": PATCH.replace("net + tax", "gross"),
        "docs/deletes.diff": "--- a/cart.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-def total(net, tax):\n",
        "docs/only.diff": "Only in b: new.py\n" + PATCH,
        "docs/long.diff": PATCH + "+more\n",
        "docs/outside.diff": "--- /dev/null\n+++ b/../owned\n@@ -0,0 +1 @@\n+x\n",
    }
    project.write({"cart.py": CART, "node_modules/x.js": "", "wide.txt": "x".encode("utf-16")} | patches)
    started = project.outside / "started"
    stale = control("c", "detected", python(f"open({str(started)!r}, 'w')"), plant=plant)
    ran = project.run(stale, flags=flags, workspace={"link": ["node_modules"]})
    assert not started.exists()
    assert not (project.outside / "owned").exists()
    return ran


@each_stale_plant
def test_a_stale_plant_is_not_planted(project, plant, cause):
    ran = run_stale(project, plant)
    assert (ran.code, ran.outcomes) == (1, ["not-planted"])
    assert cause in ran.case["reason"]


@each_stale_plant
def test_a_dry_run_finds_a_stale_plant(project, plant, cause):
    ran = run_stale(project, plant, "--dry-run")
    assert ran.code == 2
    assert cause in ran.err


@pytest.mark.parametrize("workspace", [{}, {"copy": ["node_modules"], "link": []}])
def test_a_plant_in_node_modules_works_unless_that_is_linked(project, workspace):
    needs("git")
    project.write({".gitignore": "node_modules\n", "node_modules/x.js": ""})
    planted = control(
        "c", "detected", content_is("node_modules/x.js", b"x"), plant={"file": "node_modules/x.js", "append": "x"}
    )
    assert project.run(planted, workspace=workspace).outcomes == ["ok"]


@posix
@pytest.mark.parametrize("file", ["link", "folder/precious", "folder/new", "dangling"])
def test_a_plant_through_a_link_out_of_the_tree_is_refused(project, file):
    away = project.outside / "away"
    away.mkdir()
    (away / "precious").write_text("x")
    for name, target in {"link": away / "precious", "folder": "../away", "dangling": away / "new"}.items():
        (project.root / name).symlink_to(target)
    before = fingerprint(away)
    case = project.run(control("c", "detected", reporting(0, CLEAN), plant={"file": file, "write": "owned"})).case
    assert case["outcome"] == "not-planted"
    assert "leads outside" in case["reason"]
    assert fingerprint(away) == before


@posix
@pytest.mark.parametrize("target", ["real", "folder", "../outside", "nothing"])
def test_deleting_a_link_removes_the_link_and_not_its_target(project, target):
    project.write({"real": "x", "folder/a": "", "../outside": ""})
    (project.root / "link").symlink_to(target)
    run = detecting_if("sorted(set(os.listdir()) - {'.git'}) == ['folder', 'real']")
    assert project.run(control("c", "detected", run, plant={"file": "link", "delete": True})).outcomes == ["ok"]


def test_deleting_a_folders_last_file_removes_the_folder_as_a_checkout_would(project):
    project.write({"a/b/last": "x", "a/other": ""})
    run = detecting_if("os.listdir('a') == ['other']")
    assert project.run(control("c", "detected", run, plant={"file": "a/b/last", "delete": True})).outcomes == ["ok"]


def run_patch_of(project, edit, condition="True", options=(), cwd="."):
    """Make a patch from a shell command's changes, and plant it for a checker that detects if `condition` is true."""
    project.write({"api/a": "1\n2\n", "api/both": "1\n", "both": "1\n", "lib/empty": "", "lib/b": "1\n"})
    project.commit()
    patch = project.outside / "fault.diff"
    project.call("sh", "-c", f"{edit}; git add -A")
    project.call("git", "diff", "--cached", f"--output={patch}", *options, cwd=cwd)
    project.call("git", "reset", "-q", "--hard")
    return project.run(control("c", "detected", detecting_if(condition), plant={"patch": str(patch)}), cwd=cwd).case


@posix
@pytest.mark.parametrize("options", [[], ["--no-prefix"], ["--src-prefix=c/", "--dst-prefix=i/"], ["-U0"]])
@pytest.mark.parametrize(
    ("edit", "condition"),
    [
        ("mkdir b; : > b/new", "os.path.isfile('b/new')"),
        ("rm lib/empty", "not os.path.exists('lib/empty')"),
        ("echo x > new; chmod +x new", "os.access('new', os.X_OK)"),
        (r"printf '3\r\n' >> api/a", r"open('api/a', 'rb').read() == b'1\n2\n3\r\n'"),
    ],
)
def test_every_part_of_a_patch_is_planted(project, edit, condition, options):
    assert run_patch_of(project, edit, condition, options)["outcome"] == "ok"


@posix
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("ln -s both link", "changes a link"),
        ("chmod +x both", "changes its mode"),
        ("git mv api/a api/moved", "renames a file"),
        (r"printf 'a\0' > data", "changes a binary file"),
    ],
)
def test_a_patch_with_a_part_that_cannot_be_planted_is_refused_whole(project, edit, cause):
    case = run_patch_of(project, f"{edit}; echo 2 >> lib/b")
    assert case["outcome"] == "not-planted"
    assert cause in case["reason"]


@posix
@pytest.mark.parametrize(
    ("edit", "options", "outcome"),
    [
        ("echo x > api/new", [], "ok"),
        ("echo x > api/new; echo 3 >> api/a", ["--relative"], "ok"),
        ("echo x > new", [], "not-planted"),
        ("echo x > lib/new", [], "not-planted"),
        ("echo x > api/new; echo 2 >> both", [], "not-planted"),
        ("echo 2 >> both", [], "not-planted"),
    ],
)
def test_from_a_subfolder_a_patch_is_never_planted_at_another_path(project, edit, options, outcome):
    assert run_patch_of(project, edit, "os.path.exists('new')", options, cwd="api")["outcome"] == outcome


@posix
def test_a_relative_patch_of_a_new_file_is_planted_where_its_folder_is(project):
    project.write({"api/src/old": ""})
    case = run_patch_of(project, "echo x > api/src/new", "os.path.exists('src/new')", ["--relative"], cwd="api")
    assert case["outcome"] == "ok"


@real_tools
@posix
@pytest.mark.parametrize(
    ("makes_patch", "condition"),
    [
        ("cp f f.orig; echo 2 >> f; git diff --no-index f.orig f", "open('f').read() == '1\\n2\\n'"),
        ("mkdir a b; mv f a; echo 2 > b/new; TZ=EST5 diff -ruN a b", "set(os.listdir()) == {'.git', 'new'}"),
        ("mkdir a b; mv f a; : > b/f; diff -ruN a b", "open('f').read() == ''"),
    ],
)
def test_a_patch_of_two_files_or_folders_is_planted(project, makes_patch, condition):
    needs("git", "diff")
    project.write({"f": "1\n", "../work/f": "1\n"})
    project.call("sh", "-c", f"({makes_patch}) > ../fault.diff; true", cwd="../work")
    plant = {"patch": str(project.outside / "fault.diff")}
    assert project.run(control("c", "detected", detecting_if(condition), plant=plant)).outcomes == ["ok"]
