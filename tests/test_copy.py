"""The throw-away copy: what it holds, that every run gets it clean, and that nothing leaks back."""

import json
import sys

import pytest
from support import CLEAN, PYTHON, checker, control, fingerprint, judging, needs, posix, wait_for

MARK = {"file": "mark", "write": "x"}
IMPORTS = "import json, subprocess, time; from pathlib import Path"


def seen_in_copy(project, expression, **options):
    """The value of a Python expression in the planted copy."""
    answer = project.outside / "answer"
    source = f"{IMPORTS}\nPath({str(answer)!r}).write_text(json.dumps({expression}))"
    ran = project.run(control("c", "pass", checker(0, CLEAN, before=source), plant=MARK), **options)
    assert ran.code == 0, ran.out
    return json.loads(answer.read_text())


FILES = "{p.as_posix(): p.read_text() for p in Path().rglob('*') if p.is_file() and '.git' not in str(p)}"


@pytest.mark.parametrize("in_git", [True, False])
def test_the_copy_holds_tracked_and_unignored_files_as_they_are_now(project, in_git):
    needs("git")
    project.write(
        {".gitignore": "*.log\nbuild/\n", "edited": "old", "deleted": "x", "a.log": "x", "build/data": "built"}
    )
    if in_git:
        project.commit()
    project.write({"edited": "new", "sub/untracked": "u"})
    (project.root / "deleted").unlink()
    assert seen_in_copy(project, FILES) == {"edited": "new", "sub/untracked": "u", "mark": "x"}
    assert seen_in_copy(project, FILES, workspace={"copy": ["build"]})["build/data"] == "built"


def test_without_git_everything_is_copied(project):
    project.write({"sub/a": "1"})
    project.env["PATH"] = str(project.temp)
    assert seen_in_copy(project, FILES) == {"sub/a": "1", "mark": "x"}


@posix
def test_modes_links_and_submodules_are_kept(project):
    project.write({"tool": "", "data": "inside", "../library/code": "lib", "../shared-file": "outside"})
    (project.root / "tool").chmod(0o755)
    for name, target in {"relative": "data", "absolute": project.root / "data", "out": "../shared-file"}.items():
        (project.root / name).symlink_to(target)
    project.commit("../library")
    project.commit()
    project.call(
        "git", "-c", "protocol.file.allow=always", "submodule", "-q", "add", project.outside / "library", "vendor"
    )
    links = "os.readlink('relative'), os.readlink('absolute'), open('out').read()"
    facts = f"[os.stat('tool').st_mode & 0o777, {links}, os.listdir('vendor')]"
    assert seen_in_copy(project, facts) == [0o755, "data", "data", "outside", ["code"]]


def test_the_copy_is_a_repository_with_the_plant_staged(project):
    project.write({"top.cfg": "", "api/a": "", "api/b.bat": "x\r\n", ".gitattributes": "*.bat text eol=crlf\n"})
    project.commit()
    project.env["TOOLPATH"] = str(project.root / "api")
    status = "subprocess.check_output(['git', 'status', '--porcelain'], text=True)"
    places = (
        "os.environ['PWD'], os.environ['TOOLPATH'], os.path.join(os.environ['GITHUB_WORKSPACE'], 'api'), os.getcwd()"
    )
    staged, above, *folders = seen_in_copy(project, f"[{status}, os.path.exists('../top.cfg'), {places}]", cwd="api")
    assert (staged, above, len(set(folders))) == ("A  api/mark\n", True, 1)
    assert folders[0].startswith(str(project.temp))


def test_a_folder_that_its_repository_ignores_is_copied_on_its_own(project):
    project.write({".gitignore": "unpacked/\n", "unpacked/a": "1"})
    project.commit()
    assert seen_in_copy(project, FILES, cwd="unpacked") == {"a": "1", "mark": "x"}


@posix
def test_git_in_the_copy_never_reaches_the_users_repository_even_from_a_hook(project):
    project.write({"a": "1"})
    project.commit()
    before = fingerprint(project.root)
    project.env |= {"GIT_DIR": str(project.root / ".git"), "GIT_INDEX_FILE": str(project.root / ".git/index")}
    assert seen_in_copy(project, "os.system('git rm -qf a && git commit -qm x && git tag v1 && git config a.b c')") == 0
    assert fingerprint(project.root) == before


@posix
def test_node_modules_is_linked_unless_link_says_otherwise(project):
    needs("git")
    project.write({".gitignore": "node_modules/\ncache/\n", "node_modules/x": "", "cache/x": ""})
    links = "[os.path.islink('node_modules'), os.path.islink('cache')]"
    assert seen_in_copy(project, links) == [True, False]
    assert seen_in_copy(project, links, workspace={"link": ["cache"]}) == [False, True]
    assert (project.root / "node_modules/x").exists() and (project.root / "cache/x").exists()
    case = project.run(control("c", "pass", ["x"], plant=MARK), workspace={"copy": ["gone"]}).case
    assert case["outcome"] == "not-planted" and "`gone`" in case["reason"]


@posix
def test_npm_workspaces_reach_the_planted_package(project):
    needs("node", "git")
    test = (
        "require('left'); require('right');require('node:test')('sum', () => require('node:assert')(require('@a/lib')))"
    )
    files = {"lib/index.js": "module.exports = true", "web/package.json": "{}", "web/a.test.js": test}
    installed = ("node_modules/left/index.js", "node_modules/@a/other/index.js", "web/node_modules/right/index.js")
    project.write(files | dict.fromkeys(installed, "") | {".gitignore": "node_modules/\n"})
    (project.root / "node_modules/@a/lib").symlink_to("../../lib")
    before = fingerprint(project.root)
    plant = {"file": "lib/index.js", "replace": "true", "with": "false"}
    ran = project.run(control("c", "detected", checker="node-test", cwd="web", plant=plant, finding="sum"))
    assert (ran.outcomes, fingerprint(project.root)) == (["ok"], before)


def test_a_file_that_git_privately_excludes_is_skipped_in_the_copy_too(project):
    needs("ruff")
    project.write({"a.py": "", "legacy/b.py": ""})
    project.commit()
    project.write({".git/info/exclude": "legacy/"})
    plant = {"file": "legacy/b.py", "append": "import os\n"}
    assert project.run(control("c", "detected", checker="ruff", plant=plant, finding="F401")).outcomes == ["missed"]


def test_a_checkout_in_a_subfolder_keeps_its_place_in_the_workspace(project):
    project.write({"repos/app/a": ""})
    project.commit("repos/app")
    project.in_actions()
    assert seen_in_copy(project, "Path(os.environ['GITHUB_WORKSPACE'], 'repos/app') == Path.cwd()", cwd="repos/app")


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


@posix
@pytest.mark.parametrize("damage", VANDALS.values(), ids=VANDALS)
def test_every_run_starts_from_a_clean_tree(project, damage):
    project.write({"sub/a": "1"})
    project.env["ORIGINAL"] = str(project.root)
    before = fingerprint(project.root)
    clean = f"assert {FILES} | {{'mark': 'x'}} == {{'sub/a': '1', 'mark': 'x'}} and not os.path.islink('sub')"
    run = checker(0, CLEAN, before=f"{IMPORTS}\n{clean}\ntime.sleep(0.02)\n{damage}")
    assert project.run(control("c", "pass", run, plant=MARK, repeat=2)).outcomes == ["ok"]
    assert (fingerprint(project.root), list(project.temp.iterdir())) == (before, [])


@pytest.mark.parametrize("cache", ["in the copy", "elsewhere"])
def test_bytecode_from_the_same_second_never_hides_or_keeps_a_plant(project, cache):
    project.write({"rule.py": "BAD = 1 == 2\n", "other": ""})
    if cache == "elsewhere":
        project.env["PYTHONPYCACHEPREFIX"] = str(project.outside / "bytecode")
    run = judging("__import__('rule').BAD")
    flip = {"file": "rule.py", "replace": "==", "with": "!="}
    pairs = (
        (control(f"flip-{n}", "detected", run, plant=flip), control(f"clean-{n}", "pass", run, plant=MARK))
        for n in range(4)
    )
    assert project.run(*(one for pair in pairs for one in pair)).outcomes == ["ok"] * 8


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
        *checker(0, CLEAN, before="open(sys.executable + '.used', 'w'); assert not os.path.exists('.tox/py')")[1:],
    ]
    assert project.run(control("c", "pass", run, prefix=["uv", "run"], plant=MARK)).outcomes == ["ok"]
    assert fingerprint(project.root) == before


def test_actionlint_sees_a_new_workflow_in_a_folder_that_is_no_repository(project):
    needs("actionlint", "git")
    workflow = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: 'true'\n"
    project.write({".github/workflows/a.yml": workflow})
    plant = {"file": ".github/workflows/new.yml", "write": workflow.replace("ubuntu-latest", "ubuntu-1")}
    assert project.run(control("c", "detected", checker="actionlint", plant=plant, finding="runner-label")).code == 0


@posix
def test_a_killed_run_leaves_the_users_tree_as_it_was(project):
    project.write({"a": "1"})
    project.commit()
    before, started = fingerprint(project.root), project.outside / "started"
    hangs = (
        f"if os.path.exists('mark'):\n    gate = os.getppid(); open('a', 'w'); open({str(started)!r}, 'w')\n"
        "    while os.getppid() == gate: pass"
    )
    process = project.start(*project.run_words(control("c", "pass", checker(0, CLEAN, before=hangs), plant=MARK)))
    wait_for(started.exists)
    process.kill()
    assert (project.finish(process).results, fingerprint(project.root)) == (None, before)
