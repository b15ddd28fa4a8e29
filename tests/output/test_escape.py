"""Whatever text the user or a checker gives, it stays text at every destination."""

import html
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from random_inputs import random_texts
from records import make_failure
from samples import HOSTILE
from support import FINDING, control, real_tools, render, reporting

from verdict_gate.core.text import one_line
from verdict_gate.core.yaml import read_yaml
from verdict_gate.output import annotations, junit, summary
from verdict_gate.output.escape import log_block, yaml_string
from verdict_gate.results.record import GateRun


@pytest.fixture
def hostile_run(project):
    project.in_actions()
    run = reporting(3, FINDING | {"id": HOSTILE}, before="print('```\\n</details>')")
    return project.run(control(HOSTILE, "pass", run))


def test_a_hostile_id_stays_inside_its_one_annotation(hostile_run):
    (annotation,) = hostile_run.annotations()
    assert "%250A" in annotation
    assert "%0A::error::forged" in annotation


@real_tools
def test_a_hostile_id_is_shown_literally_in_the_table(project, hostile_run):
    name, reason = re.findall(r"<td[^>]*>(.*)</td>", render(project.summary))
    literal = "<code>" + html.escape(HOSTILE.replace("\n", " ")) + "</code>"
    assert literal in name
    assert literal in reason


@real_tools
def test_hostile_text_adds_no_markup_to_the_summary(project, hostile_run):
    page = render(project.summary)
    assert "<a " not in page
    assert "<Widget" not in page
    assert page.count("</details>") == 2


@real_tools
def test_any_text_survives_the_summary_as_text():
    samples = random_texts(2)
    page = render(summary.render(GateRun(tuple(map(make_failure, samples)))))
    rows = re.findall(r"(?s)<tr>(.*?)</tr>", page)[1:]
    blocks = re.findall(r'(?s)<code class="language-text">(.*?)</code>', page)
    for text, row, block in zip(samples, rows, blocks, strict=True):
        assert row.count("<td") == 2
        assert [html.unescape(code) for code in re.findall(r"<code>(.*?)</code>", row)] == [one_line(text)] * 3
        assert html.unescape(block) == re.sub(r"\r\n?", "\n", text) + "\n"
    assert page.count("<details>") == page.count("</details>") == len(samples) + 1
    assert not re.search(r"<(a|img|del|!--)\b", page)
    assert re.findall(r"<em>(.*?)</em>", page) == ["control", "manifest"]  # These are the legend's own.


def test_any_text_survives_an_annotation():
    for text in random_texts(3):
        run = GateRun((make_failure(text),))
        (line,) = annotations.render(run, annotations.of_failed_controls(run), "").splitlines()
        _, properties, message = line.split("::", 2)
        file, number, _title = properties.removeprefix("error ").split(",")
        assert (unquote(file).replace("##\\[", "##["), number) == (f"file={text}", "line=1")
        assert unquote(message).replace("##\\[", "##[").startswith(f"{text}: broken")


def test_no_text_in_the_log_is_a_workflow_command():
    for text in random_texts(3):
        assert all(line.startswith("| ") and "##[" not in line for line in log_block(text, "| ").splitlines())


def test_any_text_survives_a_workflow():
    for text in (*random_texts(3, 3000), "null", "True", "1.10", "0x1", ".inf", "a #b", "a: b", "a b:", "\x85"):
        assert read_yaml(f"key: {yaml_string(text)}\n") == {"key": text}


def test_any_text_survives_xml():
    for text in random_texts(3):
        document = ElementTree.fromstring(junit.render(GateRun((make_failure(text),))))
        assert document.find(".//testcase").get("name") == text
