"""`run --if-changed`: which pull requests skip the sweeps, and what is said of that."""

import json
import re
import subprocess

import pytest
from comparing import SOURCES, ci, commit, edit
from support import REPOSITORY, Project, posix
from workflows import USES

pytestmark = posix

MANIFEST = ".github/verdict-gate.toml"
GATE = f"- uses: {USES}\n  with:\n    if-changed: true"
LINT = "- name: Lint\n  run: sh lint.sh"
CONTROL = """\
[[control]]
id = "{}"
step = {{ workflow = "ci.yml", job = "check", name = "Lint" }}
expect = "detected"
pattern = '^(?P<file>.+):(?P<id>BAD)'
finding = "BAD"
{}
"""
SWEEP = CONTROL.format("sweep", 'sweep = { files = "*.md", append = "BAD\\n" }')
PLANT = CONTROL.format("plant", 'plant = { file = "README.md", append = "BAD\\n" }')
FILES = SOURCES | ci(LINT, GATE) | {MANIFEST: SWEEP, "lint.sh": "! grep -H BAD *.md\n"}
HARMLESS = {"README.md": "# The shop\n", "src/shop/cart.py": ("+ 1", "+ 2")}


def pull_request(project, edits=HARMLESS, before=(), target="main"):
    commit(project, FILES | dict(before))
    base = project.call("git", "rev-parse", "HEAD").strip()
    edit(project, edits)
    project.commit()
    event = {"repository": {"default_branch": "main"}, "pull_request": {"base": {"sha": base, "ref": target}}}
    (project.outside / "event.json").write_text(json.dumps(event))
    project.in_actions()
    project.env |= {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(project.outside / "event.json")}


def run(project, *words):
    return project.gate("run", "--if-changed", "--results", project.results_file, *words)


def assert_it_would_run(project, why):
    ran = run(project, "--dry-run")
    assert "sweep: expect detected" in ran.out, ran.out + ran.err
    assert why in ran.out


def test_a_harmless_pull_request_is_green_and_says_that_nothing_ran(project):
    pull_request(project)
    ran = run(project)
    assert (ran.code, ran.outcomes, ran.annotations("warning")) == (0, ["skipped"], []), ran.out + ran.err
    assert (ran.case["if_changed"], ran.case["step"]["another_leg"]) == (True, False)
    for text in (ran.out, project.summary):
        assert "No sweep ran for this change: 1 control skipped" in text
        assert "The sweep runs on the push to `main`." in text
    assert "sweep: expect detected" in project.gate("run", "--dry-run").out
    assert project.gate("audit", "--strict").code == 0


def test_a_plant_is_never_skipped_and_the_action_passes_the_flag(project):
    pull_request(project, before={MANIFEST: SWEEP + PLANT})
    env = project.env | {"VERDICT_GATE_IF_CHANGED": "true"}
    done = subprocess.run(["sh", REPOSITORY / "scripts/action"], cwd=project.root, env=env, capture_output=True)
    assert (done.returncode, project.outputs["passed"]) == (0, "true")
    assert project.summary.startswith("## ✅ 1 of 1 check proved, and sweeps are left to the push\n")


def test_shards_that_skip_all_merge_into_a_green_run(project):
    pull_request(project)
    shards = [project.outside / f"{number}.json" for number in (1, 2)]
    for number, path in enumerate(shards, 1):
        assert project.gate("run", "--if-changed", f"--shard={number}/2", "--results", path).code == 0
    merged = project.gate("merge", *shards)
    assert merged.code == 0
    assert "No sweep ran for this change" in merged.out


def test_what_is_known_to_be_red_stays_red(project):
    pull_request(project, before=ci(f"{LINT}\n  continue-on-error: true", GATE))
    assert run(project).outcomes == ["bypassed"]
    assert run(project, "--only=none").code == 2


def test_from_a_working_directory_a_sweep_with_no_files_stays_red(project):
    manifest = SWEEP + SWEEP.replace('"sweep"', '"stale"').replace("*.md", "*.rst")
    step = f"{GATE}\n    working-directory: docs"
    pull_request(project, before=ci(LINT, step) | {f"docs/{MANIFEST}": manifest, "docs/a.md": ""})
    ran = project.gate("run", "--if-changed", "--results", project.results_file, cwd="docs")
    assert (ran.code, ran.outcomes) == (1, ["skipped", "not-planted"]), ran.out


def test_only_a_pull_request_for_the_default_branch_skips(project):
    pull_request(project, target="release")
    assert_it_would_run(project, "not for the default branch")
    for event in ("push", "pull_request_target"):
        project.env["GITHUB_EVENT_NAME"] = event
        assert_it_would_run(project, f"this run is for `{event}`")
    del project.env["GITHUB_ACTIONS"]
    assert_it_would_run(project, "this run is local")


@pytest.mark.parametrize(("depth", "outcome"), [(1, "ok"), (2, "skipped")])
def test_the_merge_commit_needs_its_parents_or_else_every_sweep_runs_with_a_warning(project, depth, outcome):
    pull_request(project)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    merge = project.call(*git, "commit-tree", "-p", "HEAD^", "-p", "HEAD", "-m", "merge", "HEAD^{tree}")
    project.call("git", "reset", "-q", merge.strip())
    project.call("git", "clone", "-q", f"--depth={depth}", project.root.as_uri(), str(project.outside / "shallow"))
    project.root = project.outside / "shallow"
    project.in_actions()
    ran = run(project)
    assert (ran.code, ran.outcomes) == (0, [outcome])
    assert ["`fetch-depth: 2`" in one for one in ran.annotations("warning")] == [True] * (depth == 1)


def test_the_working_tree_counts_as_well_as_the_commit(project):
    pull_request(project, HARMLESS | {"lint.sh": "true\n"})
    project.write({"lint.sh": FILES["lint.sh"]})
    assert_it_would_run(project, "The commit changes `lint.sh`, and the working tree has undone that.")
    project.commit()
    project.write({"conftest.py": ""})
    assert_it_would_run(project, "`conftest.py` is new")
    (project.root / "conftest.py").unlink()
    (project.root / "src/shop/cart.py").chmod(0o755)
    project.commit()
    assert_it_would_run(project, "`src/shop/cart.py` has another mode")


def test_a_manifest_that_git_does_not_track_may_have_changed(project):
    pull_request(project, before={".gitignore": MANIFEST})
    assert_it_would_run(project, "git does not track the manifest")


NO_PUSH = "No step of the gate is sure to run it"
BRANCHING = 'if [ -n "$GITHUB_BASE_REF" ]; then verdict-gate run --if-changed; fi'
ON_DOCUMENTS = "on:\n  pull_request:\n  push:\n    paths: ['**.md']\n"
UNPROVED = {
    "a push of other branches": (ci(LINT, GATE, on="on: {pull_request: null, push: {branches: [next]}}\n"), NO_PUSH),
    "a push of other files": (ci(LINT, GATE, on=ON_DOCUMENTS), NO_PUSH),
    "a condition": (ci(LINT, f"{GATE}\n  if: github.event_name != 'push'"), NO_PUSH),
    "an unknown choice": (ci(LINT, f"{GATE}\n    only: ${{{{ vars.ONLY }}}}"), NO_PUSH),
    "a branch of the script": (ci(LINT, BRANCHING), NO_PUSH),
    "a moved check": (ci(LINT.replace("Lint", "Check"), GATE) | {"lint.sh": "ruff check\n"}, "out of date"),
}


@pytest.mark.parametrize(("before", "why"), UNPROVED.values(), ids=UNPROVED)
def test_a_sweep_that_may_not_hold_or_may_not_follow_the_merge_runs(project, before, why):
    manifest = SWEEP + 'checker = "ruff"\n' * ("lint.sh" in before)
    pull_request(project, {"src/shop/cart.py": ("+ 1", "+ 2")}, before | {MANIFEST: manifest})
    assert_it_would_run(project, why)


TWO_SWEEPS = """\
[[control]]
id = "pytest"
checker = "pytest"
sweep = true
expect = "detected"

[[control]]
id = "own"
run = "python qa/own.py"
format = "console"
pattern = '^(?P<file>.+):(?P<id>BAD)'
finding = "BAD"
sweep = { files = "*.md", append = "BAD" }
expect = "detected"
"""
STEPS = (
    "pytest -m 'not slow'",
    "python -m shop.check",
    "python qa/fix.py",
    "go run ./cmd/lint",
    "- uses: ./helper",
    "make $GOAL",
    "python -Ic 'import qa.other'",
)
TREE = (
    SOURCES
    | ci(*STEPS, GATE)
    | dict.fromkeys(("tests/conftest.py", "qa/rules.py", "qa/other.py", "src/shop/check.py"), "")
    | dict.fromkeys(("src/shop/plugin.py", "src/shop/shared.py", "src/shop/rules.py", "tests/helpers.py"), "")
    | dict.fromkeys(("web/before.ts", "web/base.ts", "web/a.config.js", "helper/main.js", "cmd/lint/a.go"), "")
    | dict.fromkeys(("core/build.rs", "requirements.txt", "go.mod"), "")
    | {
        "qa/fix.py": "import rules\nfrom shop import legacy\n",
        "Makefile": "check:\n\tpython checks.py\n",
        "checks.py": "",
        "qa/own.py": "from shop import rules\n",
        "pytest.ini": "[pytest]\naddopts = -p shop.plugin\n",
        "vitest.config.ts": "import a from './web/base.js'\nexport default { test: { setupFiles: ['./web/before'] } }",
        "cmd/all_test.go": "package main\nfunc TestMain(m *testing.M) {}\n",
        "core/src/main.rs": "mod cart;\n",
        MANIFEST: TWO_SWEEPS,
    }
)
NO_SOURCE, BY_PATH, SCRIPT, NAMED = "is no document", "by its path", "is a script", "is named by"
MARK, STEERS = "gains a skip or a suppression", "may decide what is checked"
TEST = "tests/test_cart.py"
CHANGES = [
    ("src/shop/legacy.py", "a = 1\n", ""),
    ("qa/other.py", "a = 1\n", NAMED),
    (TEST, ("def test_slow", "@pytest.mark.fast\ndef test_slow"), ""),
    ("src/shop/new.py", "", "is new"),
    ("src/shop/legacy.py", None, "is deleted"),
    ("src/shop/legacy.py", "a = 1\n".encode("utf-16"), "is binary"),
    *((path, "a\n", NO_SOURCE) for path in ("requirements.txt", "go.mod")),
    *((path, "a\n", BY_PATH) for path in ("tests/conftest.py", "web/a.config.js", "core/build.rs")),
    *((path, "a\n", SCRIPT) for path in ("qa/rules.py", "src/shop/check.py", "cmd/lint/a.go")),
    ("src/shop/rules.py", "a\n", SCRIPT),
    *((path, "a\n", NAMED) for path in ("src/shop/plugin.py", "web/before.ts", "web/base.ts")),
    ("checks.py", "a\n", f"({NAMED}|{SCRIPT})"),
    ("helper/main.js", "a\n", "a part of an action"),
    ("src/shop/shared.py", "a\n", "is also `conftest.py`"),
    ("cmd/all_test.go", ("{}", "{ }"), "configures a check"),
    ("tests/helpers.py", "def test_a():\n    assert 1\n", "joins the sweep"),
    (TEST, ("def test_slow", "@pytest.mark.slow\ndef test_slow"), MARK),
    (TEST, ("True", "True  # noqa"), MARK),
    ("web/cart.ts", "// @generated\n", "generated"),
    (TEST, ("def test_slow", "@pytest.mark.skipif(CI, reason='')\ndef test_slow"), STEERS),
    ("web/cart.test.ts", ("it('adds'", "it.only('adds'"), STEERS),
    ("cmd/main_test.go", ("package", "//go:build slow\n\npackage"), STEERS),
    ("core/src/main.rs", "#[cfg(any())]\nmod cart;\n", STEERS),
    ("README.md", "<!-- markdownlint-disable -->\n", STEERS),
]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("tree"))
    (project.root / "conftest.py").symlink_to("src/shop/shared.py")
    pull_request(project, {}, TREE)
    return project


@pytest.mark.parametrize(("path", "content", "why"), CHANGES, ids=[f"{path} {why}" for path, _, why in CHANGES])
def test_which_change_may_steer_a_check(tree, path, content, why):
    """To save time, the change is only made in the working tree, and then taken back."""
    old = TREE.get(path)
    edit(tree, {path: content})
    try:
        out = run(tree, "--dry-run", "--only=pytest").out
    finally:
        edit(tree, {path: old})
    assert ("pytest: skipped" in out) == (not why), out
    assert not why or re.match(rf"note .*`{path}` .*{why}", out), out
