"""A secret never reaches a file, whole or in part, however the text around it is cut or escaped."""

import pytest
from support import CLEAN, PYTHON, control, python, reporting

from verdict_gate.core import limits

SECRET = "QZ1|QZ2`QZ3<QZ4'QZ5\"QZ6&QZ7%QZ8"


def everything_said(project, *controls):
    project.in_actions()
    ran = project.run(*controls, flags=["--junit", "j.xml"])
    assert ran.code in (1, 3)
    files = (project.results_file, project.root / "j.xml")
    return "".join([ran.out, ran.err, project.summary, *(path.read_text(encoding="utf-8") for path in files)])


def test_a_secret_is_masked_wherever_it_appears(project):
    project.env |= {
        "API_TOKEN": SECRET,
        "DEPLOY_KEY": "QZline-one\nQZline-two",
        "DATABASE_URL": "db://me:QZpass@host/x",
    }
    prints = "for name in 'API_TOKEN', 'DEPLOY_KEY', 'DATABASE_URL', 'OWN_PASSWORD': print(os.getenv(name))"
    reports = reporting(3, {"id": SECRET, "ok": False, "violation": "x" * 185 + SECRET, "file": SECRET})
    project.write({"a": "x\n", "reports.py": reports[-1]})
    said = everything_said(
        project,
        control("prints", "pass", python(prints), env={"OWN_PASSWORD": "QZown", "PLAIN": "QZplain"}, args=[SECRET]),
        control("reports", "detected", [PYTHON, "reports.py"], finding={"message": "other"}),
        control("planted", "detected", reporting(0, CLEAN), plant={"file": "a", "append": SECRET}),
    )
    assert "***" in said
    assert "QZ" not in said


@pytest.mark.parametrize("kept", [limits.EVIDENCE_CHARS, limits.LOG_TAIL_BYTES])
def test_a_secret_that_straddles_a_cut_leaves_no_half(project, kept):
    project.env["API_TOKEN"] = SECRET
    assert "QZ" not in everything_said(
        project, control("c", "pass", python(f"print(os.environ['API_TOKEN'] + '.' * {kept - 20})"))
    )
