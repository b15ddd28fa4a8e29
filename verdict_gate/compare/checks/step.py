"""A step that may hold checks, with the answers of its wiring. Each is worked out only when it is needed."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from verdict_gate.audit.checks import StepsByJob, SurveyedStep, is_named_as_a_check
from verdict_gate.audit.purpose import why_it_is_not_for_changes
from verdict_gate.follow.repairs import sees_a_repair
from verdict_gate.follow.tool_calls import Followed, ToolCall
from verdict_gate.workflow.answer import Answer, Wiring
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Job, Located, Step, Workflow
from verdict_gate.workflow.order import a_repair_fails_the_job
from verdict_gate.workflow.pins import values_used_by
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.wiring import ask


class CheckStep:
    def __init__(self, surveyed: SurveyedStep, by_job: StepsByJob, repository: Repository) -> None:
        self.surveyed, self.located, self.repository = surveyed, surveyed.located, repository
        self._by_job = by_job
        workflow, job, step = self.located
        self.job = workflow.file, job.id
        self.is_a_call = bool(job.uses)  # Whether it only stands for a job that calls a workflow.
        name = "" if self.is_a_call else step.id or step.name or step.action or step.label
        self.subject = "/".join(filter(None, (*self.job, name)))
        self.place = workflow.place(step.line)

    @cached_property
    def wiring(self) -> Wiring:
        return ask(self.located, self.located.job.legs, self.repository)

    @cached_property
    def is_for_changes(self) -> bool:
        if self.wiring.answer is Answer.NO:
            return False
        return not why_it_is_not_for_changes(self.surveyed, self.wiring, self._by_job, self.repository)

    @cached_property
    def legs(self) -> Sequence[Leg]:
        """Those on which it can fail."""
        _, job, step = self.located
        has_a_condition = any("matrix" in one.text for one in (*job.conditions, *step.conditions))
        if len(job.legs) < 2 or not (has_a_condition or job.legs[0].is_of_a_call):
            return job.legs
        return [leg for leg in job.legs if ask(self.located, [leg], self.repository).answer is not Answer.NO]

    def formatters_that_check(self, surveyed: SurveyedStep) -> list[ToolCall]:
        """List those whose repair fails the job. The audit counts only the comparison, but they are a part of it."""
        own = [call for call in surveyed.followed.calls if call.is_fixing and call.tool.is_formatter]
        if not (own and surveyed.is_compared_later):
            return []
        is_seen_later = a_repair_fails_the_job(self.located, self.located, self.legs, self.repository)
        return own if is_seen_later or sees_a_repair([surveyed.followed]) else []

    @property
    def as_it_runs(self) -> SurveyedStep:
        """The step with only the legs on which it can fail."""
        surveyed = self.surveyed
        if not (surveyed.calls and self.legs) or len(self.legs) == len(self.located.job.legs):
            return surveyed
        no_checks = {*surveyed.followed.tools} - {*surveyed.tools}
        followed = follow_step(self.located, self.legs, self.repository)
        calls = tuple(one for one in followed.calls if one.tool.name not in no_checks)
        return surveyed._replace(followed=followed, calls=calls)

    @property
    def exported(self) -> dict[str, str]:
        """The variables that earlier steps write to `GITHUB_ENV` with a plain `echo`."""
        earlier = takewhile(lambda one: one is not self.surveyed, self._by_job[self.job])
        calls = (
            found.call for one in earlier for found in one.followed.commands if "GITHUB_ENV" in found.call.writes_to
        )
        return dict(call.words[-1].split("=", 1) for call in calls if "=" in call.words[-1])

    def legs_with(self, tool: str) -> Sequence[Leg]:
        """List the legs on which it runs a tool and can fail."""
        if tool not in self.surveyed.tools or not values_used_by(self.located.step):
            return self.legs
        return [leg for leg in self.legs if tool in follow_step(self.located, [leg], self.repository).tools]

    def has_more_reach_than(self, other: "CheckStep") -> bool:
        """Whether it has more legs or events, or fewer conditions."""
        (workflow, job, step), (old_workflow, old_job, old_step) = self.located, other.located
        return (
            len(job.legs) > len(old_job.legs)
            or bool(workflow.triggers.keys() - old_workflow.triggers.keys())
            or len(job.conditions + step.conditions) < len(old_job.conditions + old_step.conditions)
        )


def step_for_a_call(workflow: Workflow, job: Job) -> SurveyedStep:
    """Make a step that stands for the call of another repository's workflow, so that its wiring can be asked."""
    step = Step(job.line, "", "", "", job.line, job.uses, job.inputs, "", "", {}, (), ())
    located = Located(workflow, job._replace(steps=(step,)), step)
    return SurveyedStep(located, Followed((), ()), (), (), is_named_as_a_check(job), False)
