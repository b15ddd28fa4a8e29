"""`init --update`, and the command with which each red ends."""

import re
import shlex

import pytest
from init_runs import CHECK, COUNTED, MANIFEST, controls, init, last_line, runs, written
from support import needs, posix, real_tools, wait_for
from workflows import USES, WORKFLOW, workflow

pytestmark = [posix, real_tools]

GATE = f"- uses: {USES}\n  with: {{only: check/*}}\n"
FORMAT = "- name: Format\n  run: ruff format --check\n"


def text(shop):
    return (shop.root / MANIFEST).read_bytes().decode()


def update(shop, steps=CHECK, *flags, **keys):
    return init(shop, steps, "--update", "--yes", *flags, **keys)


def offered(ran):
    """The command with which the last failure ends."""
    return shlex.split(re.findall(r"run `verdict-gate (.*)`\.$", ran.out, re.MULTILINE)[-1])


MINE = """\
# Mine.
[[control]]   # The first.
id   =   'check/ruff'
checker = 'ruff'
timeout = 60  # Enough.
expect = 'detected'

[control.step]
workflow = 'ci.yml'
job = 'check'  # As of today.
name = 'Lint'
allow = ["vars.OLD", "rule: fixed-before", "runs: gh"]

[control.sweep]
except = [
  # Generated.
  'src/a.py',
  'src/b.py',
  'gone.py',
]
"""


@pytest.mark.parametrize(
    "form", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "from Windows"]
)
def test_it_changes_only_what_is_out_of_date(shop, form):
    shop.write({MANIFEST: form(MINE), "c.py": "", "d.py": ""})
    ran = update(shop, "- name: Style\n  run: ruff check src/b.py d.py\n")
    expected = MINE.replace("'Lint'", '"Style"').replace("  'src/b.py',\n  'gone.py',\n", '  "c.py",\n')
    assert (ran.code, text(shop)) == (0, form(re.sub("allow.*\n", "", expected))), ran.out + ran.err
    assert "| -name = 'Lint'\n" in ran.out
    before = text(shop)
    assert "stays as it is" in shop.gate("init", "--update", "--yes").out
    assert (text(shop), "warning" in shop.gate("run").out) == (before, False)


def test_it_drops_an_except_that_is_no_longer_needed_with_its_own_comment(shop):
    init(shop)
    clean = text(shop)
    (shop.root / MANIFEST).unlink()
    init(shop, CHECK.replace("check", "check src/a.py"))
    assert "Have a look" in text(shop)
    assert (update(shop).code, text(shop)) == (0, clean)


def test_an_entry_stays_if_its_file_cannot_take_the_fault(shop):
    shop.write({"src/c.py": b"# caf\xe9\n", "ruff.toml": "exclude = ['c.py']\nlint.select = ['F']"})
    init(shop)
    shop.write({MANIFEST: text(shop).replace("sweep = true", "sweep.except = ['src/c.py']")})
    assert "stays as it is" in update(shop).out


def test_an_entry_stays_if_a_fault_there_breaks_the_run(shop):
    steps = "- name: Lint\n  run: test ! -s src/c.py || exit 9; ruff check\n"
    init(shop, steps)
    shop.write({"src/c.py": "", MANIFEST: text(shop).replace("sweep = true", "sweep.except = ['src/c.py']")})
    ran = update(shop, steps)
    assert (ran.code, "stays as it is" in ran.out) == (0, True), ran.out


SETTLED = {
    "a blind file": (CHECK.replace("check", "check src/a.py") + FORMAT, {"sweep": {"except": ["src/b.py"]}}),
    "a condition": (CHECK + "  if: vars.A\n" + FORMAT, {}),
    "a replaced tool": (CHECK.replace("ruff check", "flake8") + FORMAT, {"id": "check/flake8", "checker": "flake8"}),
    "a replaced step": ("- run: flake8\n" + FORMAT, {"id": "check/flake8", "checker": "flake8"}),
    "two steps for one": ("- run: ruff check -q\n- run: ruff check .\n" + FORMAT, {"id": "check/ruff"}),
    "a removed step": (FORMAT, {"id": "check/ruff-format"}),
    "a removed line": (CHECK.replace("ruff check", "echo") + FORMAT, {"id": "check/ruff-format"}),
}


@pytest.mark.parametrize(("steps", "keys"), SETTLED.values(), ids=SETTLED)
def test_a_red_ends_with_the_command_that_settles_it(shop, steps, keys):
    needs("flake8")
    init(shop, CHECK + FORMAT + GATE)
    shop.write({WORKFLOW: workflow(steps + GATE)})
    red = shop.gate("run", "--summary", shop.outside / "summary.md")
    assert red.code == 3
    assert shlex.join(offered(red)) in (shop.outside / "summary.md").read_text()
    settled = shop.gate(*offered(red), "--yes")
    assert (settled.code, shop.gate("run").code, shop.gate("audit", "--strict").code) == (0, 0, 0), settled
    assert keys.items() <= written(shop)["control"][0].items()


def test_a_replaced_tool_is_named_and_keeps_an_id_that_a_gate_step_lists(shop):
    needs("flake8")
    gate = GATE.replace("*", "ruff")
    init(shop, CHECK + gate)
    shop.write({WORKFLOW: workflow(CHECK.replace("ruff check", "flake8") + gate)})
    assert "ruff is gone from the step `Lint` of job `check` in `ci.yml`. flake8 has taken" in shop.gate("run").out
    assert shop.gate("init", "--update", "--yes").code == 0
    assert [(name, own["checker"]) for name, own in controls(shop).items()] == [("check/ruff", "flake8")]


WEAKENED = {
    "removed": FORMAT,
    "|| true": CHECK.replace("check", "check || true") + FORMAT,
    "renamed, with || true": "- run: ruff check || true\n" + FORMAT,
    "soft": CHECK + "  continue-on-error: true\n" + FORMAT,
    "no rule": CHECK.replace("check", "check --select E9") + FORMAT,
}


@pytest.mark.parametrize("steps", WEAKENED.values(), ids=WEAKENED)
def test_it_never_excuses_a_check_that_cannot_fail(shop, steps):
    init(shop, CHECK + FORMAT)
    before = text(shop)
    ran = update(shop, steps)
    assert (ran.code, text(shop), shop.gate("run").code) == (3, before, 3), ran.out
    assert "RED        check/ruff: " in ran.out


@pytest.mark.parametrize(("script", "code"), [("ruff check; exit 1", 1), ("pip install . && ruff check", 0)])
def test_a_control_that_it_cannot_verify_here_only_follows_its_check(shop, script, code):
    init(shop)
    before = text(shop)
    ran = update(shop, f"- name: Style\n  run: {script}\n")
    assert (ran.code, text(shop)) == (code, before.replace('"Lint"', '"Style"')), ran.out
    totals = "0 of 1 check proved, 1 not proved" if code else "1 of 1 check had a control already"
    assert last_line(ran) == f"Updated `{MANIFEST}`: {totals} (exit {code})"


def test_it_accepts_a_new_condition_of_a_step_that_it_cannot_try_here(shop):
    init(shop)
    ran = update(shop, "- name: Lint\n  if: vars.LINT\n  run: pip install . && ruff check\n")
    assert (ran.code, controls(shop)["check/ruff"]["step"]["allow"]) == (0, ["vars.LINT"]), ran.out
    assert "`allow` accepts `vars.LINT` as it is" in ran.out
    assert shop.gate("audit").code == 0


def test_it_tries_its_own_skips_again_and_leaves_the_users(shop):
    init(shop, CHECK.replace("ruff", "./absent/ruff") + FORMAT.replace("ruff", "./absent/ruff") + "- run: vulture\n")
    assert [list(own) for own in controls(shop).values()] == [
        *[["id", "step", "checker", "skip"]] * 2,
        ["id", "step", "skip"],
    ]
    shop.write({MANIFEST: re.sub(r'(ruff-format"\nskip = ).*', r'\1"Too slow."', text(shop))})
    ran = update(shop, CHECK + FORMAT)
    assert last_line(ran).endswith(": 1 of 2 checks proved, 1 not proved, 1 control removed (exit 0)")
    assert "not proved check/ruff-format: Its `skip` says `Too slow.`" in ran.out
    assert {name: own.get("skip") for name, own in controls(shop).items()} == {
        "check/ruff": None,
        "check/ruff-format": "Too slow.",
    }
    assert shop.gate("run", "--results", shop.results_file).outcomes == ["ok", "skipped"]


def test_its_own_skip_for_a_release_goes_and_makes_nothing_red(shop):
    init(shop)
    before = text(shop)
    step = "step = { workflow = 'release.yml', job = 'check', name = 'Lint' }"
    skipped = f"\n[[control]]\nid = 'release/ruff'\n{step}\nchecker = 'ruff'\nskip = 'Remove `skip` to try it.'\n"
    shop.write({MANIFEST: before + skipped, ".github/workflows/release.yml": workflow(CHECK, top="on: release\n")})
    assert (update(shop).code, text(shop)) == (0, before)


def test_it_moves_a_step_that_several_controls_inherit(shop):
    step = "step = { workflow = 'ci.yml', job = 'check', name = 'Lint' }"
    plant = "plant = { file = 'src/a.py', append = 'import os' }\nfinding = 'F401'"
    own = "".join(
        f"[[control]]\nid = '{name}'\nchecker = 'lint'\nexpect = 'detected'\n{keys}\n"
        for name, keys in (("a", plant), ("b", "sweep = true"))
    )
    shop.write({MANIFEST: (before := f"[checker.lint]\nextends = 'ruff'\n{step}\n{own}")})
    assert (update(shop, CHECK.replace("Lint", "Style")).code, text(shop)) == (0, before.replace("'Lint'", '"Style"'))


def test_it_follows_a_renamed_folder(shop):
    init(shop, CHECK + "  working-directory: src\n")
    (shop.root / "src").rename(shop.root / "lib")
    shop.write({WORKFLOW: workflow(CHECK + "  working-directory: lib\n")})
    shop.commit()
    assert shop.gate(*offered(shop.gate("run")), "--yes").code == 0
    assert controls(shop)["check/ruff"]["sweep"] == {"files": ["lib/**/*.{py,pyi}"]}


def test_a_new_control_of_a_renamed_job_is_one_that_its_gate_step_picks(shop):
    init(shop, CHECK + GATE)
    shop.write({WORKFLOW: workflow(CHECK + FORMAT + GATE).replace("  check:", "  style:")})
    assert shop.gate("init", "--update", "--yes").code == 0
    assert {name: own["step"]["job"] for name, own in controls(shop).items()} == {
        "check/ruff": "style",
        "check/ruff-format": "style",
    }


def test_legs_that_check_different_folders_each_get_a_control(shop):
    shop.write({"lib/c.py": ""})
    ran = init(shop, "- run: ruff check ${{ matrix.p }}\n", job="strategy: {matrix: {p: [src, lib], v: [1, 2]}}")
    assert {name: (own["step"]["matrix"], own["sweep"]) for name, own in controls(shop).items()} == {
        f"check/ruff-{name}": ({"p": name, "v": "2"}, {"files": [f"{name}/**/*.{{py,pyi}}"]}) for name in ("src", "lib")
    }, ran.out


def test_a_dry_run_writes_and_runs_nothing(shop):
    init(shop)
    before = text(shop)
    ran = init(shop, COUNTED.replace("Lint", "Style"), "--update", "--dry-run")
    assert (ran.code, text(shop), runs(shop), "plan       check/ruff" in ran.out) == (0, before, 0, True)


@pytest.mark.parametrize("flags", [[], ["--update"]])
def test_a_cancelled_init_keeps_what_it_has_proved(shop, flags):
    hangs = '- run: echo >> "$RUNS"; sleep 600; ruff format --check\n'
    shop.write({WORKFLOW: workflow(CHECK.replace("check", "check src/a.py") + hangs)})
    process = shop.start("init", "--yes", *flags)
    wait_for(lambda: runs(shop))
    process.terminate()
    ran = shop.finish(process)
    assert (ran.code, list(controls(shop)), list(shop.temp.iterdir())) == (1, ["check/ruff"], [])
    assert last_line(ran) == (
        f"Wrote `{MANIFEST}`: 1 check proved before `init` was cut short; "
        "found 1 file that a check can't see, in `src/` (exit 1)"
    )
    assert shop.gate("run").code == 0


@pytest.mark.parametrize(
    "sweep", ["sweep = true", "sweep = { files = 'src/**' }", "[control.sweep]\nexcept = 'gone.py'"]
)
def test_the_offered_line_can_take_the_place_of_the_old_one(shop, sweep):
    head = "[[control]]\nid = 'a'\nchecker = 'ruff'\nargs = ['src/a.py']\nexpect = 'detected'\n"
    shop.write({MANIFEST: f"{head}{sweep}\n"})
    line = shop.gate("run", "--results", shop.results_file).case["paste"]
    shop.write({MANIFEST: f"{head}{sweep}\n".replace(sweep.split("\n")[-1], line)})
    ran = shop.gate("run")
    assert (ran.code, "warning" in ran.out) == (0, False)


@pytest.mark.parametrize(
    ("line", "advice"), [("except = []", "`sweep.except`"), ("sweep.except = []", "Remove `sweep = true`")]
)
def test_a_line_that_is_pasted_beside_the_old_one_says_what_to_do(shop, line, advice):
    shop.write({MANIFEST: f"[[control]]\nid = 'a'\nchecker = 'ruff'\nsweep = true\nexpect = 'detected'\n{line}\n"})
    assert advice in shop.gate("run").err


TWO = "- name: Source\n  run: ruff check src\n- name: Tests\n  run: ruff check tests\n"


def test_a_check_that_sees_none_of_its_old_files_is_not_accepted(shop):
    shop.write({"tests/c.py": ""})
    init(shop, TWO)
    before = text(shop)
    assert (update(shop, TWO.replace("check src", "check tests")).code, text(shop)) == (3, before)


def test_two_steps_of_one_tool_can_be_renamed_at_once(shop):
    shop.write({"tests/c.py": ""})
    init(shop, TWO)
    shop.write({WORKFLOW: workflow(TWO.replace("Source", "One").replace("Tests", "Other"))})
    assert shop.gate("run").code == 0


@pytest.mark.parametrize(("paths", "left"), [("src tests", ["check/ruff", "check/ruff-2"]), ("src", ["check/ruff"])])
def test_it_tells_a_merged_step_from_a_deleted_one(shop, paths, left):
    shop.write({"tests/c.py": ""})
    init(shop, TWO)
    shop.write({WORKFLOW: workflow(f"- name: Source\n  run: ruff check {paths}\n")})
    assert shop.gate(*offered(shop.gate("run")), "--yes").code == 0
    assert (list(controls(shop)), shop.gate("run").code) == (left, 0)


PACKAGES, EACH = "strategy: {matrix: {p: [src, lib]}}", "- name: Lint\n  run: ruff check ${{ matrix.p }}\n"


def test_legs_that_become_one_run_keep_all_of_their_controls(shop):
    shop.write({"lib/c.py": ""})
    init(shop, EACH, job=PACKAGES)
    for steps, code in ((CHECK, 0), (CHECK.replace("check", "check src"), 3)):
        shop.write({WORKFLOW: workflow(steps)})
        assert shop.gate("run").code == code


def test_one_update_gives_each_leg_of_a_split_check_its_control(shop):
    shop.write({"lib/c.py": ""})
    init(shop)
    assert update(shop, EACH, job=PACKAGES).code == 0
    assert [own["sweep"] for own in controls(shop).values()] == [
        {"files": [f"{name}/**/*.{{py,pyi}}"]} for name in ("src", "lib")
    ]


def test_a_package_that_is_switched_off_is_not_proved_by_another(shop):
    shop.write({"lib/c.py": ""})
    init(shop, EACH, job=PACKAGES)
    ran = update(shop, EACH + "  if: matrix.p != 'lib'\n", job=PACKAGES)
    assert (ran.code, "it never runs" in ran.out, offered(shop.gate("run"))[0]) == (3, True, "run")


def test_a_control_that_changes_its_job_changes_its_gate_step_and_the_idle_one_is_named(shop):
    init(shop, CHECK + GATE)
    shop.write({WORKFLOW: workflow(GATE) + "  style:\n    steps:\n      - name: Lint\n        run: ruff check\n"})
    ran = shop.gate("init", "--update", "--yes", "--wire", USES)
    assert (ran.code, list(controls(shop)), "only: style/*" in (shop.root / WORKFLOW).read_text()) == (
        0,
        ["style/ruff"],
        True,
    )
    assert "ci.yml:6: This gate step fails, as `check/*` matches no control." in ran.out


def test_the_last_control_is_not_removed(shop):
    init(shop)
    ran = update(shop, "- run: echo\n", "--only", "check/ruff")
    assert (ran.code, "It is the last control" in ran.out) == (3, True)


def test_a_manifest_may_be_a_link(shop):
    init(shop, CHECK + GATE)
    (shop.root / MANIFEST).rename(shop.root / "real.toml")
    (shop.root / MANIFEST).symlink_to("../real.toml")
    assert update(shop, CHECK.replace("Lint", "Style") + GATE).code == 0
    assert ((shop.root / MANIFEST).is_symlink(), shop.gate("audit", "--strict").code) == (True, 0)
