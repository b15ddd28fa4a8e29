"""A small checker of text files, and controls that sweep with it."""

from support import PYTHON, control

# It reports each BAD line in the files that its globs name. `--first` stops it there, and it counts its runs.
CHECK = """\
import glob, os, re, sys
with open(os.environ["RUNS"], "a") as runs:
    runs.write("x")
flags = [word for word in sys.argv[1:] if word.startswith("--")]
paths = sorted(path for word in sys.argv[1:] for path in glob.glob(word, recursive=True))
found = [(path, line) for path in paths for line in re.findall(rb"BAD\\w*", open(path, "rb").read())]
for path, line in found[: 1 if "--first" in flags else None]:
    print(f"{path}: unfinished {line.decode()[3:]}")
sys.exit(bool(found))
"""
FILES = ("a.txt", "docs/b.txt", "docs/deep/c.txt", "src/d.txt", "src/e.txt")


def write_project(project, files=FILES):
    project.write({"check.py": CHECK} | dict.fromkeys(files, "fine\n"))
    project.env["RUNS"] = str(project.outside / "runs")


def runs(project):
    return len((project.outside / "runs").read_text())


def check(arguments="'**/*.txt'"):
    return f"'{PYTHON}' -S check.py {arguments}"


def sweep_control(run=None, name="c", sweep=(), **keys):
    given = {
        "format": "console",
        "pattern": r"^(?P<file>.+): (?P<id>unfinished) ?(?P<message>.*)",
        "finding": "unfinished",
    }
    own = {"files": ["**/*.txt"], "append": "BAD\n"} | dict(sweep)
    return control(name, "detected", run or check(), sweep=own, **given | keys)
