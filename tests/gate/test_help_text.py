"""Reading the help of 67 tiny command lines, and rows that are easy to misread."""

import json

import pytest
from support import DATA

from verdict_gate.gate.help_text import lists_subcommands, value_flag

PROGRAMS = json.loads((DATA / "probes/index.json").read_text())
HELPS = [(p, path) for p in PROGRAMS for path in sorted((DATA / "probes/help").glob(f"{p['name']}.*"))]
each_help = pytest.mark.parametrize(("program", "path"), HELPS, ids=[path.name for _, path in HELPS])


@each_help
def test_subcommands_are_recognised(program, path):
    assert lists_subcommands(path.read_text(encoding="utf-8")) == program["lists_subcommands"]


@each_help
def test_the_chosen_flag_is_safe_to_probe(program, path):
    assert value_flag(path.read_text(encoding="utf-8")) in (program["safe_flags"] or [""])


@pytest.mark.parametrize(
    "row",
    [
        "--check, --check=first  test it",
        "-i[SUFFIX], --in-place[=SUFFIX]  edit",
        "-j [N], --jobs[=N]  at once",
        "--format <name>  how",
        "-f, --format=NAME  how",
        "--colour=WHEN  tint",
        "--print-file=NAME  show it",
        "-c cmd  looks like prose",
        "--verbose  see --since DATE",
        "--quiet Suppress all output",
        "--json  JSON",
        "--yaml  YAML",
        "--raw  A raw dump",
    ],
)
def test_a_flag_that_is_unsafe_to_probe(row):
    assert value_flag(f"Options:\n  {row}\n") == ""


def test_a_row_of_unrelated_flags():
    assert value_flag("options:\n  -depth -maxdepth LEVELS\n") == "-maxdepth"


@pytest.mark.parametrize(
    "row", ["-c, --bytes=[-]NUM  the first", "--bytes=[+]NUM  the last", "--bytes [USER@]HOST  where"]
)
def test_a_value_of_which_only_the_beginning_is_optional(row):
    assert value_flag(f"Options:\n  {row}\n") == "--bytes"
