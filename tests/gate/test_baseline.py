"""A baseline runs once for each command and environment, and its failure says how to mend it."""

import re
import tomllib

import pytest
from samples import CART, MARK, REPLACE
from support import PYTHON, control, detecting_if, needs, posix, python, real_tools

COUNTS_ITS_RUNS = "os.mkdir(os.path.join(os.environ['RUNS'], os.urandom(8).hex()))"
IS_FAULTY = "'net + tax' not in open('cart.py').read()"


@pytest.fixture
def runs(project):
    project.write({"cart.py": CART})
    (folder := project.outside / "runs").mkdir()
    project.env["RUNS"] = str(folder)
    return lambda: len(list(folder.iterdir()))


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_the_baseline_runs_once_for_each_distinct_command(project, runs, jobs):
    run = detecting_if(IS_FAULTY, before=COUNTS_ITS_RUNS)
    same = [control(str(n), "detected", run, plant=REPLACE, finding="c" + "*" * n) for n in range(1, 4)]
    other = control("other", "detected", run, plant=REPLACE, env={"A": "1"})
    assert project.run(*same, other, flags=["--jobs", jobs]).outcomes == ["ok"] * 4
    assert runs() == 4 + 2


def reads_lines(name, run, pattern, report="stdout", **keys):
    reading = {"format": "lines", "report": report, "pattern": pattern, "finding": "*"}
    return control(name, "detected", run, plant=REPLACE, **reading, **keys)


def test_controls_that_read_a_command_in_different_ways_share_its_baseline(project, runs):
    prints = f"{COUNTS_ITS_RUNS}\nif {IS_FAULTY}: print('E1 wrong'); print('E2 wrong', file=sys.stderr)"
    run = detecting_if(IS_FAULTY, before=prints)
    ran = project.run(
        reads_lines("stdout", run, "(?P<id>E1)", env={"A": "1", "B": "2"}),
        reads_lines("stderr", run, "(?P<id>E2)", "stderr", env={"B": "2", "A": "1"}, timeout=100),
        control("refusal", "refused", run, plant=REPLACE, finding={"message": "wrong"}, env={"A": "1", "B": "2"}),
        control("native", "detected", run, plant=REPLACE, commit=True, env={"A": "1", "B": "2"}),
    )
    assert (ran.outcomes, runs()) == (["ok"] * 4, 4 + 1)


def test_each_control_judges_the_shared_baseline_for_itself(project, runs):
    run = python(f"{COUNTS_ITS_RUNS}\nprint('W1 always')\nif {IS_FAULTY}: print('E1 wrong'); sys.exit(3)")
    ran = project.run(reads_lines("a", run, "(?P<id>E1)"), reads_lines("b", run, "(?P<id>[EW]1)"))
    assert (ran.outcomes, runs()) == (["ok", "baseline-failed"], 1 + 1)


IGNORED = {
    ".gitignore": "_version.py\nbuild/\n*.so\n*.cfg\n.venv\ngenerated\nnode_modules\n",
    "src/shop/_version.py": "",
    "src/shop/_fast.abi3.so": "",
    "other/_version.py": "",
    "build/data.txt": "",
    "my [old] file.cfg": "",
    "web/generated/client.js": "",
    "src/shop/__init__.py": "",
    "other/a": "",
    "web/a": "",
}


def reason_after(project, run, **tables):
    case = project.run(control("c", "refused", run, plant=MARK, finding={"message": "x"}), **tables).case
    assert case["outcome"] == "baseline-failed"
    return case["reason"]


def advised(reason):
    line = re.search(r"Write `(copy = .*)` under `\[workspace\]`", reason)
    return tomllib.loads(line[1])["copy"] if line else []


@pytest.mark.parametrize(
    ("output", "paths"),
    [
        ("ModuleNotFoundError: No module named 'shop._version'", ["src/shop/_version.py"]),
        ("ImportError: cannot import name '_fast' from 'shop'", ["src/shop/_fast.abi3.so"]),
        ("Error: Cannot find module './generated/client'", ["web/generated"]),
        ("cat: build/data.txt: No such file or directory", ["build"]),
        ("ls: cannot access 'build': No such file or directory", ["build"]),
        ("sh: cd: build: No such file or directory", ["build"]),
        ("can't read ROOT/other/_version.py.", ["other/_version.py"]),
        ("missing src\\shop\\_version.py", ["src/shop/_version.py"]),
        ("_version.py is missing", ["other/_version.py", "src/shop/_version.py"]),
        ("no my [old] file.cfg here", ["my [old] file.cfg"]),
        ("the build failed", []),
        ("error: could not build: no compiler", []),
        ("can't write build/new.txt", []),
        ("File /usr/lib/pip/_version.py, line 1", []),
        ("No module named 'shop.my_version'", []),
    ],
)
def test_the_reason_gives_the_line_for_an_ignored_file_that_the_output_names(project, output, paths):
    project.write(IGNORED)
    project.commit()
    assert advised(reason_after(project, python(f"sys.exit({output!r}.replace('ROOT', os.getcwd()))"))) == paths


@real_tools
def test_the_advised_line_keeps_the_old_entries_and_mends_the_baseline(project):
    needs("pytest")
    test = "import shop._version\nfrom cart import total\ndef test_total(): assert total(1, 2) == 3\n"
    project.write(IGNORED | {"cart.py": CART, "test_a.py": test})
    project.commit()
    tests = control("c", "detected", checker="pytest", plant=REPLACE, finding="test_total")
    paths = advised(project.run(tests, workspace={"copy": ["build"]}).case["reason"])
    assert paths == ["build", "src/shop/_version.py"]
    assert project.run(tests, workspace={"copy": paths}).outcomes == ["ok"]


@posix
@pytest.mark.parametrize("environment", [".venv", ".tox/py"])
def test_an_environment_is_never_said_to_be_lacking(project, environment):
    project.write(IGNORED | {".git/info/exclude": ".tox\n"})
    project.call(PYTHON, "-m", "venv", "--without-pip", environment)
    project.commit()
    reason = reason_after(project, [f"{environment}/bin/python", "-c", f"exit('{environment}/bin/python has failed')"])
    assert ("has failed" in reason, advised(reason)) == (True, [])


def test_the_built_ins_of_one_command_share_its_baseline(project, runs):
    run = python(f"{COUNTS_ITS_RUNS}\nsys.exit(0)")
    controls = [
        control(name, "detected", run, checker=name, format="console", plant=MARK, finding="*")
        for name in ("ruff", "mypy", "pytest", "pylint")
    ]
    assert (project.run(*controls).outcomes, runs()) == (["missed"] * 4, 4 + 1)
