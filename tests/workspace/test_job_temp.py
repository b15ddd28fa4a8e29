"""On a runner: where the copy lies, each run's own RUNNER_TEMP, and what a container leaves behind."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import PYTHON, REPOSITORY, Project, control, fingerprint, linux, needs, posix, real_tools, seen_in_copy
from workflows import step_control, workflow, write_project

pytestmark = posix


@pytest.fixture
def job_temp(project):
    project.in_actions()
    project.write({"../job/tools/word": "earlier", "../job/report": "real"})
    project.env["RUNNER_TEMP"] = str(project.outside / "job")
    return project.outside / "job"


def test_the_copy_lies_in_the_jobs_folder_and_is_removed(project, job_temp):
    before = fingerprint(job_temp)
    assert seen_in_copy(project, "os.getcwd()").startswith(f"{job_temp}/")
    assert fingerprint(job_temp) == before


@pytest.mark.parametrize("folder", ["$RUNNER_TEMP", "${{ runner.temp }}", "$TOOLS/..", "${{ env.TOOLS }}/.."])
def test_each_run_finds_what_earlier_steps_left_and_keeps_its_own_changes(project, job_temp, folder):
    project.env["TOOLS"] = str(job_temp / "tools")
    script = (
        f'test "$(cat {folder}/tools/word {folder}/report)" = earlierreal; echo planted > {folder}/report; ./lint.sh'
    )
    write_project(project, workflow(f"- id: lint\n  run: {script}"))
    before = fingerprint(job_temp)
    assert (project.run(step_control(repeat=2)).outcomes, fingerprint(job_temp)) == (["ok"], before)


@pytest.mark.parametrize(
    "script",
    [
        'mkdir "$RUNNER_TEMP/out"',
        'mkdir "$RUNNER_TEMP/out"; mkdir "$RUNNER_TEMP/tools/out"',
        '(cd "$RUNNER_TEMP"; mkdir out)',
        'git clone -q . "$RUNNER_TEMP/out"',
    ],
)
def test_a_step_can_make_again_what_it_made_in_the_real_run(project, job_temp, script):
    write_project(project, workflow(f'- id: lint\n  run: {script}; cat "$RUNNER_TEMP/tools/word"; ./lint.sh'))
    project.commit()
    project.call("sh", "-ec", script)
    unplanted = control("clean", "pass", step=step_control()["step"])
    assert project.run(step_control(), unplanted).outcomes == ["ok", "ok"]


def test_the_runners_own_files_stay_out_and_a_cache_or_a_large_thing_is_shared(project, job_temp):
    files = ["_runner_file_commands/set_env", "git-credentials-1.config", "cache/CACHEDIR.TAG", "archive", "sdk/big"]
    project.write({job_temp / name: "" for name in files})
    for name in files[-2:]:
        os.truncate(job_temp / name, 2**30)
    project.write({job_temp / f"tools/{number}": "" for number in range(3000)})
    os.mkfifo(job_temp / "pipe")
    listed = seen_in_copy(project, "{one.name: one.is_symlink() for one in os.scandir(os.environ['RUNNER_TEMP'])}")
    assert listed == {"tools": False, "report": False} | dict.fromkeys(["cache", "archive", "sdk", "pipe"], True)


def test_an_environment_there_has_a_stand_in(project, job_temp):
    project.call(PYTHON, "-m", "venv", "--without-pip", job_temp / "env")
    asks = "subprocess.getoutput('. $RUNNER_TEMP/env/bin/activate; python -c \"import sys; print(sys.prefix)\"')"
    temp, prefix = seen_in_copy(project, f"[os.environ['RUNNER_TEMP'], {asks}]")
    assert (prefix, temp != str(job_temp)) == (f"{temp}/env", True)


@real_tools
@linux
@pytest.mark.skipif(getattr(os, "getuid", lambda: 1)() != 0, reason="only root can play both the job and the container")
@pytest.mark.parametrize(
    "writes", ["mkdir out; touch out/cache", "mkdir -m 700 out; touch out/cache", "chown 0 .github"]
)
def test_what_root_owns_is_no_reason_to_stop(writes):
    """The gate runs as another user, so it and its project lie where anyone may read them."""
    needs("setpriv", "/usr/bin/python3")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        project = Project(Path(folder))
        for name in ("scripts", "verdict_gate"):
            shutil.copytree(REPOSITORY / name, project.outside / "gate" / name)
        ask, done = project.outside / "ask", project.outside / "done"
        write_project(project, workflow(f"- id: lint\n  run: pwd > {ask}; cat {done}; ./lint.sh"))
        words = project.run_words(step_control(keep=["out"]))
        project.call("mkfifo", ask, done)
        project.call("chown", "-R", "65534", folder)
        project.write({"secret": "left by an earlier step"})
        (project.root / "secret").chmod(0o600)
        serves = f'while read -r folder < {ask}; do cd "$folder"; {writes}; echo > {done}; done'
        container = subprocess.Popen(["sh", "-c", serves])
        try:
            as_a_job = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", f"HOME={folder}"]
            said = project.call(*as_a_job, "/usr/bin/python3", project.outside / "gate/scripts/launch.py", *words)
        finally:
            container.kill()
            container.wait()
        assert "1 of 1 check proved" in said
        assert {path.name for path in project.temp.rglob("*") if path.is_file()} <= {"cache"}
