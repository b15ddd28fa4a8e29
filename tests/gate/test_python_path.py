"""Python imports the planted code, or the reason says why it may not have."""

import os

import pytest
from samples import CART, REPLACE
from support import CLEAN, control, needs, posix, real_tools, reporting


@real_tools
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
    project.install(venv, "-e", ".", "pytest")
    project.env["PATH"] = f"{venv / 'bin'}{os.pathsep}{project.env['PATH']}"
    keys = {"checker": "pytest", "plant": REPLACE | {"file": f"{package}/__init__.py"}, "finding": "test_total"}
    ran = project.run(
        control("plain", "detected", **keys), control("isolated", "detected", prefix=["python", "-I", "-m"], **keys)
    )
    assert ran.outcomes == ["ok", "missed"]
    assert "Python runs with `-I`" in ran.cases["isolated"]["reason"]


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


def missed_reason(project, run):
    project.write({"src/cart.py": CART})
    case = project.run(control("c", "detected", run, python_path=["src"], plant=REPLACE | {"file": "src/cart.py"})).case
    assert case["outcome"] == "missed"
    return case["reason"]


def test_a_miss_names_the_module_that_kept_its_folder_off_the_path(project):
    project.write({"src/secrets.py": ""})
    assert "secrets.py` was left out of `python-path`" in missed_reason(project, reporting(0, CLEAN))


def test_a_miss_names_no_cause_without_evidence(project):
    assert "editable" not in missed_reason(project, reporting(0, CLEAN))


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
    assert "Nothing in `src` is installed" in ran.cases["as in CI"]["reason"]
