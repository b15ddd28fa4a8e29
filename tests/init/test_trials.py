"""What `init` writes after trying a check: blind files, the next fault, a red control or a skip."""

import pytest
from init_runs import CHECK, COUNTED, MANIFEST, controls, init, runs, written
from support import needs, posix, real_tools
from workflows import WORKFLOW, with_gate_step

pytestmark = [posix, real_tools]


def test_a_blind_file_is_accepted_by_name_and_a_blind_folder_as_a_glob(shop):
    shop.write({"docs/x.py": "", "docs/deep/y.py": "", "setup.py": "", "lone/z.py": ""})
    ran = init(shop, COUNTED.replace("check", "check src"))
    assert controls(shop)["check/ruff"]["sweep"] == {"except": ["docs/**", "lone/z.py", "setup.py"]}
    assert "# Have a look" in (shop.root / MANIFEST).read_text()
    assert "docs/ (2): deep/y.py, x.py" in ran.out
    assert (ran.code, runs(shop)) == (0, 5)


def test_a_tool_in_a_folder_of_its_own_is_swept_there(shop):
    shop.write({"other/c.py": ""})
    assert init(shop, CHECK + "  working-directory: src\n").code == 0
    assert controls(shop)["check/ruff"]["sweep"] == {"files": ["src/**/*.{py,pyi}"]}


def test_the_next_fault_is_tried_when_the_first_trips_another_tool(shop):
    needs("flake8")
    # With that flag, ruff disregards the comment by which flake8's first fault keeps it quiet.
    shop.write({"ruff.toml": "lint.select = ['F601']\n"})
    ran = init(shop, "- run: ruff check --ignore-noqa && flake8\n")
    assert (ran.code, controls(shop)["check/flake8"]["sweep"]) == (0, {"fault": "undefined-name"}), ran.out


def test_the_next_fault_is_tried_when_the_first_rule_cannot_fail_the_step(shop):
    ran = init(shop, "- run: ruff check --select F82 && ruff check --exit-zero\n")
    assert (ran.code, controls(shop)["check/ruff"]["sweep"]) == (0, {"fault": "undefined-name"})


def test_other_files_are_tried_when_a_check_sees_none_of_the_usual_ones(shop):
    needs("prettier")
    shop.write({"a.js": "a();\n", "README.md": "# Shop\n"})
    ran = init(shop, "- run: prettier --check README.md\n")
    assert (ran.code, controls(shop)["check/prettier"]["sweep"]["except"]) == (0, [WORKFLOW])
    assert "Its usual files are not proved" in ran.out
    assert "so these are swept instead" in (shop.root / MANIFEST).read_text()


CANNOT_FAIL = {
    "|| true": ("- run: ruff check || true\n", "", "bypassed"),
    "a flag": ("- run: ruff check --exit-zero\n", "", "bypassed"),
    "a formatter that only fixes": ("- run: ruff format\n", "", "bypassed"),
    "no rule": ("- run: ruff check --select E9\n", "", "missed"),
    "no output": ("- run: ruff check > /dev/null || true\n", "", "missed"),
    "findings today": ("- run: ruff check --select D100 --exit-zero\n", "", "baseline-failed"),
    "no stock fault": ("- run: vulture || true\n", "", "missed"),
    "continue-on-error": (CHECK + "  continue-on-error: true\n", "", "bypassed"),
    "in the job": (CHECK, "continue-on-error: ${{ true }}", "bypassed"),
    "if: false": (CHECK + "  if: false\n", "", "bypassed"),
    "a leg that is gone": (CHECK + "  if: matrix.v == 1\n", "strategy: {matrix: {v: [2, 3]}}", "bypassed"),
    "soft legs beside an expression": (
        CHECK,
        "strategy: {matrix: {s: [true], os: ['${{ vars.OS }}']}}\ncontinue-on-error: ${{ matrix.s }}",
        "bypassed",
    ),
    "only soft legs": (CHECK, "strategy: {matrix: {s: [true]}}\ncontinue-on-error: ${{ matrix.s }}", "bypassed"),
}


@pytest.mark.parametrize("name", CANNOT_FAIL)
def test_a_check_that_cannot_fail_is_written_red(shop, name):
    steps, job, outcome = CANNOT_FAIL[name]
    ran = init(shop, steps, job=job)
    (control,) = controls(shop).values()
    assert (ran.code, "skip" in control, "except" in str(control)) == (3, False, False), ran.out
    assert f"RED        {control['id']}: " in ran.out
    assert (ran.err, ran.out.endswith(": 0 of 1 check proved; found 1 RED check (exit 3)\n")) == ("", True)
    assert shop.gate("run", "--results", shop.results_file).outcomes == [outcome]


def test_todays_conditions_are_allowed(shop):
    steps = CHECK + "  if: ${{ github.actor != 'a' }}\n  continue-on-error: ${{ github.ref == 'a' }}\n"
    ran = init(shop, steps, job="if: github.event_name == 'push'", top="on: [push, pull_request]\n")
    assert controls(shop)["check/ruff"]["step"]["allow"] == ["github.event_name == 'push'", "github.actor != 'a'"]
    assert (ran.code, "# `allow` accepts" in (shop.root / MANIFEST).read_text()) == (0, True)


SKIPPED_AFTER_A_TRIAL = {
    "- run: ./absent/ruff check\n": "not installed here",
    "- run: ruff check --select D100\n": "The baseline fails here",
    "- run: ruff check > log\n": "No stock fault proves it",
    "- run: cat $PWD/absent; ruff check\n": "it exits 1",
}


@pytest.mark.parametrize("steps", SKIPPED_AFTER_A_TRIAL)
def test_a_check_that_cannot_be_verified_here_is_skipped_with_the_next_step(shop, steps):
    ran = init(shop, steps + "- run: ruff format --check\n")
    skip = controls(shop)["check/ruff"]["skip"]
    assert SKIPPED_AFTER_A_TRIAL[steps] in skip
    assert "run `init --update`" in skip
    assert str(shop.outside) not in skip
    assert (ran.code, shop.gate("run").code, with_gate_step(shop).gate("audit", "--strict").code) == (0, 0, 0)


def test_a_tool_that_a_script_runs_only_outside_ci_is_skipped_if_another_step_proves_it(shop):
    local = '- run: if [ -z "$GITHUB_ACTIONS" ]; then ruff check; fi\n'
    assert init(shop, CHECK + local).code == 0
    assert "only under a condition" in controls(shop)["check/ruff-2"]["skip"]
    (shop.root / MANIFEST).unlink()
    assert init(shop, local).code == 3


def test_it_finds_the_ignored_files_that_a_baseline_needs(shop):
    shop.write({".gitignore": "*.gen\n", "one.gen": "", "two.gen": "", "unused.gen": ""})
    assert init(shop, "- run: cat one.gen; cat two.gen; ruff check\n").code == 0
    assert written(shop)["workspace"] == {"copy": ["one.gen", "two.gen"]}


def test_the_manifest_is_in_the_copy_as_it_will_be(shop):
    """Otherwise this step would pass while `init` tries it, and fail ever after."""
    assert init(shop, f"- run: ruff check; ! grep -s 'id = ' {MANIFEST}\n").code == 1


def test_odd_names_stay_text(shop):
    odd = [
        'it\'s "a".py',
        "new\nline.py",
        "*star*.py",
        "[a](b) `c`.py",
        "back\\slash.py",
        "::error::x.py",
        "é {a,b}.py",
    ]
    shop.write({f"src/{name}": "" for name in odd} | dict.fromkeys(odd, ""))
    name = r'"Say \"hi\" \\ # | `x` **y**\n::error::z ${{ matrix.a }} \u001b"'
    ran = init(shop, f"- name: {name}\n  run: ruff check src/a.py src/b.py\n")
    assert (ran.code, shop.gate("run").code, with_gate_step(shop).gate("audit", "--strict").code) == (0, 0, 0), (
        ran.out + ran.err
    )
    assert (ran.annotations(), "\x1b" in ran.out) == ([], False)
    assert len(controls(shop)["check/ruff"]["sweep"]["except"]) == 2 * len(odd)


def test_it_writes_no_glob_that_matches_nothing(shop):
    needs("pytest")
    shop.write({"web/test_a.py": "def test_a():\n    pass\n"})
    ran = init(shop, "- run: pytest\n  working-directory: web\n")
    assert controls(shop)["check/pytest"]["sweep"] == {"files": ["web/**/test_*.py"]}
    assert "warning" not in ran.out + shop.gate("run").out


SAYS = "$(echo what-the-tool)-said"


@pytest.mark.parametrize(
    "script",
    [
        f"ruff check; echo {SAYS}; exit 1",
        f"ruff check; {SAYS}",
        f"ruff check; cat one.gen {SAYS}",
        f"ruff check > log || {{ echo {SAYS}; exit 1; }}",
        f"ruff check; echo {SAYS}; kill -9 $$",
    ],
)
def test_a_tools_output_is_in_the_log_and_never_in_the_manifest(shop, script):
    shop.write({".gitignore": "*.gen\n", "one.gen": "", MANIFEST: "[workspace]\n"})
    ran = init(shop, f"- name: Lint\n  run: {script}\n")
    assert ("skip" in controls(shop)["check/ruff"], "what-the-tool-said" in ran.out) == (True, True)
    assert "what-the-tool" not in (shop.root / MANIFEST).read_text()


def test_it_says_at_once_if_a_trial_changes_the_users_tree(shop):
    ran = init(shop, f"- run: echo 'B = 2' > {shop.root}/src/b.py; ruff check src/a.py\n")
    assert "warning    check/ruff: Your own `src/b.py` changed" in ran.out


def test_a_secret_that_is_part_of_a_path_is_masked_in_the_log_but_not_in_the_manifest(shop):
    shop.write(dict.fromkeys(("specs/a.py", "specs/b.py", "utils/a.py"), "") | {"ruff.toml": "exclude = ['specs']"})
    ran = init(shop, job="env: {SECRET_KEY: spec}")
    assert (ran.code, controls(shop)["check/ruff"]["sweep"]["except"]) == (0, ["specs/**"]), ran.out
    assert ("specs/" in ran.out, "***s/" in ran.out) == (False, True)
    shop.write({"ruff.toml": "exclude = ['specs', 'utils']"})
    assert shop.gate("run").code == 3


PIPED = "ruff check | tee log; ruff format --check"
STEPS_THAT_ONLY_SEEM_TO_LOSE_A_FAILURE = [
    (f"{PIPED}; grep -q 'All checks passed' log", ""),
    (PIPED, "env: {SHELLOPTS: pipefail}"),
    (PIPED, "env: {BASH_ENV: strict.sh}"),
]


@pytest.mark.parametrize(("script", "job"), STEPS_THAT_ONLY_SEEM_TO_LOSE_A_FAILURE)
def test_a_step_that_fails_on_the_fault_is_proved_whatever_its_text_suggests(shop, script, job):
    shop.write({"strict.sh": "set -o pipefail\n"})
    ran = init(shop, f"- name: Lint\n  run: {script}\n", job=job)
    assert (ran.code, "CI would stay green" in ran.out) == (0, False), ran.out
    assert shop.gate("run", "--results", shop.results_file).outcomes == ["ok", "ok"]


def test_a_start_file_of_bash_is_not_taken_to_set_pipefail(shop):
    shop.write({"paths.sh": "export TOOLS=bin\n", "a/one.py": "", "b/two.py": ""})
    job = "env: {BASH_ENV: paths.sh}"
    assert init(shop, "- name: Lint\n  run: ruff check a; ruff check b\n", job=job).code == 0
    workflow = shop.root / ".github/workflows/ci.yml"
    workflow.write_text(workflow.read_text().replace("ruff check a;", "ruff check a | tee log;"))
    assert shop.gate("run", "--results", shop.results_file).outcomes == ["bypassed"]


@pytest.mark.parametrize(
    ("paths", "sweep"),
    [(".", {"files": ["tools/**/*.{py,pyi}"]}), ("..", True), (". ../src/a.py", {"except": ["src/b.py"]})],
)
def test_a_check_after_a_cd_is_swept_for_all_that_it_sees(shop, paths, sweep):
    shop.write({"tools/c.py": ""})
    assert init(shop, f"- run: cd tools && ruff check {paths}\n").code == 0
    assert controls(shop)["check/ruff"]["sweep"] == sweep


def test_the_plan_shows_a_fixer_and_one_that_reaches_outside_is_not_run(shop):
    check = "- run: ruff format --check\n"
    assert "pyupgrade src/a.py" in init(shop, "- run: pyupgrade src/a.py\n" + check, "--dry-run").out
    init(shop, '- run: echo >> "$RUNS"; pip install ruff; pyupgrade\n' + check)
    assert ("reaches outside the copy" in controls(shop)["check/ruff-format"]["skip"], runs(shop)) == (True, 0)
