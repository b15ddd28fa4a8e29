"""The fields of a workflow's run that this machine can supply outside Actions, such as the ref and the commit."""

import sysconfig

from verdict_gate.process.context import Context
from verdict_gate.workspace.git import find_git
from verdict_gate.workspace.paths import find_repo_root

_PROCESSORS = {"x86_64": "X64", "amd64": "X64", "aarch64": "ARM64", "arm64": "ARM64"}


def local_fields(context: Context) -> dict[str, str]:
    """Return them under the names of the runner's variables. One that git can't tell, or the job has, is left out."""
    fields = {"RUNNER_ARCH": _PROCESSORS.get(sysconfig.get_platform().rpartition("-")[2], "")}
    if (git := find_git(context)) and (root := find_repo_root(context.workdir)):
        ref, base = (git.ask(root, "symbolic-ref", "-q", name) for name in ("HEAD", "refs/remotes/origin/HEAD"))
        branch = ref.removeprefix("refs/heads/")
        fields |= {
            "GITHUB_SHA": git.ask(root, "rev-parse", "-q", "--verify", "HEAD"),
            "GITHUB_REF": ref,
            "GITHUB_REF_NAME": branch,
            "GITHUB_REF_TYPE": ref and "branch",
            "GITHUB_HEAD_REF": branch,
            "GITHUB_BASE_REF": base.removeprefix("refs/remotes/origin/"),
        }
    return {name: value for name, value in fields.items() if value and name not in context.env}
