"""Seeded random inputs against what must hold for any input."""

import copy
import html
import json
import random
import re
import tomllib
from contextlib import suppress
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from replay import RUNS
from support import DATA, REPOSITORY, render

from verdict_gate.core import edits
from verdict_gate.core.observation import Ending, NoReport, Observation
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.result import Result, Run, Shard, UsageError
from verdict_gate.core.spec import Expect
from verdict_gate.core.text import one_line, pieces, quote
from verdict_gate.core.verdict import classify
from verdict_gate.gate.merge import merge
from verdict_gate.manifest.checkers import builtin, to_checker
from verdict_gate.manifest.load import load
from verdict_gate.output import annotations, junit, results, summary
from verdict_gate.output.escape import log_block
from verdict_gate.output.stored import load_all
from verdict_gate.reports.read import interpret, parse

ATOMS = [
    *"|`\\<>&*_[]()!#@:$~%,\"' \n\r-=a1é🙂",
    "``",
    "```",
    "\r\n",
    "::",
    "##[",
    "%0A",
    "&amp;",
    "</details>",
    "<!--",
    "www.a.com",
    "a@b.co",
]
ODD_VALUES = [None, True, -1, 0, 1.5, 10**30, "", " ", "x", "\0", [], [[]], [None], {}, {"a": {}}, ["x"], [{}]]


def texts(seed, number=300):
    rng = random.Random(seed)
    return [f"x{''.join(rng.choices(ATOMS, k=rng.randint(1, 10)))}"[rng.random() < 0.7 :] for _ in range(number)]


def failure(text):
    return Result(
        text, Expect.PASS, Outcome.BROKEN, f"saw {quote(text)} and {quote(text)}", output=text, file=text, line=1
    )


def test_any_text_survives_quoting():
    for text in texts(1, 3000):
        assert list(pieces(f"a {quote(text)} b")) == [("a ", False), (one_line(text), True), (" b", False)]


def test_any_text_survives_the_summary_as_text():
    samples = texts(2)
    page = render(summary.render(Run(tuple(map(failure, samples)))))
    rows = re.findall(r"(?s)<tr>(.*?)</tr>", page)[1:]
    blocks = re.findall(r'(?s)<code class="language-text">(.*?)</code>', page)
    for text, row, block in zip(samples, rows, blocks, strict=True):
        assert row.count("<td") == 6
        assert [html.unescape(code) for code in re.findall(r"<code>(.*?)</code>", row)] == [one_line(text)] * 3
        assert html.unescape(block) == re.sub(r"\r\n?", "\n", text) + "\n"
    assert page.count("<details>") == page.count("</details>") == len(samples) + 1
    assert not re.search(r"<(a|em|img|del|!--)\b", page)


def test_any_text_survives_an_annotation_the_log_and_xml():
    for text in texts(3):
        run = Run((failure(text),))
        (line,) = annotations.render(run).splitlines()
        _, properties, message = line.split("::", 2)
        file, number, _title = properties.removeprefix("error ").split(",")
        assert (unquote(file).replace("##\\[", "##["), number) == (f"file={text}", "line=1")
        assert unquote(message).replace("##\\[", "##[").startswith(f"{text}: broken")
        assert all(line.startswith("| ") and "##[" not in line for line in log_block(text, "| ").splitlines())
        assert ElementTree.fromstring(junit.render(run)).find(".//testcase").get("name") == text


def damaged(rng, data):
    """Bytes cut, doubled or replaced; or, in JSON, one value swapped for an odd one."""
    with suppress(ValueError):
        document = holder = json.loads(data)
        while rng.random() < 0.7 and holder:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.8:
                holder = holder[key]
                key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
            return json.dumps(document).encode()
    start = rng.randrange(len(data) + 1)
    end = min(len(data), start + rng.choice([0, 1, 10, 100, len(data)]))
    return (
        data[:start] + rng.choice([b"", data[start:end] * 2, rng.randbytes(2), rng.choice(ATOMS).encode()]) + data[end:]
    )


def test_a_damaged_report_gives_a_verdict():
    rng, verdicts = random.Random(4), set()
    for run in [run for run in RUNS if run["file"]] * 25:
        checker = to_checker(builtin(run["checker"]))
        report = parse(damaged(rng, (DATA / "runs" / run["file"]).read_bytes()), checker)
        report = report if isinstance(report, NoReport) else interpret(report, checker, (), "/repo")
        verdicts.add(classify(Observation(Ending(run["exit"]), report), checker.exit).verdict)
    assert verdicts == {"pass", "detected", "usage", "crashed", "inconsistent"}


def test_a_truncated_report_is_never_evidence():
    for run in (run for run in RUNS if run["situation"] in ("clean", "finding")):
        checker, data = to_checker(builtin(run["checker"])), (DATA / "runs" / run["file"]).read_bytes().rstrip()
        if checker.format in ("junit", "sarif"):
            assert all(isinstance(parse(data[:size], checker), NoReport) for size in range(0, len(data), 7))


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_damaged_manifest_loads_or_gives_a_clear_error(tmp_path, suffix):
    rng, path, refused = random.Random(5), tmp_path / f"m.{suffix}", 0
    text = (REPOSITORY / ".github/verdict-gate.toml").read_text(encoding="utf-8")
    data = (text if suffix == "toml" else json.dumps(tomllib.loads(text))).encode()
    for _ in range(500):
        path.write_bytes(damaged(rng, data))
        try:
            assert load(str(path)).path
        except UsageError as error:
            refused += 1
            assert error.problems and all(problem.message and problem.file for problem in error.problems)
    assert 100 < refused < 500


def test_damaged_results_merge_or_give_a_clear_error(tmp_path):
    rng, codes = random.Random(6), set()
    first, second = sorted((DATA / "results-v1").iterdir())
    for _ in range(500):
        (tmp_path / "r.json").write_bytes(damaged(rng, second.read_bytes()))
        run = merge(*load_all([str(tmp_path / "r.json"), str(first)]), "")
        assert all(output.render(run) for output in (summary, annotations, junit, results))
        codes.add(run.exit_code)
    assert codes == {1, 3}


def test_a_damaged_patch_applies_or_gives_a_clear_error():
    rng, outcomes = random.Random(7), set()
    for _ in range(2000):
        try:
            for file in edits.parse_patch(damaged(rng, b"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n")):
                outcomes.add(edits.apply_hunks(b"a\nb\n", file.hunks))
        except edits.BadEdit:
            outcomes.add("refused")
    assert {b"a\nc\n", "refused"} <= outcomes


def test_shards_partition_the_controls_evenly():
    rng = random.Random(8)
    for _ in range(300):
        controls, total = list(range(rng.randrange(60))), rng.randint(1, 20)
        shares = [controls[Shard(number, total).share] for number in range(1, total + 1)]
        assert sorted(one for share in shares for one in share) == controls
        assert max(map(len, shares)) - min(map(len, shares)) <= 1
