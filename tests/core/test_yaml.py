import math
import random

import pytest
from random_inputs import damaged
from support import REPOSITORY, linux, run_with_limits
from workflows import WORKFLOW

from verdict_gate.audit.survey import survey
from verdict_gate.core.yaml import WorkflowError, read_yaml
from verdict_gate.workflow.repository import Repository

READ = {
    "on: yes\nno: off": {"on": "yes", "no": "off"},
    "a: [3.10, '3.10', 010, 0o10, 0x1F, 1e3, .5, 1_000, -.inf]": {
        "a": [3.1, "3.10", 10, 8, 31, 1e3, 0.5, "1_000", -math.inf]
    },
    "a: [~, null, True, FALSE, tRue, 2024-01-01]": {"a": [None, None, True, False, "tRue", "2024-01-01"]},
    "a:\nb:   # nothing\nc: x#y # z": {"a": None, "b": None, "c": "x#y"},
    "a:\n- 1\n-\n  - 2\n- b: 3\n  c: 4\n- - 5\nd: 6": {"a": [1, [2], {"b": 3, "c": 4}, [5]], "d": 6},
    "a: one\n  two\n\n  three\nb:\n  next line": {"a": "one two\nthree", "b": "next line"},
    "a: |\n  x\n   y\n\n  # z\n\n# comment\nb: |-\n  x\nc: |+\n  x\n\nd: |2\n    x\n": {
        "a": "x\n y\n\n# z\n",
        "b": "x",
        "c": "x\n\n",
        "d": "  x\n",
    },
    "a: > # comment\n  x\n  y\n\n  z\n    kept\n  w\nb: >-\n  x\n  y": {"a": "x y\nz\n  kept\nw\n", "b": "x y"},
    'a: \'it\'\'s\n  here\'\n"b c": "\\t\\u00e9\\x41\\"\\\n  d"': {"a": "it's here", "b c": '\téA"d'},
    'a: {b: [c, {d: e}], "f":g, h}\ni: [cron: x, ]': {
        "a": {"b": ["c", {"d": "e"}], "f": "g", "h": None},
        "i": [{"cron": "x"}],
    },
    "a: [\n  b, # one\n  c\n]": {"a": ["b", "c"]},
    "a: &x\n  b: &y 1\nc: *x\nd: [*y, &z 2, *z]": {"a": {"b": 1}, "c": {"b": 1}, "d": [1, 2, 2]},
    "a: !!str 3.10\nb: !!int 1": {"a": "3.10", "b": 1},
    "# top\n---\na: http://x:80/${{ y }}\n...\n": {"a": "http://x:80/${{ y }}"},
    "\ufeffa: |\r\n  x\r\n  y\r\nb: 1\r\n": {"a": "x\ny\n", "b": 1},
    '{"a": [1, {"b": "\\/"}],\n"c": null}': {"a": [1, {"b": "/"}], "c": None},
}
# Each text has its fault in line 2.
REFUSED = {
    "a: 1\nA: 2": "twice",
    "a:\n\tb: 1": "tab",
    "a:\xa01\nb: 2": "Line 1 also holds a no-break space",
    "a: &x {b: 1}\n<<: *x": "merge key",
    "a: 1\n---\nb: 2": "second document",
    "a: 1\n? b\n: c": "neither",
    "a: 1\nb: !custom c": "tag",
    "a: 1\nb: !cancelled()": "in quotes",
    "a: 1\nb: !!int x": "tag",
    "a: 1\nb: c: d": "`: `",
    "a: 1\nb: [${{ c }}]": "braces",
    "a: 1\nb: *nothing": "anchor",
    "a: &x 1\nb: &x [*x]": "anchor",
    "a: 1\nb: 'open\nc: 'd'": "not closed",
    'a: 1\nb: "\\d"': "escape",
    'a: 1\nb: "\\ud800"': "escape",
    "a: [1,\nb: 2": "still open",
    "a: 'x'\n  b: 2": "indentation",
    "a: 1\n# c\u2028b: 2": "U+2028",
    "a: 1\nb: \0": "U+0000",
    "a: 1\n<<<<<<< HEAD": "neither",
    "a: 1\nb: " + "[" * 51 + "]" * 51: "50 levels",
    f"a: &x {'[' * 30}{']' * 30}\nb: {'[' * 30}*x{']' * 30}": "50 levels",
    "a: 1\nb: [" + "1," * 50_000 + "]": "50,000 nodes",
    f"a: &x {'y' * 500_000}\nb: [{'*x,' * 30}]": "characters",
}


@pytest.mark.parametrize("text", READ, ids=range(len(READ)))
def test_what_workflows_use_is_read(text):
    assert repr(read_yaml(text)) == repr(READ[text])


@pytest.mark.parametrize("text", REFUSED, ids=range(len(REFUSED)))
def test_the_rest_is_refused_at_its_line(text):
    with pytest.raises(WorkflowError) as refused:
        read_yaml(text)
    assert (refused.value.line, REFUSED[text] in str(refused.value)) == (2, True), refused.value


def test_each_key_keeps_its_line():
    top = read_yaml("# c\n\na: |\n  x\n  y\nb:\n  - c: [1,\n      2]\n    d: {e: 1}\n")
    assert (top.lines, top["b"][0].line, top["b"][0].lines) == ({"a": 3, "b": 6}, 7, {"c": 7, "d": 9})


def test_a_text_over_githubs_limit_is_refused():
    with pytest.raises(WorkflowError, match="1,048,576 characters"):
        read_yaml("#" * (2**20 + 1))


@linux
def test_an_alias_bomb_is_refused_under_a_memory_cap(project):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(40))
    project.write({WORKFLOW: f"a0: &a0 x\n{levels}jobs: {{}}\n"})
    ran = run_with_limits(project, "audit")
    assert ran.code == 1
    assert "ci.yml:6: " in ran.err
    assert "50,000 nodes" in ran.err


def test_a_damaged_workflow_is_audited_or_refused_at_a_line(project):
    rng, read = random.Random(13), 0
    samples = [
        path.read_bytes() for path in (*REPOSITORY.glob(".github/workflows/*"), *REPOSITORY.glob("docs/*/*.yml"))
    ]
    for _ in range(600):
        data = damaged(rng, damaged(rng, rng.choice(sorted(samples))))
        project.write({WORKFLOW: data})
        repository = Repository(project.context())
        survey(None, repository, str(project.root))
        read += len(repository.workflows)
        assert all(1 <= problem.place.line <= len(data.splitlines()) + 1 for problem in repository.unreadable)
    assert 100 < read < 500
