"""What `init` asks, leaves out, revises and keeps. The checker is ruff, as it is the fastest real one."""

import os
import signal
import subprocess
import tomllib

import pytest
from support import fingerprint, linux, needs, posix, wait_for
from workflows import WORKFLOW, workflow

pytestmark = posix

MANIFEST = ".github/verdict-gate.toml"
CHECK = "- name: Lint\n  run: ruff check\n"
# It counts its runs in a file outside the copy.
COUNTED = '- name: Lint\n  run: echo >> "$RUNS"; ruff check\n'


@pytest.fixture
def shop(project):
    needs("git", "ruff")
    project.write({"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", "ruff.toml": "lint.select = ['F']\n"})
    project.env["RUNS"] = str(project.outside / "runs")
    project.env.pop("CI", None)
    return project


def init(project, steps=CHECK, *flags, job="", top="on: push\n", cwd="."):
    project.write({WORKFLOW: workflow(steps, job, top)})
    project.commit()
    return project.gate("init", *flags or ["--yes"], cwd=cwd)


def written(project, path=MANIFEST):
    return tomllib.loads((project.root / path).read_text(encoding="utf-8-sig"))


def controls(project):
    return {control["id"]: control for control in written(project)["control"]}


def runs(project):
    counter = project.outside / "runs"
    return len(counter.read_text()) if counter.exists() else 0


def assert_nothing_happened(project):
    assert (runs(project), (project.root / MANIFEST).exists(), list(project.temp.iterdir())) == (0, False, [])


@pytest.mark.parametrize(("flags", "code"), [([MANIFEST], 2), (["--dry-run"], 0), (["--dry-run", "--yes"], 0)])
def test_without_a_yes_it_only_lists_the_commands(shop, flags, code):
    ran = init(shop, COUNTED, *flags)
    assert ran.code == code
    assert '| echo >> "$RUNS"; ruff check' in ran.out
    assert_nothing_happened(shop)


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b" Yes \n", 0), (b"\n", 2), (b"no\n", 2), (b"\x04", 2)])
def test_on_a_terminal_it_asks(shop, answer, code):
    shop.write({WORKFLOW: workflow(COUNTED)})
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    ran = shop.gate("init", stdin=terminal)
    assert (ran.code, "[y/N]" in ran.out) == (code, True)
    assert ((shop.root / MANIFEST).exists(), runs(shop)) == ((False, 0) if code else (True, 2))


def test_a_signal_ends_the_question(shop):
    shop.write({WORKFLOW: workflow(COUNTED)})
    process = shop.start("init", stdin=os.openpty()[1])
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(process.stdout.fileno(), 4096) or pytest.fail(shown.decode())
    process.send_signal(signal.SIGINT)
    assert shop.finish(process).code == 2
    assert_nothing_happened(shop)


SETS = '- name: Choose\n  run: echo "{}=src" >> "$GITHUB_ENV"\n'
NEVER_RUN = {
    "an install": (COUNTED.replace("ruff check", "pip install . && ruff check"), "", "reaches outside the copy"),
    "a step's secret": (COUNTED + "  env: {KEY: '${{ secrets.KEY }}'}\n", "", "never resolves a secret"),
    "a job's secret": (COUNTED.replace("check", "check $KEY"), "env: {KEY: '${{ secrets.KEY }}'}", "which is a secret"),
    "a job's output": (COUNTED.replace("check", "check $KEY"), "env: {KEY: '${{ needs.a.outputs.b }}'}", "comes from"),
    "an artifact": ("- uses: actions/download-artifact@v8\n" + COUNTED, "", "downloads an artifact"),
    "a variable": (SETS.format("WHAT") + COUNTED.replace("check", "check ${WHAT:-.}"), "", "the step `Choose` sets"),
    "an expression": (SETS.format("WHAT") + COUNTED.replace("check", "check ${{ env.WHAT }}"), "", "`Choose` sets"),
    "a tool's own variable": (SETS.format("RUFF_CACHE_DIR") + COUNTED, "", "needs `RUFF_CACHE_DIR`"),
    "an action's variable": ("- uses: a/b@v1\n" + COUNTED.replace("check", "check $WHAT"), "", "only an earlier step"),
    "a step's output": (COUNTED.replace("check", "check ${{ steps.a.outputs.b }}"), "", "only looks up"),
    "an unknown key": (COUNTED + "  background: true\n", "", "`background`"),
    "no stock fault": (COUNTED.replace("ruff check", "vulture"), "", "no stock fault for vulture"),
    "no stock fault in a built-in": (COUNTED.replace("ruff check", "mvn test"), "", "no stock fault for maven"),
    "no known tool": (COUNTED.replace("ruff check", "./lint.sh"), "", "No known tool"),
}


@pytest.mark.parametrize("name", NEVER_RUN)
def test_even_with_a_yes_and_in_ci_some_steps_are_never_run(shop, name):
    steps, job, reason = NEVER_RUN[name]
    shop.env["CI"] = "true"
    ran = init(shop, steps, job=job)
    (control,) = controls(shop).values()
    assert (ran.code, runs(shop)) == (1, 0)
    assert reason in control["skip"]
    assert "Nothing could be verified" in ran.err
    before = fingerprint(shop.root)
    assert (shop.gate("init", "--yes").code, fingerprint(shop.root)) == (1, before)


def test_what_a_step_does_not_need_does_not_hold_it_back(shop):
    steps = "- uses: a/b@v1\n" + SETS.format("OTHER") + '- run: for DIR in src; do ruff check "$DIR" $FLAGS; done\n'
    ran = init(shop, steps, job="env: {KEY: '${{ secrets.KEY }}', FLAGS: -q}")
    assert (ran.code, "skip" in controls(shop)["check/ruff"]) == (0, False)


def test_an_action_is_listed_and_gets_no_control(shop):
    ran = init(shop, CHECK + "- uses: github/codeql-action/analyze@v4\n")
    assert (ran.code, list(controls(shop))) == (0, ["check/ruff"])
    assert "only a `run:` step can be proved" in ran.out


def test_a_blind_file_is_accepted_by_name_and_a_blind_folder_as_a_glob(shop):
    shop.write({"docs/x.py": "", "docs/deep/y.py": "", "setup.py": "", "lone/z.py": ""})
    ran = init(shop, COUNTED.replace("check", "check src"))
    assert controls(shop)["check/ruff"]["sweep"] == {"except": ["docs/**", "lone/z.py", "setup.py"]}
    assert "# Have a look" in (shop.root / MANIFEST).read_text()
    assert "docs/deep/ (1): y.py" in ran.out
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
    "only soft legs": (CHECK, "strategy: {matrix: {s: [true]}}\ncontinue-on-error: ${{ matrix.s }}", "bypassed"),
}


@pytest.mark.parametrize("name", CANNOT_FAIL)
def test_a_check_that_cannot_fail_is_written_red(shop, name):
    steps, job, outcome = CANNOT_FAIL[name]
    ran = init(shop, steps, job=job)
    (control,) = controls(shop).values()
    assert (ran.code, "skip" in control, "except" in str(control)) == (3, False, False), ran.out
    assert f"RED     {control['id']}: " in ran.out
    assert control["id"] in ran.err
    assert shop.gate("run", "--results", shop.results_file).outcomes == [outcome]


def test_a_second_run_is_still_loud_about_a_bypassed_step(shop):
    assert [init(shop, CHECK + "  if: false\n").code for _ in range(2)] == [3, 3]


def test_todays_conditions_are_allowed(shop):
    ran = init(shop, CHECK + "  if: ${{ github.ref != 'a' }}\n", job='if: github.event_name == "push"')
    assert controls(shop)["check/ruff"]["step"]["allow"] == ["github.ref != 'a'", 'github.event_name == "push"']
    assert (ran.code, "# `allow` accepts" in (shop.root / MANIFEST).read_text()) == (0, True)


SKIPPED_AFTER_A_TRIAL = {
    "- run: ./absent/ruff check\n": "not installed here",
    "- run: ruff check --select D100\n": "The baseline fails here",
    "- run: ruff check > log\n": "No stock fault proves it",
    "- run: cat $PWD/absent; ruff check\n": "./absent",
}


@pytest.mark.parametrize("steps", SKIPPED_AFTER_A_TRIAL)
def test_a_check_that_cannot_be_verified_here_is_skipped_with_the_next_step(shop, steps):
    ran = init(shop, steps + "- run: ruff format --check\n")
    skip = controls(shop)["check/ruff"]["skip"]
    assert SKIPPED_AFTER_A_TRIAL[steps] in skip
    assert skip.endswith(("run `init` again.", "remove `skip`."))
    assert str(shop.outside) not in skip
    assert (ran.code, shop.gate("run").code, shop.gate("audit", "--strict").code) == (0, 0, 0)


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


OLD = '[[control]]\nid = "check/ruff"  # Mine.\nrun = \'echo >> "$RUNS"\'\nexpect = "pass"'


@pytest.mark.parametrize(
    "old",
    [OLD, f"{OLD}\n", "\ufeff" + f"{OLD}\n".replace("\n", "\r\n"), "", "# To do", '[checker.ruff]\nextends = "ruff"\n'],
)
def test_it_only_appends_to_a_manifest_and_runs_none_of_its_controls(shop, old):
    shop.write({MANIFEST: old})
    (shop.root / MANIFEST).chmod(0o640)
    assert (init(shop).code, runs(shop)) == (0, 0)
    content = (shop.root / MANIFEST).read_bytes()
    assert content.startswith(old.encode())
    assert content.count(b"\r\n") in (0, content.count(b"\n"))
    assert (shop.root / MANIFEST).stat().st_mode & 0o777 == 0o640
    assert list(controls(shop))[-1] == ("check/ruff-2" if "Mine" in old else "check/ruff")


def test_it_adds_only_the_tool_that_is_new(shop):
    init(shop)
    before = (shop.root / MANIFEST).read_text()
    assert init(shop, CHECK.replace("check", "check && ruff format --check")).code == 0
    assert (shop.root / MANIFEST).read_text().startswith(before)
    assert list(controls(shop)) == ["check/ruff", "check/ruff-format"]


@pytest.mark.parametrize(
    ("old", "steps", "reason"),
    [
        ('[checker.ruff]\nrun = "mine"\n', CHECK, "hides the built-in"),
        ("[workspace]\nlink = []\n", "- run: cat one.gen; ruff check\n", 'Write `copy = ["one.gen"]`'),
    ],
)
def test_what_it_cannot_append_is_left_to_the_user(shop, old, steps, reason):
    shop.write({MANIFEST: old, ".gitignore": "*.gen\n", "one.gen": ""})
    assert init(shop, steps).code == 1
    assert reason in controls(shop)["check/ruff"]["skip"]


@pytest.mark.parametrize(
    ("path", "old", "message"),
    [
        (MANIFEST, "[[control]\n", "not valid TOML"),
        (MANIFEST, "[[control]]\nid = 'a'\n", "`expect`"),
        (MANIFEST, "[chequer.a]\n", "`chequer`"),
        (MANIFEST, "control = [{id = 'a', run = 'a', expect = 'pass'}]\n", "can't append"),
        ("gate.json", '{"control": [{"id": "a", "run": "a", "expect": "pass"}]}', "only appends"),
        ("gate.yml", "control: []\n", "YAML"),
    ],
)
def test_a_manifest_that_cannot_take_more_is_left_alone(shop, path, old, message):
    shop.write({path: old})
    ran = init(shop, COUNTED, path, "--yes")
    assert (ran.code, runs(shop), (shop.root / path).read_text()) == (2, 0, old)
    assert message in ran.err


def test_a_manifest_that_was_edited_meanwhile_is_not_overwritten(shop):
    ran = init(shop, f"- run: echo '# Mine.' > '{shop.root / MANIFEST}'; ruff check\n")
    assert (ran.code, (shop.root / MANIFEST).read_text()) == (1, "# Mine.\n")
    assert '| id = "check/ruff"' in ran.out


@pytest.mark.parametrize("command", ["init", "run"])
def test_a_cancellation_during_a_sweep_leaves_the_old_manifest_and_no_copy(shop, command):
    hangs = '- name: Lint\n  run: ruff check || { echo >> "$RUNS"; sleep 600; exit 1; }\n'
    step = "step = { workflow = 'ci.yml', job = 'check', name = 'Lint' }"
    sweep = f"[[control]]\nid = 'a'\n{step}\nchecker = 'ruff'\nsweep = true\nexpect = 'detected'\n"
    shop.write({WORKFLOW: workflow(hangs), MANIFEST: OLD if command == "init" else sweep})
    before = fingerprint(shop.root)
    process = shop.start(command, *["--yes"] * (command == "init"))
    wait_for(lambda: runs(shop))
    process.terminate()
    ran = shop.finish(process)
    assert (ran.code, fingerprint(shop.root), list(shop.temp.iterdir())) == (1, before, [])
    assert "cancelled" in ran.err


@linux
@pytest.mark.parametrize("full", ["temp", "project/.github"])
def test_a_full_disk_loses_nothing_and_blames_no_check(shop, full):
    needs("unshare")
    if subprocess.run(["unshare", "-rmn", "true"]).returncode:
        pytest.skip("a mount namespace is not installed: unshare is refused")
    shop.write({WORKFLOW: workflow(CHECK), MANIFEST: OLD})
    script = (
        'cp -r "$0" ../kept; mount -t tmpfs -o size=64k none "$0"; cp -r ../kept/. "$0"; '
        'cat /dev/zero > "$0/filler" 2> /dev/null; truncate -s -"$SPARE" "$0/filler"; "$@"; echo "exit $?"; '
        "ls -A .github; cat .github/*.toml"
    )
    shop.env["SPARE"] = "4096" if full == "temp" else "0"
    ran = shop.gate("init", "--yes", prefix=["unshare", "-rmn", "sh", "-c", script, shop.outside / full])
    assert "exit 1\n" in ran.out
    assert ran.out.endswith(f"verdict-gate.toml\nworkflows\n{OLD}")
    assert "No space left on device" in ran.err or "`TMPDIR` has room" in ran.err
    assert "Traceback" not in ran.err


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
    assert (ran.code, shop.gate("run").code, shop.gate("audit", "--strict").code) == (0, 0, 0), ran.out + ran.err
    assert (ran.annotations(), "\x1b" in ran.out) == ([], False)
    assert len(controls(shop)["check/ruff"]["sweep"]["except"]) == 2 * len(odd)


def test_steps_and_jobs_with_the_same_name_get_ids_and_globs_of_their_own(shop):
    shop.write({".github/workflows/other.yml": workflow(CHECK)})
    ran = init(shop, CHECK + CHECK.replace("check", "check -q"))
    assert list(controls(shop)) == ["ci-check/ruff", "ci-check/ruff-2", "other-check/ruff"]
    assert (ran.code, 'only: "ci-check/*"' in ran.out, 'only: "other-check/*"' in ran.out) == (0, True, True)


def test_from_a_subfolder_it_works_at_the_root(shop):
    assert (init(shop, cwd="src").code, shop.gate("run").code) == (0, 0)


def test_given_commands_take_the_place_of_the_steps(shop):
    words = [
        "my gate.toml",
        "--yes",
        "--run",
        "ruff check && ruff format --check",
        "--run",
        "pip install . && ruff check",
    ]
    ran = init(shop, COUNTED, *words, cwd="src")
    ids = {control["id"]: "skip" in control for control in written(shop, "src/my gate.toml")["control"]}
    assert (ran.code, runs(shop), ids) == (0, 0, {"ruff": False, "ruff-format": False, "ruff-2": True})
    assert '          working-directory: "src"\n          manifest: "my gate.toml"\n' in ran.out
    before = fingerprint(shop.root)
    assert (shop.gate("init", *words, cwd="src").code, fingerprint(shop.root)) == (0, before)
    assert shop.gate("run", "my gate.toml", cwd="src").code == 0


def test_with_no_workflow_or_no_check_it_asks_for_commands(shop):
    without_workflow, without_check = shop.gate("init", "--yes"), init(shop, "- run: echo hello\n")
    assert [(ran.code, "--run" in ran.err) for ran in (without_workflow, without_check)] == [(2, True), (1, True)]
    assert_nothing_happened(shop)


def test_a_workflow_that_cannot_be_read_is_an_error_but_the_others_are_proved(shop):
    shop.write({".github/workflows/other.yml": "jobs: {"})
    ran = init(shop)
    assert (ran.code, "other.yml" in ran.err, list(controls(shop))) == (1, True, ["check/ruff"])


def test_it_says_which_leg_it_proved_and_which_conditions_it_accepted(shop):
    ran = init(shop, CHECK + "  if: env.LINT == 'on'\n", job="strategy: {matrix: {package: [a, b]}}")
    assert "That is on the leg `package: a`" in ran.out
    assert "warning check/ruff: `allow` accepts `env.LINT == 'on'`" in ran.out


def test_it_writes_no_glob_that_matches_nothing(shop):
    needs("pytest")
    shop.write({"web/test_a.py": "def test_a():\n    pass\n"})
    ran = init(shop, "- run: pytest\n  working-directory: web\n")
    assert controls(shop)["check/pytest"]["sweep"] == {"files": ["web/**/test_*.py"]}
    assert "warning" not in ran.out + shop.gate("run").out


@pytest.mark.parametrize("indent", [4, 6, 8])
def test_the_printed_step_can_be_pasted_and_is_then_not_offered_again(shop, indent):
    text = f"on: push\njobs:\n  lint:\n    steps:\n{' ' * indent}- run: ruff check\n"
    shop.write({WORKFLOW: text})
    _, step, _, audit, _ = shop.gate("init", "--yes").out.partition("Put this step last")[2].split("\n\n")
    shop.write({WORKFLOW: f"{text}{step}\n", ".github/workflows/audit.yml": audit})
    audited = shop.gate("audit", "--strict")
    assert (audited.code, "warning" in audited.out) == (0, False)
    assert shop.gate("init").out.strip() == f"There is nothing to add to `{MANIFEST}`, so nothing was run."


def test_it_says_why_an_old_control_is_red(shop):
    init(shop)
    ran = init(shop, CHECK.replace("Lint", "Style"))
    assert ran.code == 3
    assert "RED     check/ruff: CI would stay green. The step `Lint` is gone" in ran.out


def test_a_workflow_that_cannot_be_read_is_the_only_error(shop):
    ran = init(shop, top="on: push\nenv:\n\tA: b\n")
    assert (ran.code, ran.err.count("error:"), "indented with a tab" in ran.err) == (1, 1, True)
