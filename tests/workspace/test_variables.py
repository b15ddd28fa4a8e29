"""A variable that led to the user's tree leads to the copy, and nothing that a planted run builds gets out."""

import os

import pytest
from samples import MARK
from support import CLEAN, PYTHON, control, detecting_if, fingerprint, needs, posix, real_tools, reporting, seen_in_copy

from verdict_gate.tools.catalog import catalog

FAULT = {"file": "data/a", "append": "BAD"}


@pytest.fixture
def tree(project):
    project.write({".gitignore": "build/\n*.bin\n.tools/\n.venv/\nmodels/\nout\n", "data/a": "", "build/old": "old"})
    project.write({"data/big.bin": "big", "models/m": "m"})
    project.commit()
    return project


@posix
@pytest.mark.parametrize("where", ["job", "control"])
@pytest.mark.parametrize(
    "value", ["project/data/a", "project/build/../data/a", "to-project/data/a", "to-file", "project/inner/a"]
)
def test_a_path_in_the_tree_leads_to_the_copy(tree, value, where):
    (tree.outside / "to-project").symlink_to("project")
    (tree.outside / "to-file").symlink_to("project/data/a")
    (tree.root / "inner").symlink_to("data")
    own = {}
    (tree.env if where == "job" else own)["INPUT"] = f"{tree.outside}/{value}"
    run = detecting_if("'BAD' in open(os.environ['INPUT']).read()")
    assert tree.run(control("c", "detected", run, plant=FAULT, env=own)).outcomes == ["ok"]


def test_each_path_of_a_list_is_treated_on_its_own(tree):
    others = [f"{tree.root}-other", "relative", "", f"sqlite:///{tree.root}/data/a", f"http:/{tree.root}"]
    tree.env["INPUTS"] = os.pathsep.join([f"{tree.root / 'data'}{os.sep}", *others])
    cwd, value = seen_in_copy(tree, "[os.getcwd(), os.environ['INPUTS']]")
    assert value == os.pathsep.join([os.path.join(cwd, "data", ""), *others])


@pytest.mark.parametrize(("named", "file"), [("build", "old"), ("build/old", ""), ("data", "big.bin")])
def test_ignored_content_that_a_variable_names_comes_along_and_stays_the_users(tree, named, file):
    tree.env["PLACE"] = str(tree.root / named)
    before = fingerprint(tree.root)
    reads_and_spoils = f"[(path := Path(os.environ['PLACE'], {file!r})).read_text(), path.write_text('BAD')][0]"
    assert seen_in_copy(tree, reads_and_spoils) in ("old", "big")
    assert fingerprint(tree.root) == before


def test_a_variable_that_names_the_whole_tree_brings_nothing_along(tree):
    tree.env |= {"PROJECT": str(tree.root), "OLDPWD": str(tree.root / "build")}
    assert seen_in_copy(tree, "[os.environ['PROJECT'] == os.getcwd(), os.path.exists('build')]") == [True, False]


@posix
@pytest.mark.parametrize("named", ["build/new.log", "out/new.log", "fresh"])
def test_a_file_that_does_not_exist_yet_is_written_in_the_copy(tree, named):
    (tree.root / "out").symlink_to("build")
    tree.env["LOG"] = str(tree.root / named)
    before = fingerprint(tree.root)
    assert seen_in_copy(tree, "Path(os.environ['LOG']).write_text('x')") == 1
    assert fingerprint(tree.root) == before


@posix
@pytest.mark.parametrize("name", ["PATH", "TOOL"])
def test_an_installed_program_comes_along_with_its_other_files(tree, name):
    tree.write({".tools/x/bin/tool": '#!/bin/sh\ncat "$(dirname "$0")/../lib/word"', ".tools/x/lib/word": "works"})
    tool = tree.root / ".tools/x/bin/tool"
    tool.chmod(0o755)
    tree.env[name] = f"{tool.parent}:{tree.env['PATH']}" if name == "PATH" else str(tool)
    assert seen_in_copy(tree, "subprocess.getoutput('${TOOL:-tool}')") == "works"


@posix
def test_a_linked_folder_and_an_environment_of_conda_stay_where_they_are(tree):
    tree.write({".tools/conda/conda-meta/history": "", ".tools/conda/bin/python": ""})
    paths = {"CONDA_PREFIX": ".tools/conda", "PYTHON": ".tools/conda/bin/python", "MODEL": "models/m"}
    variables = {name: str(tree.root / path) for name, path in paths.items()}
    tree.env |= variables
    seen = f"[{{name: os.environ[name] for name in {list(paths)}}}, os.path.exists('.tools')]"
    assert seen_in_copy(tree, seen, workspace={"link": ["models"]}) == [variables, False]


@posix
@pytest.mark.parametrize("environment", [".venv", ".tools/deep/env"])
def test_a_path_in_a_virtual_environment_leads_to_its_stand_in(tree, environment):
    tree.call(PYTHON, "-m", "venv", "--without-pip", environment)
    tree.env["PYTHON"] = str(tree.root / environment / "bin/python")
    cwd, prefix = seen_in_copy(
        tree, "[os.getcwd(), subprocess.getoutput('$PYTHON -c \"import sys; print(sys.prefix)\"')]"
    )
    assert prefix == f"{cwd}/{environment}"


@posix
@pytest.mark.parametrize(("folder", "workspace"), [("node_modules", {}), ("models", {"link": ["models"]})])
def test_a_path_through_a_linked_folder_and_back_into_the_tree_leads_to_the_plant(tree, folder, workspace):
    tree.write({".git/info/exclude": "node_modules\n", f"{folder}/.bin/other": ""})
    (tree.root / folder / "own").symlink_to("../data")
    (tree.root / folder / ".bin/tool").symlink_to("../own/a")
    tree.env["TOOLS"] = str(tree.root / folder / ".bin")
    run = detecting_if("'BAD' in open(os.environ['TOOLS'] + '/tool').read()")
    assert tree.run(control("c", "detected", run, plant=FAULT), workspace=workspace).outcomes == ["ok"]


@posix
def test_the_environments_inside_a_named_folder_of_tools_can_be_reached(tree):
    tree.call(PYTHON, "-m", "venv", "--without-pip", ".tools/deep/env")
    tree.write({".tools/conda/conda-meta/history": ""})
    tree.env["TOOLS"] = str(tree.root / ".tools")
    seen = "[os.path.exists(os.environ['TOOLS'] + '/deep/env/bin/python'), os.path.realpath('.tools/conda')]"
    assert seen_in_copy(tree, seen) == [True, str(tree.root / ".tools/conda")]


def test_a_temporary_folder_inside_the_tree_is_not_copied_into_itself(tree):
    tree.env["TMPDIR"] = str(tree.root / "build")
    assert seen_in_copy(tree, "os.listdir(os.environ['TMPDIR'])") == ["old"]


@pytest.mark.parametrize("place", ["project/build", "shared", "../shared"])
def test_every_build_variable_names_an_empty_place_of_the_copys_own(tree, place):
    tree.write({"../shared/old": "old"})
    names = [*catalog().build_folders, *catalog().build_files]
    tree.env |= dict.fromkeys(names, place if place.startswith(".") else str(tree.outside / place))
    del tree.env["PYTHONPYCACHEPREFIX"]  # The checker's own Python would fill that folder.
    folders = [tree.root, tree.outside / "shared"]
    before = list(map(fingerprint, folders))
    checks = "os.makedirs(place, exist_ok=True); assert not os.listdir(place); os.mkdir(place + '/built')"
    builds = f"for place in set(filter(None, map(os.environ.get, {names}))): {checks}"
    assert tree.run(control("c", "pass", reporting(0, CLEAN, before=builds), plant=MARK, repeat=2)).outcomes == ["ok"]
    assert list(map(fingerprint, folders)) == before


@pytest.mark.parametrize(("place", "exists"), [("project/build", True), ("shared", True), ("absent", False)])
def test_a_build_folder_exists_if_the_users_does(tree, place, exists):
    tree.write({"../shared/old": "old"})
    tree.env["CARGO_TARGET_DIR"] = str(tree.outside / place)
    assert seen_in_copy(tree, "os.path.isdir(os.environ['CARGO_TARGET_DIR'])") == exists


def test_a_cache_that_is_switched_off_stays_so(tree):
    tree.env["MYPY_CACHE_DIR"] = os.devnull
    assert seen_in_copy(tree, "os.environ['MYPY_CACHE_DIR']") == os.devnull


@real_tools
@posix
@pytest.mark.parametrize("cache", ["MYPY_CACHE_DIR=$SHARED", "--cache-dir=$SHARED"])
def test_two_jobs_never_replay_each_others_findings_from_a_cache(project, cache):
    needs("mypy")
    project.write({"m.py": "a: int = 111\ndef untyped():\n    b: int = 111\n"})
    project.env["SHARED"] = shared = str(project.outside / "cache")
    project.env |= {} if cache.startswith("-") else {"MYPY_CACHE_DIR": shared}
    # Both faults are planted at once, but the second run waits until the first has filled the cache.
    run = f"""
    if grep -q "b: int = '" m.py; then until [ -e $SHARED.filled ]; do sleep 0.1; done; fi
    trap 'test $? = 0 || touch $SHARED.filled' EXIT
    mypy {cache if cache.startswith("-") else ""} m.py
    """
    plants = [{"file": "m.py", "replace": f"{name}: int = 111", "with": f"{name}: int = '1'"} for name in "ab"]
    controls = [
        control(str(n), "detected", run, checker="mypy", plant=plant, finding="assignment", timeout=120)
        for n, plant in enumerate(plants)
    ]
    assert project.run(*controls, flags=["--jobs", "2"]).outcomes == ["ok", "missed"]
