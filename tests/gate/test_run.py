"""The gate as a function, called with plain values from a process that is somewhere else."""

import json
import re
from threading import Event

from samples import MARK
from support import FINDING, assert_red_everywhere, control, control_that_holds, detecting_if, python, reporting

from verdict_gate.core.problem import Place
from verdict_gate.core.secrets import Redactor
from verdict_gate.gate.run import run_gate
from verdict_gate.gate.select import select
from verdict_gate.manifest.load import loads
from verdict_gate.output.log import error_lines
from verdict_gate.process.context import Context
from verdict_gate.workflow.repository import Repository


def call_gate(project, *controls, **options):
    context = Context(str(project.root), project.env | {"FROM_CALLER": "yes"}, str(project.temp), Event(), Redactor(()))
    manifest = loads(json.dumps({"control": controls}), "gate.json")
    return run_gate(select(manifest, Repository(context), context), context, **options)


def test_it_uses_the_folder_and_the_environment_that_it_is_given(project):
    project.write({"here": ""})
    run = detecting_if("os.path.exists('here') and os.environ['FROM_CALLER'] == 'yes'")
    assert call_gate(project, control("c", "detected", run)).exit_code == 0


def test_it_prints_nothing(project, capfd):
    call_gate(project, control("c", "pass", python("print('noise')")))
    assert capfd.readouterr() == ("", "")


def test_it_can_plant_twice_with_one_scratch_folder(project):
    planted = control("c", "detected", detecting_if("os.path.exists('mark')"), plant=MARK)
    assert [call_gate(project, planted).exit_code for _ in range(2)] == [0, 0]


def test_a_failure_points_into_the_given_folder(project):
    (result,) = call_gate(project, control("c", "pass", python("1/0"))).results
    assert result.place == Place("gate.json", 1)


class FaultyProgress:
    def finished(self, result):
        raise KeyError("hunter2")

    def waiting(self, done, total, running, seconds):
        pass


def test_a_bug_makes_the_run_red_and_keeps_the_finished_result(project):
    run = call_gate(project, control_that_holds(), progress=FaultyProgress())
    assert run.exit_code == 1
    assert [result.outcome for result in run.results] == ["ok"]


def test_a_bug_keeps_its_whole_traceback_with_secrets_masked(project):
    run = call_gate(project, control_that_holds(), progress=FaultyProgress())
    logged = error_lines(run.masked(Redactor([("API_TOKEN", "hunter2")])).problems)
    assert re.findall(r", in (\w+)", logged) == ["stop_on_error", "work", "finished", "finished"]
    assert "KeyError: '***'" in logged
    assert "hunter2" not in logged


def test_an_exception_in_the_gate_loses_no_finished_verdict(project):
    project.in_actions()
    wrecks = reporting(
        3, FINDING, after="import shutil; shutil.rmtree(os.path.dirname(os.environ['VERDICT_REPORT']), True)"
    )
    ran = project.run(control_that_holds(), control("wrecks", "detected", wrecks), control_that_holds("later"))
    assert_red_everywhere(project, ran)
    assert "The gate itself failed" in ran.err
    assert ran.outcomes == ["ok", "broken", "not-run"]
    assert "ok      holds" in ran.out
