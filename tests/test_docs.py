"""The manual's examples run, and it names every key, flag, input and output."""

import importlib.util
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import GATE, PYTHON, REPOSITORY, control, linux, needs, posix, python, real_tools, report_writer
from workflows import USES, WORKFLOW, act

from verdict_gate.audit.rules import RULES
from verdict_gate.audit.survey import State
from verdict_gate.core.outcome import Outcome
from verdict_gate.manifest import keys
from verdict_gate.manifest.inheritance import built_in_settings
from verdict_gate.manifest.stock import stock_of
from verdict_gate.manifest.value_types import PATTERN_GROUPS, PATTERN_KEYS
from verdict_gate.reports.formats import FORMATS
from verdict_gate.tools.catalog import built_in_names, catalog

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def blocks(language):
    """The tutorial has a project of its own, and is followed in tests/init/test_init.py."""
    pages = (path for path in PAGES if path.name != "tutorial.md")
    found = ((path, re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(path))) for path in pages)
    return [pytest.param(text, id=f"{path.name}-{n}") for path, texts in found for n, text in enumerate(texts, 1)]


INVOICER = """\
import argparse, sys
parser = argparse.ArgumentParser()
parser.add_argument("--since")
parser.add_subparsers(required=True).add_parser("delete").add_argument("id")
parser.parse_args()
sys.exit("Aborted.")
"""
SHOP = {
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "def total(net: int, tax: int) -> int:\n    return net + tax\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_total():\n    assert total(100, 20) == 120\n",
    "pyproject.toml": "project = {name = 'shop', version = '1', requires-python = '>=3.11', dependencies = ['pytest']}",
    "ruff.toml": "lint.select = ['F']\n",
    "invoicer.py": INVOICER,
    "web/cart.js": "export const net = 1;\n",
    "web/price.ts": "export const price: number = 1;\n",
    "tsconfig.json": '{"include": ["web/*.ts"]}',
    "eslint.config.mjs": "export default [{rules: {'no-eval': 'error'}}];\n",
    ".flake8": "[flake8]\nselect = F\n",
    ".pre-commit-config.yaml": (
        "repos: [{repo: local, hooks: [{id: flake8, name: flake8, entry: flake8, language: system, types: [python]}]}]"
    ),
    "Makefile": "check:\n\truff check\n\tmypy src\n"
    "lint:\n\truff check\ngenerate:\n\techo 'VERSION = 1' > api/client.py\n",
    "api/client.py": "VERSION = 1\n",
    WORKFLOW: "on: push\njobs:\n  lint:\n    steps:\n      - name: Check\n        run: make check\n"
    "  test:\n    steps:\n      - name: Test\n        run: pytest\n",
    "mypy.ini": "[mypy]\ndisallow_untyped_defs = True\n",
    "mkdocs.yml": "site_name: shop\n",
    "docs/index.md": "# Shop\n",
    "rules.yml": "rules: [{id: no-eval, pattern: eval(...), message: No eval, languages: [python], severity: ERROR}]",
    "requirements.in": "pytest\n",
    "requirements.txt": "pytest\n",
    "Cargo.toml": "package = {name = 'shop', version = '1.0.0', edition = '2021'}",
    "src/lib.rs": "pub const NET: u8 = 1;\n",
    ".gitignore": "build\nmodels\nnode_modules\n_version.py\n",
    "src/shop/_version.py": "",
    "build/x": "",
    "models/x": "",
}


@pytest.fixture
def shop(project):
    """The project that the manual's examples speak of."""
    project.write(SHOP)
    shutil.copytree(REPOSITORY / "docs/examples", project.root / "docs/examples")
    project.env["PRE_COMMIT_HOME"] = str(project.outside / "pre-commit")
    return project


@real_tools
@posix
@pytest.mark.parametrize("text", blocks("toml"))
def test_a_manifest_holds(shop, request, text):
    needs(
        "git", *re.findall(r'"(ruff|pytest|uv|npx|eslint|pre-commit|flake8|cargo|make|mypy|mkdocs|semgrep)[" ]', text)
    )
    needs(*(["make", "ruff", "mypy"] if "step =" in text else []))
    if "--cov" in text and not importlib.util.find_spec("pytest_cov"):
        pytest.skip("pytest-cov is not installed")
    if '"npx"' in text:
        (shop.root / "node_modules").symlink_to(Path(shutil.which("eslint")).parents[1])
    else:
        shop.write({"node_modules/x": ""})
    if '"uv"' in text:
        wheels = request.getfixturevalue("wheels")["PIP_FIND_LINKS"]
        shop.write({"uv.toml": f"no-index = true\noffline = true\nfind-links = [{wheels!r}]\n"})
        shop.env["UV_PYTHON"] = PYTHON
    ran = shop.run_toml(text)
    assert (ran.code, set(ran.outcomes)) == (0, {"ok"}), ran.out + ran.err


@real_tools
@linux
@pytest.mark.parametrize("text", [one for one in blocks("yaml") if not one.id.startswith("compare.md")])
def test_a_workflow_is_green(project, text):
    """That of `compare` needs a pull request, and is run in tests/compare/test_base.py."""
    project.write({".github/verdict-gate.toml": page("docs/examples/green.toml")})
    shutil.copytree(REPOSITORY / "docs/examples", project.root / "docs/examples")
    project.write({"Makefile": "check:\n"})
    if "jobs:" not in text:
        text = f"on: push\njobs:\n gate:\n  runs-on: ubuntu-latest\n  steps:\n  - uses: actions/checkout@v7\n  {text}"
    done = act(project, text.replace("OWNER/verdict-gate@v1", USES))
    assert done.returncode == 0, done.stdout + done.stderr
    expected = {"command: audit": "No check was found", "command: setup": "is on PATH"}
    assert next((expected[line] for line in expected if line in text), "All 3 controls held") in done.stdout


@pytest.mark.parametrize("text", blocks("json"))
def test_the_sample_report_is_a_detection(project, text):
    assert project.run(control("c", "detected", python(report_writer(text) + "sys.exit(3)"))).code == 0


@real_tools
@posix
def test_the_classify_examples_pass(shop):
    needs("ruff", "make")
    commands = re.findall(r"(?m)^verdict-gate (classify --checker .*)", page("docs/command-line.md"))
    assert [shop.gate(*shlex.split(command)).code for command in commands] == [0, 0, 0]


@posix
def test_the_readmes_command_runs_the_example(project):
    (command,) = re.findall(r"(?m)^python3 (.*?) +# run the example", page("README.md"))
    done = subprocess.run([PYTHON, *command.split()], cwd=REPOSITORY, env=project.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "All 3 controls held (exit 0)")


def test_init_prints_the_manuals_audit_workflow(shop):
    shop.write({WORKFLOW: "on: push\njobs:\n  lint:\n    steps:\n      - run: vulture\n"})
    (shown,) = re.findall(r"(?ms)^```yaml\n(.*?)^```", page("docs/audit.md"))
    assert shown in shop.gate("init", "--yes").out


def test_beside_an_audit_init_prints_the_manuals_workflow_for_compare(shop):
    shop.write(
        {WORKFLOW: "on: push\njobs:\n  lint:\n    steps:\n      - run: vulture\n      - run: verdict-gate audit\n"}
    )
    (shown,) = re.findall(r"(?ms)^```yaml\n(.*?)^```", page("docs/compare.md"))
    assert shown in shop.gate("init", "--yes").out


def test_the_tutorials_compare_names_the_line_that_was_deleted(project):
    (workflow,) = re.findall(r"(?ms)^```yaml\n(.*?)^```", page("docs/tutorial.md"))
    (shown,) = re.findall(r"(?ms)^~~~text\n(.*?)^~~~", page("docs/tutorial.md"))
    makefile = "lint:\n\truff format --check\n\tmypy src\n\truff check\n"
    project.write({WORKFLOW: workflow, "Makefile": makefile, "src/shop/cart.py": ""})
    project.commit()
    project.write({"Makefile": makefile.replace("\tmypy src\n", "")})
    ran = project.gate("compare")
    assert (ran.code, shown in ran.out) == (3, True), ran.out + ran.err


def test_the_manual_names_exactly_the_tools_whose_settings_are_known():
    listed = re.search(r"(?s)It knows the settings of (.*?)\.\n", page("docs/compare.md"))[1]
    listed = listed.lower().replace("cargo's lints", "clippy").replace("cargo's members", "cargo-test")
    names = {*re.split(r",\s|\sand\s", listed)} - {"nyc"}
    assert names == {tool.name for tool in catalog().tools.values() if tool.configuration} | {"pre-commit"}


@posix
def test_the_trap_is_red_for_the_right_reasons(shop):
    ran = shop.gate("run", "docs/examples/trap.toml", "--results", shop.results_file)
    seen = [(case["outcome"], case["verdict"], case["exit"]) for case in ran.cases.values()]
    assert seen == [("ok", "pass", 0), ("missed", "pass", 0), ("broken", "crashed", 1), ("broken", "inconsistent", 0)]


def undocumented(names, file):
    return [name for name in names if f"`{name}`" not in page(f"docs/{file}")]


def first_cells(file, heading):
    """The names in the first column of the tables under a heading, and under its subheadings."""
    section = re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", page(f"docs/{file}"))[1]
    return {name for cell in re.findall(r"(?m)^\| (`.*?) \|", section) for name in re.findall("`(.+?)`", cell)}


@pytest.mark.parametrize(
    ("file", "heading", "names"),
    [
        ("manifest.md", "Top-level keys", keys.TOP_KEYS),
        ("manifest.md", "Control keys", keys.CONTROL_KEYS.keys() - keys.CHECKER_KEYS.keys()),
        ("manifest.md", "Checker keys", keys.CHECKER_KEYS),
        ("manifest.md", "Inheritance", keys.CHECKER_TABLE_KEYS.keys() - keys.CHECKER_KEYS.keys()),
        ("manifest.md", "Matchers", keys.MATCHER_KEYS),
        ("checkers.md", "Patterns", {*PATTERN_GROUPS, *PATTERN_KEYS}),
        ("steps.md", "Naming a step", keys.STEP_KEYS),
        ("sweeps.md", "Keys", keys.SWEEP_KEYS),
        ("audit.md", "States", State),
        ("audit.md", "Rules", RULES),
        ("controls.md", "Edits", keys.EDIT_KEYS),
        ("copy.md", "Ignored files", keys.WORKSPACE_KEYS),
        ("probes.md", "Probe keys", keys.PROBE_KEYS),
        ("checkers.md", "Describing another tool", FORMATS.keys() - {"native"}),
        ("protocol.md", "Outcomes", Outcome),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_of_the_manual_lists_exactly_what_the_code_has(file, heading, names):
    assert first_cells(file, heading) == set(names)


def test_the_manual_lists_exactly_the_keys_of_the_results_file():
    documents = [json.loads(path.read_bytes()) for path in REPOSITORY.glob("tests/output/snapshots/*/results.json")]
    written = {key for document in documents for table in (document, *document["cases"]) for key in table}
    assert first_cells("protocol.md", "The results file") == written


def test_the_manual_lists_exactly_the_keys_of_an_audits_case(shop):
    case = shop.gate("audit", "--results", shop.results_file).results["cases"][0]
    assert first_cells("audit.md", "The results file") == set(case)


def test_the_manual_gives_the_default_of_each_exit_key():
    default = ", ".join(f"{name} = {list(key.default)}" for name, key in keys.EXIT_KEYS.items())
    assert f"`{{ {default} }}`" in page("docs/manifest.md")


@pytest.mark.parametrize(
    "command", [[], ["init"], ["run"], ["audit"], ["compare"], ["merge"], ["probe-cli"], ["classify"]]
)
def test_every_flag_is_documented(command):
    flags = re.findall(r"--[a-z][a-z-]+", subprocess.check_output([*GATE, *command, "--help"], text=True))
    assert flags
    assert undocumented(flags, "command-line.md") == []


def test_every_input_and_output_is_documented():
    names = re.findall(r"(?m)^  ([a-z-]+):\n    description", page("action.yml"))
    assert len(names) == 20
    assert undocumented(names, "action.md") == []


def test_every_built_in_is_shown_with_its_exact_command():
    for name in built_in_names():
        table = built_in_settings(name)
        args = f" + `{' '.join(table['args'])}`" if "args" in table else ""
        assert f"| `{name}` | `{' '.join(table['run'])}`{args} |" in page("docs/checkers.md")


def test_the_manual_lists_exactly_the_stock_faults_in_their_order():
    rows = re.findall(r"(?m)^\| `([\w-]+)` \| `.*` \| (`.*`) \|$", page("docs/checkers.md"))
    listed = {name: re.findall("`(.+?)`", faults) for name, faults in rows}
    assert listed == {name: list(stock.faults) for name in built_in_names() if (stock := stock_of(name))}


def test_the_table_of_layers_names_real_files():
    rows = re.findall(r"(?m)^\| `(\w+)` \|.*\| (`.*`) \|$", page("docs/architecture.md"))
    assert {package for package, _ in rows} == {path.parent.name for path in REPOSITORY.glob("verdict_gate/*/*.py")}
    for package, files in rows:
        assert all((REPOSITORY / "verdict_gate" / package / name).exists() for name in re.findall("`(.+?)`", files))


def test_the_questions_and_a_controls_way_name_real_functions():
    steps = re.findall(r"(?m)^\| (?:\d+|.*\?.*?) \| `([\w/.]+)` \| `(\w+)` \|", page("docs/architecture.md"))
    assert steps
    assert [(file, name) for file, name in steps if f"def {name}(" not in page(f"verdict_gate/{file}")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", page(linked))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
