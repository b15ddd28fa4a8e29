"""Plants: each edit, the ways in which one goes stale, and what a missed one shows."""

import os

import pytest
from support import CLEAN, PYTHON, checker, control, fingerprint, judging, needs, posix, python

from verdict_gate.core import edits

CART = "def total(net, tax):\n    return net + tax\n"
PATCH = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n def total(net, tax):\n-    return net + tax\n+    return net\n"
REPLACE = {"file": "cart.py", "replace": "net + tax", "with": "net"}


def content_is(file, expected):
    return judging(f"(open({file!r}, 'rb').read() if os.path.exists({file!r}) else None) == {expected!r}")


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


def test_text_typed_with_lf_matches_crlf_and_the_other_bytes_stay():
    content = b"\xef\xbb\xbfa\r\nb\r\ncaf\xe9\nc"
    assert edits.replace(content, b"a\nb", b"x\ny") == b"\xef\xbb\xbfx\r\ny\r\ncaf\xe9\nc"
    assert edits.replace(content, b"\nb", b"") == b"\xef\xbb\xbfa\r\ncaf\xe9\nc"
    assert edits.append(content, b"d\n") == content + b"\r\nd\r\n"
    (file,) = edits.parse_patch(PATCH.encode())
    moved = b"# moved\r\n" + CART.replace("\n", "\r\n").encode()
    assert edits.apply_hunks(moved, file.hunks) == b"# moved\r\ndef total(net, tax):\r\n    return net\r\n"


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
    run = judging(f"{{name: open(name).read() for name in os.listdir()}} == {new!r}")
    assert (
        project.run(control("c", "detected", run, plant={"patch": str(project.outside / "fault.diff")}), cwd="api").code
        == 0
    )


STALE = [
    (REPLACE | {"replace": "gross"}, "`cart.py` holds the text to replace 0 times"),
    (REPLACE | {"replace": "net"}, "`cart.py` holds the text to replace 2 times"),
    (REPLACE | {"replace": "   "}, "2 times"),
    (REPLACE | {"with": "net + tax"}, "`cart.py` holds the text 1 time, but is left unchanged"),
    ({"file": "cart.py", "write": CART}, "left unchanged"),
    ({"file": "cart.py", "append": ""}, "left unchanged"),
    ([{"file": "a", "write": "x"}, {"file": "a", "delete": True}], "cancel out"),
    ({"file": "carts.py", "append": "x"}, "`carts.py` does not exist"),
    ({"file": "carts.py", "delete": True}, "does not exist"),
    ({"file": "cart.py/x", "write": "x"}, "behind a link, a file"),
    ({"file": ".git/config", "write": "x"}, "`.git`"),
    ({"file": "node_modules/x.js", "append": "x"}, "behind a link"),
    ({"file": "docs", "write": "x"}, "is a folder"),
    ({"patch": "gone.diff"}, "`gone.diff` can't be read"),
    ({"patch": "cart.py"}, "not a unified diff"),
    ({"patch": "docs/stale.diff"}, "`cart.py` does not match hunk 1"),
    ({"patch": "docs/long.diff"}, "not what its header says"),
    ({"patch": "docs/outside.diff"}, "leads outside"),
]


def test_a_stale_plant_is_not_planted_and_a_dry_run_finds_it(project):
    outside = "--- /dev/null\n+++ b/../owned\n@@ -0,0 +1 @@\n+x\n"
    patches = {"stale": PATCH.replace("net + tax", "gross"), "long": PATCH + "+more\n", "outside": outside}
    project.write(
        {"cart.py": CART, "node_modules/x.js": ""} | {f"docs/{name}.diff": text for name, text in patches.items()}
    )
    started = python(f"open({str(project.outside / 'started')!r}, 'w')")
    controls = [control(str(n), "detected", started, plant=plant) for n, (plant, _) in enumerate(STALE)]
    dry, ran = project.run(*controls, flags=["--dry-run"]), project.run(*controls)
    assert (dry.code, ran.code, set(ran.outcomes)) == (2, 1, {"not-planted"})
    for (_, cause), case, line in zip(STALE, ran.cases.values(), dry.err.splitlines(), strict=True):
        assert cause in case["reason"] and cause in line
    assert not (project.outside / "started").exists() and not (project.outside / "owned").exists()


@posix
@pytest.mark.parametrize("file", ["link", "folder/precious", "folder/new", "dangling"])
def test_a_plant_through_a_link_out_of_the_tree_is_refused(project, file):
    away = project.outside / "away"
    away.mkdir()
    (away / "precious").write_text("x")
    for name, target in {"link": away / "precious", "folder": "../away", "dangling": away / "new"}.items():
        (project.root / name).symlink_to(target)
    before = fingerprint(away)
    case = project.run(control("c", "detected", checker(0, CLEAN), plant={"file": file, "write": "owned"})).case
    assert case["outcome"] == "not-planted" and "leads outside" in case["reason"]
    assert fingerprint(away) == before


def test_a_misspelt_test_path_fails_the_baseline(project):
    needs("pytest")
    project.write({"cart.py": CART})
    ran = project.run(control("c", "detected", checker="pytest", args=["tset"], plant=REPLACE, finding="*"))
    assert (ran.code, ran.outcomes) == (1, ["baseline-failed"])


def test_a_checker_that_rejects_everything_fails_the_baseline(project):
    project.write({"cart.py": CART})
    refuses = control("r", "refused", python("sys.exit('no')"), plant=REPLACE, finding={"message": "no"})
    assert (
        project.run(control("c", "detected", judging("True"), plant=REPLACE), refuses).outcomes
        == ["baseline-failed"] * 2
    )


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_the_baseline_runs_once_for_each_distinct_command(project, jobs):
    project.write({"cart.py": CART})
    log = project.outside / "log"
    log.mkdir()
    run = judging(
        f"not os.mkdir({str(log)!r} + '/' + os.urandom(8).hex()) and 'net + tax' not in open('cart.py').read()"
    )
    same = [control(str(n), "detected", run, plant=REPLACE, finding="c" + "*" * n) for n in range(1, 4)]
    other = control("other", "detected", run, plant=REPLACE, env={"A": "1"})
    assert project.run(*same, other, flags=["--jobs", jobs]).outcomes == ["ok"] * 4
    assert len(list(log.iterdir())) == 4 + 2


def test_a_missed_plant_shows_its_diff_and_annotates_the_users_line(project):
    project.in_actions()
    project.write({"api/cart.py": CART})
    ran = project.run(
        control("c", "detected", checker(0, CLEAN, before="print(os.getcwd())"), plant=REPLACE), cwd="api"
    )
    assert ran.annotations()[0].startswith("::error file=api/cart.py,line=2,")
    assert "```diff\n" + PATCH in project.summary
    assert ran.case["output"] == str(project.root / "api")
    assert str(project.temp) not in ran.out + project.summary


@posix
@pytest.mark.parametrize("package", ["src/shop", "shop"])
def test_an_editable_install_does_not_hide_the_plant(project, wheels, package):
    project.env |= wheels
    project.write(
        {
            "pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n",
            f"{package}/__init__.py": CART,
            "tests/test_cart.py": "from shop import total\ndef test_total(): assert total(100, 20) == 120\n",
        }
    )
    venv = project.outside / "venv"
    project.call(PYTHON, "-m", "venv", venv)
    project.call(venv / "bin/pip", "install", "-q", "-e", ".", "pytest")
    project.env["PATH"] = f"{venv / 'bin'}{os.pathsep}{project.env['PATH']}"
    keys = {"checker": "pytest", "plant": REPLACE | {"file": f"{package}/__init__.py"}, "finding": "test_total"}
    ran = project.run(
        control("plain", "detected", **keys), control("isolated", "detected", prefix=["python", "-I", "-m"], **keys)
    )
    assert ran.outcomes == ["ok", "missed"]
    assert "editable install" in ran.cases["isolated"]["reason"]


def test_a_src_folder_never_shadows_the_standard_library(project):
    needs("pytest")
    project.write(
        {
            "src/types.py": "",
            "src/cart.py": CART,
            "test_a.py": "from src.cart import total\ndef test_a(): assert total(1, 2) == 3\n",
        }
    )
    assert (
        project.run(
            control("c", "detected", checker="pytest", plant=REPLACE | {"file": "src/cart.py"}, finding="test_a")
        ).code
        == 0
    )
