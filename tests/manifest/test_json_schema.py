"""The JSON Schema is current, and a real validator agrees with the gate."""

import json
import re
import subprocess
import tomllib

from support import REPOSITORY, control_that_holds, needs, real_tools

from verdict_gate.manifest import json_schema

SCHEMA = REPOSITORY / "docs/manifest.schema.json"
GOOD = {"id": "c", "expect": "pass", "run": ["check"]}


def validate(*paths):
    needs("check-jsonschema")
    return subprocess.run(["check-jsonschema", "--schemafile", SCHEMA, *paths], capture_output=True, text=True)


def test_the_schema_is_current(assert_current):
    assert_current(SCHEMA, json_schema.render())


@real_tools
def test_the_schema_is_itself_valid():
    needs("check-jsonschema")
    assert subprocess.run(["check-jsonschema", "--check-metaschema", SCHEMA]).returncode == 0


@real_tools
def test_every_manifest_in_the_manual_and_the_repository_is_valid(tmp_path):
    pages = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]
    examples = [text for page in pages for text in re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text("utf-8"))]
    for number, text in enumerate(examples):
        (tmp_path / f"{number}.toml").write_text(text, "utf-8")
    files = [*REPOSITORY.glob("docs/examples/*.toml"), REPOSITORY / ".github/verdict-gate.toml"]
    done = validate(*tmp_path.iterdir(), *files)
    assert examples
    assert done.returncode == 0, done.stdout


@real_tools
def test_every_built_in_is_a_valid_checker_table(tmp_path):
    files = (REPOSITORY / "verdict_gate/tools/built_in").iterdir()
    tables = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in files}
    for table in tables.values():
        for only_for_built_ins in ("tool", "sweep", "junit", "fork-of"):
            table.pop(only_for_built_ins, None)
    (tmp_path / "m.json").write_text(json.dumps({"checker": tables}))
    assert validate(tmp_path / "m.json").returncode == 0


VALIDITY = [
    ({"expect": " Pass"}, True),
    ({"env": {"A": 1, "B": True}}, True),
    ({"exit": {"pass": 0}}, True),
    ({"errors": "E1", "levels": []}, True),
    ({"expect": "passes"}, False),
    ({"timout": 5}, False),
    ({"timeout": 0}, False),
    ({"run": []}, False),
    ({"errors": {}}, False),
    ({"plant": {"file": "a", "replace": "x"}}, False),
    ({"plant": [{"file": "a", "append": "x", "write": "y"}]}, False),
]


@real_tools
def test_the_validator_and_the_gate_agree(project):
    paths = [project.outside / f"{number}.json" for number in range(len(VALIDITY))]
    for path, (keys, is_valid) in zip(paths, VALIDITY, strict=True):
        assert project.run(GOOD | keys, flags=["--dry-run"]).code == (0 if is_valid else 2), keys
        project.manifest_file.rename(path)
    refused = {error["filename"] for error in json.loads(validate("--output-format=json", *paths).stdout)["errors"]}
    assert [str(path) not in refused for path in paths] == [is_valid for _, is_valid in VALIDITY]


@real_tools
def test_a_json_manifest_may_name_the_schema(project):
    assert project.run(control_that_holds(), **{"$schema": str(SCHEMA)}).code == 0
    assert validate(project.manifest_file).returncode == 0
