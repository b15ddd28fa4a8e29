"""Every run gets a clean copy, and nothing leaks back into the user's tree."""

import pytest
from samples import MARK
from support import (
    CLEAN,
    FILES_IN_COPY,
    control,
    detecting_if,
    fingerprint,
    needs,
    posix,
    python,
    real_tools,
    reporting,
    wait_for,
)

VANDALS = {
    "adds": "os.makedirs('new/deep'); open('new/deep/x', 'w'); open('sub/x', 'w')",
    "rewrites, keeping size and date": (
        "date = os.stat('sub/a').st_mtime_ns; open('sub/a', 'w').write('2'); os.utime('sub/a', ns=(date, date))"
    ),
    "removes everything": "import shutil; shutil.rmtree(os.getcwd())",
    "turns a file into a folder": "os.remove('sub/a'); os.mkdir('sub/a')",
    "turns a folder into a link": "os.rename('sub', 'moved'); os.symlink(os.environ['ORIGINAL'] + '/sub', 'sub')",
    "locks a folder": "os.chmod('sub/a', 0); os.chmod('sub', 0)",
}
CHECK_THAT_IT_IS_CLEAN = f"""\
import time
from pathlib import Path
files = {FILES_IN_COPY}
files.pop("mark", None)
assert files == dict([("sub/a", "1")]) and not os.path.islink("sub")
time.sleep(0.02)
"""


@posix
@pytest.mark.parametrize("damage", VANDALS.values(), ids=VANDALS)
def test_every_run_starts_from_a_clean_tree(project, damage):
    project.write({"sub/a": "1"})
    project.env["ORIGINAL"] = str(project.root)
    before = fingerprint(project.root)
    run = reporting(0, CLEAN, before=CHECK_THAT_IT_IS_CLEAN + damage)
    assert project.run(control("c", "pass", run, plant=MARK, repeat=2)).outcomes == ["ok"]
    assert fingerprint(project.root) == before
    assert list(project.temp.iterdir()) == []


@pytest.mark.parametrize("cache", ["in the copy", "elsewhere"])
def test_bytecode_from_the_same_second_never_hides_or_keeps_a_plant(project, cache):
    project.write({"rule.py": "BAD = 1 == 2\n", "other": ""})
    if cache == "elsewhere":
        project.env["PYTHONPYCACHEPREFIX"] = str(project.outside / "bytecode")
    run = detecting_if("__import__('rule').BAD")
    flip = {"file": "rule.py", "replace": "==", "with": "!="}
    pairs = (
        (control(f"flip-{n}", "detected", run, plant=flip), control(f"clean-{n}", "pass", run, plant=MARK))
        for n in range(4)
    )
    assert project.run(*(one for pair in pairs for one in pair)).outcomes == ["ok"] * 8


@real_tools
def test_a_fixer_repairs_no_later_run(project):
    needs("ruff")
    project.write({"x.py": "x = 1\n", "ruff.toml": "fix = true\nlint.select = ['F401']\n"})
    keys = {"checker": "ruff", "plant": {"file": "x.py", "append": "import os\n"}, "finding": "F401", "repeat": 2}
    fixes_afterwards = "ruff check --no-fix --output-format=sarif -o {report} || code=$?; ruff check; exit ${code-0}"
    fixes_first = ["ruff", "check", "--output-format=sarif", "-o", "{report}"]
    ran = project.run(
        control("after", "detected", fixes_afterwards, **keys), control("first", "detected", fixes_first, **keys)
    )
    assert ran.outcomes == ["ok", "missed"]


@posix
def test_a_killed_run_leaves_the_users_tree_as_it_was(project):
    project.write({"a": "1"})
    project.commit()
    before, started = fingerprint(project.root), project.outside / "started"
    hangs = (
        f"if os.path.exists('mark'):\n    gate = os.getppid(); open('a', 'w'); open({str(started)!r}, 'w')\n"
        "    while os.getppid() == gate: pass"
    )
    process = project.start(*project.run_words(control("c", "pass", reporting(0, CLEAN, before=hangs), plant=MARK)))
    wait_for(started.exists)
    process.kill()
    assert (project.finish(process).results, fingerprint(project.root)) == (None, before)


STATE = "{str(p): [p.stat().st_mode, p.stat().st_mtime_ns] for p in (Path('sub'), Path('sub/a'), Path('private'))}"


@posix
def test_modes_and_dates_are_the_users_in_every_run(project):
    project.write({"sub/a": "1", "private/key": ""})
    (project.root / "private").chmod(0o700)
    users = project.call(*python(f"from pathlib import Path; print({STATE})"))
    checks = f"from pathlib import Path\nassert 'BAD' in open('sub/a').read() or {STATE} == {users.strip()}"
    run = reporting(0, CLEAN, before=checks, after="os.chmod('sub', 0o777); os.chmod('private', 0o755)")
    plants = [{"file": "sub/a", "append": "BAD"}, MARK]
    assert project.run(*(control(str(n), "pass", run, plant=plant) for n, plant in enumerate(plants))).code == 0


@pytest.mark.parametrize("place", ["os.environ['GITHUB_WORKSPACE']", "'..'", "'../../..'"])
def test_what_a_run_leaves_around_the_copy_is_gone_for_the_next(project, place):
    project.write({"repos/app/a": ""})
    project.in_actions()
    run = reporting(0, CLEAN, before=f"open(os.path.join({place}, 'left'), 'x')")
    assert project.run(control("c", "pass", run, plant=MARK, repeat=2), cwd="repos/app").outcomes == ["ok"]


def test_repeats_do_not_push_a_plants_date_into_the_future(project):
    project.write({"a": ""})
    run = reporting(0, CLEAN, before="import time; assert os.stat('a').st_mtime <= time.time() + 1")
    assert project.run(control("c", "pass", run, plant={"file": "a", "append": "x"}, repeat=10)).outcomes == ["ok"]
