"""A probe runs in an empty folder, and still finds its program."""

from support import PYTHON, REFUSES, posix, write_tool


def test_probes_run_in_an_empty_folder_and_home(project):
    project.env |= {"HOME": str(project.root), "FORCE_COLOR": "1"}
    isolated = "assert not (os.listdir() or os.listdir(os.environ['HOME']) or os.getenv('FORCE_COLOR'))"
    ran = project.probe(
        *write_tool(project, REFUSES, f"{isolated}\nopen('litter', 'w'); open(os.path.expanduser('~/litter'), 'w')")
    )
    assert (ran.code, ran.outcomes) == (0, ["ok"] * 3)
    assert [path.name for path in project.root.iterdir()] == ["tool.py"]


@posix
def test_relative_programs_and_modules_work_and_a_subcommand_is_no_path(project):
    write_tool(project, "assert sys.argv[1] == 'list'\n" + REFUSES)
    project.write({"list/x": "", "bin/run": f"#!{PYTHON}\n" + (project.root / "tool.py").read_text()})
    (project.root / "bin/run").chmod(0o755)
    assert project.probe("bin/run", "list").code == 0
    assert project.probe(PYTHON, "-m", "tool", "list").code == 0
