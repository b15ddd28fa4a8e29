"""`init` only appends to a manifest, and loses nothing when it is stopped."""

import subprocess

import pytest
from init_runs import CHECK, COUNTED, MANIFEST, controls, init, runs
from support import fingerprint, linux, needs, posix, real_tools, wait_for
from workflows import WORKFLOW, workflow

pytestmark = [posix, real_tools]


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
        ("gate.json", '{"control": [{"id": "a", "run": "a", "expect": "pass"}]}', "only TOML"),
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
