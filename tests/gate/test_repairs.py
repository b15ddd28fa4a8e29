"""Where a repair fails the step, a formatter's fault is traced by the files that were rewritten."""

import pytest
from init_runs import controls, init
from support import control, needs, posix, real_tools
from workflows import WORKFLOW, workflow

pytestmark = [posix, real_tools]

FILES = {"a.py": "A = 1\n", "b.py": "B = 1\n", "c d.py": "C = 1\n"}
DIFF = "- {id: lint, run: git diff --exit-code}"
STEP = {"workflow": "ci.yml", "job": "check", "name": "lint"}


def hooks(entry, **keys):
    hook = {"id": "format", "name": "format", "entry": entry, "language": "system", **keys}
    return {".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"}


def swept(project, steps, checker, sweep=True):
    project.write({WORKFLOW: workflow(steps)})
    project.commit()
    project.env |= {"PRE_COMMIT_HOME": str(project.outside / "hooks"), "PREK_HOME": str(project.outside / "hooks")}
    case = project.run(control("c", "detected", checker=checker, step=STEP, sweep=sweep)).case
    return case["outcome"], case.get("blind")


@pytest.mark.parametrize(
    ("step", "keys", "result"),
    [
        ("uses: pre-commit/action@v3", {"exclude": "b.py"}, ("missed", ["b.py"])),
        ("uses: j178/prek-action@v3", {}, ("ok", [])),
        ("run: prek run -a || true", {}, ("bypassed", None)),
    ],
)
def test_a_hook_that_only_rewrites_files(project, step, keys, result):
    needs("ruff", "pre-commit", "prek")
    project.write(FILES | hooks("ruff format --quiet", types=["python"], **keys))
    assert swept(project, f"- id: lint\n  {step}", "ruff-format") == result
    assert (project.root / "a.py").read_text() == "A = 1\n"


def test_prettiers_hook_is_proved_on_each_kind_of_file_and_no_other_hooks_repair_counts(project):
    needs("prettier", "prek")
    files = {"a.md": "# A\n", "a.css": "a {\n  top: 0;\n}\n", "a.yml": "a:\n  b: 1\n", "a.json": "{}\n"}
    files |= {"a.html": "<p>a</p>\n", "a.scss": "", "a.empty.json": "", "a.bom.json": "\ufeff{}\n"}
    left_out = {"a.out.empty.json": "", "a.out.json": "{}\n", "a.txt": "a\n"}
    own = {"id": "format", "name": "format", "entry": "prettier --write", "language": "system", "exclude": "out|txt"}
    others = [{"id": "trailing-whitespace"}, {"id": "end-of-file-fixer"}]
    config = {"files": "^a", "repos": [{"repo": "local", "hooks": [own]}, {"repo": "builtin", "hooks": others}]}
    project.write(files | left_out | {".pre-commit-config.yaml": f"{config}\n"})
    steps = "- {id: lint, uses: j178/prek-action@v3}"
    assert swept(project, steps, "prettier", {"files": ["a.*"]}) == ("missed", list(left_out))


@pytest.mark.parametrize(
    ("steps", "result"),
    [
        ("- run: ruff format\n- {id: lint, run: git diff --exit-code}", ("ok", [])),
        ("- {id: lint, run: ruff format a.py b.py; git diff --quiet}", ("missed", ["c d.py"])),
        ("- {id: lint, run: ruff format; git diff --stat --exit-code a.py}", ("missed", ["b.py", "c d.py"])),
        ("- {id: lint, run: \"ruff format; git diff --quiet -- ':!a.py'\"}", ("broken", None)),
        ("- {id: lint, run: ruff format; git diff --exit-code || true}", ("bypassed", None)),
        ("- {id: lint, run: ruff format; git add -A; git diff --quiet}", ("bypassed", None)),
        ("- run: ruff format\n- run: git add -A\n- {id: lint, run: git diff --exit-code}", ("bypassed", None)),
        ("- run: ruff format\n- run: git add -A\n- {id: lint, run: git diff --cached --exit-code}", ("ok", [])),
        (f"- run: ruff format\n- uses: actions/checkout@v7\n{DIFF}", ("missed", sorted(FILES))),
        (f"- {{run: ruff format, if: vars.FORMAT}}\n{DIFF}", ("bypassed", None)),
        ("- {id: lint, run: git diff --exit-code}\n- run: ruff format", ("missed", sorted(FILES))),
    ],
)
def test_a_comparison_after_a_formatter(project, steps, result):
    needs("ruff")
    project.write(FILES)
    assert swept(project, steps, "git-diff") == result


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        (["git diff --cached --exit-code"], "bypassed"),
        (["git add -A", "git diff --exit-code"], "bypassed"),
        (["git status; git diff --cached --exit-code"], "bypassed"),
        (["git stash", "git diff --exit-code"], "bypassed"),
        (["git add -A", "git diff --exit-code HEAD"], "ok"),
    ],
)
def test_a_linter_may_repair_only_if_the_comparison_sees_that(project, later, outcome):
    needs("ruff")
    project.write(FILES | {"ruff.toml": "lint.select = ['F']\n"})
    steps = "- {id: lint, run: ruff check --fix}" + "".join(f"\n- run: {line}" for line in later)
    assert swept(project, steps, "ruff")[0] == outcome


def test_the_comparison_is_no_other_tool_to_the_formatters_own_control(project):
    needs("black")
    project.write(FILES)
    assert swept(project, "- {id: lint, run: black . && git diff --exit-code}", "black") == ("ok", [])


def test_a_linters_output_is_read_although_prek_indents_it(project):
    needs("ruff", "prek")
    project.write(FILES | hooks("ruff check --select F --output-format full", types=["python"], exclude="b.py"))
    steps = "- {id: lint, run: prek run -a}"
    assert swept(project, steps, "ruff") == ("missed", ["b.py"])


def test_init_sweeps_only_the_formatters_files_and_leaves_a_generator_alone(project):
    needs("ruff")
    project.write(FILES | {"a.js": "a();\n"})
    steps = "- {name: Made, run: touch a.js && git diff --exit-code}\n- run: ruff format\n- run: git diff --quiet"
    assert init(project, steps).code == 0
    generated, formatted = controls(project).values()
    assert ("no stock fault" in generated["skip"], formatted["sweep"]) == (True, {"files": ["**/*.{py,pyi}"]})
