"""All that one green and one red run say, kept as files so that a change of wording shows in a diff."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import Project, posix

SNAPSHOTS = Path(__file__).with_name("snapshots")
FILES = ("log.txt", "actions-log.txt", "annotations.txt", "summary.md", "results.json")


def run_in_new_project(folder, manifest, *, in_actions):
    project = Project(folder)
    shutil.copytree(SNAPSHOTS / "project", project.root, dirs_exist_ok=True)
    # A developer's own secrets would be masked, and could change the text.
    project.env = {name: project.env[name] for name in ("PATH", "HOME", "TMPDIR")}
    if in_actions:
        project.in_actions()
    return project, project.gate("run", manifest, "--results", project.results_file)


def without_what_varies(text):
    """Times and the token that ends a group's plain text differ in every run."""
    text = re.sub(r"\b\d+(?:\.\d\d)?( |&nbsp;)s\b", r"0.00\1s", text)
    text = re.sub(r'"seconds": [\d.]+', '"seconds": 0.0', text)
    return re.sub(r"\b[0-9a-f]{32}\b", "TOKEN", text)


@pytest.fixture(scope="module", params=["green", "red"])
def outputs(request, tmp_path_factory):
    manifest = f"{request.param}.toml"
    _, local = run_in_new_project(tmp_path_factory.mktemp("local"), manifest, in_actions=False)
    project, ran = run_in_new_project(tmp_path_factory.mktemp("actions"), manifest, in_actions=True)
    annotations = [*ran.annotations("error"), *ran.annotations("warning")]
    return request.param, {
        "log.txt": local.out + local.err,
        "actions-log.txt": "".join(f"{line}\n" for line in ran.out.splitlines() if line not in annotations),
        "annotations.txt": "".join(f"{line}\n" for line in annotations),
        "summary.md": project.summary,
        "results.json": json.dumps(ran.results, indent=2, ensure_ascii=False) + "\n",
    }


@posix
@pytest.mark.parametrize("name", FILES)
def test_the_output_is_as_recorded(outputs, name, assert_current):
    run, texts = outputs
    assert_current(SNAPSHOTS / run / name, without_what_varies(texts[name]))
