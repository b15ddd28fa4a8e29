"""What only Windows does differently. scripts/test-wine runs these on Linux."""

import json
import sys
import time

import pytest
from support import CLEAN, FINDING, PYTHON, control, python, reporting

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.mark.parametrize(("then", "outcome"), [("", "ok"), ("time.sleep(600)", "broken")], ids=["exit", "timeout"])
def test_the_job_object_ends_grandchildren(project, then, outcome):
    beats = python(
        "import time\nfor _ in range(3000):\n    with open('beats', 'a') as f: f.write('.')\n    time.sleep(0.02)"
    )
    parent = python(f"import subprocess; subprocess.Popen({beats!r})")
    waits = "while not os.path.exists('beats'): time.sleep(0.02)"
    starts = f"import subprocess, time; subprocess.run({parent!r})\n{waits}\n{then}"
    assert project.run(control("c", "detected", reporting(3, FINDING, before=starts), timeout=10)).outcomes == [outcome]
    size = (project.root / "beats").stat().st_size
    time.sleep(0.5)
    assert (project.root / "beats").stat().st_size == size


def test_a_cmd_program_starts_from_an_array_and_its_arguments_stay_text(project):
    saves = reporting(0, CLEAN, before="import json; json.dump(sys.argv[1:], open('arguments', 'w'))")[-1]
    project.write({"my bin/npx": "#!/bin/sh\n", "my bin/npx.cmd": f'@"{PYTHON}" tool.py %*\r\n', "tool.py": saves})
    words = ["--flag", "a b", "x&echo>owned", "dir\\", ""]
    keys = {"env": {"Path": "{root}\\my bin"}}
    ran = project.run(
        control("c", "pass", ["npx", *words], **keys), control("percent", "pass", ["npx", "%PATH%"], **keys)
    )
    assert ran.outcomes == ["ok", "broken"], ran.out
    assert json.loads((project.root / "arguments").read_text()) == words


def test_a_string_uses_the_bash_beside_git_not_the_first_on_path(project):
    from verdict_gate.process.context import Invocation
    from verdict_gate.process.windows import _command

    project.write(dict.fromkeys(["System32/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe"], ""))
    path = f"{project.root / 'System32'};{project.root / 'Git/cmd'}"
    assert _command(Invocation("true", ".", {"PATH": path}, 1))[0][0] == str(project.root / "Git/bin/bash.exe")
