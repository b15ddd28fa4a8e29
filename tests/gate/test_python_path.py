"""Python imports the planted code, however the project is installed."""

import os
import sysconfig

import pytest
from samples import CART, MARK, REPLACE
from support import PYTHON, control, detecting_if, fingerprint, needs, posix, real_tools, seen_in_copy


@real_tools
@posix
@pytest.mark.parametrize(("package", "install"), [("src/shop", "-e."), ("shop", "-e."), ("src/shop", ".")])
def test_an_install_of_the_project_does_not_hide_the_plant(project, wheels, package, install):
    project.env |= wheels
    project.write(
        {
            "pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n",
            f"{package}/__init__.py": CART,
            "tests/test_cart.py": "from shop import total\ndef test_total(): assert total(100, 20) == 120\n",
        }
    )
    venv = project.outside / "venv"
    project.install(venv, install, "pytest")
    before = fingerprint(project.root), fingerprint(venv)
    project.env["PATH"] = f"{venv / 'bin'}{os.pathsep}{project.env['PATH']}"
    keys = {"checker": "pytest", "plant": REPLACE | {"file": f"{package}/__init__.py"}, "finding": "test_total"}
    ran = project.run(
        control("plain", "detected", **keys), control("isolated", "detected", prefix=["python", "-I", "-m"], **keys)
    )
    assert ran.outcomes == ["ok", "ok"], ran.out
    assert (fingerprint(project.root), fingerprint(venv)) == before


FINDER = """\
import sys
from importlib.util import spec_from_file_location
class Finder:
    def find_spec(name, path, target=None):
        return spec_from_file_location(name, "ROOT/src/shop/__init__.py") if name == "shop" else None
sys.meta_path.append(Finder)
"""
INSTALLS = {
    "a path": {"shop.pth": "ROOT/src"},
    "a finder": {"shop.pth": "import _shop_editable", "_shop_editable.py": FINDER},
    "a build": {
        "shop/__init__.py": "",
        "shop/cart.py": CART,
        "shop-1.dist-info/RECORD": "shop/__init__.py,,\nshop/cart.py,,\n",
        "shop-1.dist-info/direct_url.json": '{"archive_info": {}, "url": "file://ROOT/dist/shop-1.tar.gz"}',
    },
}


def python_with(project, files, base=PYTHON):
    """A Python that has no stand-in, like the system's, with these files among its packages."""
    project.write({"src/shop/__init__.py": "", "src/shop/cart.py": CART, "pyproject.toml": "[project]\n"})
    project.call(base, "-m", "venv", "--without-pip", project.outside / "system")
    (site,) = project.outside.glob("system/lib/*/site-packages")
    project.write({site / name: text.replace("ROOT", str(project.root)) for name, text in files.items()})
    return str(project.outside / "system/bin/python")


def outcome_with(project, interpreter, imports="shop.cart"):
    run = [interpreter, "-c", f"import {imports}; shop.cart.total(1, 2) == 3 or exit('wrong sum')"]
    plant = REPLACE | {"file": "src/shop/cart.py"}
    return project.run(control("c", "refused", run, plant=plant, finding={"message": "wrong sum"})).case["outcome"]


@posix
@pytest.mark.parametrize("install", INSTALLS)
def test_any_python_imports_the_project_from_the_copy(project, install):
    interpreter = python_with(project, INSTALLS[install])
    before = fingerprint(project.root)
    assert (outcome_with(project, interpreter), fingerprint(project.root)) == ("ok", before)


@posix
@pytest.mark.parametrize("is_large", [False, True])
def test_a_build_in_a_stand_in_has_the_fault_and_is_still_imported_from_there(project, is_large):
    """A coverage threshold may measure that very folder."""
    python_with(project, INSTALLS["a build"])
    project.env["VIRTUAL_ENV"] = str(environment := project.outside / "system")
    project.env["PATH"] = f"{environment}/bin{os.pathsep}{project.env['PATH']}"
    (site,) = environment.glob("lib/*/site-packages")
    with open(site / "model", "wb") as sparse:
        sparse.truncate(2**30 * is_large)
    before = fingerprint(site / "shop")
    checks = "shop.cart" if is_large else "shop.cart; assert 'site-packages' in shop.cart.__file__"
    assert (outcome_with(project, "python", checks), fingerprint(site / "shop")) == ("ok", before)


@posix
def test_an_installed_build_keeps_what_only_the_build_has(project):
    interpreter = python_with(project, INSTALLS["a build"] | {"shop/built.py": ""})
    assert outcome_with(project, interpreter, "shop.built, shop.cart") == "ok"


@posix
@pytest.mark.parametrize("origin", ["", '{"url": "file://ROOT-other"}'])
def test_a_release_from_elsewhere_is_not_taken_for_the_project(project, origin):
    """CI would test that release too, and so miss the fault."""
    interpreter = python_with(project, INSTALLS["a build"] | {"shop-1.dist-info/direct_url.json": origin})
    assert outcome_with(project, interpreter) == "false-success"


def test_the_hook_leaves_pythons_path_and_another_sitecustomize_as_they_are(project):
    project.write({"../own/sitecustomize.py": "RAN = True"})
    project.env["PYTHONPATH"] = str(project.outside / "own")
    asks = [PYTHON, "-c", "import sys, sitecustomize; print(sys.path, sitecustomize.RAN)"]
    assert seen_in_copy(project, f"subprocess.check_output({asks}, text=True)") == project.call(*asks)


@real_tools
@posix
@pytest.mark.parametrize("interpreter", ["python3.9", "python3.14"])
def test_the_hook_works_in_an_old_python_and_a_new_one(project, interpreter):
    needs(interpreter)
    assert outcome_with(project, python_with(project, INSTALLS["a path"], interpreter)) == "ok"


@real_tools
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


def test_a_folder_that_would_hide_a_standard_module_is_kept_off_the_path(project):
    project.write({"src/secrets.py": "", "lib/cart.py": ""})
    run = detecting_if(
        "os.path.exists('mark')", before="assert {'src', 'lib'} & set(map(os.path.basename, sys.path[:3])) == {'lib'}"
    )
    assert project.run(control("c", "detected", run, python_path=["src", "lib"], plant=MARK)).outcomes == ["ok"]


NOT_INSTALLED = {
    "src/shop/__init__.py": "def total(net: int) -> int:\n    return net + 1\n",
    "src/shop/py.typed": "",
    "tests/use.py": "from shop import total\n",
    "tests/test_a.py": (
        "import pytest\ndef test_other(): pass\ndef test_total(): assert pytest.importorskip('shop').total(1) == 2\n"
    ),
    "mypy.ini": "[mypy]\nignore_missing_imports = True\nfiles = tests/use.py\n",
}
UNSEEN_WITHOUT_AN_INSTALL = {
    "pytest": {"plant": {"file": "src/shop/__init__.py", "replace": " + 1", "with": ""}, "finding": "test_total"},
    "mypy": {"plant": {"file": "tests/use.py", "append": "total('x')\n"}, "finding": "arg-type"},
}


@real_tools
@posix
@pytest.mark.parametrize("name", UNSEEN_WITHOUT_AN_INSTALL)
def test_a_built_in_does_not_make_up_for_a_package_that_ci_cannot_import(project, name):
    needs(name)
    project.write(NOT_INSTALLED)
    keys = {"checker": name, **UNSEEN_WITHOUT_AN_INSTALL[name]}
    ran = project.run(
        control("as in CI", "detected", **keys),
        control("asked for", "detected", python_path=["src"], **keys),
        control("importable", "detected", env={"PYTHONPATH": "{root}/src"}, **keys),
    )
    assert ran.outcomes == ["missed", "ok", "ok"]


@posix
def test_a_script_that_adds_to_an_empty_pythonpath_gets_the_current_folder_as_in_ci(project):
    project.write({"top.py": "", "scripts/check.py": "import os, top\nos.path.exists('mark') and exit('marked')"})
    run = f"PYTHONPATH=$PYTHONPATH:src {PYTHON} scripts/check.py"
    assert project.run(control("c", "refused", run, plant=MARK, finding={"message": "marked"})).outcomes == ["ok"]


@real_tools
@posix
def test_coverage_does_not_measure_the_hook(project):
    needs("coverage")
    interpreter = python_with(project, INSTALLS["a finder"] | {"tools.pth": sysconfig.get_path("purelib")})
    project.write({"a.py": "import shop.cart\n"})
    script = f"{interpreter} -m coverage run a.py; {interpreter} -m coverage report"
    report = seen_in_copy(project, f"subprocess.getoutput({script!r})")
    assert ("src/shop/cart.py" in report, "sitecustomize" in report) == (True, False), report
