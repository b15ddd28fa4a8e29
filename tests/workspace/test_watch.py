"""A file of the user's that changes while a command runs in the copy is named, and its old bytes are saved."""

import re
import signal
from pathlib import Path

import pytest
from samples import MARK
from support import control, posix, python, wait_for

pytestmark = posix

WORK = b"uncommitted \xff work\r\n"


def reaching(project, script):
    project.write({"notes/a.txt": WORK, "same": "same", "gate.log": ""})
    run = f"(cd {project.root}; {script}); ! ls mark"
    return control("c", "refused", run, plant=MARK, finding={"message": "mark"})


def saved_in(message):
    return Path(re.search(r"saved in `(.*?)`", message)[1])


@pytest.mark.parametrize(("script", "left"), [("echo x > notes/a.txt", b"x\n"), ("rm -rf notes", None)])
def test_the_old_bytes_are_saved_outside_the_tree_and_never_written_back(project, script, left):
    ran = project.run(reaching(project, script))
    saved, file = saved_in(ran.case["warning"]), project.root / "notes/a.txt"
    assert (ran.code, "Your own `notes/a.txt` changed" in ran.out) == (0, True)
    assert ((saved / "notes/a.txt").read_bytes(), saved.is_relative_to(project.root)) == (WORK, False)
    assert (file.read_bytes() if file.exists() else None) == left


def test_a_file_that_keeps_its_content_or_is_changed_by_a_control_in_the_tree_is_not_named(project):
    in_the_tree = control(
        "plain", "refused", python("open('notes/a.txt', 'w'); sys.exit('no')"), finding={"message": "no"}
    )
    ran = project.run(in_the_tree, reaching(project, "printf same > same; echo more >> gate.log"))
    assert (ran.code, "Your own" in ran.out, list(project.temp.iterdir())) == (0, False, [])


def test_a_cancelled_gate_still_says_where_the_old_bytes_are(project):
    process = project.start(*project.run_words(reaching(project, "rm notes/a.txt; sleep 600")))
    wait_for(lambda: not (project.root / "notes/a.txt").exists())
    process.send_signal(signal.SIGTERM)
    assert (saved_in(project.finish(process).err) / "notes/a.txt").read_bytes() == WORK
