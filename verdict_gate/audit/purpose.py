"""Which checks are not meant for a change, as those of a nightly build or a release. They need no control."""

from verdict_gate.audit.checks import StepsByJob, SurveyedStep
from verdict_gate.core.text import sentences
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.model import Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, Stop, adding
from verdict_gate.workflow.wiring import a_pull_request_may_start, ask, may_run_after_a_failure


def why_it_is_not_for_changes(
    surveyed: SurveyedStep, wiring: Wiring, by_job: StepsByJob, repository: Repository
) -> str:
    """The result is empty if the check is meant for changes."""
    workflow, job, _ = surveyed.located
    stop = wiring.obstacles[0].stop if wiring.answer is Answer.NO else None

    def publishes(other: SurveyedStep) -> bool:
        """A job that checks each push, and publishes only a tag or one branch, is still there to check."""
        by_action = catalog().publishing_actions.match(other.located.step.action)
        if not (by_action or other.followed.first_with_sign("publishes")):
            return False
        its_own = ask(other.located, job.legs, repository)
        return bool(stop) or (its_own.answer is not Answer.NO and its_own.on_other_branches == wiring.on_other_branches)

    if stop and _is_meant_for_another_event(stop, wiring, workflow):
        why = f"{stop.subject} {stop.fact}"
    elif stop and stop.cause is Cause.CONDITION and may_run_after_a_failure(surveyed.located, repository):
        why = "The step runs only after a failure"
    elif not a_pull_request_may_start(workflow, job, repository) and any(map(publishes, by_job[workflow.file, job.id])):
        why = "Its job publishes, and no pull request starts it"
    else:
        return ""
    accept = (
        f"A control can prove it all the same, by {adding(*wiring.otherwise)}." if stop and wiring.otherwise else ""
    )
    return sentences(f"{why}, so it is not meant to check a change.", accept)


def _is_meant_for_another_event(stop: Stop, wiring: Wiring, workflow: Workflow) -> bool:
    if stop.cause is not Cause.CONDITION:
        return all(one.stop.is_plainly_meant for one in wiring.obstacles)
    # An input that is on by default is likely meant to be on for a change too, where it is empty.
    inputs = (pair for trigger in workflow.triggers.values() for pair in trigger.inputs.items())
    defaults = [declared.default for name, declared in inputs if f"inputs.{name}" in stop.entry]
    if "inputs." in stop.entry:
        return bool(wiring.otherwise) and not set(defaults) - {"", "false", "0"}
    return len(wiring.otherwise) == 1 and wiring.otherwise[0].startswith("on:")
