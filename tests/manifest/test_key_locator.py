"""Finding the line of a key."""

import pytest

from verdict_gate.manifest.key_locator import KeyLocator

TEXT = '''\
when = 2026-01-01 10:00:00.5 # [[control]]
probe = [ { id = "a" },
  { "i\\u0064" = 'b]' } ]
[[control]]
text = """a \\""" "
[[control]]"""""
plant.file = "x"
[[control]]
[[control.plant]]
[[control.plant]]
file = "y"
[checker."a.b".env]
A = "1"'''


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (("probe", 1, "id"), 3),
        (("control", 0, "plant", "file"), 7),
        (("control", 1, "id"), 8),
        (("control", 1, "plant", 1, "file"), 11),
        (("checker", "a.b", "env", "A"), 13),
    ],
)
def test_a_key_is_found_in_every_toml_form(path, line):
    assert KeyLocator(TEXT, "m.toml").line_of(path) == line
