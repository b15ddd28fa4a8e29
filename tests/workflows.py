"""Running a workflow that uses the real action, under act."""

import json
import shutil
import subprocess

import pytest
from support import REPOSITORY, needs

USES = "acme/verdict-gate@v1"


def act(project, workflow, *flags):
    """act looks up an outside address at every start, so it gets an empty network namespace."""
    needs("act", "unshare")
    if subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("an empty network namespace is not installed: unshare is refused")
    action = project.outside / "action"
    for name in ("scripts", "verdict_gate"):
        shutil.copytree(REPOSITORY / name, action / name, dirs_exist_ok=True)
    shutil.copy(REPOSITORY / "action.yml", action)
    if isinstance(workflow, list):
        workflow = json.dumps({"on": "push", "jobs": {"gate": {"runs-on": "ubuntu-latest", "steps": workflow}}})
    project.write({".github/workflows/ci.yml": workflow})
    project.commit()
    home = project.outside / "home"
    home.mkdir(exist_ok=True)
    env = project.env | {"HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{home}/none.sock"}
    offline = ["--container-daemon-socket", "-", "--no-cache-server", "--action-offline-mode"]
    command = ["unshare", "-rn", "act", "push", "-P", "ubuntu-latest=-self-hosted", *offline, *flags]
    command += ["--local-repository", f"{USES}={action}"]
    return subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True, timeout=300)
