"""`init` on a project with real tools, and what the manifest that it writes then notices."""

import re
import shlex
import shutil
import tomllib

import pytest
from support import DATA, GATE, REPOSITORY, Project, fingerprint, linux, needs, posix, real_tools
from workflows import USES, WORKFLOW, act, audit

pytestmark = [posix, real_tools]

MANIFEST = ".github/verdict-gate.toml"
CI = """\
on: [push, pull_request]
jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Lint
        run: make lint
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Test
        run: pytest
"""
SHOP = {
    WORKFLOW: CI,
    "Makefile": "lint:\n\truff format --check\n\tmypy src\n\truff check\n",
    "pyproject.toml": "[tool.ruff]\n\n[tool.ruff.format]\n\n[tool.ruff.lint]\nselect = ['F']\n\n[tool.mypy]\n\n"
    "[tool.pytest.ini_options]\npythonpath = ['src']\n",
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "def total(net: int, tax: int) -> int:\n    return net + tax\n",
    "src/shop/tax.py": "RATE = 20\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_total():\n    assert total(100, 20) == 120\n",
    "tests/test_tax.py": "from shop.tax import RATE\n\n\ndef test_rate():\n    assert RATE == 20\n",
    ".gitignore": "__pycache__\n",
}


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    """The shop after `init --yes`, with its tree as it was before, and what `init` printed."""
    needs("git", "make", "ruff", "mypy", "pytest")
    project = Project(tmp_path_factory.mktemp("adopted"))
    # With one cache for all copies, mypy reads the standard library only once.
    project.env["MYPY_CACHE_DIR"] = str(project.outside / "mypy")
    project.write(SHOP)
    project.commit()
    return project, fingerprint(project.root), project.gate("init", "--yes")


@pytest.fixture
def shop(project, adopted):
    shutil.copytree(adopted[0].root, project.root, dirs_exist_ok=True)
    project.env["MYPY_CACHE_DIR"] = adopted[0].env["MYPY_CACHE_DIR"]
    return project


def test_it_writes_a_control_for_each_tool_and_changes_nothing_else(adopted):
    project, before, ran = adopted
    assert ran.code == 0, ran.out + ran.err
    controls = tomllib.loads((project.root / MANIFEST).read_text())["control"]
    assert {control["id"]: control["sweep"] for control in controls} == {
        "lint/ruff-format": True,
        "lint/mypy": {"except": ["tests/**"]},
        "lint/ruff": True,
        "test/pytest": True,
    }
    assert "tests/ (2): test_cart.py, test_tax.py" in ran.out
    after = fingerprint(project.root)
    del after[project.root / MANIFEST]
    assert (after, list(project.temp.iterdir())) == (before, [])


def test_the_tutorial_can_be_followed(adopted, shop):
    tutorial = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    blocks = [text for _, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", tutorial)]
    its_workflow, findings, mypys_control, commands, red_log, gate_step = blocks
    assert its_workflow == CI
    assert findings in adopted[2].out
    assert gate_step in adopted[2].out
    assert mypys_control in (shop.root / MANIFEST).read_text()
    script = f'verdict-gate() {{ {shlex.join(GATE)} "$@"; }}\n{commands}make -s lint > /dev/null'
    assert shop.call("bash", "-c", script).endswith(red_log)


def test_run_is_green_the_audit_only_lacks_gate_steps_and_a_second_init_changes_nothing(shop):
    before = fingerprint(shop.root)
    assert {rule for case in audit(shop).results["cases"] for rule in case["rules"]} == {"no-gate-step"}
    again = shop.gate("init")
    assert (again.code, fingerprint(shop.root)) == (0, before)
    assert "nothing to add" in again.out
    ran = shop.gate("run", "--results", shop.results_file)
    assert (ran.code, ran.outcomes) == (0, ["ok"] * 4)


def test_the_manifest_of_the_first_releases_init_still_holds(shop):
    stored = DATA / "first-init"
    shutil.copy(stored / "manifest.toml", shop.root / MANIFEST)
    shutil.copy(stored / "more.yml", shop.root / ".github/workflows")
    ran = shop.gate("run", "--results", shop.results_file)
    assert (ran.code, ran.outcomes, ran.results["coverage"]) == (0, [*["ok"] * 5, "skipped"], [])
    assert shop.gate("audit").code == 0


@linux
def test_the_printed_steps_prove_each_job_under_act(adopted, shop):
    steps = re.findall(r"(?m)^      - uses: OWNER.*\n.*\n +only: .*\n", adopted[2].out)
    text = CI.replace("  test:\n", f"{steps[0]}  test:\n") + steps[1]
    done = act(shop, text.replace("OWNER/verdict-gate@v1", USES))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 of 3 checks proved" in done.stdout
    assert "1 of 1 check proved" in done.stdout
    audited = shop.gate("audit", "--strict")
    assert (audited.code, "warning" in audited.out) == (0, False)


PYPROJECT, PYTEST = "pyproject.toml", "[tool.pytest.ini_options]\n"
# Each is the control that must notice, its outcome, and the edit: a file, a text in it, and what takes its place.
NEUTERINGS = {
    "a rule family is dropped": ("lint/ruff", "missed", PYPROJECT, "['F']", "['E9']"),
    "one rule is left": ("lint/ruff", "missed", PYPROJECT, "['F']", "['F401']"),
    "ruff excludes a package": ("lint/ruff", "missed", PYPROJECT, "[tool.ruff]", "[tool.ruff]\nexclude = ['shop']"),
    "ruff only fixes": ("lint/ruff", "missed", PYPROJECT, "[tool.ruff]", "[tool.ruff]\nfix-only = true"),
    "format.exclude": ("lint/ruff-format", "missed", PYPROJECT, "format]", "format]\nexclude = ['**/tax.py']"),
    "ignore_errors": (
        "lint/mypy",
        "missed",
        PYPROJECT,
        "[tool.mypy]",
        "[[tool.mypy.overrides]]\nmodule = 'shop.tax'\nignore_errors = true",
    ),
    "a file switches mypy off": ("lint/mypy", "missed", "src/shop/tax.py", "RATE", "# mypy: ignore-errors\nRATE"),
    "-k picks some tests": ("test/pytest", "missed", PYPROJECT, PYTEST, f"{PYTEST}addopts = '-k total'\n"),
    "-k drops a file": ("test/pytest", "missed", PYPROJECT, PYTEST, f"{PYTEST}addopts = '-k \"not tax\"'\n"),
    "testpaths is cut": ("test/pytest", "missed", PYPROJECT, PYTEST, f"{PYTEST}testpaths = ['tests/test_tax.py']\n"),
    "a file is ignored": ("test/pytest", "missed", WORKFLOW, "run: pytest", "run: pytest --ignore tests/test_tax.py"),
    "|| true in make": ("lint/mypy", "bypassed", "Makefile", "mypy src", "mypy src || true"),
    "| tee in make": ("lint/mypy", "bypassed", "Makefile", "mypy src", "mypy src | tee log"),
    "a minus in make": ("lint/ruff", "bypassed", "Makefile", "\truff check", "\t-ruff check"),
    "; joins two lines": ("lint/mypy", "bypassed", "Makefile", "src\n\truff", "src; ruff"),
    "a line is deleted": ("lint/ruff", "missed", "Makefile", "\truff check\n", ""),
    "--check is dropped": ("lint/ruff-format", "bypassed", "Makefile", " --check", ""),
    "a path is dropped": ("lint/mypy", "missed", "Makefile", "mypy src", "mypy src/shop/cart.py"),
    "|| true in the step": ("lint/ruff", "bypassed", WORKFLOW, "make lint", "make lint || true"),
    "| tee in the step": ("test/pytest", "bypassed", WORKFLOW, "run: pytest", "run: pytest | tee log"),
    "continue-on-error": ("test/pytest", "bypassed", WORKFLOW, "pytest\n", "pytest\n        continue-on-error: true\n"),
    "the step is deleted": ("test/pytest", "bypassed", WORKFLOW, "      - name: Test\n        run: pytest\n", ""),
    "the workflow is deleted": ("test/pytest", "bypassed", WORKFLOW, CI, ""),
}


# What the reason must then say of the cause.
CAUSES = {
    "ruff excludes a package": "`exclude = shop` at `pyproject.toml:2` leaves out those files.",
    "ignore_errors": "`ignore_errors = true` at `pyproject.toml:10` weakens the check for that file. Change that",
    "a file switches mypy off": "`# mypy: ignore-errors` at `src/shop/tax.py:1` weakens the check for that file.",
    "testpaths is cut": "`testpaths = tests/test_tax.py` at `pyproject.toml:11` leaves out that file.",
    "a file is ignored": "`--ignore tests/test_tax.py` in the command leaves out that file.",
    "a path is dropped": "`src/shop/cart.py` in the command leaves out",
}


@pytest.mark.parametrize("name", NEUTERINGS)
def test_the_manifest_is_red_after_a_neutering(shop, name):
    control_id, outcome, file, old, new = NEUTERINGS[name]
    assert SHOP[file].count(old) == 1
    shop.write({file: SHOP[file].replace(old, new)})
    if old == SHOP[file]:
        (shop.root / file).unlink()
    ran = shop.gate("run", "--only", control_id, "--results", shop.results_file)
    assert (ran.code, ran.outcomes) == (3, [outcome]), ran.out
    assert CAUSES.get(name, "") in ran.case["reason"]
