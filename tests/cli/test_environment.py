"""A checker gets the job's variables, and none that Python added."""

import json

import pytest
from samples import MARK
from support import CLEAN, control, linux, native


@linux
@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LANG": "POSIX"}, {"LC_CTYPE": "C.UTF-8"}])
@pytest.mark.parametrize("how", ["plain", "planted", "classify"])
def test_a_checker_gets_the_jobs_variables(project, locale, how):
    project.env = {"PATH": "/usr/bin:/bin", "TMPDIR": str(project.temp), "MY-VAR": "a=b\n\udcff", "EMPTY": ""} | locale
    seen = project.outside / "seen"
    run = ["sh", "-c", f'cat /proc/$$/environ > {seen}; echo {json.dumps(native(CLEAN))} > "$VERDICT_REPORT"']
    if how == "classify":
        ran = project.gate("classify", "--report", project.outside / "report.json", "--", *run)
    else:
        ran = project.run(control("c", "pass", run, **{"plant": MARK} if how == "planted" else {}))
    assert ran.code == 0
    variables = dict(item.split("=", 1) for item in seen.read_text(errors="surrogateescape").split("\0")[:-1])
    documented = ("PWD", "VERDICT_REPORT", "GITHUB_WORKSPACE", *["PYTHONPATH"] * (how == "planted"))
    assert {name: value for name, value in variables.items() if name not in documented} == project.env
