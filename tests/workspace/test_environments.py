"""Each Python environment of the project has a stand-in in the copy, and stays as it was."""

import os
import sys

import pytest
from samples import CART, MARK, REPLACE
from support import PYTHON, control, fingerprint, needs, posix, real_tools, seen_in_copy
from workflows import WORKFLOW, step_control, workflow

pytestmark = posix

SHOP = {
    "pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\n"
    "optional-dependencies.test = ['pytest']\n",
    "src/shop/__init__.py": CART,
    "tests/test_cart.py": "from shop import total\ndef test_total(): assert total(100, 20) == 120\n",
    ".gitignore": ".venv\n.tox\n*.egg-info\n__pycache__\n",
}
FAULT = {"checker": "pytest", "plant": REPLACE | {"file": "src/shop/__init__.py"}, "finding": "test_total"}


def add_tool(project, environment, *, is_large=False):
    """Install the package `dep` and the program `tool`, which prints its Python's prefix and the package's word."""
    (site,) = environment.glob("lib/*/site-packages")
    tool = f"#!{environment}/bin/python\nimport sys, dep\nprint(sys.prefix, dep.WORD)\n"
    record = "dep/__init__.py,,\ndep-1.dist-info/METADATA,,\ndep-1.dist-info/RECORD,,\n../../../bin/tool,,\n"
    project.write({site / "dep/__init__.py": "WORD = 'real'\n", environment / "bin/tool": tool})
    metadata = "Metadata-Version: 2.1\nName: dep\nVersion: 1\n"
    project.write({site / "dep-1.dist-info/METADATA": metadata, site / "dep-1.dist-info/RECORD": record})
    (environment / "bin/tool").chmod(0o755)
    if is_large:
        with open(site / "dep/model", "wb") as sparse:
            sparse.truncate(2**30)
    return environment


def make(project, path, **options):
    project.call(PYTHON, "-m", "venv", "--without-pip", path)
    return add_tool(project, project.root / path, **options)


def state(folder):
    """Like a fingerprint, but with the dates in place of the content, as one file may be very large."""
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in folder.rglob("*")}


def said(project, script, **options):
    return seen_in_copy(project, f"subprocess.check_output(['bash', '-ec', {script!r}], text=True)", **options).split()


SPOILS = """python -c 'import dep; open(dep.__file__, "w").write("WORD = 1")'; rm "$(command -v tool)" """


@pytest.mark.parametrize("path", [".venv", ".tox/py", ".nox/tests", "api/env"])
@pytest.mark.parametrize("in_git", ["ignored", "unignored", "ignoring itself", "no repository"])
def test_an_environment_in_the_tree_works_and_keeps_what_is_done_to_it(project, path, in_git):
    project.write({"api/a": "", ".gitignore": ".venv\n.tox\n.nox\nenv\n" if in_git == "ignored" else ""})
    if in_git != "no repository":
        project.commit()
    environment = make(project, path)
    project.write({f"{path}/.gitignore": "*"} if in_git == "ignoring itself" else {})
    before = fingerprint(environment)
    script = f"pwd; {path}/bin/tool; . {path}/bin/activate; tool; git status --short | grep -v mark || true; {SPOILS}"
    cwd, *answers = said(project, script)
    assert (answers, fingerprint(environment)) == ([f"{cwd}/{path}", "real"] * 2, before)


@pytest.mark.parametrize("how", ["active", "on PATH with the project", "behind a link", "named through a link"])
def test_an_environment_outside_the_tree_has_a_stand_in_too(project, how):
    (project.outside / "alias").symlink_to(".")
    environment = make(project, project.outside / ("alias/env" if how == "named through a link" else "env"))
    if how == "behind a link":
        (project.root / "venv").symlink_to(environment)
    elif how == "on PATH with the project":
        project.write({next(environment.glob("lib/*/site-packages")) / "shop.pth": str(project.root)})
    else:
        project.env["VIRTUAL_ENV"] = str(environment)
    project.env["PATH"] = f"{environment}/bin{os.pathsep}{project.env['PATH']}"
    before = fingerprint(environment)
    prefix, word = said(project, f"tool; {SPOILS}")
    assert (prefix.startswith(str(project.temp)), word, fingerprint(environment)) == (True, "real", before)


def test_an_environment_that_was_copied_with_its_project_does_not_lead_to_the_first(project):
    first = make(project, project.outside / "first/.venv")
    project.call("cp", "-a", first, ".venv")
    before = fingerprint(first)
    cwd, prefix, _ = said(project, f"pwd; . .venv/bin/activate; tool; {SPOILS}")
    assert (prefix, fingerprint(first)) == (f"{cwd}/.venv", before)


def test_link_shares_an_environment(project):
    environment = make(project, ".venv")
    assert said(project, ".venv/bin/tool", workspace={"link": [".venv"]}) == [str(environment), "real"]


def test_what_was_built_beside_the_sources_of_an_editable_install_comes_along(project):
    project.write({".gitignore": "_version.py\n", "src/shop/__init__.py": "", "src/shop/_version.py": "print('built')"})
    project.commit()
    project.write({next(make(project, ".venv").glob("lib/*/site-packages")) / "shop.pth": str(project.root / "src")})
    assert said(project, ".venv/bin/python -c 'import shop._version'") == ["built"]


def test_a_large_environment_lends_its_packages_and_refuses_a_change_to_them(project):
    environment = make(project, ".venv", is_large=True)
    before = state(environment)
    script = f". .venv/bin/activate; pwd; tool; find .venv -name model; {{ {SPOILS}; }} 2>&1 | tail -1"
    cwd, prefix, word, *refusal = said(project, script)
    assert (prefix, word, state(environment)) == (f"{cwd}/.venv", "real", before)
    assert "only borrows this package" in " ".join(refusal)


def test_copy_gives_a_large_environment_its_own_packages(project):
    environment = make(project, ".venv", is_large=True)
    before = state(environment)
    script = f". .venv/bin/activate; {SPOILS}; python -c 'import dep; print(dep.WORD)'"
    assert (said(project, script, workspace={"copy": [".venv"]}), state(environment)) == (["1"], before)


@real_tools
@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("installer", ["uv pip", f"{PYTHON} -m pip --python .venv"])
def test_an_installer_sees_the_packages_and_changes_only_the_stand_in(project, wheels, installer, is_large):
    needs("uv")
    project.env |= wheels | {"UV_NO_CACHE": "1", "UV_FIND_LINKS": wheels["PIP_FIND_LINKS"], "UV_OFFLINE": "1"}
    environment = make(project, ".venv", is_large=is_large)
    before, yes = state(environment), "-y" * ("uv pip" not in installer)
    changes = f"{installer} uninstall -q {yes} dep; {installer} install -q colorama"
    script = f"{installer} freeze; {changes}; test ! -e .venv/bin/tool; .venv/bin/python -c 'import colorama'"
    assert (said(project, script), state(environment)) == (["dep==1"], before)


def prove(project, install, *checks):
    """Install as an earlier step would. Then each check must hold, and leave the tree as it was."""
    project.write(SHOP | {WORKFLOW: workflow("".join(f"- run: {script}\n" for script in (install, *checks)))})
    project.commit()
    project.call("bash", "-ec", install)
    before = fingerprint(project.root)
    ran = project.run(*(step_control(check, str(number), **FAULT) for number, check in enumerate(checks)))
    assert ran.outcomes == ["ok"] * len(checks), ran.out
    assert fingerprint(project.root) == before


@real_tools
def test_a_job_that_installs_with_uv(project, wheels):
    needs("uv")
    project.write({"uv.toml": f"no-index = true\noffline = true\nfind-links = [{wheels['PIP_FIND_LINKS']!r}]\n"})
    project.env |= {"UV_PYTHON": sys._base_executable, "UV_CACHE_DIR": str(project.outside / "cache")}
    install = "printf '[tool.uv]\\npackage = true\\n' >> pyproject.toml; uv sync --all-extras"
    prove(project, install, "uv run pytest", "uv run --no-sync .venv/bin/pytest", "uv run --no-editable pytest")


@real_tools
def test_a_job_that_installs_with_tox(project, wheels):
    needs("tox")
    project.env |= wheels
    project.write({"tox.ini": "[testenv]\nextras = test\ncommands = pytest\n"})
    prove(project, "tox run -e py --notest", "tox run -e py --skip-pkg-install")


@real_tools
@pytest.mark.parametrize(
    ("manager", "files", "makes", "asks"),
    [
        ("poetry", {"pyproject.toml": "[tool.poetry]\npackage-mode = false\n"}, "install", "env info --path"),
        ("pipenv", {"Pipfile": ""}, "run true", "--venv"),
    ],
)
def test_a_manager_finds_the_stand_in_and_leaves_no_environment_behind(project, manager, files, makes, asks):
    needs(manager)
    home = project.outside / "home"
    project.env |= {"POETRY_CACHE_DIR": str(home), "XDG_DATA_HOME": str(home), "VIRTUALENV_NO_SEED": "1"}
    project.write({f"api/{name}": text for name, text in files.items()})
    project.call(manager, *makes.split(), cwd="api")
    add_tool(project, project.root / project.call(manager, *asks.split(), cwd="api").strip())
    before = fingerprint(home / "virtualenvs")
    prefix, word = said(project, f"cd api; {manager} run tool")
    assert (prefix.startswith(str(project.temp)), word, fingerprint(home / "virtualenvs")) == (True, "real", before)


def test_uv_is_never_aimed_at_a_python_with_no_stand_in(project):
    project.env["UV_PROJECT_ENVIRONMENT"] = "/usr/local"
    assert seen_in_copy(project, "os.environ.get('UV_PROJECT_ENVIRONMENT')") is None


def test_each_job_has_a_stand_in_of_its_own(project):
    make(project, ".venv")
    waits = (
        f"mktemp {project.outside}/up-XXX; until [ $(ls {project.outside}/up-* | wc -l) -ge 2 ]; do sleep 0.05; done"
    )
    run = f'{waits}; test "$(.venv/bin/tool)" = "$PWD/.venv real" || exit 0; ! ls mark'
    keys = {"plant": MARK, "finding": {"message": "mark"}, "timeout": 60}
    controls = [control(name, "refused", run, env={"NAME": name}, **keys) for name in "ab"]
    assert project.run(*controls, flags=["--jobs", "2"]).outcomes == ["ok", "ok"]
