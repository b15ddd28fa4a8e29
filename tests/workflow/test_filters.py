import random
import re

import pytest

from verdict_gate.workflow.filters import TriggerFilter

# For each pattern, names that it matches, and names that it does not.
PATTERNS = {
    "*": ("main .env", "a/b"),
    "**": ("main a/b/c", ""),
    "src/*": ("src/a.py", "src src/a/b.py lib/src/a.py"),
    "src/**": ("src/a.py src/a/b.py", "src srcs/a.py"),
    "src": ("src", "src/a.py"),
    "./src/**": ("", "src/a.py"),
    "**.js": ("a.js a/b/c.js", "a.json"),
    "**/*.md": ("a.md docs/a/b.md", "a.mdx"),
    "**/a.py": ("a.py x/a.py", "ba.py"),
    "docs/**/a": ("docs/a docs/x/y/a", "docs/xa"),
    "*.jsx?": ("a.js a.jsx", "a.jsxx a.jsy"),
    "v[12].[0-9]+": ("v1.0 v2.10", "v3.0 v1. v1x0"),
    "[z-a]": ("", "a z -"),
    r"a\*": ("a*", "ab"),
    "*.{js,ts}": ("a.{js,ts}", "a.js"),
    "Main": ("Main", "main"),
}


def admits(patterns, name, key="paths"):
    return TriggerFilter(key, tuple(patterns), 1).admits(name)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_githubs_patterns(pattern):
    matching, others = map(str.split, PATTERNS[pattern])
    assert [name for name in (*matching, *others) if admits([pattern], name)] == matching


def test_the_last_pattern_that_matches_decides():
    patterns, names = ["*.md", "!R*.md", "README*"], ["a.md", "RULES.md", "README.md", "a.py"]
    assert [admits(patterns, name) for name in names] == [True, False, True, False]
    assert [admits(patterns, name, "paths-ignore") for name in names] == [False, True, False, True]
    assert not admits(["!docs/**"], "a.py")


def test_it_agrees_with_a_regular_expression():
    pieces = {"**/": "(?:.*/)?", "**a": ".*a", "*b": "[^/]*b", "a": "a", "/": "/", "b?": "b?", "[a-b]+": "[ab]+"}
    rng = random.Random(25)
    for _ in range(3_000):
        chosen, name = rng.choices(list(pieces), k=rng.randint(1, 4)), "".join(rng.choices("ab/", k=rng.randint(1, 6)))
        expected = re.fullmatch("".join(map(pieces.get, chosen)), name)
        assert admits(["".join(chosen)], name) == bool(expected), (chosen, name)


def test_many_stars_do_not_hang_it():
    assert not admits(["**/" * 40 + "*a" * 40 + "b"], "a/" * 100 + "a" * 100)
