"""Results files of earlier releases open whole, and a damaged one gives a clear error."""

import json
import random
from threading import Event

from random_inputs import damaged
from support import DATA

from verdict_gate.core.secrets import Redactor
from verdict_gate.output import annotations, junit, summary
from verdict_gate.output.publish import PublishedRun
from verdict_gate.process.context import Context
from verdict_gate.results.file import results_text
from verdict_gate.results.merge import merge_shards

STORED = sorted((DATA / "results-v1").iterdir())
NOWHERE = Context("", {}, "", Event(), Redactor(()))


def test_results_of_format_version_1_still_merge(project):
    ran = project.gate("merge", DATA / "results-v1", "--results", project.results_file)
    assert (ran.code, ran.outcomes) == (3, ["ok", "missed", "broken", "broken"])
    assert ran.results["problems"] == []


def test_every_stored_case_comes_through_unchanged(project):
    stored = {case["id"]: case for path in STORED for case in json.loads(path.read_bytes())["cases"]}
    assert project.gate("merge", DATA / "results-v1", "--results", project.results_file).cases == stored


def test_the_results_of_the_first_releases_sweeps_come_through_unchanged(project):
    path = DATA / "first-init/results.json"
    ran = project.gate("merge", path, "--results", project.results_file, "--summary", "summary.md")
    assert ran.results == json.loads(path.read_bytes())
    assert "src/shop/ (1): tax.py" in (project.root / "summary.md").read_text(encoding="utf-8")


def merged_with(tmp_path, **changes):
    """Merge the stored shards, with some keys changed in the first case of one."""
    document = json.loads(STORED[0].read_bytes())
    document["cases"][0] |= changes
    (tmp_path / "r.json").write_text(json.dumps(document))
    return merge_shards([str(tmp_path / "r.json"), str(STORED[1])], NOWHERE)


def test_a_key_that_a_later_release_adds_is_ignored(tmp_path):
    assert merged_with(tmp_path, later="key").problems == ()


def test_output_may_hold_any_character(tmp_path):
    assert merged_with(tmp_path, output="a\0b").results[0].output == "a\0b"


def test_a_value_of_the_wrong_type_is_named(tmp_path):
    assert "`cases[0].exit` must be a whole number" in merged_with(tmp_path, exit="0").problems[0].message


def test_damaged_results_merge_or_give_a_clear_error(tmp_path):
    rng, codes = random.Random(6), set()
    first, second = STORED
    for _ in range(500):
        (tmp_path / "r.json").write_bytes(damaged(rng, second.read_bytes()))
        run = merge_shards([str(tmp_path / "r.json"), str(first)], NOWHERE)
        found = PublishedRun(run)
        assert all((summary.render(run), junit.render(run), results_text(run, run.exit_code, found.cases())))
        assert annotations.render(run, found.annotations(), found.headline())
        codes.add(run.exit_code)
    assert codes == {1, 3}
