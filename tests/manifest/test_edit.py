"""Changing one key of a manifest, in each of the ways in which people write it."""

import pytest

from verdict_gate.manifest.edit import line_with, with_value

EXCEPT, LEG = ("sweep", "except"), ("step", "matrix")
# Each is a control's keys, the key to change, its new value, and the keys afterwards.
CHANGES = [
    ("sweep = true  # Mine.\nx = 1", EXCEPT, ["a"], 'sweep.except = ["a"]  # Mine.\nx = 1'),
    ("sweep = {}", EXCEPT, ["a"], 'sweep.except = ["a"]'),
    ("  sweep.files = 'f' # F.\n  x = 1", EXCEPT, ["a"], "  sweep.files = 'f' # F.\n  sweep.except = [\"a\"]\n  x = 1"),
    ("sweep = {files='f'}", EXCEPT, ["a"], "sweep = {files='f', except = [\"a\"]}"),
    ("[control.sweep]\nfiles = 'f'", EXCEPT, ["a"], "[control.sweep]\nfiles = 'f'\nexcept = [\"a\"]"),
    ("[control.sweep]", EXCEPT, ["a"], '[control.sweep]\nexcept = ["a"]'),
    ("'sweep' . \"except\" = 'a'", EXCEPT, ["a", "b"], '\'sweep\' . "except" = ["a", "b"]'),
    ("sweep.except = [\n\t'a', # A.\n\t'b'\n]", EXCEPT, ["a", "c"], "sweep.except = [\n\t'a', # A.\n\t\"c\",\n]"),
    ("sweep.except = [\n  'a', # A.\n  'b',\n]", EXCEPT, ["b"], "sweep.except = [\n  # A.\n  'b',\n]"),
    ("sweep.except = ['a',\n  'b']", EXCEPT, ["b", "c"], "sweep.except = [\n  'b', \"c\",]"),
    ("sweep.except = [\n  # A.\n  'a', # B.\n]\nx = 1", ("sweep",), True, "# A.\n# B.\nsweep = true\nx = 1"),
    ("step = { job = 'j', allow = [\n  'a', # A.\n] }", ("step", "allow"), None, "# A.\nstep = { job = 'j' }"),
    ("sweep = { except = ['a'], files = 'f' }", EXCEPT, None, "sweep = { files = 'f' }"),
    ("sweep = { files = 'f', except = ['a'] }", EXCEPT, None, "sweep = { files = 'f' }"),
    ("sweep.except = ['a'] # Why.\nx = 1", ("sweep",), True, "sweep = true # Why.\nx = 1"),
    ("x = 1\n[control.sweep]\nexcept = ['a']", ("sweep",), True, "x = 1\nsweep = true"),
    ("step = { job = 'j', matrix = { v = 20 } }", LEG, {"v": "24"}, "step = { job = 'j', matrix = { v = \"24\" } }"),
    (
        "step = { job = 'j', matrix.a = 1, matrix.b = 2 }",
        LEG,
        {"c.d": "3"},
        'step = { job = \'j\', matrix = { "c.d" = "3" } }',
    ),
    ("step.matrix.a = 1\nstep.job = 'j'\nstep.matrix.b = 2", LEG, None, "step.job = 'j'"),
    (
        "[control.step]\njob = 'j'\n[control.step.matrix]\na = 1",
        LEG,
        {"a": "2"},
        "[control.step]\njob = 'j'\nmatrix = { a = \"2\" }",
    ),
    ('skip = """\nid = "x"\n[[control]]"""\nx = 1', ("skip",), None, "x = 1"),
]
FORMS = {"plain": lambda text: text, "from Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


def manifest(keys):
    return f"# First.\n[[control]]\nid = 'a'\n{keys}\n\n# Second.\n[[control]]\nid = 'b'\nsweep = true"


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(("before", "keys", "value", "after"), CHANGES)
def test_only_that_key_changes(form, before, keys, value, after):
    assert with_value(form(manifest(before)), ("control", 0, *keys), value) == form(manifest(after))


def test_a_control_goes_with_its_tables_and_leaves_the_comments():
    text = manifest("# Mine.\n[control.step]\njob = 'j'")
    assert (
        with_value(text, ("control", 0), None) == "# First.\n# Mine.\n\n# Second.\n[[control]]\nid = 'b'\nsweep = true"
    )


def test_a_key_can_be_added_to_a_last_line_that_has_no_end():
    assert with_value(manifest(""), ("control", 1, "id2"), "c") == manifest("") + '\nid2 = "c"'


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ("sweep = true", 'sweep.except = ["a"]'),
        ("sweep = { files = 'f' }", "sweep = { files = 'f', except = [\"a\"] }"),
        ("[control.sweep]\nexcept = 'b'", 'except = ["a"]'),
    ],
)
def test_the_offered_line_has_the_form_of_the_one_that_it_replaces(keys, line):
    assert line_with(manifest(keys), ("control", 0, *EXCEPT), ["a"]) == line
